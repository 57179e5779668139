import type { Block } from "../ir/block.js";
import { FunctionError } from "../ir/function-error.js";
import type { Analysis } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import { type BlockOrder, blockOrder } from "./block-order.js";

/** Finding loops takes time in proportion to blocks times depth. */
const DEEPEST_NEST = 1000;

/** A cycle in the flow graph, with those nested in it. */
export interface Loop {
  /** Its first block in reverse postorder. An irreducible loop has other entries too. */
  readonly header: Block;
  /** The loop around it. */
  readonly parent: Loop | undefined;
  /** 1 for an outermost loop. */
  readonly depth: number;
  /** Its blocks, with those of inner loops, in reverse postorder. */
  readonly blocks: readonly Block[];
}

/** The loops of a function, reducible or not. */
export class LoopForest {
  /** Every loop, each after the one around it. */
  readonly loops: readonly Loop[];
  private readonly innermost: (Loop | undefined)[];

  /** @internal Each strongly connected component is a loop, and those left without its header are its inner loops. */
  constructor(private readonly order: BlockOrder) {
    const loops: Loop[] = [];
    this.loops = loops;
    this.innermost = new Array(order.blocks.length).fill(undefined);
    const finder = new ComponentFinder(order.blocks.length);
    const addLoopsIn = (parent: Loop | undefined, region: readonly Block[]): void => {
      for (const blocks of finder.cyclesIn(region)) {
        blocks.sort((a, b) => order.position[a.index] - order.position[b.index]);
        const loop: Loop = { header: blocks[0], parent, depth: (parent?.depth ?? 0) + 1, blocks };
        if (loop.depth > DEEPEST_NEST) {
          throw new FunctionError(loop.header.parent, `loops nest more than ${DEEPEST_NEST} deep, which is the limit`);
        }
        for (const block of blocks) this.innermost[block.index] = loop;
        loops.push(loop);
      }
    };
    addLoopsIn(undefined, order.blocks);
    for (const loop of loops) addLoopsIn(loop, loop.blocks.slice(1));
  }

  /** The innermost loop that holds the block. */
  loopOf(block: Block): Loop | undefined {
    return this.innermost[block.index];
  }

  /** How many loops hold the block. */
  depthOf(block: Block): number {
    return this.innermost[block.index]?.depth ?? 0;
  }

  /** Whether the block is in the loop or one nested in it. */
  contains(loop: Loop, block: Block): boolean {
    let inner = this.innermost[block.index];
    while (inner && inner.depth > loop.depth) inner = inner.parent;
    return inner === loop;
  }

  /** How many loops the edge leaves. */
  exitsOn(from: Block, to: Block): number {
    let exits = 0;
    for (let loop = this.loopOf(from); loop && !this.contains(loop, to); loop = loop.parent) exits++;
    return exits;
  }

  /** Whether the edge leads backwards in reverse postorder. Every cycle has such an edge. */
  isBackEdge(from: Block, to: Block): boolean {
    return this.order.position[to.index] <= this.order.position[from.index];
  }
}

/** Tarjan's algorithm, with a stack of its own, on one region at a time. */
class ComponentFinder {
  private readonly number: Int32Array;
  private readonly low: Int32Array;
  private readonly cursor: Int32Array;
  /** 1 for a block of the region that is in no component yet. */
  private readonly open: Int32Array;

  constructor(blockCount: number) {
    this.number = zeros(blockCount);
    this.low = zeros(blockCount);
    this.cursor = zeros(blockCount);
    this.open = zeros(blockCount);
  }

  cyclesIn(region: readonly Block[]): Block[][] {
    const { number, low, cursor, open } = this;
    for (const { index } of region) {
      number[index] = cursor[index] = 0;
      open[index] = 1;
    }
    const cycles: Block[][] = [];
    const unplaced: Block[] = [];
    let counter = 0;
    const path: Block[] = [];
    for (const root of region) {
      if (!number[root.index]) path.push(root);
      while (path.length > 0) {
        const block = path[path.length - 1];
        const { index } = block;
        if (!number[index]) {
          number[index] = low[index] = ++counter;
          unplaced.push(block);
        }
        const next = cursor[index] < block.successors.length ? block.successors[cursor[index]] : undefined;
        if (next && open[next.index] && !number[next.index]) path.push(next);
        else if (next) {
          if (open[next.index]) low[index] = Math.min(low[index], low[next.index]);
          cursor[index]++;
        } else {
          path.pop();
          if (low[index] !== number[index]) continue;
          if (unplaced[unplaced.length - 1] === block && !block.successors.includes(block)) {
            open[index] = 0;
            unplaced.pop();
            continue;
          }
          const component = unplaced.splice(unplaced.lastIndexOf(block));
          for (const member of component) open[member.index] = 0;
          cycles.push(component);
        }
      }
    }
    return cycles.reverse();
  }
}

/**
 * The loop forest.
 *
 * @example
 * ```ts
 * import { type Block, type FunctionContext, loopForest } from "@ssara/mir-ir";
 *
 * export function outerHeaders(context: FunctionContext): Block[] {
 *   return context.get(loopForest).loops.flatMap(({ header, depth }) => (depth === 1 ? [header] : []));
 * }
 * ```
 */
export const loopForest: Analysis<LoopForest> = {
  name: "loops",
  graphOnly: true,
  compute: (context) => new LoopForest(context.get(blockOrder)),
};
