import { NameTable } from "./names.js";

/** The numbers of the opcodes that all of LLVM's targets share, to compare with {@link Instruction.opcodeId}. */
export enum Op {
  /** `PHI` */
  Phi = 0,
  /** `G_PHI` */
  GenericPhi = 1,
  /** `COPY` */
  Copy = 2,
  /** `IMPLICIT_DEF` */
  ImplicitDef = 3,
  /** `KILL` */
  Kill = 4,
  /** `BUNDLE` */
  Bundle = 5,
  /** `REG_SEQUENCE` */
  RegSequence = 6,
  /** `INSERT_SUBREG` */
  InsertSubreg = 7,
  /** `EXTRACT_SUBREG` */
  ExtractSubreg = 8,
  /** `SUBREG_TO_REG` */
  SubregToReg = 9,
  /** `INLINEASM` */
  InlineAsm = 10,
  /** `INLINEASM_BR` */
  InlineAsmBranch = 11,
  /** `EH_LABEL` */
  EhLabel = 12,
  /** `GC_LABEL` */
  GcLabel = 13,
  /** `ANNOTATION_LABEL` */
  AnnotationLabel = 14,
  /** `CFI_INSTRUCTION` */
  CfiInstruction = 15,
  /** `STATEPOINT` */
  Statepoint = 16,
  /** `DBG_VALUE` */
  DebugValue = 17,
  /** `DBG_VALUE_LIST` */
  DebugValueList = 18,
  /** `DBG_INSTR_REF` */
  DebugInstrRef = 19,
  /** `DBG_PHI` */
  DebugPhi = 20,
  /** `DBG_LABEL` */
  DebugLabel = 21,
}

/** In the order of {@link Op}. */
const STANDARD = [
  ...["PHI", "G_PHI", "COPY", "IMPLICIT_DEF", "KILL", "BUNDLE", "REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG"],
  ...["SUBREG_TO_REG", "INLINEASM", "INLINEASM_BR", "EH_LABEL", "GC_LABEL", "ANNOTATION_LABEL", "CFI_INSTRUCTION"],
  ...["STATEPOINT", "DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL"],
];

/** Whether instructions with this opcode only carry debug information. */
export function isDebugOpcode(id: number): boolean {
  return id >= Op.DebugValue && id <= Op.DebugLabel;
}

/** Whether it is inline assembly, with labels or without. */
export function isInlineAsm({ opcodeId }: { readonly opcodeId: number }): boolean {
  return opcodeId === Op.InlineAsm || opcodeId === Op.InlineAsmBranch;
}

/** The names of opcodes. */
export const OPCODE_NAMES: NameTable = new NameTable("opcodes", STANDARD);

/** Remembers a fact about each opcode, which is worked out from its name once. */
export function byOpcode<Fact>(compute: (name: string) => Fact): (instr: { readonly opcodeId: number }) => Fact {
  const factOf = OPCODE_NAMES.facts(compute);
  return (instr) => factOf(instr.opcodeId);
}
