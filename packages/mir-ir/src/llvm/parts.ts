import type { Instruction } from "../ir/instruction.js";
import { Op } from "../ir/opcode.js";

/**
 * In a `REG_SEQUENCE`, an `INSERT_SUBREG` or a `SUBREG_TO_REG`, the index of the first register that its subregister
 * index follows. Before LLVM 23, `SUBREG_TO_REG` has an immediate in front of it.
 */
export function firstPartOf({ opcodeId, operands }: Instruction): number {
  return opcodeId === Op.InsertSubreg || (opcodeId === Op.SubregToReg && operands[1]?.kind === "immediate") ? 2 : 1;
}
