import { explainAllocation, reportAsHtml, reportAsJson, reportAsText } from "@ssara/pipeline";
import { OUTPUT_OPTION, parseArguments, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";
import { LANGUAGE_OPTION, languageOf, splitArguments, toIr, toMir } from "../compile/front-end.js";
import { interruptible } from "../compile/interrupts.js";
import { TOOL_OPTIONS, Toolchain } from "../compile/toolchain.js";
import { displayName, inFile, usageError } from "../failure.js";
import { readInput, writeOutput, writeSummary } from "../files.js";

const OPTIONS = {
  ...TARGET_OPTIONS,
  ...OUTPUT_OPTION,
  ...TOOL_OPTIONS,
  ...LANGUAGE_OPTION,
  json: { type: "boolean" },
} as const;

/** Has clang record the source's lines and their text, which changes no code. */
const SOURCE_LINES = ["-gdwarf-5", "-gline-tables-only", "-gembed-source"];

export async function run(args: readonly string[]): Promise<void> {
  const [own, forClang] = splitArguments(args);
  const { values, positionals } = parseArguments(own, OPTIONS, ["IN"]);
  const [path] = positionals;
  const { output, json } = values;
  const target = targetOptionsOf(values);
  const language = languageOf(path, values.language, forClang);
  if (json && output === "-") throw usageError("--json and '-o -' cannot both have standard output");

  const mir = !language
    ? await readInput(path)
    : await interruptible(async (signal) => {
        const tools = new Toolchain(values, signal);
        const clangArguments = [...SOURCE_LINES, ...forClang];
        return toMir(tools, await toIr(tools, { path, language, target, clangArguments }), target);
      });
  const functions = inFile(language ? `${displayName(path)} (as MIR)` : path, () => explainAllocation(mir, { target }));
  if (output !== undefined) writeOutput(output, reportAsHtml(functions));
  writeSummary(output, (json ? reportAsJson : reportAsText)(functions));
}
