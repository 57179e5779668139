export {
  FunctionContext,
  FunctionError,
  type Instruction,
  type LlvmTables,
  type MachineFunction,
  MIR_LIMITS,
  MirError,
  type MirModule,
  MirSyntaxError,
  type Pass,
  parseMir,
  pressure,
  printMir,
  type TargetOptions,
} from "@ssara/mir-ir";
export {
  type FunctionReport,
  regressionsSince,
  reportAsHtml,
  reportAsJson,
  reportAsText,
  type SourceFileName,
} from "@ssara/report";
export type { EvictionPolicy } from "@ssara/ssa-spiller";
export { checkModule } from "./check.js";
export { describeNextUses } from "./distances.js";
export { allocateDocuments, moduleDocument } from "./documents.js";
export { MAX_EFFORT } from "./effort.js";
export { estimateCycles, type FunctionCycles } from "./explain/loop-cycles.js";
export { type ExplainOptions, explainAllocation } from "./explain.js";
export { describeFlow, type FlowOptions } from "./graph.js";
export { PASS_NAMES, passesNamed } from "./named-passes.js";
export type { PipelineOptions, TargetSource } from "./options.js";
export { type PassParts, standardPasses } from "./passes.js";
export { type ReduceOptions, type Reduction, reduceMir } from "./reduce/reduce.js";
export { allocate, allocateFunction, type PipelineResult } from "./run.js";
export { type BankUse, type FunctionStatistics, statisticsOf } from "./statistics.js";
export { targetFor } from "./targets.js";
