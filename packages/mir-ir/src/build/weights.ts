import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";

/** What the weights of a block's edges add up to in MIR. */
const WHOLE = 2 ** 31;

/**
 * Puts the weights that a builder was given on the edges.
 *
 * @param given - By block and then by destination.
 * @param origins - For each block that `finish` split off, the user's block that its code came from.
 */
export function applyWeights(
  fn: MachineFunction,
  given: ReadonlyMap<Block, ReadonlyMap<Block, number>>,
  origins: ReadonlyMap<Block, Block>,
): void {
  const originOf = (block: Block): Block => origins.get(block) ?? block;
  const unused = new Map([...given].map(([from, weights]) => [from, new Set(weights.keys())]));
  let totalBelow = 0;
  for (const block of fn.blocks.toReversed()) {
    const origin = originOf(block);
    const own = given.get(origin);
    if (!own) continue;
    const weights = block.successors.map((to) => {
      if (to.index === block.index + 1 && origins.get(to) === origin) return totalBelow;
      unused.get(origin)?.delete(originOf(to));
      return own.get(originOf(to)) ?? 1;
    });
    totalBelow = weights.reduce((sum, weight) => sum + weight, 0);
    for (const [at, weight] of weights.entries())
      block.weights[at] = Math.round(WHOLE * (totalBelow > 0 ? weight / totalBelow : 1 / weights.length));
  }
  for (const [from, [to]] of unused)
    if (to)
      throw new FunctionError(
        fn,
        `the edge from bb.${from.number} to bb.${to.number} has a weight, but there is no such edge`,
      );
}
