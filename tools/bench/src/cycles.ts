import { estimateCycles } from "@ssara/pipeline";
import { sum } from "./numbers.js";
import { llc } from "./tools.js";

/**
 * By this pass, llc has scheduled the code for the last time and added its waits. Without it, callers would not learn what their
 * callees really clobber, and would be allocated differently.
 */
const LAST_CHANGE = "-stop-after=RegUsageInfoCollector";

/** What the cost model estimates for the finished code of all functions of an LLVM IR file. */
export async function finishedCycles(cpu: string, ir: string, flags: readonly string[] = []): Promise<number> {
  const functions = estimateCycles(await llc(cpu, [...flags, LAST_CHANGE, ir]), { target: { cpu } });
  return sum(functions.map(({ cycles }) => cycles.total));
}
