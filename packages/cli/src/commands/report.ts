import { explainAllocation, reportAsHtml, reportAsJson, reportAsText } from "@ssara/pipeline";
import { OUTPUT_OPTION, parseArguments, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";
import { toMir, unitOf } from "../compile/front-end.js";
import { isIr, LANGUAGE_OPTION, languageOf, splitArguments } from "../compile/source.js";
import { TOOL_OPTIONS, Toolchain } from "../compile/toolchain.js";
import { displayName, inFile, printWarning, usageError } from "../failure.js";
import { readInput, refuseToOverwrite, writeOutput, writeSummary } from "../files.js";
import { interruptible } from "../interrupts.js";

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
  const [own, passed] = splitArguments(args);
  const { values, positionals } = parseArguments(own, OPTIONS, ["IN"]);
  const [path] = positionals;
  const { output, json } = values;
  const target = targetOptionsOf(values);
  const language = languageOf(path, values.language);
  if (!language && passed.length > 0)
    throw usageError("arguments after -- are for clang or llc, which MIR does not go through");
  refuseToOverwrite(path, output);
  if (json && output === "-") throw usageError("--json and '-o -' cannot both have standard output");

  const mir = !language
    ? await readInput(path)
    : await interruptible(async (signal) => {
        const tools = new Toolchain(values, signal);
        const flags = isIr(language) ? passed : [...SOURCE_LINES, ...passed];
        const unit = await unitOf(tools, { path, language, target, processor: values.mcpu, flags, format: "s" });
        return toMir(tools, await unit.lower(), path);
      });
  const name = language ? `${displayName(path)} (as MIR)` : path;
  const functions = inFile(name, () =>
    explainAllocation(mir, { target, onWarning: (warning) => printWarning(name, warning) }),
  );
  if (output !== undefined) await writeOutput(output, reportAsHtml(functions));
  writeSummary(output, (json ? reportAsJson : reportAsText)(functions));
}
