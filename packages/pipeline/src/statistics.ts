import type { FunctionContext } from "@ssara/mir-ir";

/** A function's use of one register bank. */
export interface BankUse {
  /** The bank's name. */
  readonly name: string;
  /** The number of the highest physical register in use, plus one. llc may add some, as for scalar spills. */
  readonly used: number;
  /** The budget. */
  readonly limit: number;
  /** Why the budget is what it is. */
  readonly reason: string;
}

/** What became of one function. */
export interface FunctionStatistics {
  /** The function's name. */
  readonly name: string;
  /** The processor. */
  readonly target: string;
  /** Its use of each bank. */
  readonly banks: readonly BankUse[];
  /** The waves that this use allows, on a machine that has occupancy. Callees are not counted. */
  readonly waves?: number;
  /** What the passes counted, such as `vgpr-spills` or `moves`, in order of name. */
  readonly counts: Readonly<Record<string, number>>;
}

/** Measures a function as it now is. */
export function statisticsOf({ fn, target, counts }: FunctionContext): FunctionStatistics {
  const names = new Set<string>();
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      for (const operand of instr.isDebug ? [] : instr.operands)
        if (operand.kind === "physical") names.add(operand.name);
    }
  }
  const units = [...new Set([...names].flatMap((name) => target.registerUnits(name) ?? []))];
  const banks = target.banks.map((bank) => {
    const { limit, reason } = target.budget(bank);
    // Registers past the limit are special ones, such as a condition register, which are not counted by number.
    const numbered = Math.min(bank.numberedRegisters ?? Infinity, target.occupancy ? limit : Infinity);
    const end = bank.firstUnit + Math.min(bank.unitCount, numbered * bank.unitsPerRegister);
    const counted = units.filter((unit) => unit >= bank.firstUnit && unit < end);
    const used = Math.ceil((Math.max(bank.firstUnit - 1, ...counted) - bank.firstUnit + 1) / bank.unitsPerRegister);
    return { name: bank.name, used, limit, reason };
  });
  const waves = target.occupancy?.waves(banks.map(({ used }) => used));
  return {
    name: fn.name,
    target: target.name,
    banks,
    waves,
    counts: Object.fromEntries([...counts].sort(([a], [b]) => (a < b ? -1 : 1))),
  };
}
