// The flags and operand types that all of LLVM's targets share. tools/target-tables/README.md explains each.

export interface Treatments {
  /** A rule reads these. */
  readonly ruled: readonly string[];
  /** These bear on nothing that ssara does. */
  readonly harmless: readonly string[];
  /** A function that has one of these is left to LLVM. */
  readonly refused: readonly string[];
}

/** Treatments with the name of each bit, from the lowest. */
type BitTreatments = Treatments & { readonly names: readonly string[] };

/** `MCID::Flag`. */
export const OPCODE_FLAGS: Treatments = {
  ruled: [
    ...["Terminator", "Branch", "Barrier", "Call", "Return"],
    ...["MayLoad", "MayStore", "UnmodeledSideEffects", "Trap", "MayRaiseFPException", "NotDuplicable", "Convergent"],
    ...["Meta", "CheapAsAMove", "ExtraSrcRegAllocReq", "ExtraDefRegAllocReq", "PreISelOpcode"],
  ],
  harmless: [
    // Each instruction shows its own operands, and each block its successors.
    ...["Variadic", "IndirectBranch"],
    // These allow LLVM's passes a rewrite. ssara asks LLVM's hooks for the forms, and decides itself what to recompute.
    ...["Commutable", "ConvertibleTo3Addr", "FoldableAsLoad", "Rematerializable"],
    // These say what is computed, for peephole passes.
    ...["Compare", "MoveImm", "MoveReg", "Bitcast", "Select", "Add"],
    // These say when LLVM expands the instruction. An expansion keeps to the operands and their constraints.
    ...["Pseudo", "UsesCustomInserter", "HasPostISelHook"],
  ],
  refused: [
    // No register survives the way out of a funclet, which no operand says.
    "EHScopeReturn",
    // No opcode of the three targets has these.
    ...["HasOptionalDef", "VariadicOpsAreDefs", "Predicable", "DelaySlot", "Authenticated"],
    ...["RegSequence", "ExtractSubreg", "InsertSubreg"],
  ],
};

/** `MCOI::OperandFlags`. The first is `LookupPtrRegClass` in LLVM 21. The dumper looks the class up in either case. */
export const OPERAND_FLAGS: BitTreatments = {
  names: ["LookupRegClassByHwMode", "Predicate", "OptionalDef", "BranchTarget"],
  ruled: ["LookupRegClassByHwMode"],
  harmless: ["BranchTarget"],
  refused: ["Predicate", "OptionalDef"],
};

/** `MCOI::OperandConstraint`. */
export const OPERAND_CONSTRAINTS: BitTreatments = {
  names: ["TIED_TO", "EARLY_CLOBBER"],
  ruled: ["TIED_TO", "EARLY_CLOBBER"],
  harmless: [],
  refused: [],
};

/** `MCOI::OperandType` by number, without `OPERAND_`. Whatever the type, a register in the operand obeys its class. */
export const OPERAND_TYPES: readonly (string | undefined)[] = [
  ...["UNKNOWN", "IMMEDIATE", "REGISTER", "MEMORY", "PCREL", undefined],
  ...["GENERIC_0", "GENERIC_1", "GENERIC_2", "GENERIC_3", "GENERIC_4", "GENERIC_5", "GENERIC_IMM_0"],
];
