import type { Bank, Block } from "@ssara/mir-ir";
import type { Goals } from "./goals.js";
import type { Lowering } from "./lowering.js";

/** How many instructions a store to or a load from scratch memory is worth. */
const SPILL_WORTH = 2;
/** After so many blocks in a row that stay as far over the budget as they were, the rest are left to the spiller. */
const MOST_FAILURES = 6;

/** Brings each block as near to the bank's budget as is cheaper than spilling, the most often run first. */
export function fitBudget(lowering: Lowering, goals: Goals, bank: Bank): void {
  const { context, tracker, costs, candidates } = lowering;
  const peaks = tracker.peaks[bank.index];
  const goal = goals.budgetOf(bank);
  const caps = goals.capsFor(bank);
  const reason = `to stay within ${context.target.budget(bank).limit} ${bank.name}s`;
  const recompute = (block: Block, spillWorth: number): void => {
    while (peaks[block.index] > goal && !lowering.isExhausted) {
      const excess = peaks[block.index] - goal;
      const peak = lowering.peakOf(block, bank.index, caps);
      const mostCost = spillWorth && spillWorth * candidates.spillCostAt(peak, excess);
      if (!lowering.recompute(peak, candidates.at(peak, mostCost), mostCost, excess, reason)) break;
    }
  };

  const hot = context.fn.blocks.filter(({ index }) => peaks[index] > goal);
  hot.sort((a, b) => costs.weightOf(b) - costs.weightOf(a) || peaks[b.index] - peaks[a.index]);
  let failures = 0;
  for (const block of hot) {
    const before = peaks[block.index];
    if (before <= goal) continue;
    if (failures >= MOST_FAILURES || lowering.isExhausted) break;
    recompute(block, 0);
    if (peaks[block.index] > goal) lowering.reorder(block, { bank: bank.index, goal, caps, movesLoads: bank.masked });
    // A scalar's spill costs no more than a clone, so the spiller's choice between them is as good.
    if (bank.masked) recompute(block, SPILL_WORTH);
    failures = peaks[block.index] < before ? 0 : failures + 1;
  }
  lowering.relaxer(bank.index)(caps.with(bank.index, goal)).apply();
}
