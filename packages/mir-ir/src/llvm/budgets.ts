import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Bank, Budget } from "../target/registers.js";

/** How a calling convention divides a bank. Each list has the numbers of registers in the bank. */
export interface BankConvention {
  /** The bank. */
  readonly bank: Bank;
  /** Those that cost nothing to use, the best first. */
  readonly free: readonly number[];
  /** Those that the function must save if it uses them, the best first. */
  readonly calleeSaved?: readonly number[];
  /** Those that a limit keeps before all others. */
  readonly keptFirst?: readonly number[];
}

/**
 * By bank index, the budgets of a processor on which a limit counts the registers that may be allocated.
 *
 * @throws {@link FunctionError} if a limit is for another bank, or is no number.
 */
export function cpuBudgets(
  fn: MachineFunction,
  uses: readonly BankConvention[],
  isReserved: (unit: number) => boolean,
  limits: Readonly<Record<string, number>> = {},
): Budget[] {
  const names = uses.map(({ bank }) => bank.name);
  for (const [name, limit] of Object.entries(limits)) {
    if (limit === undefined) continue;
    if (!names.includes(name))
      throw new FunctionError(
        fn,
        `the target has no register bank "${name}" to limit; its banks are ${names.join(", ")}`,
      );
    if (!Number.isInteger(limit) || limit < 0) throw new FunctionError(fn, `${limit} is not a number of ${name}s`);
  }
  return uses.map(({ bank: { name, firstUnit }, free, calleeSaved = [], keptFirst = [] }) => {
    const open = (numbers: readonly number[]): number[] =>
      numbers.map((number) => firstUnit + number).filter((unit) => !isReserved(unit));
    const all = open([...free, ...calleeSaved]);
    const limit = Math.min(limits[name] ?? Infinity, all.length);
    const kept = [...new Set([...open(keptFirst), ...all])].slice(0, limit);
    return {
      units: all.filter((unit) => kept.includes(unit)),
      calleeSaved: open(calleeSaved).filter((unit) => kept.includes(unit)),
      limit,
      reason: limit < all.length ? `the limit ${name}=${limit}` : "all that are not reserved",
    };
  });
}
