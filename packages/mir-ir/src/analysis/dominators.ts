import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { Analysis } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import { type BlockOrder, blockOrder } from "./block-order.js";

/** The dominator tree. Unreachable code forms trees of its own, and has no bearing on reachable code. */
export class DominatorTree {
  /** By position in reverse postorder; -1 for a root. */
  private readonly parents: Int32Array;
  private readonly entered: Int32Array;
  private readonly sizes: Int32Array;

  /** @internal Cooper, Harvey and Kennedy's iteration. */
  constructor(private readonly order: BlockOrder) {
    const { blocks, position, reachable } = order;
    const UNKNOWN = -2;
    const parents = zeros(blocks.length).fill(UNKNOWN);
    this.parents = parents;
    // Latest first: with many predecessors along one chain, each then meets the running result in a step.
    const ends = zeros(blocks.length + 1);
    for (let at = 0; at < blocks.length; at++) ends[at + 1] = ends[at] + blocks[at].predecessors.length;
    const sources = zeros(ends[blocks.length]);
    const starts = ends.slice(1);
    for (let from = 0; from < blocks.length; from++)
      for (const { index } of blocks[from].successors) sources[--starts[position[index]]] = from;
    for (let changed = true; changed; ) {
      changed = false;
      for (let at = 0; at < blocks.length; at++) {
        if (parents[at] === -1) continue;
        let parent = UNKNOWN;
        for (let edge = starts[at]; at > 0 && edge < ends[at + 1]; edge++) {
          const from = sources[edge];
          if (parents[from] === UNKNOWN || from < reachable !== at < reachable) continue;
          parent = parent === UNKNOWN ? from : this.meet(from, parent);
        }
        if (parent === UNKNOWN) parent = -1;
        changed ||= parents[at] !== parent;
        parents[at] = parent;
      }
    }
    this.sizes = zeros(blocks.length).fill(1);
    for (let at = blocks.length - 1; at > 0; at--) if (parents[at] >= 0) this.sizes[parents[at]] += this.sizes[at];
    this.entered = zeros(blocks.length);
    const nextChild = zeros(blocks.length);
    for (let at = 0, nextRoot = 0; at < blocks.length; at++) {
      const parent = parents[at];
      this.entered[at] = parent < 0 ? nextRoot : nextChild[parent];
      if (parent < 0) nextRoot += this.sizes[at];
      else nextChild[parent] += this.sizes[at];
      nextChild[at] = this.entered[at] + 1;
    }
  }

  private meet(first: number, second: number): number {
    let a = first;
    let b = second;
    while (a !== b && a >= 0 && b >= 0) {
      if (a > b) a = this.parents[a];
      else b = this.parents[b];
    }
    return a === b ? a : -1;
  }

  /** The immediate dominator. */
  parentOf(block: Block): Block | undefined {
    const parent = this.parents[this.order.position[block.index]];
    return parent < 0 ? undefined : this.order.blocks[parent];
  }

  /** The block's place in a preorder walk of the tree. */
  preorderOf(block: Block): number {
    return this.entered[this.order.position[block.index]];
  }

  /** Whether every path to `b` goes through `a`. A block dominates itself. Constant time. */
  dominates(a: Block, b: Block): boolean {
    const at = this.order.position[a.index];
    const offset = this.preorderOf(b) - this.entered[at];
    return offset >= 0 && offset < this.sizes[at];
  }

  /** Whether `a` runs before `b` on every path. */
  precedes(a: Instruction, b: Instruction): boolean {
    if (!a.block || !b.block) return false;
    return a.block === b.block ? a.comesBefore(b) : this.dominates(a.block, b.block);
  }

  /** The nearest block that dominates both. */
  commonDominator(a: Block, b: Block): Block | undefined {
    const at = this.meet(this.order.position[a.index], this.order.position[b.index]);
    return at < 0 ? undefined : this.order.blocks[at];
  }
}

/**
 * The dominator tree.
 *
 * @example
 * ```ts
 * import { type Block, dominators, type FunctionContext } from "@ssara/mir-ir";
 *
 * export function blocksBelow(context: FunctionContext, top: Block): Block[] {
 *   const tree = context.get(dominators);
 *   return context.fn.blocks.filter((block) => tree.dominates(top, block));
 * }
 * ```
 */
export const dominators: Analysis<DominatorTree> = {
  name: "dominators",
  graphOnly: true,
  compute: (context) => new DominatorTree(context.get(blockOrder)),
};
