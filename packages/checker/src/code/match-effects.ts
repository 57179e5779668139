import {
  type Block,
  type Instruction,
  isRegister,
  OperandFlag,
  type PhysicalOperand,
  type RegisterOperand,
  type Target,
} from "@ssara/mir-ir";
import { type ErrorList, quote } from "../check-error.js";
import type { Differences } from "./differences.js";
import { Passing } from "./passing.js";
import type { Both, Side } from "./side.js";
import { isExplicit, NONE, Step, UNMATCHED } from "./step.js";
import { isSame } from "./vocabulary.js";

const ORDERED_ACCESS = /\b(volatile|monotonic|acquire|release|acq_rel|seq_cst)\b/;
/** After a difference, how many effects of each function are searched for the next pair. */
const LOOKAHEAD = 32;

/** Pairs the effects of the two functions, block by block and in order, as far as the target demands one. */
export class EffectMatcher {
  private isRead: Set<number> | undefined;

  constructor(
    private readonly sides: Both<Side>,
    private readonly target: Target,
    private readonly errors: ErrorList,
    private readonly differences: Differences,
  ) {}

  /**
   * Leaves both blocks with the same effects, each pair with its reads and writes in one order. Any other effect
   * becomes a computation: a harmless one that was removed equals nothing, and one that is reported equals anything.
   * Returns whether there is none of the last kind.
   */
  match(before: Block, after: Block): boolean {
    const code = this.sides.after.blocks[after.index];
    const models = this.sides.before.blocks[before.index].steps.filter(({ kind }) => kind === "effect");
    const candidates = code.steps.filter(({ kind }) => kind === "effect");
    /** Missing steps that end a segment, by the effect that they would precede. They keep the segments alike. */
    const standIns = new Map<Step | undefined, Step[]>();
    const { effectOrder } = this.target;
    const passing = effectOrder && new Passing(effectOrder, code.steps, this.sides.after.locations);
    let isAlike = true;
    for (let at = 0, own = 0; at < models.length || own < candidates.length; ) {
      const model = models.at(at);
      if (passing && model && own < candidates.length && candidates[own].instr.opcode !== model.instr.opcode)
        passing.bringForward(model, candidates, own, (step) => this.formLike(step, model) !== undefined);
      const candidate = candidates.at(own);
      const isUnfounded = model && candidate && passing?.isUnfounded(candidate, model);
      const form = model && candidate && !isUnfounded && this.formLike(candidate, model);
      const isShort = models.length - at > candidates.length - own;
      if (isShort && model && this.isHarmless(model) && (!form || this.isUnused(model))) {
        this.differences.noteRemoved(model, models[++at]);
        model.becomeComputation(0);
      } else if (model && candidate && form && (model.restores || this.bindLike(candidate, form, model))) {
        // Both must end their segments alike. If only one of them writes the mask, a constraint says so.
        candidate.maskEffect = model.maskEffect;
        candidate.unwinds = model.unwinds;
        candidate.partner = model;
        model.partner = candidate;
        at++;
        own++;
      } else {
        const [missing, added] = form || isUnfounded ? [1, 1] : this.gapAt(models, at, candidates, own);
        const gap = { before: models.slice(at, at + missing), after: candidates.slice(own, own + added) };
        isAlike = false;
        at += missing;
        own += added;
        const next = { before: models[at], after: candidates[own] };
        if (!form) this.differences.noteGap(gap, next, after);
        const waiting = gap.before.filter(({ maskEffect, unwinds }) => maskEffect || unwinds).map(standInFor);
        if (waiting.length > 0 && !standIns.get(next.after)?.push(...waiting)) standIns.set(next.after, waiting);
        for (const step of gap.after) Object.assign(step, { maskEffect: undefined, unwinds: false });
        for (const step of [...gap.before, ...gap.after]) step.becomeComputation(UNMATCHED);
      }
    }
    if (!isAlike)
      code.steps = [...code.steps, undefined].flatMap((step) => (standIns.get(step) ?? []).concat(step ?? []));
    return isAlike;
  }

  /** The way to write a step's instruction that has the model's signature, if there is one. */
  private formLike(step: Step, { signature }: Step): Instruction | undefined {
    return step.signature === signature ? step.instr : this.sides.after.decoder.variantsOf(step, signature)[0];
  }

  /** How many effects to pass over in each list to reach a pair again, with the fewest left over in all. */
  private gapAt(models: Step[], at: number, candidates: Step[], own: number): [missing: number, added: number] {
    const [left, ownLeft] = [models.length - at, candidates.length - own];
    const surplus = left - ownLeft;
    const leap = Math.min(LOOKAHEAD, Math.abs(surplus) || left);
    let best: [number, number] = [surplus >= 0 ? leap : 0, surplus <= 0 ? leap : 0];
    let least = Number.POSITIVE_INFINITY;
    for (let missing = 0; missing <= Math.min(left, LOOKAHEAD); missing++) {
      for (let added = 0; added <= Math.min(ownLeft, LOOKAHEAD); added++) {
        const later = Math.abs(left - missing - (ownLeft - added));
        // Of two ways that leave as many over, the one that is done with them here shifts nothing that follows.
        const cost = missing + added + later + Number(later > 0) / 2;
        if (cost >= least) continue;
        const [model, candidate] = [models[at + missing], candidates[own + added]];
        if (model && candidate ? this.formLike(candidate, model) : !model && !candidate) {
          best = [missing, added];
          least = cost;
        }
      }
    }
    return best;
  }

  private isHarmless({ instr, maskEffect, writes }: Step): boolean {
    const info = this.target.opcode(instr.opcode);
    if (!info || info.mayStore || info.hasSideEffects || info.isCall || info.isTerminator || maskEffect) return false;
    if (writes.length === 0 || instr.opcode.startsWith("INLINEASM")) return false;
    return !ORDERED_ACCESS.test(instr.memory);
  }

  private isUnused({ instr, outputs }: Step): boolean {
    const { locations, blocks } = this.sides.before;
    this.isRead ??= new Set(
      blocks.flatMap(({ phis, steps }) => [
        ...steps.flatMap(({ reads }) => reads),
        ...[...phis.values()].flatMap(({ sources }) => [...sources.values()]),
      ]),
    );
    const { isRead } = this;
    return outputs.every(
      (output) => output.has(OperandFlag.Dead) || !locations.of(output, instr).some((lane) => isRead.has(lane)),
    );
  }

  private bindLike(step: Step, form: Instruction, model: Step): boolean {
    const { before, after } = this.sides;
    if (form === step.instr && isBoundAlike(step, model)) return true;
    const operands: RegisterOperand[] = [];
    for (const operand of model.operands) {
      const own = this.counterpartOf(operand, model.instr, form);
      const isAlike =
        own?.isDef === operand.isDef &&
        after.locations.of(own, step.instr).length === before.locations.of(operand, model.instr).length;
      if (!own || !isAlike) {
        const name = operand.kind === "physical" ? `$${operand.name}` : `%${operand.register.name}`;
        const details = { expected: quote(model.instr) };
        this.errors.add("structure", step.instr, `nothing stands for the original's implicit operand ${name}`, details);
        return false;
      }
      operands.push(own);
    }
    step.forgets = NONE;
    after.decoder.bind(step, operands).signature = model.signature;
    return true;
  }

  private counterpartOf(operand: RegisterOperand, model: Instruction, instr: Instruction): RegisterOperand | undefined {
    if (operand.kind === "physical" && !isExplicit(operand)) return this.mentions(instr, operand) ? operand : undefined;
    const own = instr.operands[model.operands.indexOf(operand)];
    return own && isRegister(own) ? own : undefined;
  }

  /** An implicit physical register is fixed by the machine or a calling convention. A larger one may stand for it. */
  private mentions(instr: Instruction, { name, isDef }: PhysicalOperand): boolean {
    return instr.operands.some((operand) => {
      if (operand.kind !== "physical" || operand.isDef !== isDef) return false;
      if (operand.name === name) return true;
      const units = this.target.registerUnits(operand.name) ?? [];
      return this.target.registerUnits(name)?.every((unit) => units.includes(unit));
    });
  }
}

/** Whether two steps with one signature have the same implicit operands too, as most do. */
function isBoundAlike({ operands }: Step, { operands: originals }: Step): boolean {
  if (operands.length !== originals.length) return false;
  for (let at = 0; at < operands.length; at++) {
    const own = operands[at];
    const original = originals[at];
    if (!((own.flags | original.flags) & OperandFlag.Implicit)) continue;
    if ((own.flags ^ original.flags) & (OperandFlag.Implicit | OperandFlag.Undef)) return false;
    if (own.kind !== "physical" || !isSame(original, own)) return false;
  }
  return true;
}

function standInFor({ instr, maskEffect, unwinds }: Step): Step {
  return Object.assign(new Step("move", instr, UNMATCHED), { maskEffect, unwinds });
}
