import type { Block } from "../ir/block.js";
import type { Analysis } from "../pass/context.js";
import { blockOrder } from "./block-order.js";
import { loopForest } from "./loops.js";
import { hasBranchWeights, probableFrequencies } from "./probable-frequency.js";

/** How many times a loop is taken to run. */
const LOOP_TRIPS = 8;
/** Deeper nests count as this deep, which keeps sums of frequencies exact enough to compare. */
const DEEPEST_LOOP = 12;
/** No block counts as rarer than this within its loop: code that never runs still takes space and cache. */
const LEAST_SHARE = 1 / 4;

/**
 * By {@link Block.index}, an estimate of how often each block runs for one run of the function. Each loop multiplies
 * it by 8, and branches divide it by their weights. A wave runs both sides of a divergent branch, so those do not.
 *
 * On a machine without a mask, if all branches have weights, those alone decide: a loop runs as often as they say, and
 * a block may be as rare as they say. That is how a profile counts.
 *
 * @example
 * ```ts
 * import { blockFrequencies, type FunctionContext } from "@ssara/mir-ir";
 *
 * export function instructionsRun(context: FunctionContext): number {
 *   const runs = context.get(blockFrequencies);
 *   return context.fn.blocks.reduce((sum, block) => sum + runs[block.index] * block.instructions().length, 0);
 * }
 * ```
 */
export const blockFrequencies: Analysis<Float64Array> = {
  name: "block-frequencies",
  graphOnly: true,
  compute(context) {
    const { blocks } = context.get(blockOrder);
    const forest = context.get(loopForest);
    if (!context.target.mask && hasBranchWeights(blocks)) return probableFrequencies(blocks, forest);
    // The share of the passes through its innermost loop that reach each block; for a header, of the loop around.
    const share = new Float64Array(blocks.length);
    const scaleOf = new Map<Block, number>();
    const frequencies = new Float64Array(blocks.length);
    for (const block of blocks) {
      const loop = forest.loopOf(block);
      const isHeader = loop?.header === block;
      const reached = block.index === 0 ? 1 : Math.min(1, share[block.index]);
      const around = isHeader ? loop.parent : loop;
      let frequency = (around ? (scaleOf.get(around.header) ?? 1) : 1) * Math.max(LEAST_SHARE, reached);
      if (isHeader) {
        frequency *= loop.depth > DEEPEST_LOOP ? 1 : LOOP_TRIPS;
        scaleOf.set(block, frequency);
        share[block.index] = reached;
      }
      frequencies[block.index] = frequency;

      const weights = block.successorWeights.map((weight) => weight ?? 1);
      const total = weights.reduce((sum, weight) => sum + weight, 0) || 1;
      const idle = context.target.mask?.idleSuccessor(block);
      block.successors.forEach((successor, at) => {
        if (forest.isBackEdge(block, successor)) return;
        let left = loop;
        for (let exits = forest.exitsOn(block, successor); exits > 1; exits--) left = left?.parent;
        if (left && !forest.contains(left, successor)) share[successor.index] += share[left.header.index];
        else share[successor.index] += (isHeader ? 1 : reached) * (idle ? 1 : weights[at] / total);
      });
    }
    return frequencies;
  },
};
