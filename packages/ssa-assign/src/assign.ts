/**
 * Assigns physical registers to a function in SSA form that fits its budget, and takes it out of SSA form.
 *
 * First comes a plan. Values that tuples, ties and PHIs connect are joined into webs, and each web gets one place
 * for its whole life. Most functions need nothing more; in a full bank, a few live ranges are split. Then a scan in
 * dominance order follows the plan, and moves values where that fails: each lane can move alone, so there is room.
 *
 *     %0 = A                        $r0 = A
 *     %1 = B                        $r1 = B
 *     %2 = REG_SEQUENCE %0, %1  =>  USE $r0_r1
 *     USE %2
 *
 * As in Colombet et al., "Graph-Coloring and Treescan Register Allocation Using Repairing", a move lasts only until
 * the next border, where each value is back in its one home. That is also what makes moves safe under divergence.
 */
import {
  type Allowance,
  type FunctionContext,
  FunctionError,
  heldPass,
  occupancyChoice,
  type Pass,
} from "@ssara/mir-ir/internal";
import { finishFunction } from "./finish.js";
import { protectFlights } from "./flights.js";

import { pauseForSlowResults } from "./pauses.js";
import { choosePlan } from "./plan/choose-plan.js";
import { Scan } from "./scan/scan.js";

import { followVariables } from "./variables/follow.js";

/** The pass `assign`: gives physical registers to a function in SSA form that `spill` has fitted to its budget. */
export function assignPass(): Pass {
  return heldPass("assign", (context) => {
    const { allowances } = context.get(occupancyChoice);
    for (const allowance of allowances) refuseShortfall(context, allowance);
    const { job, plan } = choosePlan(context);
    new Scan(job, plan).run();
    finishFunction(context);
    protectFlights(context);
    pauseForSlowResults(context);
    followVariables(context);
  });
}

function refuseShortfall({ fn, target }: FunctionContext, { bank, shortfall }: Allowance): void {
  if (shortfall === 0) return;
  const { limit, reason } = target.budget(bank);
  const over = Math.ceil(shortfall / bank.unitsPerRegister);
  throw new FunctionError(
    fn,
    `${over} more ${bank.name} registers are needed than the budget of ${limit} (${reason}); run spill first`,
  );
}
