import { type Budget, FunctionError, type MachineFunction } from "@ssara/mir-ir";
import { FPR, GPR } from "./registers.js";

const RETURN_ADDRESS = 1;
/** In each list, the registers that compressed instructions can name, 8 to 15, come first. */
const CALLER_SAVED_GPRS = [10, 11, 12, 13, 14, 15, 16, 17, 5, 6, 7, 28, 29, 30, 31];
const CALLER_SAVED_FPRS = [15, 14, 13, 12, 11, 10, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 28, 29, 30, 31];
const CALLEE_SAVED = [8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27];
/**
 * By bank, what a limit keeps first. `t1` can hold the address of an indirect call or tail call whose arguments take
 * all of `a0` to `a7`, and a few callee-saved registers spare a spill around each call.
 */
const KEPT_FIRST = [
  [10, 6, 11, 9, 12, 13, 8, 14, 15],
  [10, 11, 12, 9, 13, 14, 8, 15],
];

/** By bank index, the registers that may be allocated, the cheapest first. */
export function budgetsOf(
  fn: MachineFunction,
  reserved: Uint8Array,
  hasCalls: boolean,
  limits: Readonly<Record<string, number>>,
): Budget[] {
  for (const [bank, limit] of Object.entries(limits)) {
    if (limit === undefined) continue;
    if (bank !== GPR.name && bank !== FPR.name)
      throw new FunctionError(fn, `RISC-V has no register bank "${bank}" to limit; its banks are gpr and fpr`);
    if (!Number.isInteger(limit) || limit < 0) throw new FunctionError(fn, `${limit} is not a number of ${bank}s`);
  }
  // A function that calls has saved `ra` already.
  const saved = hasCalls ? [RETURN_ADDRESS, ...CALLEE_SAVED] : [...CALLEE_SAVED, RETURN_ADDRESS];
  const orders = [
    [...CALLER_SAVED_GPRS, ...saved],
    [...CALLER_SAVED_FPRS, ...CALLEE_SAVED],
  ];
  return [GPR, FPR].map(({ name, index, firstUnit }) => {
    const open = (numbers: readonly number[]): number[] =>
      numbers.map((number) => firstUnit + number).filter((unit) => !reserved[unit]);
    const units = open(orders[index]);
    const limit = limits[name] ?? Infinity;
    if (limit >= units.length) return { units, limit: units.length, reason: "all that are not reserved" };
    const kept = [...new Set([...open(KEPT_FIRST[index]), ...units])].slice(0, limit);
    return { units: units.filter((unit) => kept.includes(unit)), limit, reason: `the limit ${name}=${limit}` };
  });
}
