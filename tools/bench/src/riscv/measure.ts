import { ownLoopDepth } from "../gpu/assembly.js";
import { geometricMean, weightAt } from "../numbers.js";

/** Instructions in final assembly, each weighted by 8 to the power of its loop depth. */
export interface Counts {
  /** Stores to and loads from spill slots, those of callee-saved registers included. */
  spills: number;
  /** All instructions. */
  instructions: number;
}

/** Counts each function of llc's assembly, by the comments that llc writes on loops and spills. */
export function countAssembly(assembly: string): Map<string, Counts> {
  const functions = new Map<string, Counts>();
  let counts: Counts = { spills: 0, instructions: 0 };
  let weight = 1;
  for (const line of assembly.split("\n")) {
    const name = /# -- Begin function (.*)/.exec(line)?.[1];
    if (name) {
      counts = { spills: 0, instructions: 0 };
      functions.set(name, counts);
    }
    if (name || /^(\.LBB|# %bb\.)/.test(line)) weight = 1;
    const depth = ownLoopDepth(line);
    if (depth) weight = weightAt(depth);
    if (!/^\t[a-z]/.test(line)) continue;
    counts.instructions += weight;
    if (/-byte (Folded )?(Spill|Reload)/.test(line)) counts.spills += weight;
  }
  return functions;
}

export function totalOf(functions: ReadonlyMap<string, Counts>): Counts {
  const total = { spills: 0, instructions: 0 };
  for (const { spills, instructions } of functions.values()) {
    total.spills += spills;
    total.instructions += instructions;
  }
  return total;
}

/** The geometric mean of ratios. One is added to both sides, and a pair of zeros is left out. */
export function meanRatio(pairs: readonly (readonly [ours: number, theirs: number])[]): number {
  const ratios = pairs.filter(([a, b]) => a + b > 0).map(([ours, theirs]) => (ours + 1) / (theirs + 1));
  return ratios.length === 0 ? 1 : geometricMean(ratios);
}
