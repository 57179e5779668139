import { describeNextUses } from "@ssara/pipeline";
import { OUTPUT_OPTION, parseArguments, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";
import { inFile } from "../failure.js";
import { readInput, refuseToOverwrite, writeOutput } from "../files.js";

export async function run(args: readonly string[]): Promise<void> {
  const { values, positionals } = parseArguments(args, { ...TARGET_OPTIONS, ...OUTPUT_OPTION }, ["IN"]);
  const target = targetOptionsOf(values);
  refuseToOverwrite(positionals[0], values.output);
  const text = await readInput(positionals[0]);
  await writeOutput(
    values.output ?? "-",
    inFile(positionals[0], () => describeNextUses(text, { target })),
  );
}
