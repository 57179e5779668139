import type { Instruction } from "../ir/instruction.js";
import { isInlineAsm } from "../ir/opcode.js";

/** Whether an operand's text is a register mask of a CPU. */
export function isRegisterMask(text: string): boolean {
  return text.startsWith("csr_") || text.startsWith("CustomRegMask");
}

/** The text of the register mask of a call, or of another instruction that has one. */
export function registerMaskOf(instr: Instruction): string | undefined {
  return instr.findText(isRegisterMask);
}

/** Whether it is inline assembly with some text, which may do more than its operands say. */
export function runsAssembly(instr: Instruction): boolean {
  const template = isInlineAsm(instr) ? instr.operands[0] : undefined;
  return template?.kind === "text" && template.text !== '&""';
}
