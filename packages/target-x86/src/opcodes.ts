import { type Instruction, type LlvmOpcode, llvmOpcodes, OperandFlag, PhysicalOperand } from "@ssara/mir-ir";
import * as TABLES from "./generated/opcodes.js";

export const opcodeNamed: (name: string) => LlvmOpcode | undefined = llvmOpcodes(TABLES);

/** The opcode that a table gives as `LETTERS TO DROP.LETTERS TO ADD`, relative to another. */
export function relatedOpcode(name: string, change: string): string {
  const [dropped, added] = change.split(".");
  return name.slice(0, name.length - Number(dropped)) + added;
}

/** The implicit operands of a new instruction. Nothing reads those that it writes. */
export function implicitOperandsOf(name: string): PhysicalOperand[] {
  const { implicitDefs = [], implicitUses = [] } = opcodeNamed(name) ?? {};
  return [
    ...implicitDefs.map((each) => new PhysicalOperand(each, OperandFlag.Implicit | OperandFlag.Def | OperandFlag.Dead)),
    ...implicitUses.map((each) => new PhysicalOperand(each, OperandFlag.Implicit)),
  ];
}

/** Whether the instruction keeps a part of its result from an old value, which `completePartialWrites` makes an input. */
export function keepsPartOfResult({ operands }: Instruction): boolean {
  return operands.some((operand) => operand.kind === "virtual" && operand.has(OperandFlag.Implicit));
}
