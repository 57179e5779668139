// What only the command needs. It may change with any release.

export { type CheckError, checkAllocation } from "@ssara/checker";
export * as mirIr from "@ssara/mir-ir";
export * as mirIrInternal from "@ssara/mir-ir/internal";
export {
  Block,
  CLASS_NAMES,
  type Code,
  heldPass,
  isDebugOpcode,
  llvmArchitecture,
  type NameTable,
  OPCODE_NAMES,
  OperandFlag,
  OperandKind,
  Operands,
  REGISTER_NAMES,
  SUBREG_NAMES,
} from "@ssara/mir-ir/internal";
export { type Amendment, hasBudgets, searchBudgets } from "./explain/budgets.js";
export { tryBudget } from "./explain.js";
export { IN_PLACE_TARGETS, inPlaceTargetOf, type Trial } from "./hand-off/in-place.js";
