import type { Bank, FunctionContext } from "@ssara/mir-ir";
import type { BankReport, EventTotal } from "../model.js";
import { holdersAmong, placeOf, valuesLiveAt } from "../queries.js";
import { shortagesOf, worstCall } from "./calls.js";
import { namedUnits, type Snapshot } from "./snapshot.js";
import { tiersOf } from "./waves.js";

/** @param used By bank index, the number of the highest register in use, plus one. */
export function reportOnBank(
  context: FunctionContext,
  snapshot: Snapshot,
  bank: Bank,
  used: readonly number[],
  totals: readonly EventTotal[],
): BankReport {
  const { target } = context;
  const { listing } = snapshot;
  const { name } = bank;
  const { limit, reason } = target.budget(bank);
  const available = availableIn(context, bank);
  const pressure = listing.pressure[name];
  const peak = pressure.reduce((a, b) => Math.max(a, b), 0);
  const peakRow = pressure.indexOf(peak);
  const spills = totals.some((total) => total.kind === "spill" && total.bank === name);
  const call = spills ? worstCall(snapshot, shortagesOf(context, snapshot.calls, bank), bank) : undefined;
  const isCallWorse = call !== undefined && call.live - call.surviving > peak - available;
  const cause = isCallWorse ? "calls" : peak > available ? "pressure" : "constraints";
  return {
    name,
    limit,
    reason,
    available,
    peak,
    peakAt: placeOf(listing, peakRow),
    holders: holdersAmong(listing, valuesLiveAt(listing, peakRow, name)),
    used: target.occupancy ? used[bank.index] : countInUse(context, bank),
    cause: spills ? cause : undefined,
    call,
    tiers: tiersOf(target, bank, used),
  };
}

export function availableIn({ target }: FunctionContext, bank: Bank): number {
  return Math.floor(target.budget(bank).units.length / bank.unitsPerRegister);
}

/** Without occupancy a register's number means nothing, and the budget is a count that leaves out reserved ones. */
function countInUse(context: FunctionContext, bank: Bank): number {
  const named = namedUnits(context);
  return Math.ceil(context.target.budget(bank).units.filter((unit) => named.has(unit)).length / bank.unitsPerRegister);
}
