import { createHash } from "node:crypto";
import { join } from "node:path";
import type { MachineFunction } from "@ssara/pipeline";
import { makeFolder, writeOutput } from "../files.js";

/** C++ names can be longer than a file's name may be. */
const LONGEST_NAME = 120;
const HASH_DIGITS = 8;

/** A MIR file with the function alone. `moreIr` goes at the end of its IR module. */
export function fileOf(fn: MachineFunction, moreIr = ""): string {
  return `--- |\n${fn.module?.ir}${moreIr.replace(/^(?=.)/gm, "  ")}...\n${fn}`;
}

/**
 * Keeps a function as MIR, and returns what keeps its allocation beside it. A hash of the text tells apart the namesakes
 * in a build's many files.
 */
export async function keepTemps(
  folder: string,
  before: MachineFunction,
): Promise<(after: MachineFunction) => Promise<void>> {
  const text = fileOf(before);
  const name = before.name.replace(/[^\w]/g, "_").slice(0, LONGEST_NAME);
  const stem = join(folder, `${name}-${createHash("sha256").update(text).digest("hex").slice(0, HASH_DIGITS)}`);
  makeFolder(folder);
  await writeOutput(`${stem}.before.mir`, text);
  return (after) => writeOutput(`${stem}.after.mir`, fileOf(after));
}
