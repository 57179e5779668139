import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { MirError, parseMir, type Reduction, reduceMir } from "@ssara/pipeline";
import { OUTPUT_OPTION, parseArguments, required, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";
import { splitArguments } from "../compile/source.js";
import { complaintOf, type Outcome, runCommand } from "../debug/outcome.js";
import { displayName, Failure, inFile, located, usageError } from "../failure.js";
import { readInput, refuseToOverwrite, writeOutput, writeSummary } from "../files.js";
import { interruptible } from "../interrupts.js";

const OPTIONS = {
  ...TARGET_OPTIONS,
  ...OUTPUT_OPTION,
  match: { type: "string" },
  timeout: { type: "string" },
} as const;
/** Stands for the candidate's path in the command. */
const PLACEHOLDER = "{}";
/** Without `--timeout`, a candidate gets this many times the seconds that the original took, and some more. */
const PATIENCE = { factor: 10, extra: 10 };

export async function run(args: readonly string[]): Promise<void> {
  const [own, command] = splitArguments(args);
  const { values, positionals } = parseArguments(own, OPTIONS, ["IN"]);
  const [input] = positionals;
  const output = required(values.output, "-o OUT");
  if (command.length === 0) throw usageError("the command that fails is missing; give it after --");
  refuseToOverwrite(input, output);
  const timeout = values.timeout === undefined ? undefined : Number(values.timeout);
  if (timeout !== undefined && !(timeout > 0))
    throw usageError(`--timeout takes a number of seconds, not '${values.timeout}'`);
  const pattern = patternOf(values.match);
  const target = targetOptionsOf(values);
  const text = await readInput(input);
  inFile(input, () => parseMir(text));

  await interruptible(async (signal) => {
    const folder = await mkdtemp(join(tmpdir(), "ssara-"));
    const path = join(folder, input === "-" ? "input.mir" : basename(input));
    const words = command.some((word) => word.includes(PLACEHOLDER))
      ? command.map((word) => word.split(PLACEHOLDER).join(path))
      : [...command, path];
    let runs = 0;
    const test = async (mir: string, seconds: number | undefined): Promise<Outcome> => {
      runs++;
      await writeFile(path, mir);
      return runCommand(words, seconds, signal);
    };
    try {
      const start = performance.now();
      const first = await test(text, timeout);
      const patience = timeout ?? (PATIENCE.factor * (performance.now() - start)) / 1000 + PATIENCE.extra;
      const complaint = complaintOf(first, path);
      const isSame = (outcome: Outcome): boolean =>
        outcome.failure === first.failure &&
        (pattern ? pattern.test(outcome.stdout + outcome.stderr) : complaintOf(outcome, path) === complaint);
      if (!first.failure)
        throw new Failure(`the command succeeds on ${displayName(input)}, so there is no failure to keep`);
      if (!isSame(first))
        throw new Failure(`the command fails, but prints nothing that --match finds:\n${first.stderr.slice(0, 1000)}`);
      process.stderr.write(
        `keeping ${first.failure}${pattern || !complaint ? "" : ` and the message: ${complaint}`}\n`,
      );
      if (isSame(await test("", patience)))
        throw new Failure(
          `the command fails in the same way on an empty file, so the failure is not in ${displayName(input)}`,
        );

      let original: Reduction | undefined;
      const onProgress = async (reduction: Reduction): Promise<void> => {
        original ??= reduction;
        if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${sizeOf(reduction)}`);
        if (output !== "-") await writeOutput(output, reduction.mir);
      };
      const result = await reduceMir(text, async (mir) => isSame(await test(mir, patience)), { target, onProgress });
      if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
      if (output === "-") await writeOutput(output, result.mir);
      writeSummary(output, `from ${sizeOf(original ?? result)} to ${sizeOf(result)}, in ${runs} runs\n`);
    } catch (error) {
      throw error instanceof MirError ? new Failure(located(input, 0, error.message)) : error;
    } finally {
      await rm(folder, { recursive: true, force: true });
    }
  });
}

function patternOf(source: string | undefined): RegExp | undefined {
  try {
    return source === undefined ? undefined : new RegExp(source, "m");
  } catch (error) {
    throw usageError(`--match takes a regular expression: ${(error as Error).message}`);
  }
}

function sizeOf({ instructions, blocks }: Reduction): string {
  return `${instructions} instruction${instructions === 1 ? "" : "s"} in ${blocks} block${blocks === 1 ? "" : "s"}`;
}
