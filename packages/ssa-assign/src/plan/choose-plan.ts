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
import { poolOf, type UnitPool } from "../units.js";
import { makePlan, type Plan } from "./plan.js";

/**
 * The plan within the registers of the chosen occupancy. Demand does not tell whether tuples keep their places in a
 * bank without a spare register, so a plan that fails badly there is made again with the whole budget.
 */
export function choosePlan(context: FunctionContext): { job: Job; plan: Plan } {
  const { target } = context;
  const { tiers, waves, allowances } = context.get(occupancyChoice);
  const planWith = (pools: UnitPool[]): { job: Job; plan: Plan } => {
    const job = new Job(context, pools);
    return { job, plan: makePlan(job) };
  };
  const chosen = planWith(allowances.map(({ bank, units }) => poolOf(target, bank, units)));
  if (allowances.every(({ bank, units }) => units.length === target.budget(bank).units.length)) return chosen;
  const withWholeBudget = (): typeof chosen =>
    planWith(target.banks.map((bank) => poolOf(target, bank, target.budget(bank).units)));
  // A wait for a load in flight costs more than the registers that would spare it.
  if ([...context.get(flights).values].some((value) => chosen.plan.units[value] < 0)) return withWholeBudget();

  if (chosen.plan.moves > 0 && !wavesMayPay(target)) return withWholeBudget();
  if (chosen.plan.moves < Cost.LEAST_MOVES_FOR_WAVE) return chosen;
  const estimate = context.get(cycleEstimate);
  const outweighs = (moves: number, fewerWaves: number): boolean =>
    Cost.MOVES_MADE * moves * estimate.movePrice(waves) >
    worthOfWaves(estimate, Math.max(1, fewerWaves), waves) + Cost.TOLERATED_LOSS * estimate.total;
  if (!outweighs(chosen.plan.moves, waves - 1)) return chosen;
  const roomy = withWholeBudget();
  return outweighs(chosen.plan.moves - roomy.plan.moves, tiers.wavesWith(roomy.plan.registers)) ? roomy : chosen;
}
