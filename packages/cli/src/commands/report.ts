import { type FunctionReport, regressionsSince, reportAsHtml, reportAsJson, reportAsText } from "@ssara/pipeline";
import {
  EFFORT_OPTION,
  effortOf,
  OUTPUT_OPTION,
  parseArguments,
  TARGET_OPTIONS,
  targetOptionsOf,
} from "../arguments.js";
import { LANGUAGE_OPTION, languageOf, splitArguments } from "../compile/source.js";
import { TOOL_OPTIONS, Toolchain } from "../compile/toolchain.js";
import { DEBUG_OPTIONS, debugSettings } from "../debug/options.js";
import { displayName, Failure, usageError } from "../failure.js";
import { readInput, refuseToOverwrite, writeOutput, writeSummary } from "../files.js";
import { interruptible } from "../interrupts.js";
import { compilationOf } from "../report/compilation.js";
import { demangled } from "../report/demangle.js";
import { explainCompiled } from "../report/explain.js";
import { isFolder, readReports } from "../report/folder.js";
import { cachedKernel, compilationOfKernel, isInTritonCache } from "../report/triton.js";
import { perform } from "../server/perform.js";

/** These say how to allocate, which for a folder of reports has been done. */
const ALLOCATION_OPTIONS = {
  ...TARGET_OPTIONS,
  ...LANGUAGE_OPTION,
  ...EFFORT_OPTION,
  ...DEBUG_OPTIONS,
  "no-budgets": { type: "boolean" },
} as const;
const OPTIONS = {
  ...ALLOCATION_OPTIONS,
  ...OUTPUT_OPTION,
  ...TOOL_OPTIONS,
  cxxfilt: { type: "string" },
  json: { type: "boolean" },
  baseline: { type: "string" },
} as const;

type Values = ReturnType<typeof parseArguments<typeof OPTIONS>>["values"];

export async function run(args: readonly string[]): Promise<void> {
  const [own, passed] = splitArguments(args);
  const { values, positionals } = parseArguments(own, OPTIONS, ["IN"]);
  const [path] = positionals;
  const { output, json, baseline } = values;
  refuseToOverwrite(path, output);
  if (json && output === "-") throw usageError("--json and '-o -' cannot both have standard output");
  if (baseline === "-" && path === "-") throw usageError("IN and --baseline cannot both be standard input");
  if (baseline !== undefined) refuseToOverwrite(baseline, output);
  const compare = baseline === undefined ? undefined : await comparisonWith(baseline);

  const reports = await (isFolder(path) ? collect : explain)(path, values, passed);
  const functions = await interruptible((signal) => demangled(new Toolchain(values, signal), reports));
  if (output !== undefined) await writeOutput(output, reportAsHtml(functions));
  const findings = compare?.(functions);
  if (json) writeSummary(output, reportAsJson(functions));
  else if (!findings)
    writeSummary(output, compare ? `Nothing is worse than in ${baseline}.\n` : reportAsText(functions));
  if (findings) throw new Failure(`Worse than in ${baseline}:\n${findings.trimEnd()}`);
}

/** Reads a baseline, and refuses a wrong one before any work is done. */
async function comparisonWith(path: string): Promise<(functions: readonly FunctionReport[]) => string> {
  const text = await readInput(path);
  try {
    regressionsSince(text, []);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const cause = error.message.replace(/\p{Cc}/gu, " ");
    throw new Failure(`${displayName(path)} is not what 'ssara report --json' prints: ${cause}`);
  }
  return (functions) => regressionsSince(text, functions);
}

function collect(folder: string, values: Values, passed: readonly string[]): Promise<FunctionReport[]> {
  const given = Object.keys(ALLOCATION_OPTIONS).find((name) => name in values) ?? (passed.length > 0 ? "" : undefined);
  if (given !== undefined) throw usageError(`--${given} has no effect on a folder of finished reports`);
  return readReports(folder);
}

async function explain(path: string, values: Values, passed: readonly string[]): Promise<FunctionReport[]> {
  const target = targetOptionsOf(values);
  const options = { target, effort: effortOf(values) };
  const debug = await debugSettings(values);
  const triesBudgets = !values["no-budgets"];
  const language = languageOf(path, values.language);
  if (!language && !isInTritonCache(path)) {
    if (passed.length > 0) throw usageError("arguments after -- are for clang or llc, which MIR does not go through");
    return perform(
      triesBudgets ? "explainWithBudgets" : "explain",
      { path, text: await readInput(path) },
      options,
      debug,
    );
  }
  return interruptible(async (signal) => {
    const tools = new Toolchain(values, signal);
    const compilation = language
      ? await compilationOf(tools, { path, language, target, processor: values.mcpu, flags: passed, format: "s" })
      : await compilationOfKernel(tools, await cachedKernel(path, target), passed);
    return explainCompiled(tools, path, compilation, { options, debug, triesBudgets });
  });
}
