import {
  type FunctionContext,
  functionTable,
  Op,
  OperandFlag,
  type RegClass,
  Trait,
  type VirtualOperand,
} from "@ssara/mir-ir/internal";

/**
 * Lets the readers of a copy within an overflow bank read its source. Such copies are what is left of an accumulator's
 * trip through the usual bank, and where both names live on, they would take two registers for one value.
 */
export function forwardCopies(context: FunctionContext): void {
  const { fn, target } = context;
  const table = context.get(functionTable);
  const { lanes } = table;
  const spare = target.banks.find(({ name }) => target.banks.some(({ overflow }) => overflow === name));
  if (!spare || !lanes.banks.includes(spare.index)) return;
  for (const copy of fn.code.instructionsWith((opcodeId) => opcodeId === Op.Copy)) {
    const { rows, firstRows, endRows, traits } = table;
    const first = firstRows[copy.id];
    if (endRows[copy.id] !== first + 2 || traits[copy.id] & (Trait.Fixed | Trait.WritesReserved)) continue;
    const { bank, firstUnits } = lanes.classes[rows.registers[first]] as RegClass;
    if (bank !== spare || lanes.banks[rows.lanes[first + 1]] !== bank.index || rows.flags[first + 1] !== 0) continue;

    const [result, source] = copy.operands as VirtualOperand[];
    const whole = lanes.classOf(source.register);
    const range = lanes.rangeOf(source);
    if (copy.bundled || copy.next?.bundled || range.count !== lanes.sizeOf(result.register)) continue;
    if (!whole.firstUnits.every((unit) => firstUnits.includes(unit + range.first))) continue;
    const uses = table.usesOf(result.register);
    const parts = uses.map(({ operand }) => {
      const { first, count } = lanes.rangeOf(operand);
      return count === whole.lanes ? "" : target.subregIndex(whole, { first: range.first + first, count });
    });
    if (parts.includes(undefined)) continue;
    uses.forEach(({ operand }, at) => {
      operand.register = source.register;
      operand.subreg = parts[at] || undefined;
      operand.set(OperandFlag.Kill, false);
    });
    copy.remove();
  }
}
