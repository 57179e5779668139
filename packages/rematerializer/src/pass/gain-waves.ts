import { type Block, estimateCycles, type Rung } from "@ssara/mir-ir/internal";
import type { Costs } from "./costs.js";
import type { Aim, Lowering } from "./lowering.js";

/** The share of more instructions that all of a bank's registers are worth, within one tier. */
const REGISTER_WORTH = 0.02;
/** To reach a tier, one lane may cost this many times what each can on average. */
const COST_SPREAD = 2;
/** Loads get nearer to their uses only for waves that save this share of the cycles. */
const LEAST_GAIN_FOR_LOADS = 0.02;

/** Lowers peaks that already fit the budgets, for as long as that is worth its cost. */
export class Descent {
  /** By bank index, the blocks that have been reordered for it. */
  private readonly reordered: Set<Block>[];
  private readonly start: { readonly steps: number; readonly spent: number };
  private movedLoads = false;

  /** @param maxOverhead - The most to add, as a share of the function's cycles. */
  constructor(
    private readonly lowering: Lowering,
    private readonly costs: Costs,
    private readonly maxOverhead: number,
  ) {
    this.reordered = lowering.context.target.banks.map(() => new Set());
    this.start = { steps: lowering.steps, spent: lowering.spent };
    lowering.renewEffort();
  }

  /** Climbs from `waves` through the rungs, and rolls back to the one that was most worth its cost. Returns that. */
  climb(waves: number, rungs: readonly Rung[]): Rung | undefined {
    const { lowering } = this;
    const { estimate } = this.costs;
    const top = rungs.at(-1)?.waves ?? waves;
    // With more waves, less of an instruction is hidden.
    const unitAt = (count: number): number => Math.max(this.costs.unit, estimate.movePrice(count));
    let best = { rung: undefined as Rung | undefined, steps: this.start.steps, profit: 0 };
    let reached = waves;
    for (const rung of rungs) {
      const worth = this.costs.worthOf(waves, rung.waves);
      const allowance = Math.min(worth, this.maxOverhead * estimate.total) / unitAt(rung.waves);
      const movesLoads = this.costs.mostGainOf(reached, top) >= LEAST_GAIN_FOR_LOADS;
      const aims = rung.pressures.map((_, bank, limits) => ({ bank, limits, reason: `for ${rung.waves} waves` }));
      if (!aims.every((aim) => this.reach(aim, allowance, movesLoads))) break;
      const profit = worth - this.spent * unitAt(rung.waves);
      if (profit > best.profit) best = { rung, steps: lowering.steps, profit };
      reached = rung.waves;
    }
    lowering.rollBackTo(best.steps);
    return best.rung;
  }

  /** Lowers a bank one register at a time, while that is nearly free. Returns the limits that it has come down to. */
  trim(bank: number, limits: readonly number[]): readonly number[] {
    const { lowering } = this;
    const total = this.costs.estimate.total / this.costs.unit;
    const laneWorth = (REGISTER_WORTH * total) / lowering.tracker.peak(bank);
    for (let peak = lowering.tracker.peak(bank); peak > 0; peak = lowering.tracker.peak(bank)) {
      const { steps } = lowering;
      const aim = { bank, limits: limits.with(bank, peak - 1), reason: "to lower the peak" };
      if (this.reach(aim, Math.min(this.maxOverhead * total, this.spent + laneWorth), false)) continue;
      lowering.rollBackTo(steps);
      return limits.with(bank, peak);
    }
    return limits.with(bank, 0);
  }

  /**
   * Gives the blocks back as much of their order as the limits allow. What is left of the new order may expose
   * latency or need waiting instructions, so all is undone if the function would then be slower with `to` waves.
   */
  settle(limits: readonly number[], from: number, to: number): void {
    const { lowering, start } = this;
    const { estimate, model, unit } = this.costs;
    if (lowering.steps === start.steps) return;
    let waits = 0;
    for (const [bank, { size }] of this.reordered.entries()) if (size > 0) waits += lowering.relax(bank, limits);
    const cycles = this.movedLoads
      ? estimateCycles(lowering.context, model).totalWith(to)
      : estimate.totalWith(from) - this.costs.worthOf(from, to) + this.spent * unit;
    if (to > from && cycles + waits * unit > estimate.totalWith(from)) lowering.rollBackTo(start.steps);
  }

  private get spent(): number {
    return this.lowering.spent - this.start.spent;
  }

  /** Brings all blocks down to the aim, each with the cheapest remedy first, unless that costs more than `allowance` in all. */
  private reach(aim: Aim, allowance: number, movesLoads: boolean): boolean {
    const { lowering } = this;
    const reordered = this.reordered[aim.bank];
    const loads = movesLoads && lowering.context.target.banks[aim.bank].masked;
    const mostCost = (_: unknown, excess: number): number =>
      (allowance - this.spent) * Math.min(1, COST_SPREAD / excess);
    return lowering.blocksAbove(aim).every((block) => {
      if (lowering.sink(block, aim)) return true;
      if (!reordered.has(block) && lowering.reorder(block, aim, 0, loads)) this.movedLoads ||= loads;
      reordered.add(block);
      return lowering.recompute(block, aim, mostCost) && this.spent <= allowance;
    });
  }
}
