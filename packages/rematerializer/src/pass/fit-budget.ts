import { type Bank, type Block, type Loop, loopForest } from "@ssara/mir-ir";
import type { Goals } from "./goals.js";
import type { Lowering } from "./lowering.js";

/** The fewer spills are left, the less each costs. So clones are bought for at most this share of the excess at a time. */
const PORTION = 1 / 3;
const LEAST_PORTION = 8;
/** The spills to come are judged by so many of the most frequent blocks. */
const BLOCKS_WEIGHED = 64;
/** After so many blocks in a row that stay as far over the budget as they were, the rest are left to the spiller. */
const MOST_FAILURES = 6;
/** Below the peak of another block in its loop, a lane is mostly in memory anyway, and saves this share of a spill. */
const SHELTERED_SHARE = 1 / 4;
/**
 * A clone saves nothing if it has to reload an input. The chance that it need not is the share of live values that fit,
 * to this power: there are mostly two inputs, and as they are read again only much later, they are the first to leave.
 */
const INPUT_RISK = 4;

/** Brings each block as near to the bank's budget as is cheaper than spilling, the most often run first. */
export function fitBudget(lowering: Lowering, goals: Goals, bank: Bank, spillWorth: number): void {
  const fitting = new Fitting(lowering, goals, bank, spillWorth);
  fitting.rearrange();
  // A scalar's spill costs no more than a clone, so the spiller's choice between them is as good.
  if (bank.masked) fitting.buyClones();
  fitting.relax();
}

class Fitting {
  private readonly peaks: ArrayLike<number>;
  private readonly goal: number;
  private readonly caps: readonly number[];
  /** The blocks that were over the budget, the most frequent first. */
  private readonly hot: readonly Block[];

  constructor(
    private readonly lowering: Lowering,
    private readonly goals: Goals,
    private readonly bank: Bank,
    private readonly spillWorth: number,
  ) {
    const { context, tracker, costs } = lowering;
    this.peaks = tracker.peaks[bank.index];
    this.goal = goals.budgetOf(bank);
    this.caps = goals.capsFor(bank);
    this.hot = context.fn.blocks
      .filter((block) => this.excessOf(block) > 0)
      .sort((a, b) => costs.weightOf(b) - costs.weightOf(a) || this.excessOf(b) - this.excessOf(a));
  }

  /** Sinks and reorders, which adds no instruction. */
  rearrange(): void {
    const { lowering, bank, goal, caps } = this;
    let failures = 0;
    for (const block of this.hot) {
      const before = this.excessOf(block);
      if (before <= 0) continue;
      if (failures >= MOST_FAILURES || lowering.isExhausted) break;
      while (this.excessOf(block) > 0 && this.recompute(block, 0, this.excessOf(block)));
      if (this.excessOf(block) > 0) lowering.reorder(block, { bank: bank.index, goal, caps, movesLoads: bank.masked });
      failures = this.excessOf(block) < before ? 0 : failures + 1;
    }
  }

  /** Lowers each loop from its highest peak down, since that peak decides how many values the loop keeps in memory. */
  buyClones(): void {
    const { lowering } = this;
    lowering.renewEffort();
    let failures = 0;
    for (const open of this.byLoop(this.hot).values()) {
      /** The highest excess that no clone was worth lowering. */
      let stuck = 0;
      while (open.length > 0 && failures < MOST_FAILURES && !lowering.isExhausted) {
        const block = open.reduce((a, b) => (this.excessOf(b) > this.excessOf(a) ? b : a));
        const excess = this.excessOf(block);
        if (excess <= 0) break;
        const worth = this.accessCost(excess) * (excess > stuck ? 1 : SHELTERED_SHARE);
        const wanted = Math.min(excess, Math.max(LEAST_PORTION, Math.ceil(PORTION * excess)));
        if (this.recompute(block, worth, wanted)) failures = 0;
        else {
          failures++;
          stuck = Math.max(stuck, excess);
          open.splice(open.indexOf(block), 1);
        }
      }
    }
  }

  relax(): void {
    this.lowering.relaxer(this.bank.index)(this.caps.with(this.bank.index, this.goal)).apply();
  }

  private excessOf(block: Block): number {
    return this.peaks[block.index] - this.goal;
  }

  /** Frees up to `wanted` lanes at the block's peak, if a store or a reload costs `worth`. Returns whether it freed any. */
  private recompute(block: Block, worth: number, wanted: number): boolean {
    const { lowering, bank } = this;
    const { context, candidates } = lowering;
    if (lowering.isExhausted) return false;
    const peak = lowering.peakOf(block, bank.index, this.caps);
    const mostCost = worth && worth * candidates.spillCostAt(peak, this.excessOf(block));
    const reason = `to stay within ${context.target.budget(bank).limit} ${bank.name}s`;
    return lowering.recompute(peak, candidates.at(peak, mostCost), mostCost, wanted, reason);
  }

  private accessCost(excess: number): number {
    const { context, tracker, costs } = this.lowering;
    // Each lane too many takes about one access, and the blocks of one loop mostly have the same lanes to spare.
    let lanes = 0;
    for (const blocks of this.byLoop(this.hot.slice(0, BLOCKS_WEIGHED)).values())
      lanes += Math.max(0, ...blocks.map((block) => costs.weightOf(block) * this.excessOf(block)));
    const overflow = context.target.banks.find(({ name }) => name === this.bank.overflow);
    const hasRoom = overflow && tracker.peak(overflow.index) + excess <= this.goals.budgetOf(overflow);
    const inputsAtHand = (this.goal / (this.goal + excess)) ** INPUT_RISK;
    return inputsAtHand * this.spillWorth * costs.accessCost(this.bank, lanes, hasRoom ? overflow : undefined);
  }

  private byLoop(blocks: readonly Block[]): Map<Loop | undefined, Block[]> {
    const forest = this.lowering.context.get(loopForest);
    const groups = new Map<Loop | undefined, Block[]>();
    for (const block of blocks) {
      const loop = forest.loopOf(block);
      groups.get(loop)?.push(block) ?? groups.set(loop, [block]);
    }
    return groups;
  }
}
