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
 * bank without a spare register, so a wave is given up if the plan's moves cost more than it is worth.
 */
export function choosePlan(context: FunctionContext): { job: Job; plan: Plan } {
  const { target } = context;
  const { waves, allowances } = context.get(occupancyChoice);
  const planWith = (isWholeBudget: boolean): { job: Job; plan: Plan } => {
    const pools = allowances.map(({ bank, units }) =>
      poolOf(target, bank, isWholeBudget ? target.budget(bank).units : units),
    );
    const job = new Job(context, pools);
    return { job, plan: makePlan(job) };
  };
  // First fit stays low by itself, so all may be used where no wave is at stake, or a wait for a load would cost more.
  if (!wavesMayPay(target) || context.get(flights).values.size > 0) return planWith(true);
  const chosen = planWith(false);
  const { cost } = chosen.plan;
  if (
    cost < Cost.LEAST_MOVES_FOR_WAVE ||
    allowances.every(({ bank, units }) => units.length === target.budget(bank).units.length)
  )
    return chosen;
  const estimate = context.get(cycleEstimate);
  const worth = worthOfWaves(estimate, Math.max(1, waves - 1), waves) + Cost.TOLERATED_LOSS * estimate.total;
  return cost * estimate.movePrice(waves) > worth ? planWith(true) : chosen;
}
