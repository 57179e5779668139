import type { Instruction } from "@ssara/mir-ir";
import { FPR } from "./registers.js";

/** Of the eight registers that every compressed instruction can name, those that cost no save in the prologue. */
const SHORT_GPRS = [10, 11, 12, 13, 14, 15];
const SHORT_FPRS = [15, 14, 13, 12, 11, 10].map((number) => FPR.firstUnit + number);
const FIRST_SOURCE = [1];
const EITHER_SOURCE = [1, 2];

/** What the 16-bit form of an instruction demands. */
interface ShortForm {
  /** Whether its registers must be among `x8` to `x15`, or `f8` to `f15`. */
  readonly isNarrow: boolean;
  /** The sources, one of which must also be the destination. */
  readonly shared?: readonly number[];
}

const NARROW: ShortForm = { isNarrow: true };
const NARROW_IN_PLACE: ShortForm = { isNarrow: true, shared: FIRST_SOURCE };
const NARROW_COMMUTING: ShortForm = { isNarrow: true, shared: EITHER_SOURCE };
const IN_PLACE: ShortForm = { isNarrow: false, shared: FIRST_SOURCE };
const COMMUTING: ShortForm = { isNarrow: false, shared: EITHER_SOURCE };

/** The form that the right registers would give the instruction, in the C extension and in Zcb. */
function shortFormOf({ opcode, operands }: Instruction, hasZcb: boolean): ShortForm | undefined {
  const [, base, last] = operands;
  const value = last?.kind === "immediate" ? last.value : Number.NaN;
  const isSmall = value >= -32 && value < 32;
  // An address in the frame is relative to `sp`, and those forms take any register.
  const reaches = (size: number, count: number): ShortForm | undefined =>
    base?.kind === "virtual" && value >= 0 && value < size * count && value % size === 0 ? NARROW : undefined;
  switch (opcode) {
    case "ADD":
      return COMMUTING;
    case "SLLI":
      return IN_PLACE;
    case "ADDI":
    case "ADDIW":
      return isSmall ? IN_PLACE : undefined;
    case "AND":
    case "OR":
    case "XOR":
    case "ADDW":
      return NARROW_COMMUTING;
    case "SUB":
    case "SUBW":
    case "SRLI":
    case "SRAI":
      return NARROW_IN_PLACE;
    case "ANDI":
      return isSmall || (hasZcb && value === 255) ? NARROW_IN_PLACE : undefined;
    case "LW":
    case "SW":
      return reaches(4, 32);
    case "LD":
    case "SD":
    case "FLD":
    case "FSD":
      return reaches(8, 32);
    case "BEQ":
    case "BNE":
      return base?.kind === "physical" && base.name === "x0" ? NARROW : undefined;
    case "MUL":
      return hasZcb ? NARROW_COMMUTING : undefined;
    case "SEXT_B":
    case "SEXT_H":
    case "ZEXT_H_RV64":
      return hasZcb ? NARROW_IN_PLACE : undefined;
    case "XORI":
      return hasZcb && value === -1 ? NARROW_IN_PLACE : undefined;
    case "LBU":
    case "SB":
      return hasZcb ? reaches(1, 4) : undefined;
    case "LH":
    case "LHU":
    case "SH":
      return hasZcb ? reaches(2, 2) : undefined;
    default:
      return undefined;
  }
}

/** The registers that would let this operand be encoded in a compressed instruction. */
export function compressibleUnits(instr: Instruction, index: number, hasZcb: boolean): readonly number[] | undefined {
  if (!shortFormOf(instr, hasZcb)?.isNarrow) return undefined;
  return index === 0 && instr.opcode.startsWith("F") ? SHORT_FPRS : SHORT_GPRS;
}

/** The sources whose register the result must take for the instruction to be compressed. */
export function compressibleSources(instr: Instruction, hasZcb: boolean): readonly number[] | undefined {
  return shortFormOf(instr, hasZcb)?.shared;
}
