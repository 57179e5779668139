import {
  cycleEstimate,
  type FunctionContext,
  flights,
  occupancyChoice,
  wavesMayPay,
  worthOfWaves,
} from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { Job } from "../job.js";
import { poolOf } from "../units.js";
import { makePlan, type Plan } from "./plan.js";

/**
 * The plan within the registers of the chosen occupancy. Demand does not tell whether tuples keep their places in a
 * bank without a spare register, so one wave after another is given up while the plan's moves cost more than it is worth.
 */
export function choosePlan(context: FunctionContext): { job: Job; plan: Plan } {
  const { target } = context;
  const { tiers, waves: chosen, allowances } = context.get(occupancyChoice);
  const whole = target.banks.map((bank) => target.budget(bank).units);
  const least = allowances.map((allowance) => allowance.least);
  // A wait for a load that is in flight would cost more than a wave.
  let units = !target.occupancy || context.get(flights).values.size > 0 ? whole : allowances.map((each) => each.units);
  for (let waves = chosen; ; ) {
    const job = new Job(
      context,
      target.banks.map((bank) => poolOf(target, bank, units[bank.index])),
    );
    const plan = makePlan(job);
    if (whole.every(({ length }, bank) => length === units[bank].length) || isWorthWave(context, plan.cost, waves))
      return { job, plan };
    const former = units;
    while (units.every(({ length }, bank) => length <= former[bank].length)) {
      const registers = --waves > 0 ? tiers.shareOut(waves, least) : undefined;
      units = registers ? target.banks.map((bank) => tiers.unitsWithin(bank, registers[bank.index])) : whole;
    }
  }
}

/** Whether so many moves cost less than the last of these waves is worth. */
function isWorthWave(context: FunctionContext, moves: number, waves: number): boolean {
  if (!wavesMayPay(context.target)) return moves === 0;
  if (moves < Cost.LEAST_MOVES_FOR_WAVE) return true;
  const estimate = context.get(cycleEstimate);
  const worth = worthOfWaves(estimate, Math.max(1, waves - 1), waves) + Cost.TOLERATED_LOSS * estimate.total;
  return moves * estimate.movePrice(waves) <= worth;
}
