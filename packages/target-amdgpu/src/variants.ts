import { Instruction, llvmCommutes } from "@ssara/mir-ir";
import { COMMUTES } from "./generated/commutes.js";
import type { OpcodeTable } from "./opcodes.js";

/** Marks the form of a matrix instruction whose accumulator and result are VGPRs. The form without it has AGPRs. */
const VGPR_FORM = "_vgprcd";
/** In the first source's modifiers, this bit picks the result's half. Packed instructions use it for the source. */
const RESULT_HALF = 8;
const PACKED = /^V_(PK_|DOT)|_MIX/;

const commute = llvmCommutes(COMMUTES);

function commuted(opcodeOf: OpcodeTable, instr: Instruction): Instruction[] {
  const { opcode, operands } = instr;
  const form = commute(instr);
  if (!form) return [];
  const movesResultHalf = form.operands.some((other, at) => {
    const own = operands[at];
    if (own.kind !== "immediate" || other.kind !== "immediate" || opcodeOf(opcode)?.operandClasses[at]) return false;
    return ((own.value ^ other.value) & RESULT_HALF) !== 0;
  });
  return movesResultHalf && !PACKED.test(opcode) ? [] : [form];
}

/** A matrix instruction in the other vector file's form, or any other with its sources commuted. */
export function variantsOf(opcodeOf: OpcodeTable, instr: Instruction): Instruction[] {
  const { opcode, operands } = instr;
  if (!opcodeOf(opcode)?.flags.has("IsMAI")) return commuted(opcodeOf, instr);
  const other = opcode.includes(VGPR_FORM) ? opcode.replace(VGPR_FORM, "") : opcode.replace("_e64", `${VGPR_FORM}_e64`);
  return other !== opcode && opcodeOf(other) ? [new Instruction(other, operands)] : [];
}
