import { isInlineAsm } from "../ir/opcode.js";
import { OperandFlag, type PhysicalOperand } from "../ir/operand.js";
import type { FunctionContext } from "../pass/context.js";

/**
 * A function that is built without virtual registers is allocated already, and its registers were a free choice as far
 * as its instructions allow. They are marked so, for `copy-prop`, unless the user has marked any.
 */
export function markRenamable({ fn, target }: FunctionContext): void {
  if (fn.registers.length > 0) return;
  const free: PhysicalOperand[] = [];
  for (const instr of fn.blocks.flatMap((block) => block.instructions())) {
    const info = target.opcode(instr.opcode);
    const isBound = !info || info.hasFixedOperands || info.isCall || info.isReturn || isInlineAsm(instr);
    for (const operand of instr.operands) {
      if (operand.kind !== "physical") continue;
      if (operand.has(OperandFlag.Renamable)) return;
      const isOpen = target.registerUnits(operand.name)?.every((unit) => !target.isReserved(unit));
      if (isOpen && !isBound && !operand.has(OperandFlag.Implicit)) free.push(operand);
    }
  }
  for (const operand of free) operand.set(OperandFlag.Renamable, true);
}
