import type { FunctionContext } from "../pass/context.js";

/**
 * By {@link Bank.index}, the number of the highest physical register that the function names, plus one. A CPU's
 * registers are not used in the order of their numbers, so there it is how many of the budget's are named.
 */
export function registersInUse({ fn, target }: FunctionContext): number[] {
  const names = new Set<string>();
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      for (const operand of instr.isDebug ? [] : instr.operands)
        if (operand.kind === "physical") names.add(operand.name);
    }
  }
  const units = [...new Set([...names].flatMap((name) => target.registerUnits(name) ?? []))];
  return target.banks.map((bank) => {
    const budget = target.budget(bank);
    if (budget.calleeSaved) return budget.units.filter((unit) => units.includes(unit)).length;
    // Registers past the limit are special ones, such as a condition register, which are not counted by number.
    const limit = target.occupancy ? budget.limit : Infinity;
    const numbered = Math.min(bank.numberedRegisters ?? Infinity, limit);
    const end = bank.firstUnit + Math.min(bank.unitCount, numbered * bank.unitsPerRegister);
    const counted = units.filter((unit) => unit >= bank.firstUnit && unit < end);
    return Math.ceil((Math.max(bank.firstUnit - 1, ...counted) - bank.firstUnit + 1) / bank.unitsPerRegister);
  });
}
