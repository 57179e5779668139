import { readFileSync } from "node:fs";
import { parseMir, printMir } from "@ssara/mir-ir";
import { allocateFunction } from "@ssara/pipeline";

export { timeSmallFunction } from "./small-function.js";

/** Allocates a file, and gives the milliseconds of each stage. A pass pays for the analyses that it is first to ask for. */
export function timeStages(path: string): Record<string, number> {
  const text = readFileSync(path, "utf8");
  const stages: Record<string, number> = {};
  let last = performance.now();
  const finish = (stage: string): void => {
    const now = performance.now();
    stages[stage] = (stages[stage] ?? 0) + now - last;
    last = now;
  };
  const module = parseMir(text);
  finish("parse");
  for (const fn of module.functions) allocateFunction(fn, { onPass: (pass) => finish(pass.name) });
  // Counting the bytes makes the engine join the pieces of the text, as writing it would.
  Buffer.byteLength(printMir(module));
  finish("print");
  return stages;
}
