import { readFileSync } from "node:fs";
import { join } from "node:path";
import { run, withScratchFolder } from "../tools.js";

/** By function, the instructions that it executed itself, from a file that Callgrind wrote without compressed names. */
export function readProfile(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  let name = "";
  let isCall = false;
  for (const line of text.split("\n")) {
    // A function that is called recursively appears a second time, with a mark.
    if (line.startsWith("fn=")) name = line.slice("fn=".length).replace(/'\d+$/, "");
    const count = isCall ? undefined : /^[\d+*-]\S* (\d+)/.exec(line)?.[1];
    if (count) counts.set(name, (counts.get(name) ?? 0) + Number(count));
    isCall = line.startsWith("calls=");
  }
  return counts;
}

export function profileOf(command: readonly string[]): Promise<Map<string, number>> {
  return withScratchFolder(async (folder) => {
    const file = join(folder, "profile");
    await run(["valgrind", "--tool=callgrind", "--compress-strings=no", `--callgrind-out-file=${file}`, ...command]);
    return readProfile(readFileSync(file, "utf8"));
  });
}
