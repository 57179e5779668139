import { blockOrder } from "../analysis/block-order.js";
import { type Divergence, divergence } from "../analysis/divergence.js";
import { type Liveness, liveness } from "../analysis/liveness.js";
import type { Block } from "../ir/block.js";
import { FunctionError } from "../ir/function-error.js";

import type { Analysis, FunctionContext } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import type { LaneTable } from "../table/lane-table.js";
import { canSplitEdge, isLandingPad } from "../target/queries.js";
import type { Bank } from "../target/registers.js";
import { StepBuilder } from "./build-steps.js";
import { Capacity } from "./capacity.js";
import { Dispatch } from "./dispatch.js";
import { FixedUnitFinder } from "./fixed-units.js";
import { type Merge, mergesIn } from "./merges.js";

import { NO_FIXED_UNITS, Role, StepFlag, type Steps } from "./steps.js";

/**
 * A function in SSA form as spilling and assignment both see it. Every lane is a value of its own, and a tuple is
 * only a constraint on an operand. Because the two share this model, assignment needs no spill of its own.
 */
export class DemandModel {
  /** The numbering of values. */
  readonly lanes: LaneTable;
  /** Where they are live. */
  readonly liveness: Liveness;
  /** @hidden The steps. */
  readonly steps: Steps;
  /** @hidden The units that physical registers hold at some border, and that therefore hold no value at any. */
  readonly fixedAtBorders: readonly number[];

  /** By block index. */
  private readonly firstSteps: Int32Array;
  private readonly lastSteps: Int32Array;
  private readonly sleep: Divergence;
  /** By bank, then by step number: how many values are live before it. The number after a block's last has its end. */
  private readonly liveCounts: Int32Array[];
  /** By bank: whether it has values, and whether it has or may be given some. */
  private readonly hasValues: readonly boolean[];
  private readonly mayHoldValues: readonly boolean[];
  private readonly dispatch: Dispatch;
  private readonly merges: (readonly Merge[])[];
  private readonly capacities: Capacity[] = [];

  private readonly knownPeaks = new Map<Capacity, Int32Array>();

  /** @internal */
  constructor(private readonly context: FunctionContext) {
    const { fn } = context;
    this.liveness = context.get(liveness);
    this.lanes = this.liveness.lanes;
    if (!this.lanes.isSsa)
      throw new FunctionError(fn, "the function is not in SSA form; run rebuild-ssa first, from @ssara/rebuild-ssa");
    const { blocks } = context.get(blockOrder);
    const builder = new StepBuilder(context, this.lanes);
    const { steps } = builder;
    this.steps = steps;
    this.firstSteps = zeros(blocks.length);
    this.lastSteps = zeros(blocks.length);
    for (const block of blocks) {
      this.firstSteps[block.index] = steps.count + 1;
      builder.build(block);
      this.lastSteps[block.index] = steps.count - 1;
    }

    this.sleep = context.get(divergence);
    const { banks } = context.target;
    this.hasValues = banks.map(({ index }) => this.lanes.banks.includes(index));
    this.mayHoldValues = banks.map(
      ({ index, masked, name }) => this.hasValues[index] || masked || banks.some(({ overflow }) => overflow === name),
    );
    this.liveCounts = banks.map(() => zeros(steps.count + 1));
    this.merges = new Array(blocks.length);
    steps.ended = zeros(builder.laneCount);
    steps.ends[steps.count] = builder.laneCount;
    const sources = zeros(blocks.length);
    const live = zeros(this.lanes.count).fill(-1);
    for (let at = blocks.length - 1; at >= 0; at--) {
      this.markEnds(blocks[at], live);
      this.merges[blocks[at].index] = mergesIn(context, blocks[at], live, sources);
    }
    const fixed = new FixedUnitFinder(context, steps, this.mayHoldValues);
    for (const block of blocks) {
      fixed.visit(block, this.firstStepOf(block), this.lastStepOf(block));
      if (isLandingPad(block) && this.liveness.liveIn(block).length + this.mergesOf(block).length > 0)
        throw new FunctionError(
          fn,
          `registers are live into the landing pad bb.${block.number}; run rebuild-ssa first`,
        );
    }
    for (const value of blocks.length > 0 ? this.liveness.liveIn(fn.blocks[0]) : [])
      throw new FunctionError(
        fn,
        `${this.lanes.nameOf(value)} can be read before it is defined; run rebuild-ssa first`,
      );
    this.dispatch = new Dispatch(
      context.target.mask ? [] : fn.blocks,
      (from, to) => !canSplitEdge(context.target, from, to),
      (block) => this.mergesOf(block),
    );
    this.fixedAtBorders = fixed.closeBorders();
  }

  /** Whether any virtual register is in the bank. */
  hasValuesIn(bank: Bank): boolean {
    return this.hasValues[bank.index];
  }

  /** How many units of a bank the function needs if nothing is spilled. It fits if its budget has so many. */
  peak(bank: Bank): number {
    const peaks = this.peaks(this.capacity(bank, this.context.target.budget(bank).units));
    return peaks.reduce((most, peak) => Math.max(most, peak), 0);
  }

  /** @hidden The block's first step. The number before it stands for the block's top. */
  firstStepOf(block: Block): number {
    return this.firstSteps[block.index];
  }

  /** @hidden The step of the block's terminators. */
  lastStepOf(block: Block): number {
    return this.lastSteps[block.index];
  }

  /** @hidden The lanes of the block's PHIs that are read. */
  mergesOf(block: Block): readonly Merge[] {
    return this.merges[block.index];
  }

  /** How many values of a bank are live after the block's PHIs. */
  liveAtTopOf(block: Block, bank: Bank): number {
    return this.liveBefore(this.firstStepOf(block), bank);
  }

  /** @hidden How many values of a bank are live before a step. The number after a block's last stands for the block's end. */
  liveBefore(step: number, bank: Bank): number {
    return this.liveCounts[bank.index][step];
  }

  /** The most values of a bank that are live at once between the block's steps. */
  mostLiveIn(block: Block, bank: Bank): number {
    const counts = this.liveCounts[bank.index];
    let most = 0;
    for (let at = this.firstStepOf(block); at <= this.lastStepOf(block) + 1; at++) most = Math.max(most, counts[at]);
    return most;
  }

  /** @hidden Whether the moves for an edge must stand before the terminators of `from`, for want of a place on the edge. */
  isRigid(from: Block, to: Block, bank: Bank): boolean {
    if (bank.masked && !this.sleep.isAwakeOn(from, to)) return true;
    return to.predecessors.length > 1 && !canSplitEdge(this.context.target, from, to);
  }

  /** @hidden Whether the block is one of several that the same computed gotos lead to, and nothing else does. */
  sharesDispatch(block: Block): boolean {
    return this.dispatch.isHandler(block);
  }

  /** @hidden For a PHI lane of such a block, the one that stands for all with its inputs, which must share a register. Else itself. */
  twinOf(value: number): number {
    return this.dispatch.twinOf(value);
  }

  /** @hidden Measures steps against some units of a bank. */
  capacity(bank: Bank, units: readonly number[]): Capacity {
    const isSame = (other: readonly number[]): boolean =>
      other.length === units.length && other.every((unit, at) => unit === units[at]);
    let capacity = this.capacities.find((known) => known.bank === bank && isSame(known.units));
    if (!capacity) {
      const isWholeBudget = units.length >= this.context.target.budget(bank).units.length;
      capacity = new Capacity(this.steps, bank, [...units], this.fixedAtBorders, this.lanes.values, isWholeBudget);
      this.capacities.push(capacity);
    }
    return capacity;
  }

  /** @hidden By {@link Block.index}, the highest demand in each block if nothing is spilled. */
  peaks(capacity: Capacity): Int32Array {
    let peaks = this.knownPeaks.get(capacity);
    if (!peaks) {
      const isUsed = this.mayHoldValues[capacity.bank.index];
      peaks = zeros(this.firstSteps.length);
      for (const block of isUsed ? this.context.fn.blocks : []) peaks[block.index] = this.peakIn(block, capacity);
      this.knownPeaks.set(capacity, peaks);
    }
    return peaks;
  }

  private peakIn(block: Block, capacity: Capacity): number {
    const { banks } = this.lanes;
    const { bank } = capacity;
    const counts = this.liveCounts[bank.index];
    const hasValues = this.hasValuesIn(bank);
    const { steps } = this;
    const first = this.firstStepOf(block);
    const atTop = block.predecessors.length > 0 ? counts[first] + capacity.size - capacity.sizeAtBorders : 0;
    let peak = Math.max(atTop, this.mostLiveIn(block, bank));
    let measured = first;
    const survives = (value: number): boolean => !steps.endsAt(measured, value);
    for (let step = first, last = this.lastStepOf(block); step <= last; step++) {
      if (!hasValues && steps.fixed[step] === NO_FIXED_UNITS) continue;
      const leavesBlock = steps.flags[step] & StepFlag.LeavesBlock;
      let survivors = counts[step];
      if (!leavesBlock && !capacity.mayExceed(step, survivors, peak)) continue;
      for (let at = steps.ends[step]; at < steps.ends[step + 1]; at++)
        if (banks[steps.ended[at]] === bank.index && !steps.defines(step, steps.ended[at])) survivors--;
      if (leavesBlock && block.successors.some(hasPhis)) survivors += this.copiesAtEnd(block, bank);
      measured = step;
      peak = Math.max(peak, capacity.demand(step, survivors, survives));
    }
    return peak;
  }

  /** On a rigid edge, a value that feeds two PHIs, or one and lives on, needs a second unit before the terminators. */
  private copiesAtEnd(block: Block, bank: Bank): number {
    const rigid = block.successors.filter((next) => this.mergesOf(next).length > 0 && this.isRigid(block, next, bank));
    if (rigid.length === 0) return 0;
    let copies = 0;
    const placed = new Set<number>();
    for (const next of rigid) {
      const edge = next.predecessors.indexOf(block);
      for (const { value, inputs } of this.mergesOf(next)) {
        const input = inputs[edge];
        if (input < 0 || this.lanes.banks[value] !== bank.index || this.twinOf(value) !== value) continue;
        if (placed.has(input) || rigid.some((other) => this.liveness.isLiveIn(other, input))) copies++;
        placed.add(input);
      }
    }
    return copies;
  }

  /** Finds what each step ends, and counts what is live. Leaves `live` holding the block's index for the values that are live after its PHIs. */
  private markEnds(block: Block, live: Int32Array): void {
    const { values, banks } = this.lanes;
    const { liveCounts } = this;
    const stamp = block.index;
    const { uses, ends, ended, lanes, widths, roles } = this.steps;
    const first = this.firstStepOf(block);
    const last = this.lastStepOf(block);
    const leaving = this.liveness.liveOut(block);
    for (let at = 0; at < leaving.length; at++) {
      live[leaving[at]] = stamp;
      liveCounts[banks[leaving[at]]][last + 1]++;
    }
    let next = ends[last + 1];
    for (let step = last; step >= first; step--) {
      for (let bank = 0; bank < liveCounts.length; bank++) liveCounts[bank][step] = liveCounts[bank][step + 1];
      for (let operand = uses[step + 1] - 1; operand >= uses[step]; operand--) {
        const isDef = (roles[operand] & Role.Def) !== 0;
        for (let lane = lanes[operand] + widths[operand] - 1; roles[operand] !== 0 && lane >= lanes[operand]; lane--) {
          const value = values[lane];
          if (value < 0) continue;
          const isLive = live[value] === stamp;
          if (isLive === isDef) liveCounts[banks[value]][step] += isDef ? -1 : 1;
          live[value] = isDef ? -1 : stamp;
          if (!isLive) ended[--next] = value;
        }
      }
      ends[step] = next;
    }
    ends[first - 1] = next;
  }
}

function hasPhis({ first }: Block): boolean {
  return first?.isPhi === true;
}

/**
 * The registers that a function in SSA form needs, counting ties, early clobbers, fixed registers and calls.
 *
 * @example
 * ```ts
 * import { type Bank, demandModel, type FunctionContext } from "@ssara/mir-ir";
 *
 * export function mustSpill(context: FunctionContext, bank: Bank): boolean {
 *   return context.get(demandModel).peak(bank) > context.target.budget(bank).units.length;
 * }
 * ```
 */
export const demandModel: Analysis<DemandModel> = { name: "demand", compute: (context) => new DemandModel(context) };
