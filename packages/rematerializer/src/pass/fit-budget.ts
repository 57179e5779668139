import { type Bank, type Block, likelyAccesses } from "@ssara/mir-ir/internal";
import type { Costs } from "./costs.js";
import type { Aim, Lowering } from "./lowering.js";

/** After so many blocks in a row that stay as far over the budget as they were, the rest are left to the spiller. */
const MOST_FAILURES = 6;
/**
 * A clone saves nothing if it has to reload an input. The chance that it need not is the share of live values that fit,
 * to this power: there are mostly two inputs, and as they are read again only much later, they are the first to leave.
 */
const INPUT_RISK = 4;

/**
 * Brings each block as near to the bank's budget as is cheaper than spilling, the most often run first.
 *
 * @param limits - By bank index, the highest pressure that costs no spill and no wave.
 * @param spillWorth - How many times its cost a spill counts for.
 */
export function fitBudget(
  lowering: Lowering,
  bank: Bank,
  limits: readonly number[],
  costs: Costs | undefined,
  spillWorth: number,
): void {
  const { context, tracker, candidates } = lowering;
  const { target } = context;
  const reason = `to stay within ${target.budget(bank).limit} ${bank.name}s`;
  const aim: Aim = { bank: bank.index, limits, avoidsSpill: true, reason };
  const goal = limits[bank.index];
  const lowerEach = (lower: (block: Block) => void): void => {
    lowering.renewEffort();
    let failures = 0;
    for (const block of lowering.blocksAbove(aim)) {
      const before = lowering.excessOf(block, aim);
      if (before <= 0 || failures >= MOST_FAILURES) continue;
      lower(block);
      failures = lowering.excessOf(block, aim) < before ? 0 : failures + 1;
    }
  };

  lowerEach((block) => lowering.sink(block, aim) || lowering.reorder(block, aim, goal, bank.masked));
  // A scalar's spill costs no more than a clone, so the spiller's choice between them is as good.
  if (bank.masked && costs) {
    const accesses = likelyAccesses(context, tracker.peaks[bank.index], goal);
    const overflow = target.banks.find(({ name }) => name === bank.overflow);
    const spare = overflow ? target.budget(overflow).units.length - tracker.peak(overflow.index) : 0;
    lowerEach((block) =>
      lowering.recompute(block, aim, (peak, excess) => {
        const access = costs.accessCost(bank, accesses, excess < spare ? overflow : undefined);
        return (goal / (goal + excess)) ** INPUT_RISK * spillWorth * access * candidates.spillCostAt(peak, excess);
      }),
    );
  }
  lowering.relax(bank.index, limits);
}
