export { type BlockOrder, blockOrder } from "./analysis/block-order.js";
export { Divergence, divergence } from "./analysis/divergence.js";
export { DominatorTree, dominators } from "./analysis/dominators.js";
export { blockFrequencies } from "./analysis/frequency.js";
export { laneTable } from "./analysis/lanes.js";
export { Liveness, liveness } from "./analysis/liveness.js";
export { type Loop, LoopForest, loopForest } from "./analysis/loops.js";
export { PhysicalLiveness, physicalLiveness } from "./analysis/physical-liveness.js";
export { Pressure, pressure } from "./analysis/pressure.js";
export { UseDef, useDef } from "./analysis/use-def.js";
export { FunctionBuilder, type Input, type Output } from "./build/builder.js";
export type { KnownName } from "./build/known-name.js";
export { costModel, withMemoryLatency } from "./cycles/cost-model.js";
export { type CycleEstimate, cycleEstimate, estimateCycles } from "./cycles/estimate.js";
export type { CycleShares, InstructionCycles } from "./cycles/shares.js";
export { defineTarget, Machine } from "./define/define-target.js";
export type {
  BankDescription,
  CallingConvention,
  InstructionDescription,
  Role,
  TargetDescription,
} from "./define/description.js";
export type { Frame, SavedRegister } from "./define/frame.js";
export type { LocatedValue, Locations } from "./define/locations.js";
export { type CallOptions, MachineBuilder } from "./define/machine-builder.js";
export type {
  AllocatedInstruction,
  ClassNames,
  Emitters,
  FixedOperand,
  Location,
  NamesListedIn,
  OperandKinds,
  OperandType,
  OperandTypes,
  RegisterNames,
  ResultOf,
  WithRest,
} from "./define/typed.js";
export { DemandModel, demandModel } from "./demand/model.js";
export { Block, type LiveIn } from "./ir/block.js";
export { MirError, MirSyntaxError } from "./ir/errors.js";
export { MachineFunction } from "./ir/function.js";
export { FunctionError } from "./ir/function-error.js";
export { Instruction } from "./ir/instruction.js";
export { type LaneMask, laneMaskOf, laneRangesOf } from "./ir/lane-mask.js";
export { MirModule } from "./ir/module.js";
export { Op } from "./ir/opcode.js";
export {
  type BlockOperand,
  type ImmediateOperand,
  isRegister,
  type Operand,
  OperandFlag,
  Operands,
  PhysicalOperand,
  type RegisterOperand,
  RegisterOperandBase,
  type StackOperand,
  type TextOperand,
  VirtualOperand,
} from "./ir/operand.js";
export { type StackObject, type StackObjectType, VirtualRegister } from "./ir/register.js";
export { type Analysis, type ContextOptions, FunctionContext, type Pass, type Remark } from "./pass/context.js";
export type {
  BlockScheduler,
  NextUseDistances,
  Recomputation,
  RegisterLanes,
  Relaxation,
  ScheduleAim,
  Scheduler,
  SsaRepair,
} from "./pass/contracts.js";
export { LaneTable } from "./table/lane-table.js";
export { PressureTracker } from "./table/pressure-tracker.js";
export type { Mention } from "./table/table.js";
export type { CostModel, Pipe, Timing } from "./target/costs.js";
export type { EffectOrder } from "./target/effect-order.js";
export type { Launch, WaveBound } from "./target/launch.js";
export { firstTerminator, splitEdge, tiedDefOf } from "./target/queries.js";
export type { Bank, Budget, LaneRange, RegClass } from "./target/registers.js";
export type {
  BitwiseResult,
  MaskEffect,
  MaskModel,
  Move,
  Occupancy,
  OpcodeInfo,
  SlotAccess,
  ThreadAccess,
} from "./target/semantics.js";
export type { LlvmTables, Target, TargetOptions } from "./target/target.js";
export type { IrFunction, IrSource } from "./text/embedded-ir.js";
export { type FieldMap, Fields, type FieldValue } from "./text/fields.js";
export { MIR_LIMITS } from "./text/limits.js";
export { parseMir } from "./text/parse.js";
export { printFunction, printMir } from "./text/print.js";
export { type GraphOptions, printGraph } from "./text/print-graph.js";
export { printInstruction } from "./text/print-instruction.js";
export { verifyFunction } from "./verify/verify.js";
