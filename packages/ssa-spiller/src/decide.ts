import {
  type Block,
  blockOrder,
  costModel,
  divergence,
  FunctionError,
  type Instruction,
  isDefinedBy,
  type Step,
  type StepOperand,
  zeros,
} from "@ssara/mir-ir/internal";
import { EntrySets } from "./entry-sets.js";
import { Evictor } from "./evictor.js";
import { type Foldable, foldableIn } from "./folds.js";
import { Decisions, isDefinedAtEnd, type Job, type Reload } from "./job.js";
import { recomputeConstants, tryRecomputing } from "./recompute.js";
import { ReloadRuns } from "./reload-runs.js";
import { ExitSet, ORIGINAL, Residents } from "./residents.js";

/** Walks the function once, and decides which values of the job's bank are in registers at each step. */
export function decide(job: Job): Decisions {
  const walk = new Walk(job);
  for (const block of job.context.get(blockOrder).blocks) walk.visit(block);
  recomputeConstants(job, walk.evictor, walk.decisions.reloads);
  return walk.decisions;
}

class Walk {
  readonly decisions: Decisions;
  readonly evictor: Evictor;
  private readonly entries: EntrySets;
  private readonly residents: Residents;
  private readonly runs: ReloadRuns;
  /** The most lanes that one instruction reloads. */
  private readonly widestAccess: number;
  private block: Block;
  /** How many instructions of the block stand before the end of the current step. */
  private offset = 0;
  private versionAtTop = ORIGINAL;
  /** By value, the number of the last step that read it, and of the last after which it has no register. */
  private readonly readAt: Int32Array;
  private readonly leavesAt: Int32Array;
  /** By value, the index of the block in which it is live at the current step. For all banks. */
  private readonly liveIn: Int32Array;
  private whole: Step | undefined = undefined;
  private stepNumber = 0;
  private readonly survives = (value: number): boolean => this.leavesAt[value] !== this.stepNumber;

  constructor(private readonly job: Job) {
    const { count } = job.model.lanes;
    this.decisions = new Decisions(job.context.fn.blocks.length);
    this.evictor = new Evictor(job, this.decisions);
    this.residents = new Residents(count);
    this.runs = new ReloadRuns(job);
    this.widestAccess = widestAccessOf(job);
    this.block = job.context.fn.blocks[0];
    this.readAt = zeros(count);
    this.leavesAt = zeros(count);
    this.liveIn = zeros(count).fill(-1);
    this.entries = new EntrySets(job, this.decisions, this.evictor, this.liveIn);
  }

  visit(block: Block): void {
    const { residents, liveIn } = this;
    const { model } = this.job;
    const entering = model.liveness.liveIn(block);
    for (let at = 0; at < entering.length; at++) liveIn[entering[at]] = block.index;
    this.entries.enter(block, residents);
    for (const { value } of model.mergesOf(block)) liveIn[value] = block.index;
    this.decisions.residentAtTop[block.index] = residents.list();
    const needsNothing = residents.size === model.liveAtTopOf(block, this.job.capacity.bank) && this.fits(block);
    if (!needsNothing) this.walk(block);
    const leaving = needsNothing
      ? model.liveness.liveOut(block).filter((value) => this.isOurs(value))
      : residents.list();
    this.entries.leave(block, new ExitSet(this.asPlanned(block, leaving), residents));
  }

  /** Lets go of the values that the plan does not want at the end, if a join may need their room for its reloads. */
  private asPlanned(block: Block, leaving: number[]): number[] {
    const { plan, model } = this.job;
    const { successors } = block;
    if (!plan || successors.length < 2 || successors.every(({ predecessors }) => predecessors.length === 1))
      return leaving;
    const expected = this.entries.expectedAtEnd(block);
    return leaving.filter((value) => {
      if (plan.wantsAtEnd(block, value) || expected?.has(value) || isDefinedAtEnd(model, block, value)) return true;
      this.evictor.record(value, block, model.stepsOf(block).at(-1));
      return false;
    });
  }

  /** Whether no step of the block would evict anything if all its values were in registers. */
  private fits(block: Block): boolean {
    const { context, capacity, peaks, aim } = this.job;
    return peaks[block.index] <= aim && (!capacity.bank.masked || context.get(divergence).isStructured);
  }

  private walk(block: Block): void {
    const { model } = this.job;
    this.block = block;
    this.offset = 0;
    this.versionAtTop = this.entries.version;
    let instr = block.firstNonPhi();
    for (const step of model.stepsOf(block)) {
      for (const end = step.last?.next; instr && instr !== end; instr = instr.next) {
        if (instr.isDebug) this.noteDebugUses(instr);
        else this.offset++;
      }
      this.step(step);
    }
  }

  private noteDebugUses(instr: Instruction): void {
    const lanes = this.job.names;
    for (const operand of instr.operands) {
      const value = operand.kind === "virtual" ? lanes.values[lanes.firstOf(operand)] : -1;
      if (this.isOurs(value) && this.liveIn[value] === this.block.index && !this.residents.has(value))
        this.decisions.absences.push({ instr, value });
    }
  }

  private isOurs(value: number): boolean {
    return value >= 0 && this.job.model.lanes.banks[value] === this.job.capacity.bank.index;
  }

  private step(whole: Step): void {
    const { residents, block } = this;
    this.stepNumber = whole.number;
    this.whole = whole;
    const foldable = this.mayFold(whole) && foldableIn(this.job.context.target, whole, this.job.capacity.bank);
    const step = foldable ? this.withoutFolds(whole, foldable) : whole;
    const expected = step.leavesBlock ? this.entries.expectedAtEnd(block) : undefined;
    const reloads = this.reloadsFor(step, expected);
    const leaving: number[] = [];
    for (const value of step.ends) if (residents.has(value)) this.markLeaving(value, leaving);
    if (step.wakes && this.job.capacity.bank.masked) this.dropUnsafe(step, expected, leaving);
    const aim = this.job.aim - (expected ? 0 : this.runs.freeAt(step.number, reloads.length));
    if (this.job.capacity.mayExceed(step.number, residents.size, aim)) this.makeRoom(step, expected, leaving, aim);
    for (const reload of reloads) tryRecomputing(this.job, reload, reloads, residents, this.liveIn);
    for (const value of leaving) residents.delete(value);
    for (const { lane, regClass } of step.defs) {
      for (let value = lane; value < lane + regClass.lanes; value++) {
        this.liveIn[value] = block.index;
        if (this.isOurs(value)) residents.set(value, ORIGINAL);
      }
    }
    for (const value of step.ends) {
      this.liveIn[value] = -1;
      residents.delete(value);
    }
  }

  /** Whether the step reads a value that is in memory, or may have more operands than fit. */
  private mayFold(step: Step): boolean {
    const { context, capacity, model } = this.job;
    if (!context.target.slotOperands) return false;
    for (let at = 0; at < step.uses.length; at++) {
      const value = model.lanes.values[step.uses[at].lane];
      if (this.isOurs(value) && !this.residents.has(value)) return true;
    }
    return step.uses.length > 0 && capacity.mayExceed(step.number, 0, capacity.size);
  }

  /**
   * The step without the uses that read their slots. Those are the ones whose values are in memory, and as many
   * more as the other operands need room for.
   */
  private withoutFolds(step: Step, { uses, most }: Foldable): Step {
    const { residents, block } = this;
    const { capacity, model } = this.job;
    const { values } = model.lanes;
    const untied = new Set(uses.filter(({ tied }) => !tied));
    const needed = new Set<number>();
    for (const use of step.uses)
      if (!untied.has(use))
        for (const value of values.subarray(use.lane, use.lane + use.regClass.lanes)) needed.add(value);
    const groups = new Map<number, StepOperand[]>();
    for (const use of untied) {
      const value = values[use.lane];
      if (value >= 0 && !needed.has(value)) groups.set(value, [...(groups.get(value) ?? []), use]);
    }
    const folded = new Set<StepOperand>();
    const rest = (): Step => ({ ...step, uses: step.uses.filter((use) => !folded.has(use)) });
    const fold = (value: number, group: readonly StepOperand[]): void => {
      if (folded.size + group.length > most) return;
      for (const use of group) {
        folded.add(use);
        this.decisions.folds.push({ block, use, value });
      }
      this.evictor.forget(value);
      if (residents.delete(value)) this.evictor.record(value, block, step);
    };
    for (const [value, group] of groups)
      if (!residents.has(value) && !(most === 1 && this.evictor.constantOf(value))) fold(value, group);
    for (const [value, group] of groups)
      if (residents.has(value) && capacity.demand(step.number, 0, () => false, foldedOf(step, rest())) > capacity.size)
        fold(value, group);
    return rest();
  }

  private reloadsFor(step: Step, expected: ReadonlyMap<number, Block> | undefined): Reload[] {
    const { residents } = this;
    const { values } = this.job.model.lanes;
    const reloads: Reload[] = [];
    for (const { instr, operand, lane: first, regClass } of step.uses) {
      for (let lane = first; operand.isRead && lane < first + regClass.lanes; lane++) {
        const value = values[lane];
        if (!this.isOurs(value)) continue;
        this.evictor.forget(value);
        if (!step.isLoose) this.readAt[value] = step.number;
        if (residents.has(value)) continue;
        if (step.isLoose) this.decisions.absences.push({ instr, value });
        else reloads.push(this.bringIn(value, step, undefined));
      }
    }
    if (!expected) return reloads;
    for (const [value, successor] of expected)
      if (!residents.has(value) && !isDefinedBy(step, value)) reloads.push(this.bringIn(value, step, successor));
    return reloads;
  }

  private bringIn(value: number, step: Step, successor: Block | undefined): Reload {
    const reload: Reload = { block: this.block, step, value, definition: undefined, successor };
    this.residents.set(value, ++this.entries.version);
    this.decisions.reloads.push(reload);
    return reload;
  }

  private markLeaving(value: number, leaving: number[]): void {
    this.leavesAt[value] = this.stepNumber;
    leaving.push(value);
  }

  /** A reload missed the threads that were asleep, so its register is no good once they wake. */
  private dropUnsafe(step: Step, expected: ReadonlyMap<number, Block> | undefined, leaving: number[]): void {
    const lastSafe = this.job.context.get(divergence).isStructured ? this.versionAtTop : ORIGINAL;
    if (this.entries.version === lastSafe) return;
    for (const value of this.residents.list()) {
      if (this.residents.versionOf(value) <= lastSafe || !this.survives(value) || expected?.has(value)) continue;
      if (!this.job.inFlight.has(value) || this.decisions.evictedAt.has(value)) this.evict(value, step, leaving);
    }
  }

  /** A value that the step reads keeps its register until then. */
  private evict(value: number, step: Step, leaving: number[]): void {
    this.evictor.record(value, this.block, step);
    if (this.readAt[value] === step.number) this.markLeaving(value, leaving);
    else {
      this.residents.delete(value);
      if (step.isLoose && step.first) this.decisions.absences.push({ instr: step.first, value });
    }
  }

  private makeRoom(step: Step, expected: ReadonlyMap<number, Block> | undefined, leaving: number[], aim: number): void {
    const { capacity } = this.job;
    const { residents, block, evictor, offset } = this;
    const folded = foldedOf(this.whole, step);
    const demand = (): number => capacity.demand(step.number, residents.size - leaving.length, this.survives, folded);
    const after = step.last?.next;
    let current = demand();
    if (current <= aim) return;
    // An eviction changes no other value's rank.
    const values = residents.list();
    const ranks = values.map((value) =>
      this.survives(value) ? evictor.rank(value, block, after, offset, step.first) : 0,
    );
    for (; current > aim; current = demand()) {
      let best = -1;
      let bestRank = -Infinity;
      let fallback = -1;
      for (let at = 0; at < values.length; at++) {
        const value = values[at];
        const rank = ranks[at];
        if (best >= 0 && !(rank > bestRank || (rank === bestRank && value < best))) continue;
        if (!residents.has(value) || !this.survives(value) || expected?.has(value)) continue;
        if (this.readAt[value] === step.number && !this.wouldHelp(value, step, current, leaving.length))
          fallback = Math.max(fallback, value);
        else {
          best = value;
          bestRank = rank;
        }
      }
      if ((best < 0 || this.job.inFlight.has(best)) && current <= capacity.size) return;
      if (best < 0 && fallback < 0) this.refuse(step, current);
      const victim = best < 0 ? fallback : best;
      this.evict(victim, step, leaving);
      for (const other of this.companions(victim, after)) if (!expected?.has(other)) this.evict(other, step, leaving);
    }
  }

  /** Evicting an operand helps only if a definition can take its place. */
  private wouldHelp(value: number, step: Step, current: number, leavingCount: number): boolean {
    this.leavesAt[value] = step.number;
    const demand = this.job.capacity.demand(
      step.number,
      this.residents.size - leavingCount - 1,
      this.survives,
      foldedOf(this.whole, step),
    );
    this.leavesAt[value] = 0;
    return demand < current;
  }

  /**
   * The lanes that should leave with a value. Half a register costs as much to store and load as all of it, and
   * neighbours that the same instruction reads next can share its one wide access.
   */
  private companions(value: number, after: Instruction | undefined): number[] {
    const { lanes } = this.job.model;
    const { unitsPerRegister } = this.job.capacity.bank;
    const base = lanes.baseOf(lanes.registerOf(value));
    const first = value - ((value - base) % this.widestAccess);
    const registerOf = (lane: number): number => Math.floor((lane - base) / unitsPerRegister);
    const distance = (each: number): number => this.evictor.distance(each, this.block, after, this.offset);
    const companions: number[] = [];
    for (let lane = first; lane < first + this.widestAccess; lane++) {
      if (lane === value || lanes.owners[lane] !== lanes.owners[value] || !this.residents.has(lane)) continue;
      const isHalf = registerOf(lane) === registerOf(value);
      if (this.survives(lane) && (isHalf ? distance(lane) >= distance(value) : distance(lane) === distance(value)))
        companions.push(lane);
    }
    return companions;
  }

  private refuse(step: Step, demand: number): never {
    const { context, capacity } = this.job;
    const { name, unitsPerRegister } = capacity.bank;
    const { limit, reason } = context.target.budget(capacity.bank);
    const [needed, free] = [Math.ceil(demand / unitsPerRegister), Math.floor(capacity.size / unitsPerRegister)];
    const reserved = free < limit ? `, of which ${free} can be allocated` : "";
    const cause = `this instruction needs ${needed} ${name} registers at once, but the budget is ${limit}${reserved} (${reason})`;
    throw new FunctionError(context.fn, cause, step.first ?? this.block.last);
  }
}

function widestAccessOf({ context, capacity: { bank, size } }: Job): number {
  const costs = context.get(costModel);
  const isOneAccess = (lanes: number): boolean =>
    context.target.plainClass(bank, lanes) !== undefined &&
    costs.reload(bank, lanes).issue === costs.reload(bank, 1).issue;
  let lanes = bank.unitsPerRegister;
  while (2 * lanes <= size && isOneAccess(2 * lanes)) lanes *= 2;
  return lanes;
}

/** The uses of a step that `rest` lacks. */
function foldedOf(whole: Step | undefined, rest: Step): number[] | undefined {
  return whole === rest ? undefined : whole?.uses.filter((use) => !rest.uses.includes(use)).map(({ number }) => number);
}
