// What only ssara's own packages need. It may change with any minor release.
export { type BusyAccess, findBusyAccesses } from "./analysis/busy-registers.js";
export { crowdedRegisters } from "./analysis/crowding.js";
export { flights, type Landing } from "./analysis/flights.js";
export { prologueBlock } from "./analysis/prologue.js";
export { type Allowance, occupancyChoice } from "./cycles/allowances.js";
export { delayBetween, IssueClock } from "./cycles/issue-clock.js";
export { Ladder, likelyAccesses, type Rung } from "./cycles/ladder.js";
export { registersInUse } from "./cycles/registers-in-use.js";
export { fillableIn, registersUpTo, wavesMayPay, worthOfWaves } from "./cycles/tiers.js";
export { Capacity } from "./demand/capacity.js";
export type { Merge } from "./demand/merges.js";
export { NO_FIXED_UNITS, NO_NUMBERS, Role, StepFlag, Steps } from "./demand/steps.js";
export * from "./index.js";
export { Code, OperandKind } from "./ir/code.js";
export { CLASS_NAMES, NameTable, REGISTER_NAMES, SUBREG_NAMES } from "./ir/names.js";
export { byOpcode, isDebugOpcode, OPCODE_NAMES } from "./ir/opcode.js";
export { llvmArchitecture } from "./llvm/architecture.js";
export { cpuBudgets } from "./llvm/budgets.js";
export { isRegisterMask, registerMaskOf, runsAssembly } from "./llvm/clobbers.js";
export { llvmCosts } from "./llvm/costs.js";
export { llvmFeatures } from "./llvm/features.js";
export {
  frameNeedsOf,
  probesStack,
  readsConstantMemory,
  slotMemory,
  spillSlotOf,
} from "./llvm/frame.js";
export { type LlvmOpcode, llvmCommutes } from "./llvm/opcodes.js";
export { type PackedTable, packedBits, packedFields, packedList, packedValue } from "./llvm/packed.js";
export { firstPartOf } from "./llvm/parts.js";
export { isPureByFlags } from "./llvm/purity.js";
export { mayResume, type Resumption, resumptionsOf } from "./llvm/resumptions.js";
export { stackMapOperands } from "./llvm/stack-maps.js";
export { ShippedTables, type TableChanges } from "./llvm/tables.js";
export { refuseUnclassified } from "./llvm/unclassified.js";
export { refuseUnknownAnalyses } from "./pass/analysis-names.js";
export { functionTable, heldPass } from "./pass/context.js";
export { splitDebugValue, withoutDebugNumber } from "./pass/debug-values.js";
export { indexInSorted, NO_ENTRIES, withRoom, zeros } from "./support/arrays.js";
export { MinHeap } from "./support/heap.js";
export { memoized, weaklyMemoized } from "./support/memoized.js";
export { SparseSet } from "./support/sparse-set.js";
export { headroomOf } from "./table/headroom.js";
export { UNDEFINED_VALUE } from "./table/lane-table.js";
export { FunctionTable } from "./table/table.js";
export { Trait } from "./table/traits.js";
export type { Carriers } from "./target/carriers.js";
export type { DualIssue } from "./target/dual-issue.js";
export type { LateLoads, LoadEvent } from "./target/late-loads.js";
export { asmGotoLabels, canSplitEdge, isLandingPad, unwindingCall } from "./target/queries.js";
export type { BitMove, RegisterParts } from "./target/register-parts.js";
export { completePartialWrites, definesWhole, keepsRest } from "./target/register-parts.js";
export type { Hazards } from "./target/semantics.js";
export type { SlotOperands, UnfoldedInstruction } from "./target/slot-operands.js";
export type { BusyRegister, SlowResults } from "./target/slow-results.js";
export { addressAsmLabels } from "./text/asm-goto.js";
export { verifyInput } from "./verify/verify.js";
