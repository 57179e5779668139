import {
  type Block,
  blockFrequencies,
  canSplitEdge,
  type FunctionContext,
  loopForest,
  splitEdge,
} from "@ssara/mir-ir/internal";

/** Code on a critical edge needs a block, and as a rule a jump. */
const ON_CRITICAL_EDGE = 1.5;
/** The space that the block takes counts as so many accesses for each run of the function. */
const NEW_BLOCK = 1 / 64;

/** How often a function's edges are taken, and what code on them costs. */
export class Edges {
  private readonly frequencies: Float64Array;
  /** By block index, the sum of the weights of its successors. */
  private readonly totals: Float64Array;
  private readonly prices = new Map<number, number>();

  constructor(private readonly context: FunctionContext) {
    this.frequencies = context.get(blockFrequencies);
    this.totals = new Float64Array(this.frequencies.length);
    for (const { index, successorWeights } of context.fn.blocks)
      for (let at = 0; at < successorWeights.length; at++) this.totals[index] += successorWeights[at] ?? 1;
  }

  /** The share of a block's runs that go on to its successor at this position. */
  shareOf({ index, successors, successorWeights }: Block, at: number): number {
    return this.totals[index] > 0 ? (successorWeights[at] ?? 1) / this.totals[index] : 1 / successors.length;
  }

  frequencyOf(from: Block, to: Block): number {
    return this.frequencies[from.index] * this.shareOf(from, from.successors.indexOf(to));
  }

  /** What an access in a new block on the edge costs. It is infinite unless that is less than before the branch. */
  priceOn(from: Block, to: Block): number {
    const { target, fn } = this.context;
    // Under a mask, the threads that an edge stands for may be switched off on it.
    if (target.mask || from.successors.length < 2 || to.predecessors.length < 2) return Infinity;
    const key = from.index * fn.blocks.length + to.index;
    let price = this.prices.get(key);
    if (price === undefined) {
      price = ON_CRITICAL_EDGE * this.frequencyOf(from, to) + NEW_BLOCK;
      if (price >= this.frequencies[from.index] || !canSplitEdge(target, from, to)) price = Infinity;
      this.prices.set(key, price);
    }
    return price;
  }
}

/**
 * Leaves each block one edge back at most, since two loop headers may expect more between them than fits at its end.
 * In an irreducible loop, a new block can change which edges lead back, so this must follow any splitting of edges.
 *
 * @returns Whether anything changed.
 */
export function separateBackEdges(context: FunctionContext): boolean {
  const { length } = context.fn.blocks;
  for (let edges = surplusBackEdges(context); edges.length > 0; edges = surplusBackEdges(context))
    for (const { from, to } of edges) splitEdge(context.target, from, to);
  return context.fn.blocks.length > length;
}

function surplusBackEdges(context: FunctionContext): { from: Block; to: Block }[] {
  const { fn, target } = context;
  const forest = context.get(loopForest);
  const edges: { from: Block; to: Block }[] = [];
  for (const from of fn.blocks) {
    let surplus = -1;
    for (const to of from.successors) if (forest.isBackEdge(from, to)) surplus++;
    for (const to of surplus > 0 ? from.successors : []) {
      if (surplus === 0 || !forest.isBackEdge(from, to) || target.mask?.idleSuccessor(from) === to) continue;
      if (!canSplitEdge(target, from, to)) continue;
      edges.push({ from, to });
      surplus--;
    }
  }
  return edges;
}
