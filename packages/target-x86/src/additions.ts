/* One sum has many opcodes: `add`, `inc`, `dec`, an `or` of disjoint bits, and `lea`, which alone has no tied operand. */
import {
  Instruction,
  isRegister,
  type Operand,
  OperandFlag,
  Operands,
  PhysicalOperand,
  type RegisterOperand,
  VirtualOperand,
} from "@ssara/mir-ir";
import { isAbsent, isImmediate, NO_REGISTER } from "./addresses.js";
import { nameOf, registerNamed, unitOf } from "./names.js";
import { keepsPartOfResult } from "./opcodes.js";

const ADDITION = /^(?:ADD(8|16|32|64)(?:rr|ri|ri32)(?:_DB)?|(INC|DEC)(32|64)r)$/;

/** A sum whose flags nothing reads. */
interface Sum {
  readonly bits: number;
  readonly result: RegisterOperand;
  readonly left: RegisterOperand;
  readonly right: Operand;
}

function sumOfAddition({ opcode, operands }: Instruction): Sum | undefined {
  const [matched, bits, step, stepBits] = ADDITION.exec(opcode) ?? [];
  const [result, left, right] = operands;
  if (!matched || !left || !isRegister(result) || !isRegister(left)) return undefined;
  if (operands.some((each) => each.kind === "physical" && each.name === "eflags" && !each.has(OperandFlag.Dead)))
    return undefined;
  return {
    bits: Number(bits ?? stepBits),
    result,
    left,
    right: step ? Operands.immediate(step === "INC" ? 1 : -1) : right,
  };
}

/** An operand for the low bits of a register of 64. */
function narrowed(operand: RegisterOperand, bits: number): RegisterOperand {
  if (bits === 64) return operand;
  if (operand.kind === "virtual") return new VirtualOperand(operand.register, operand.flags, "sub_32bit");
  return new PhysicalOperand(nameOf({ bankName: "gpr", bits }, unitOf(operand.name)), operand.flags);
}

function isInteger(operand: Operand): operand is RegisterOperand {
  return operand.kind === "virtual" || (operand.kind === "physical" && registerNamed(operand.name)?.view !== undefined);
}

function sumOfAddress({ opcode, operands }: Instruction): Sum | undefined {
  if (opcode !== "LEA64r" && opcode !== "LEA64_32r") return undefined;
  const bits = opcode === "LEA64r" ? 64 : 32;
  const [result, base, scale, index, displacement, segment] = operands;
  if (!isRegister(result) || !isAbsent(segment) || !isInteger(base)) return undefined;
  const left = narrowed(base, bits);
  if (isAbsent(index))
    return displacement.kind === "immediate" ? { bits, result, left, right: displacement } : undefined;
  const isPlain = isInteger(index) && isImmediate(scale, 1) && isImmediate(displacement, 0);
  return isPlain ? { bits, result, left, right: narrowed(index, bits) } : undefined;
}

/** Any way to write a sum whose flags nothing reads, as an `add` without flags. */
export function plainSumOf(instr: Instruction): Instruction | undefined {
  const sum = sumOfAddition(instr) ?? sumOfAddress(instr);
  if (!sum) return undefined;
  const { bits, result, left, right } = sum;
  return new Instruction(`ADD${bits}${isRegister(right) ? "rr" : bits === 64 ? "ri32" : "ri"}`, [result, left, right]);
}

/** An addition as a `lea` that takes its tied input from `source`. */
export function untiedFormOf(instr: Instruction, source: string): Instruction | undefined {
  const sum = keepsPartOfResult(instr) ? undefined : sumOfAddition(instr);
  if (!sum || sum.bits < 32 || sum.left.kind !== "physical") return undefined;
  const { bits, result, left, right } = sum;
  const whole = (name: string): PhysicalOperand =>
    new PhysicalOperand(nameOf({ bankName: "gpr", bits: 64 }, unitOf(name)), OperandFlag.Renamable);
  let rest = [NO_REGISTER, right];
  if (right.kind === "physical" && right.isRead && right.has(OperandFlag.Renamable))
    rest = [whole(right.name === left.name ? source : right.name), Operands.immediate(0)];
  else if (right.kind !== "immediate" || (right.value | 0) !== right.value) return undefined;
  const notes = instr.operands.filter(
    (each) => each.kind === "physical" && each.has(OperandFlag.Implicit) && each.name !== "eflags",
  );
  const address = [whole(source), Operands.immediate(1), ...rest, NO_REGISTER];
  return new Instruction(bits === 64 ? "LEA64r" : "LEA64_32r", [result, ...address, ...notes]);
}
