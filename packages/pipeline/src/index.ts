export { FunctionError, MirError, MirSyntaxError, parseMir, type TargetOptions } from "@ssara/mir-ir";
export { checkModule } from "./check.js";
export { describeNextUses } from "./distances.js";
export { PASS_NAMES, passesNamed } from "./named-passes.js";
export { type PassParts, standardPasses } from "./passes.js";
export { allocate, allocateFunction, type PipelineOptions, type PipelineResult } from "./run.js";
export { type BankUse, type FunctionStatistics, statisticsOf } from "./statistics.js";
export { targetFor } from "./targets.js";
