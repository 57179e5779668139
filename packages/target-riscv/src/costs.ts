import { type CostModel, llvmCosts } from "@ssara/mir-ir";
import * as SCHEDULES from "./generated/schedules.js";
import { opcodeNamed } from "./opcodes.js";
import { FPR } from "./registers.js";
import type { Subtarget } from "./subtarget.js";

/** A processor that LLVM has no scheduling model for is timed as this plain in-order one. */
const PLAIN_PROCESSOR = "rocket-rv64";

/** The costs of the processor that the function is tuned for. */
export function costsOf({ cpu, attributes }: Subtarget): CostModel {
  return llvmCosts(SCHEDULES, [attributes.get("tune-cpu") ?? cpu, PLAIN_PROCESSOR], opcodeNamed, (bank) =>
    bank === FPR ? ["FSGNJ_D", "FSD", "FLD"] : ["ADDI", "SD", "LD"],
  );
}
