import {
  type BitwiseResult,
  Instruction,
  isRegister,
  type Move,
  type Operand,
  OperandFlag,
  PhysicalOperand,
} from "@ssara/mir-ir";
import type { Registers } from "./registers.js";

const EXCLUSIVE_OR = 0b0110;

export function isZeroRegister(operand: Operand | undefined): boolean {
  return operand?.kind === "physical" && /^x0(_[hw])?$/.test(operand.name);
}

/** The operand that an instruction passes on unchanged. */
function copiedOperand({ opcode, operands }: Instruction): Operand | undefined {
  const isMove = opcode === "ADDI" && operands[2]?.kind === "immediate" && operands[2].value === 0;
  return isMove || opcode === "COPY" ? operands[1] : undefined;
}

/** `fmv` is no move here, unless it is written as a COPY: it names its source twice, and a pass would rename one. */
export function movesOf(registers: Registers, instr: Instruction): readonly Move[] | undefined {
  const source = copiedOperand(instr);
  const destination = instr.operands[0];
  if (!source || !isRegister(source) || !isRegister(destination)) return undefined;
  const [to, from] = [registers.viewOf(destination), registers.viewOf(source)];
  return to && to.bits === from?.bits ? [{ destination, source }] : undefined;
}

/** Only exclusive or is described, which is all that swaps are made of. */
export function bitwiseResultsOf({ opcode, operands }: Instruction): readonly BitwiseResult[] | undefined {
  if (opcode !== "XOR") return undefined;
  const [destination, first, second] = operands;
  if (!second || !isRegister(destination) || !isRegister(first) || !isRegister(second)) return undefined;
  return [{ destination, inputs: [first, second], table: EXCLUSIVE_OR }];
}

/** Exchanges two integer registers without a third. */
export function swapByExclusiveOr(first: string, second: string): Instruction[] {
  const exclusiveOr = (destination: string, other: string): Instruction =>
    new Instruction("XOR", [
      new PhysicalOperand(destination, OperandFlag.Def),
      new PhysicalOperand(destination),
      new PhysicalOperand(other),
    ]);
  return [exclusiveOr(first, second), exclusiveOr(second, first), exclusiveOr(first, second)];
}
