import type { FunctionReport, PipelineOptions } from "@ssara/pipeline";
import { toMir } from "../compile/front-end.js";
import { tablesOfTool } from "../compile/tables.js";
import type { Toolchain } from "../compile/toolchain.js";
import { displayName } from "../failure.js";
import { perform } from "../server/perform.js";
import type { PlainOptions } from "../server/tasks.js";
import type { Compilation } from "./compilation.js";
import { withBudgets } from "./recompile.js";

/** What is asked of a report. */
export interface Wishes {
  readonly options: PlainOptions;
  /** What the user's passes and printing add. */
  readonly debug: PipelineOptions;
  readonly triesBudgets: boolean;
}

/** Reports on a file that LLVM has yet to compile. */
export async function explainCompiled(
  tools: Toolchain,
  path: string,
  compilation: Compilation,
  { options: given, debug, triesBudgets }: Wishes,
): Promise<FunctionReport[]> {
  const mir = await toMir(tools, compilation.lowering, path);
  const options = {
    ...given,
    target: { ...given.target, tables: await tablesOfTool(tools, "llc", compilation.triple) },
  };
  const reports = await perform("explain", { path: `${displayName(path)} (as MIR)`, text: mir }, options, debug);
  return triesBudgets ? withBudgets(tools, compilation, mir, reports, { ...options, ...debug }) : reports;
}
