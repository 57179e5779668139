import { OperandKind } from "../ir/code.js";
import { REGISTER_NAMES } from "../ir/names.js";
import { isDebugOpcode } from "../ir/opcode.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import { Trait } from "../table/traits.js";

/**
 * By {@link Bank.index}, the number of the highest physical register that the function names, plus one. A CPU's
 * registers are not used in the order of their numbers, so there it is how many of the budget's are named.
 *
 * @param isRough - Whether to pass over instructions that name only reserved registers, as most do before assignment.
 */
export function registersInUse(context: FunctionContext, isRough = false): number[] {
  const { fn, target } = context;
  const traits = isRough ? context.get(functionTable).traits : undefined;
  const { nexts, opcodes, kinds, values, firstOperands, endOperands } = fn.code;
  const named = new Set<number>();
  for (const block of fn.blocks) {
    for (let id = block.firstId; id >= 0; id = nexts[id]) {
      if (isDebugOpcode(opcodes[id]) || (traits && !(traits[id] & Trait.Fixed))) continue;
      for (let at = firstOperands[id]; at < endOperands[id]; at++)
        if (kinds[at] === OperandKind.Physical) named.add(values[at]);
    }
  }
  const units = [...new Set([...named].flatMap((id) => target.registerUnits(REGISTER_NAMES.names[id]) ?? []))];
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
