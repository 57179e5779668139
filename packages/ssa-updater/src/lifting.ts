import type { Block, DominatorTree } from "@ssara/mir-ir";

/**
 * Shortens the search for a reaching definition. If a block dominates no definition of a variable, the variable has
 * the same value in all the blocks that it dominates, so a question about one of them can be asked of it instead.
 */
export class Lifter {
  /** By block index, an ancestor in the dominator tree, at Myers' skew-binary distances. A root has itself. */
  private readonly jumps: Block[];
  /** The blocks that define the variable in hand, in preorder. */
  private definers: Block[] = [];

  /** @param blocks All blocks, each after its dominator. */
  constructor(
    private readonly tree: DominatorTree,
    blocks: readonly Block[],
  ) {
    const depths = new Int32Array(blocks.length);
    this.jumps = [...blocks];
    for (const block of blocks) {
      const parent = tree.parentOf(block);
      this.jumps[block.index] = parent ?? block;
      if (!parent) continue;
      depths[block.index] = depths[parent.index] + 1;
      const near = this.jumps[parent.index];
      const far = this.jumps[near.index];
      if (depths[parent.index] - depths[near.index] === depths[near.index] - depths[far.index])
        this.jumps[block.index] = far;
    }
  }

  startVariable(definers: readonly Block[]): void {
    this.definers = definers.toSorted((a, b) => this.tree.preorderOf(a) - this.tree.preorderOf(b));
  }

  /** The highest dominator of the block that dominates no definition, or else the block itself. Logarithmic time. */
  lift(block: Block): Block {
    const { tree, definers, jumps } = this;
    let low = 0;
    for (let high = definers.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (tree.preorderOf(definers[middle]) < tree.preorderOf(block)) low = middle + 1;
      else high = middle;
    }
    // A subtree is a run in preorder, so if it holds the block and a definition, it holds one of these two.
    const before = definers[Math.max(0, low - 1)];
    const after = definers[Math.min(low, definers.length - 1)];
    let top = block;
    for (let parent = tree.parentOf(top); parent && this.isClear(parent, before, after); parent = tree.parentOf(top))
      top = this.isClear(jumps[top.index], before, after) ? jumps[top.index] : parent;
    return top;
  }

  private isClear(top: Block, before: Block | undefined, after: Block | undefined): boolean {
    return !(before && this.tree.dominates(top, before)) && !(after && this.tree.dominates(top, after));
  }
}
