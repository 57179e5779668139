import { describeFlow } from "@ssara/pipeline";
import { OUTPUT_OPTION, parseArguments, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";
import { DEBUG_OPTIONS, debugSettings } from "../debug/options.js";
import { inFile } from "../failure.js";
import { readInput, refuseToOverwrite, writeOutput } from "../files.js";

const OPTIONS = {
  ...TARGET_OPTIONS,
  ...OUTPUT_OPTION,
  ...DEBUG_OPTIONS,
  passes: { type: "string" },
  function: { type: "string", multiple: true },
  "no-code": { type: "boolean" },
} as const;

export async function run(args: readonly string[]): Promise<void> {
  const { values, positionals } = parseArguments(args, OPTIONS, ["IN"]);
  const [path] = positionals;
  refuseToOverwrite(path, values.output);
  const options = {
    ...(await debugSettings(values, values.passes ?? "none")),
    target: targetOptionsOf(values),
    functions: values.function,
    showsCode: !values["no-code"],
  };
  const mir = await readInput(path);
  await writeOutput(
    values.output ?? "-",
    inFile(path, () => describeFlow(mir, options)),
  );
}
