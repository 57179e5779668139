import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Bank, Budget } from "../target/registers.js";

/** The order in which to use a bank. Each list has the numbers of registers in the bank. */
export interface BankOrder {
  /** The bank. */
  readonly bank: Bank;
  /** Its registers, the best first. */
  readonly order: readonly number[];
  /** Those that a limit keeps before all others. */
  readonly keptFirst?: readonly number[];
}

/**
 * By bank index, the budgets of a processor on which a limit counts the registers that may be allocated.
 *
 * @param unsaved - The units that the function's calling convention lets it use without saving them.
 * @throws {@link FunctionError} if a limit is for another bank, or is no number.
 */
export function cpuBudgets(
  fn: MachineFunction,
  uses: readonly BankOrder[],
  unsaved: readonly number[],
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
  return uses.map(({ bank: { name, firstUnit }, order, keptFirst = [] }) => {
    const open = (numbers: readonly number[]): number[] =>
      numbers.map((number) => firstUnit + number).filter((unit) => !isReserved(unit));
    const allowed = open(order);
    const calleeSaved = allowed.filter((unit) => !unsaved.includes(unit));
    const units = [...allowed.filter((unit) => !calleeSaved.includes(unit)), ...calleeSaved];
    const limit = limits[name] ?? Infinity;
    if (limit >= units.length) return { units, calleeSaved, limit: units.length, reason: "all that are not reserved" };
    const kept = [...new Set([...open(keptFirst), ...units])].slice(0, limit);
    return {
      units: units.filter((unit) => kept.includes(unit)),
      calleeSaved: calleeSaved.filter((unit) => kept.includes(unit)),
      limit,
      reason: `the limit ${name}=${limit}`,
    };
  });
}
