import { type LlvmOpcode, llvmOpcodes } from "@ssara/mir-ir";
import * as TABLES from "./generated/opcodes.js";

/** The scalar opcodes of RV64. */
export const opcodeNamed: (name: string) => LlvmOpcode | undefined = llvmOpcodes(TABLES);
