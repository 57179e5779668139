import { type Block, blockOrder, type DominatorTree, dominators, type FunctionContext } from "@ssara/mir-ir";

const NONE = -1;

/** Where a value comes from: the end of a block that makes one, or the top of a block where several meet. */
export interface Origin {
  readonly block: Block;
  readonly isJoin: boolean;
}

/** For each block that a search found a value live into, that value's origin. */
export class Reaching {
  constructor(
    private readonly order: readonly Block[],
    private readonly position: Int32Array,
    /** The positions of those blocks in reverse postorder, ascending. */
    private readonly entered: Int32Array,
    /** For each, twice the position of the origin's block, plus one for a join. */
    private readonly origins: Int32Array,
    /** The blocks at whose tops different values meet, or which no value reaches. */
    readonly joins: readonly Block[],
  ) {}

  get blocks(): Block[] {
    return Array.from(this.entered, (at) => this.order[at]);
  }

  originAtTop(block: Block): Origin | undefined {
    const { entered } = this;
    const wanted = this.position[block.index];
    let low = 0;
    for (let high = entered.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (entered[middle] < wanted) low = middle + 1;
      else high = middle;
    }
    if (entered[low] !== wanted) return undefined;
    return { block: this.order[this.origins[low] >> 1], isJoin: (this.origins[low] & 1) === 1 };
  }
}

/**
 * Finds which definitions reach which blocks. This is the only work that visits every block of a live range, so it
 * runs on arrays by position in reverse postorder, which all searches share.
 */
export class ReachingSearch {
  private readonly order: readonly Block[];
  private readonly position: Int32Array;
  private readonly tree: DominatorTree;
  private readonly predecessors: number[][];
  private readonly parents: Int32Array;
  /** These three hold the number of the last search in which the block had the property. */
  private readonly defines: Int32Array;
  private readonly liveIn: Int32Array;
  private readonly liveOut: Int32Array;
  private readonly origins: Int32Array;
  private readonly queue: Int32Array;
  private search = 0;

  constructor(context: FunctionContext) {
    const { blocks, position } = context.get(blockOrder);
    this.order = blocks;
    this.position = position;
    this.tree = context.get(dominators);
    this.predecessors = blocks.map((block) => block.predecessors.map(({ index }) => position[index]));
    this.parents = Int32Array.from(blocks, (block) => position[this.tree.parentOf(block)?.index ?? NONE] ?? NONE);
    this.defines = new Int32Array(blocks.length);
    this.liveIn = new Int32Array(blocks.length);
    this.liveOut = new Int32Array(blocks.length);
    this.origins = new Int32Array(blocks.length);
    this.queue = new Int32Array(blocks.length);
  }

  /** Searches back from the tops of `readers` to the ends of `writers`. */
  run(readers: Iterable<Block>, writers: Iterable<Block>): Reaching {
    const { position, defines, liveIn, liveOut, origins, queue } = this;
    const search = ++this.search;
    for (const { index } of writers) defines[position[index]] = search;
    let count = 0;
    const enter = (at: number): void => {
      if (liveIn[at] === search) return;
      liveIn[at] = search;
      origins[at] = NONE;
      queue[count++] = at;
    };
    for (const { index } of readers) enter(position[index]);
    for (let next = 0; next < count; next++) {
      const from = this.predecessors[queue[next]];
      for (let edge = 0; edge < from.length; edge++) {
        liveOut[from[edge]] = search;
        if (defines[from[edge]] !== search) enter(from[edge]);
      }
    }
    const entered = queue.slice(0, count).sort();
    const joins: Block[] = [];
    while (this.pushDown(entered, joins));
    return new Reaching(
      this.order,
      position,
      entered,
      entered.map((at) => origins[at]),
      joins,
    );
  }

  /**
   * Pushes values down the dominator tree once, and tells whether any changed. A block becomes a join where a
   * predecessor brings a value that was made below the block's immediate dominator.
   */
  private pushDown(entered: Int32Array, joins: Block[]): boolean {
    const { origins, order } = this;
    let changed = false;
    for (let next = 0; next < entered.length; next++) {
      const at = entered[next];
      const asJoin = 2 * at + 1;
      if (origins[at] === asJoin) continue;
      const parent = this.parents[at];
      let origin = parent !== NONE && this.liveOut[parent] === this.search ? this.leaving(parent) : asJoin;
      const from = this.predecessors[at];
      for (let edge = 0; edge < from.length && origin !== asJoin; edge++) {
        const other = this.leaving(from[edge]);
        // A value from above the dominator is only one that has not been replaced yet.
        if (other !== NONE && other !== origin && !this.tree.dominates(order[other >> 1], order[parent]))
          origin = asJoin;
      }
      if (origin === asJoin) joins.push(order[at]);
      changed ||= origins[at] !== origin;
      origins[at] = origin;
    }
    return changed;
  }

  private leaving(at: number): number {
    return this.defines[at] === this.search ? 2 * at : this.origins[at];
  }
}
