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

/** Brings each block as near to the bank's budget as is cheaper than spilling, the most often run first. */
export function fitBudget(lowering: Lowering, goals: Goals, bank: Bank, spillWorth: number): void {
  const { context, tracker, costs, candidates } = lowering;
  const peaks = tracker.peaks[bank.index];
  const goal = goals.budgetOf(bank);
  const caps = goals.capsFor(bank);
  const reason = `to stay within ${context.target.budget(bank).limit} ${bank.name}s`;
  const overflow = context.target.banks.find(({ name }) => name === bank.overflow);
  const accessCost = (excess: number): number => {
    // Each lane too many takes about one access, and the blocks of one loop mostly have the same lanes to spare.
    const byLoop = new Map<Loop | undefined, number>();
    for (const block of hot.slice(0, BLOCKS_WEIGHED)) {
      const loop = context.get(loopForest).loopOf(block);
      byLoop.set(loop, Math.max(byLoop.get(loop) ?? 0, costs.weightOf(block) * (peaks[block.index] - goal)));
    }
    const lanes = [...byLoop.values()].reduce((a, b) => a + b, 0);
    const hasRoom = overflow && tracker.peak(overflow.index) + excess <= goals.budgetOf(overflow);
    return spillWorth * costs.accessCost(bank, lanes, hasRoom ? overflow : undefined);
  };
  const recompute = (block: Block, mayPay: boolean): void => {
    while (peaks[block.index] > goal && !lowering.isExhausted) {
      const excess = peaks[block.index] - goal;
      const peak = lowering.peakOf(block, bank.index, caps);
      const mostCost = mayPay ? accessCost(excess) * candidates.spillCostAt(peak, excess) : 0;
      const wanted = mayPay ? Math.min(excess, Math.max(LEAST_PORTION, Math.ceil(PORTION * excess))) : excess;
      if (!lowering.recompute(peak, candidates.at(peak, mostCost), mostCost, wanted, reason)) break;
    }
  };

  const hot = context.fn.blocks.filter(({ index }) => peaks[index] > goal);
  hot.sort((a, b) => costs.weightOf(b) - costs.weightOf(a) || peaks[b.index] - peaks[a.index]);
  let failures = 0;
  for (const block of hot) {
    const before = peaks[block.index];
    if (before <= goal) continue;
    if (failures >= MOST_FAILURES || lowering.isExhausted) break;
    recompute(block, false);
    if (peaks[block.index] > goal) lowering.reorder(block, { bank: bank.index, goal, caps, movesLoads: bank.masked });
    // A scalar's spill costs no more than a clone, so the spiller's choice between them is as good.
    if (bank.masked) recompute(block, true);
    failures = peaks[block.index] < before ? 0 : failures + 1;
  }
  lowering.relaxer(bank.index)(caps.with(bank.index, goal)).apply();
}
