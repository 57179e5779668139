import { type LlvmOpcode, llvmOpcodes, memoized } from "@ssara/mir-ir";
import * as TABLES from "./generated/opcodes.js";
import type { Subtarget } from "./subtarget.js";

export type Opcode = LlvmOpcode;

/** Finds opcodes by name. */
export type OpcodeTable = (name: string) => Opcode | undefined;

/** A table that decodes each opcode when it is first asked for. Functions for one hardware mode share it. */
export function opcodeTable({ waveSize, alignsTuples }: Pick<Subtarget, "waveSize" | "alignsTuples">): OpcodeTable {
  return tableForMode((waveSize === 32 ? 2 : 0) + Number(alignsTuples));
}

const tableForMode = memoized((mode: number): OpcodeTable => llvmOpcodes(TABLES, mode));
