import type { Block } from "../ir/block.js";
import type { LoopForest } from "./loops.js";

/** A loop that seems never to end is taken to run this often, as in LLVM. */
const MOST_TRIPS = 4096;
/** Code that is never reached still takes space, and ratios of frequencies must exist. */
const LEAST_FREQUENCY = 2 ** -20;
/** Deep nests of long loops stop here, so that sums stay finite. */
const MOST_FREQUENCY = 2 ** 60;

/** Whether every branch has weights, as those that LLVM prints do: from a profile if it had one, and else from its guesses. */
export function hasBranchWeights(blocks: readonly Block[]): boolean {
  const branches = blocks.filter(({ successors }) => successors.length > 1);
  return branches.length > 0 && branches.every(({ successorWeights }) => !successorWeights.includes(undefined));
}

/**
 * By {@link Block.index}, how often each block runs if each branch goes by its weights. After Wu and Larus, "Static
 * Branch Frequency and Program Profile Analysis": each loop's trips follow from the share that returns to its header.
 *
 * @param blocks In reverse postorder.
 */
export function probableFrequencies(blocks: readonly Block[], forest: LoopForest): Float64Array {
  const trips = new Float64Array(blocks.length).fill(1);
  const frequencies = new Float64Array(blocks.length);
  /** An edge into the middle of an irreducible loop counts as one to its header. */
  const entranceOf = (from: Block, to: Block): Block => {
    let entrance = to;
    for (let loop = forest.loopOf(to); loop && !forest.contains(loop, from); loop = loop.parent) entrance = loop.header;
    return entrance;
  };
  /** Sends one run through a region from its first block, and returns the share that comes back there. */
  const propagate = (region: readonly Block[]): number => {
    for (const { index } of region) frequencies[index] = 0;
    frequencies[region[0].index] = 1;
    let returned = 0;
    for (const block of region) {
      const frequency = Math.min(MOST_FREQUENCY, frequencies[block.index] * trips[block.index]);
      frequencies[block.index] = frequency;
      const { successors, successorWeights } = block;
      let total = 0;
      for (let at = 0; at < successors.length; at++) total += successorWeights[at] ?? 1;
      for (let at = 0; at < successors.length; at++) {
        const next = successors[at];
        const share = frequency * (total > 0 ? (successorWeights[at] ?? 1) / total : 1 / successors.length);
        if (!forest.isBackEdge(block, next)) frequencies[entranceOf(block, next).index] += share;
        else if (next === region[0]) returned += share;
      }
    }
    return returned;
  };
  for (const loop of forest.loops.toReversed())
    trips[loop.header.index] = 1 / Math.max(1 / MOST_TRIPS, 1 - propagate(loop.blocks));
  propagate(blocks);
  return frequencies.map((frequency) => Math.max(LEAST_FREQUENCY, frequency));
}
