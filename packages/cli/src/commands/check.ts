import { parseArguments, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";
import { usageError } from "../failure.js";
import { readInput, standardOutput } from "../files.js";
import { prove } from "../prove.js";

export async function run(args: readonly string[]): Promise<void> {
  const { values, positionals } = parseArguments(args, TARGET_OPTIONS, ["BEFORE", "AFTER"]);
  if (positionals.every((path) => path === "-")) throw usageError("only one of BEFORE and AFTER can be standard input");
  const target = targetOptionsOf(values);
  const [before, after] = await Promise.all(positionals.map(async (path) => ({ path, text: await readInput(path) })));
  const count = prove(before, after, target, false);
  standardOutput().write(`${count} ${count === 1 ? "function" : "functions"} proved right\n`);
}
