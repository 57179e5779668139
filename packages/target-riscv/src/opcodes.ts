import type { OpcodeInfo } from "@ssara/mir-ir";
import { OPCODES } from "./generated/tables.js";
import { fieldsOf, listOf } from "./table.js";

/** An opcode as LLVM describes it for RV64. */
export interface Opcode extends OpcodeInfo {
  /** LLVM's names for its `MCID` flags. */
  readonly flags: readonly string[];
  /** How many explicit definitions it has. */
  readonly defCount: number;
  /** The class of each explicit operand, or "" where any or no register fits. */
  readonly operandClasses: readonly string[];
}

export function decodeOpcode(name: string): Opcode | undefined {
  const fields = fieldsOf(OPCODES, name);
  if (!fields) return undefined;
  const [flags, [defCount], operandClasses, ties, earlyClobbers] = fields.map(listOf);
  // What inline assembly does is in its operands, so its opcode must allow for everything.
  const isAssembly = name.startsWith("INLINEASM");
  return {
    isTerminator: flags.includes("Terminator"),
    isBranch: flags.includes("Branch"),
    isBarrier: flags.includes("Barrier"),
    isCall: flags.includes("Call"),
    isReturn: flags.includes("Return"),
    mayLoad: isAssembly || flags.includes("MayLoad"),
    mayStore: isAssembly || flags.includes("MayStore"),
    hasSideEffects: isAssembly || flags.includes("UnmodeledSideEffects"),
    isConvergent: flags.includes("Convergent"),
    isMeta: flags.includes("Meta"),
    isCheap: flags.includes("CheapAsAMove"),
    hasFixedOperands: flags.includes("ExtraSrcRegAllocReq") || flags.includes("ExtraDefRegAllocReq"),
    ties: ties.map((tie) => tie.split(":").map(Number)).map(([def, use]) => [def, use]),
    earlyClobbers: earlyClobbers.map(Number),
    flags,
    defCount: Number(defCount),
    operandClasses,
  };
}
