import {
  type Analysis,
  cycleEstimate,
  demandModel,
  type FunctionContext,
  flights,
  type PlacementForecast,
} from "@ssara/mir-ir";
import * as Cost from "../costs.js";
import { type Allowance, chooseAllowances, nextTierDown, wholeBudgets } from "../tier.js";
import { makePlan, type Plan } from "./plan.js";

/** A plan, with the registers that it was made for. */
interface Choice {
  readonly allowances: readonly Allowance[];
  readonly plan: Plan;
}

/** Plans for the best occupancy, unless the moves that this takes cost more than a wave is worth. */
export const registerPlan: Analysis<Choice> = {
  name: "register-plan",
  compute(context) {
    const model = context.get(demandModel);
    const planFor = (allowances: readonly Allowance[]): Choice => ({
      allowances,
      plan: makePlan(context, model, allowances),
    });
    const tight = planFor(chooseAllowances(context, model));
    // A wait for a load in flight costs more than the registers that would spare it.
    if ([...context.get(flights).values].some((value) => tight.plan.units[value] < 0))
      return planFor(wholeBudgets(context, tight.allowances));
    const moves = movesOf(tight.plan);
    const lower = moves >= Cost.LEAST_MOVES_FOR_WAVE ? nextTierDown(context, model, tight.allowances) : undefined;
    if (!lower) return tight;
    const worth = waveWorth(context, lower.waves);
    const looser = moves > worth ? planFor(lower.allowances) : tight;
    return moves - movesOf(looser.plan) > worth ? looser : tight;
  },
};

/** The moves that `assign` expects to add to a function in SSA form that fits its budget. It does not change the function. */
export const placementForecast: Analysis<PlacementForecast> = {
  name: "placement-forecast",
  compute: (context) => context.get(registerPlan).plan.forecast,
};

function movesOf({ forecast }: Plan): number {
  return forecast.moves.reduce((sum, moves) => sum + moves, 0);
}

/** How many moves cost as much as falling to so many waves does. */
function waveWorth(context: FunctionContext, waves: number): number {
  const estimate = context.get(cycleEstimate);
  const loss = Math.max(
    estimate.totalWith(waves) - estimate.totalWith(waves + 1),
    Cost.LEAST_WAVE_SHARE * estimate.total,
  );
  return loss / estimate.movePrice(waves + 1);
}
