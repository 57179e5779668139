import { sum, weightAt } from "../numbers.js";
import { run } from "../tools.js";
import { BLOCK_START, INSTRUCTION } from "./assembly.js";

/** Enough for the overlap of one round with the next to show. */
const ROUNDS = 4;
/** On a few orders of gfx950's matrix instructions llvm-mca never ends. Otherwise it takes a fraction of this. */
const LONGEST_CPU_SECONDS = 3;
const INNER_HEADER = /Inner Loop Header: Depth=(\d+)/;

export interface InnerLoop {
  readonly depth: number;
  readonly instrs: readonly string[];
}

/** The loops that hold no other, by llc's comments, each with its blocks in the order of the file. */
export function innerLoopsOf(assembly: string): InnerLoop[] {
  const depths = new Map<string, number>();
  const bodies = new Map<string, string[]>();
  let [label, header] = ["", ""];
  for (const line of assembly.split("\n")) {
    if (BLOCK_START.test(line)) {
      label = /^\.L(\w+)/.exec(line)?.[1] ?? "";
      header = "";
    }
    const depth = INNER_HEADER.exec(line)?.[1];
    if (depth) depths.set(label, Number(depth));
    header = depth ? label : (/in Loop: Header=(\w+)/.exec(line)?.[1] ?? header);
    if (!header || !INSTRUCTION.test(line)) continue;
    if (!bodies.has(header)) bodies.set(header, []);
    bodies.get(header)?.push(line);
  }
  return [...depths].map(([name, depth]) => ({ depth, instrs: bodies.get(name) ?? [] }));
}

/** What llvm-mca gives one wave for the inner loops, weighted by depth. Null if there is none, or if it hangs. */
export async function hotLoopCycles(assembly: string, cpu: string): Promise<number | null> {
  const loops = innerLoopsOf(assembly);
  if (loops.length === 0) return null;
  // The parser of branches looks ahead, and would see a marker right after one twice.
  const regions = loops.map(({ instrs }) => ["; LLVM-MCA-BEGIN", ...instrs, ".text", "; LLVM-MCA-END\n"].join("\n"));
  const views = ["--all-views=false", "--summary-view", `--iterations=${ROUNDS}`];
  const command = ["llvm-mca-22", "-mtriple=amdgcn-amd-amdhsa", `-mcpu=${cpu}`, ...views];
  const timing = await run(["prlimit", `--cpu=${LONGEST_CPU_SECONDS}`, ...command], { input: regions.join("") }).catch(
    (error: Error) => {
      if ((error.cause as { signal?: string } | undefined)?.signal !== "SIGKILL") throw error;
    },
  );
  if (!timing) return null;
  const totals = [...timing.stdout.toString().matchAll(/^Total Cycles: +(\d+)/gm)];
  if (totals.length !== loops.length) throw new Error(`llvm-mca timed ${totals.length} of ${loops.length} loops`);
  return sum(loops.map(({ depth }, at) => (weightAt(depth) * Number(totals[at][1])) / ROUNDS));
}
