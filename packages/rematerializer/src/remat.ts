/**
 * Lowers the peak register pressure of a function in SSA form, to avoid spills and to fit more waves.
 *
 *     %1 = ADD %0, 4                loop:
 *   loop:                             ... %0 ...
 *     ... %0 ...            =>      exit:
 *   exit:                             %2 = ADD %0, 4
 *     STORE %1                        STORE %2
 *
 * It works on the block with the highest peak, with the cheapest remedy first: sinking values past the peak at no
 * cost, reordering the block, and last recomputing at a cost. Then it rolls back to the state that was most worth
 * its cost, and gives each reordered block as much of its old order back as the new peak allows.
 */
import { type Bank, type Block, type FunctionContext, laneTable, type Pass } from "@ssara/mir-ir";
import { Goals } from "./goals.js";
import { Lowering, type Market } from "./lowering.js";
import { isNaming } from "./mobility.js";
import type { RematRegister } from "./remat-register.js";

/** The share of more instructions that twice the waves are worth. */
const WAVE_WORTH = 0.08;
/** The share of more instructions that all of a bank's registers are worth, within one tier. */
const REGISTER_WORTH = 0.02;
/** The default of {@link RematOptions.maxOverhead}. */
const MAX_OVERHEAD = 0.04;
/** How many instructions a store to or a load from scratch memory is worth. */
const SPILL_WORTH = 4;
/** To reach a tier, one lane may cost this many times what each can on average. */
const PRICE_SPREAD = 2;
/** The pass visits at most this many instructions for each lane of the function, and a fixed number more. */
const WORK_PER_LANE = 4;
const WORK_ALLOWANCE = 60_000;
/** After so many blocks in a row that stay as far over the budget as they were, the rest are left to the spiller. */
const MOST_FAILURES = 6;

/** Settings for {@link rematPass}. */
export interface RematOptions {
  /**
   * The most instructions to add for the sake of occupancy, as a share of the function's, with each loop level
   * weighing 8 times. 0.04 by default. With 0, it only adds instructions in place of spills.
   */
  readonly maxOverhead?: number;
  /** Whether to keep a lower peak that saves no spill and gains no wave, if it is nearly free. True by default. */
  readonly withinTier?: boolean;
}

/** The pass `remat`: lowers peak pressure by sinking, reordering and recomputing. It leaves non-SSA functions alone. */
export function rematPass({ maxOverhead = MAX_OVERHEAD, withinTier = true }: RematOptions = {}): Pass {
  if (!(maxOverhead >= 0)) throw new RangeError(`maxOverhead must be 0 or more, not ${maxOverhead}`);
  return {
    name: "remat",
    run: (context) =>
      context.get(laneTable).isSsa ? new Descent(context, maxOverhead, withinTier).run() : "unchanged",
  };
}

class Descent {
  private readonly lowering: Lowering;
  private readonly goals: Goals;
  private mostWork = 0;

  constructor(
    private readonly context: FunctionContext,
    private readonly maxOverhead: number,
    private readonly withinTier: boolean,
  ) {
    this.lowering = new Lowering(context);
    this.goals = new Goals(context.target, this.lowering.tracker);
  }

  run(): "unchanged" | undefined {
    const { context, lowering, goals } = this;
    const { tracker } = lowering;
    const { banks } = context.target;
    const limits = banks.map((bank) => {
      this.mostWork = tracker.work + WORK_ALLOWANCE + WORK_PER_LANE * context.get(laneTable).count;
      const fits = tracker.peak(bank.index) <= goals.budgetOf(bank);
      if (!fits) this.fitBudget(bank);
      else if (bank.masked) this.gainWaves(bank);
      return fits ? undefined : goals.budgetOf(bank);
    });
    if (lowering.steps === 0) return "unchanged";
    const caps = goals.capsFor(banks.find(({ masked }) => masked) ?? banks[0]);
    lowering.scheduler.relaxAll(limits.map((limit, bank) => limit ?? caps[bank]));
    context.count("reordered-blocks", lowering.scheduler.changedBlocks);
    for (const [{ definitions, origin }, reason] of lowering.clones) {
      const [instr] = definitions;
      if (!instr.block || !origin || isNaming(instr)) continue;
      context.count("rematerialized");
      context.remark?.({ kind: "recompute", instr, value: `%${origin.register.name}`, reason });
    }
    return undefined;
  }

  /** Brings each block as near to the budget as is cheaper than spilling, the most often run first. */
  private fitBudget(bank: Bank): void {
    const { lowering } = this;
    const { tracker, costs } = lowering;
    const peaks = tracker.peaks[bank.index];
    const goal = this.goals.budgetOf(bank);
    const caps = this.goals.capsFor(bank);
    const reason = `to stay within ${this.context.target.budget(bank).limit} ${bank.name}s`;
    const recompute = (block: Block, spillWorth: number): void => {
      while (peaks[block.index] > goal && tracker.work < this.mostWork) {
        const excess = peaks[block.index] - goal;
        let price = 0;
        const market = lowering.marketAt(block, bank.index, caps, (spillPrice) => {
          price = spillWorth && spillWorth * spillPrice(excess);
          return price;
        });
        if (!lowering.buy(market, price, excess, reason)) break;
      }
    };

    const hot = this.context.fn.blocks.filter(({ index }) => peaks[index] > goal);
    hot.sort((a, b) => costs.weightOf(b) - costs.weightOf(a) || peaks[b.index] - peaks[a.index]);
    let failures = 0;
    for (const block of hot) {
      const before = peaks[block.index];
      if (before <= goal) continue;
      if (failures >= MOST_FAILURES || tracker.work >= this.mostWork) break;
      recompute(block, 0);
      if (peaks[block.index] > goal) lowering.reorder(block, { bank: bank.index, goal, caps, movesLoads: bank.masked });
      // A scalar's spill costs no more than a clone, so the spiller's choice between them is as good.
      if (bank.masked) recompute(block, SPILL_WORTH);
      failures = peaks[block.index] < before ? 0 : failures + 1;
    }
  }

  /** Lowers the bank's peak until that gets too dear, and keeps the best state on the way. */
  private gainWaves(bank: Bank): void {
    const { lowering, goals } = this;
    const { tracker, costs } = lowering;
    const peaks = tracker.peaks[bank.index];
    const startPeak = tracker.peak(bank.index);
    if (startPeak === 0 || (!this.withinTier && goals.nextTier(bank, startPeak) === 0)) return;
    const startWaves = goals.wavesWith(bank, startPeak);
    const startCost = costs.added;
    const caps = goals.capsFor(bank);
    const registerWorth = this.withinTier ? REGISTER_WORTH / startPeak : 0;
    /** The instructions that a peak is worth. */
    const worthOf = (peak: number): number => {
      const share = WAVE_WORTH * (goals.wavesWith(bank, peak) / startWaves - 1) + registerWorth * (startPeak - peak);
      return share * costs.total;
    };
    const allowanceFor = (peak: number): number =>
      Math.min(worthOf(peak), this.maxOverhead * costs.total) - (costs.added - startCost);

    const reordered = new Set<Block>();
    const reason = `to lower the peak of ${bank.name}s`;
    const lower = (block: Block, peak: number): boolean => {
      const fair = allowanceFor(peak - 1) >= 0 ? registerWorth * costs.total : 0;
      if (!reordered.has(block)) {
        if (
          lowering.buy(
            lowering.marketAt(block, bank.index, caps, () => 0),
            0,
            Infinity,
            reason,
          )
        )
          return true;
        reordered.add(block);
        if (lowering.reorder(block, { bank: bank.index, goal: 0, caps, movesLoads: false })) return true;
      }
      const tier = goals.nextTier(bank, peak);
      const allowance = tier > 0 ? allowanceFor(tier) : 0;
      const dear = Math.min(allowance, (PRICE_SPREAD * allowance) / (peak - tier));
      const market = lowering.marketAt(block, bank.index, caps, () => Math.max(fair, dear));
      if (lowering.buy(market, fair, Infinity, reason)) return true;
      return costOf(market, peak - tier) <= allowance && lowering.buy(market, dear, peak - tier, reason);
    };

    // What lowers a loop mostly lowers the blocks around it too.
    const blocks = this.context.fn.blocks.toSorted((a, b) => costs.weightOf(b) - costs.weightOf(a));
    let best = { steps: lowering.steps, profit: 0 };
    for (let peak = startPeak; tracker.work < this.mostWork; ) {
      const isBelow = (block: Block): boolean => {
        while (peaks[block.index] >= peak) if (tracker.work >= this.mostWork || !lower(block, peak)) return false;
        return true;
      };
      if (!blocks.every(isBelow)) break;
      const reached = tracker.peak(bank.index);
      tracker.work += peaks.length >> 3;
      if (reached >= peak) continue;
      peak = reached;
      const profit = worthOf(peak) - (costs.added - startCost);
      const othersFit = caps.every((cap, other) => other === bank.index || tracker.peak(other) <= cap);
      const isKept = othersFit && worthOf(peak) > 0 && allowanceFor(peak) >= 0;
      if (isKept && profit > best.profit) best = { steps: lowering.steps, profit };
      if (peak === 0) break;
    }
    lowering.rollBackTo(best.steps);
  }
}

/** What the cheapest offers that free so many lanes cost together. Each register counts once. */
function costOf({ offers }: Market, lanes: number): number {
  const roots = new Set<RematRegister>();
  let cost = 0;
  let left = lanes;
  for (const { plans, gain, price } of offers) {
    if (left <= 0 || plans.some(({ root }) => roots.has(root))) continue;
    for (const { root } of plans) roots.add(root);
    cost += price * Math.min(gain, left);
    left -= gain;
  }
  return left > 0 ? Infinity : cost;
}
