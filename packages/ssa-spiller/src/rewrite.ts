import {
  type Block,
  Instruction,
  type Merge,
  Op,
  type Operand,
  OperandFlag,
  Operands,
  printInstruction,
  type Remark,
  type StackObject,
  splitDebugValue,
  VirtualOperand,
  withoutDebugNumber,
} from "@ssara/mir-ir/internal";
import type { Edits } from "./edits.js";
import { type Decisions, idBeforeAliases, instrOrEnd, isInBank, type Job, ON_EDGE, type Reload } from "./job.js";
import { part, tupleOf } from "./parts.js";
import { areAdjacent, formRuns, type Run, type Site } from "./slots.js";
import { type Place, placeStores, type Store } from "./stores.js";

/** Turns a bank's decisions into edits, and makes its slots. */
export function rewrite(job: Job, decisions: Decisions, edits: Edits): void {
  new Rewriter(job, decisions, edits).run();
}

class Rewriter {
  private readonly stores: readonly Store[];
  private readonly storeSites = new Map<unknown, Site>();
  private readonly reloadSites = new Map<unknown, Site>();
  private readonly runs: Map<number, Run>;

  constructor(
    private readonly job: Job,
    private readonly decisions: Decisions,
    private readonly edits: Edits,
  ) {
    const { webs } = job;
    this.stores = placeStores(job, decisions);
    for (const store of this.stores) siteAt(this.storeSites, store).values.set(webs.of(store.value), store.value);
    for (const reload of decisions.reloads)
      if (!reload.definition)
        siteAt(this.reloadSites, this.placeOf(reload)).values.set(webs.of(reload.value), reload.value);
    // A site of its own keeps the value out of any longer run.
    const folds = decisions.folds.map(({ block, value }) => ({
      place: { block, position: undefined },
      values: new Map([[webs.of(value), value]]),
    }));
    const folded = new Set(decisions.folds.map(({ value }) => webs.of(value)));
    this.runs = formRuns(job, [...this.storeSites.values(), ...this.reloadSites.values(), ...folds], folded);
  }

  run(): void {
    const { context, model, capacity, webs } = this.job;
    const { edits } = this;
    for (const site of this.storeSites.values()) for (const web of site.values.keys()) this.addStore(site, web);
    for (const reload of this.decisions.reloads) this.addReload(reload);
    for (const { use, value } of this.decisions.folds) {
      const instr = context.fn.code.instrAt(model.steps.owners[use]);
      edits.putSlot(instr, model.steps.indices[use], this.runs.get(webs.of(value))?.slot.home as StackObject);
      context.count(`${capacity.bank.name}-slot-operands`);
    }
    edits.removals.push(() => {
      this.mendAbsences();
      for (const block of context.fn.blocks) this.removeMemoryMerges(block);
    });
  }

  private placeOf({ block, step, successor }: Reload): Place {
    const { context, model, traits } = this.job;
    if (step === ON_EDGE) return { block, position: undefined, successor };
    return { block, position: instrOrEnd(context, idBeforeAliases(traits, block, model.steps.firsts[step])) };
  }

  /** Stores the run that starts with the web, if one does. */
  private addStore(site: Site, web: number): void {
    const { context, model, capacity } = this.job;
    const { target } = context;
    const run = this.runs.get(web);
    if (!run) return;
    const { home, regClass } = run.slot;
    const values = valuesOf(site, run);
    const eviction = context.remark && this.decisions.evictedAt.get(values[0]);
    const at = eviction && instrOrEnd(context, model.steps.firsts[eviction.step]);
    const where = at ? `at ${printInstruction(at)}` : "after its end";
    const reason = eviction
      ? `no ${capacity.bank.name} was free for it in bb.${eviction.block.number}, ${where}`
      : "a PHI merges it in memory";
    if (Array.isArray(home)) {
      for (const [lane, register] of home.entries()) {
        const copy = target.copy(
          new VirtualOperand(register, OperandFlag.Def),
          part(context, model.lanes, values[lane], 1),
        );
        this.edits.redefined.add(register);
        this.add("spill", site.place, copy, values[lane], 1, reason);
      }
    } else if (areAdjacent(this.job, site, web, values.length)) {
      const store = target.spill(part(context, model.lanes, values[0], values.length), regClass, home);
      this.add("spill", site.place, store, values[0], values.length, reason);
    } else {
      const tuple = context.fn.createRegister(regClass.name);
      this.edits.add(site.place, tupleOf(context, model.lanes, tuple, values));
      this.add("spill", site.place, target.spill(new VirtualOperand(tuple), regClass, home), values[0], 1, reason);
    }
  }

  private addReload(reload: Reload): void {
    const { context, model, webs } = this.job;
    const { target } = context;
    const { lanes } = model;
    const { value, definition, successor } = reload;
    const reason = successor ? `bb.${successor.number} expects it in a register` : "the next instruction reads it";
    const [register, place] = [lanes.registerOf(value), this.placeOf(reload)];
    this.edits.redefined.add(register);
    if (definition && value === lanes.baseOf(register))
      this.add("recompute", place, withoutDebugNumber(definition.clone()), value, lanes.sizeOf(register), reason);
    const run = definition ? undefined : this.runs.get(webs.of(value));
    if (!run) return;
    const { home, regClass } = run.slot;
    const site = siteAt(this.reloadSites, place);
    const values = valuesOf(site, run);
    const result = (lane: number, count = 1): VirtualOperand =>
      part(context, lanes, values[lane], count, OperandFlag.Def);
    if (Array.isArray(home)) {
      for (const [lane, spare] of home.entries())
        this.add("reload", place, target.copy(result(lane), new VirtualOperand(spare)), values[lane], 1, reason);
    } else if (areAdjacent(this.job, site, run.first, values.length))
      this.add("reload", place, target.reload(result(0, values.length), regClass, home), value, values.length, reason);
    else {
      const tuple = context.fn.createRegister(regClass.name);
      this.add(
        "reload",
        place,
        target.reload(new VirtualOperand(tuple, OperandFlag.Def), regClass, home),
        value,
        1,
        reason,
      );
      for (let first = 0; first < values.length; first++) {
        const copy = target.copy(
          result(first),
          new VirtualOperand(tuple, 0, target.subregIndex(regClass, { first, count: 1 })),
        );
        this.edits.add(place, copy);
        this.edits.unpackings.push(copy);
      }
    }
  }

  private add(
    kind: Remark["kind"],
    place: Place,
    instr: Instruction,
    value: number,
    count: number,
    reason: string,
  ): void {
    const { context, model, capacity } = this.job;
    this.edits.add(place, instr);
    context.count(`${capacity.bank.name}-${kind}s`);
    context.remark?.({ kind, instr, value: model.lanes.nameOf(value, count), reason });
  }

  /** A KILL lets go of a value that is in memory, and a debug value follows it there. */
  private mendAbsences(): void {
    if (this.decisions.absences.length === 0) return;
    const { names: lanes, webs } = this.job;
    const inSlots = this.mergedInSlots();
    for (const { value, block, successor } of this.stores)
      if (!successor && lanes.definitionOf(lanes.registerOf(value))?.block === block) inSlots.add(value);
    for (const { instr, value } of this.decisions.absences) {
      const names = (operand: Operand): operand is VirtualOperand =>
        operand.kind === "virtual" &&
        lanes.values.subarray(lanes.firstOf(operand), lanes.firstOf(operand) + lanes.widthOf(operand)).includes(value);
      if (!instr.isDebug) {
        instr.operands = instr.operands.filter((operand) => !names(operand));
        if (instr.operands.length === 0) instr.remove();
        continue;
      }
      const { home = [], regClass } = (inSlots.has(value) && this.runs.get(webs.of(value))?.slot) || {};
      const slot = Array.isArray(home) ? undefined : home;
      for (const operand of instr.operands.filter(names)) {
        const isDirect = instr.opcodeId === Op.DebugValue && instr.operands[1].kind === "text";
        if (slot && instr.opcodeId === Op.DebugPhi && regClass?.lanes === 1)
          instr.operands = [Operands.stack(slot.id), instr.operands[1], Operands.immediate(8 * slot.size)];
        else if (!slot || !isDirect || regClass?.lanes !== lanes.widthOf(operand))
          splitDebugValue(instr, operand, [], 0);
        else instr.operands = instr.operands.toSpliced(0, 2, Operands.stack(slot.id), Operands.immediate(0));
      }
    }
  }

  /** The PHIs in memory whose slots hold them. The inputs of one that is never loaded need not be stored. */
  private mergedInSlots(): Set<number> {
    const { context, model } = this.job;
    const { memoryMerges } = this.decisions;
    const merges = context.fn.blocks.flatMap((block) => model.mergesOf(block));
    const inputsOf = new Map(merges.map(({ value, inputs }) => [value, inputs]));
    const held = new Set(this.decisions.loadedValues().filter((value) => memoryMerges.has(value)));
    for (const value of held)
      for (const input of inputsOf.get(value) ?? []) if (memoryMerges.has(input)) held.add(input);
    return held;
  }

  /** A PHI keeps only its lanes that are live and in registers, one PHI for each. */
  private removeMemoryMerges(block: Block): void {
    const { names: lanes, model } = this.job;
    const merges = model.mergesOf(block);
    for (let phi = block.first, next = phi?.next, at = 0; phi?.isPhi; phi = next, next = phi?.next) {
      const { register } = phi.operands[0] as VirtualOperand;
      if (!isInBank(this.job, lanes.baseOf(register))) continue;
      const kept: Merge[] = [];
      while (at < merges.length && !isInBank(this.job, merges[at].value)) at++;
      for (; merges[at]?.phi === phi; at++)
        if (!this.decisions.memoryMerges.has(merges[at].value)) kept.push(merges[at]);
      if (kept.length === lanes.sizeOf(register)) continue;
      for (const merge of kept) block.insert(this.phiFor(block, merge), phi);
      phi.remove();
      this.edits.redefined.add(register);
    }
  }

  private phiFor(block: Block, { value, inputs }: Merge): Instruction {
    const { context, model } = this.job;
    const operands: Operand[] = [part(context, model.lanes, value, 1, OperandFlag.Def)];
    inputs.forEach((input, edge) => {
      const source =
        input < 0 ? part(context, model.lanes, value, 1, OperandFlag.Undef) : part(context, model.lanes, input, 1);
      operands.push(source, Operands.block(block.predecessors[edge]));
    });
    return new Instruction("PHI", operands);
  }
}

function siteAt(sites: Map<unknown, Site>, place: Place): Site {
  const { block, position, successor } = place;
  const key = successor ? `${block.index} ${successor.index}` : (position ?? block);
  const site = sites.get(key) ?? { place, values: new Map() };
  sites.set(key, site);
  return site;
}

function valuesOf({ values }: Site, { first, slot }: Run): number[] {
  return Array.from({ length: slot.regClass.lanes }, (_, at) => values.get(first + at) as number);
}
