import { allocate, MirError } from "@ssara/pipeline";
import { OUTPUT_OPTION, parseArguments, required, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";
import { finish, formatOf } from "../compile/back-end.js";
import { comparison } from "../compile/compare.js";
import { LANGUAGE_OPTION, languageOf, splitArguments, toIr, toMir } from "../compile/front-end.js";
import { interruptible } from "../compile/interrupts.js";
import { allocateAll } from "../compile/threads.js";
import { TOOL_OPTIONS, Toolchain } from "../compile/toolchain.js";
import { displayName, Failure, located, usageError } from "../failure.js";
import { writeOutput, writeSummary } from "../files.js";
import { prove } from "../prove.js";

const OPTIONS = {
  ...TARGET_OPTIONS,
  ...OUTPUT_OPTION,
  ...TOOL_OPTIONS,
  ...LANGUAGE_OPTION,
  emit: { type: "string" },
  compare: { type: "boolean" },
  verify: { type: "boolean" },
  jobs: { type: "string", short: "j" },
} as const;

export async function run(args: readonly string[]): Promise<void> {
  const [own, clangArguments] = splitArguments(args);
  const { values, positionals } = parseArguments(own, OPTIONS, ["IN"]);
  const [path] = positionals;
  const output = required(values.output, "-o OUT");
  const format = formatOf(output, values.emit);
  const target = targetOptionsOf(values);
  const language = languageOf(path, values.language, clangArguments);
  if (!language)
    throw usageError(`cannot tell the language of ${displayName(path)}: end it in .cl, .c, .ll or .bc, or give -x`);
  if (values.jobs !== undefined && !/^[1-9]\d*$/.test(values.jobs))
    throw usageError(`--jobs takes a number of threads, not '${values.jobs}'`);
  const jobs = values.jobs === undefined ? undefined : Number(values.jobs);

  await interruptible(async (signal) => {
    const tools = new Toolchain(values, signal);
    const ir = await toIr(tools, { path, language, target, clangArguments });
    if (format === "hsaco") await tools.find("lld");
    const mir = await toMir(tools, ir, target);
    const allocated = await allocateAll(mir, target, jobs, signal).catch((error) => {
      throw error instanceof MirError ? new Failure(located(path, 0, error.message)) : error;
    });
    if (values.verify)
      prove({ path: `${path} (as MIR)`, text: mir }, { path: `${path} (allocated)`, text: allocated }, target, true);

    const [code, greedy, assembly] = await Promise.all([
      finish(tools, allocated, target, format),
      // With no passes, `allocate` only mends what llc prints and cannot read.
      values.compare && finish(tools, allocate(mir, { passes: [] }).mir, target, "s"),
      values.compare && format !== "s" && finish(tools, allocated, target, "s"),
    ]);
    writeOutput(output, code);
    if (!greedy) return;
    const isLimited = Object.keys(target.limits ?? {}).length > 0;
    const caveat = isLimited
      ? "\nGreedy was not held to the limits on the command line, which llc does not have.\n"
      : "";
    writeSummary(output, comparison(String(assembly || code), String(greedy)) + caveat);
  });
}
