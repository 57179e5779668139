import type { Liveness } from "../analysis/liveness.js";
import type { Block } from "../ir/block.js";

/** Which values are live at the ends of blocks: what a {@link Liveness} found, with the changes since. */
export class LiveOutSets {
  /** For each value whose life has changed, the indices of the blocks that it is live out of. */
  private readonly changed = new Map<number, number[]>();
  /** By block index, its set, once that differs from the original. */
  private readonly edited: (number[] | undefined)[];
  /** By block index, the values that have come or gone since its set was last asked for. */
  private readonly flips: (number[] | undefined)[];
  private readonly marks: Int32Array;
  private mark = 0;

  constructor(
    private readonly blocks: readonly Block[],
    private readonly original: Liveness,
  ) {
    this.edited = new Array(blocks.length).fill(undefined);
    this.flips = new Array(blocks.length).fill(undefined);
    this.marks = new Int32Array(blocks.length);
  }

  /** The values, in no order. */
  of(block: Block): readonly number[] {
    const { index } = block;
    const known = this.edited[index] ?? this.original.liveOut(block);
    const flips = this.flips[index];
    if (!flips) return known;
    const values = [...known];
    for (const value of flips) {
      const at = values.indexOf(value);
      if (at < 0) values.push(value);
      else values.splice(at, 1);
    }
    this.flips[index] = undefined;
    this.edited[index] = values;
    return values;
  }

  /**
   * Makes a value live out of the blocks `ends`, and of all on the way there from `home`, which defines it. Tells
   * `visit` of each block where that is news, and returns how many blocks it looked at.
   *
   * @param origin - The block that defined it at first.
   */
  update(
    value: number,
    home: Block,
    origin: Block,
    ends: readonly Block[],
    visit: (index: number, change: number) => void,
  ): number {
    const { blocks, marks } = this;
    const before = this.changed.get(value) ?? this.originalBlocks(value, origin);
    const was = ++this.mark;
    const is = ++this.mark;
    for (let at = 0; at < before.length; at++) marks[before[at]] = was;
    const flip = (index: number, change: number): void => {
      const flips = this.flips[index];
      if (flips) flips.push(value);
      else this.flips[index] = [value];
      visit(index, change);
    };

    const after: number[] = [];
    for (let next = 0, sources = ends; ; ) {
      for (let at = 0; at < sources.length; at++) {
        const { index } = sources[at];
        if (marks[index] === is) continue;
        if (marks[index] !== was) flip(index, 1);
        marks[index] = is;
        after.push(index);
      }
      if (after[next] === home.index) next++;
      if (next >= after.length) break;
      sources = blocks[after[next++]].predecessors;
    }
    for (let at = 0; at < before.length; at++) if (marks[before[at]] === was) flip(before[at], -1);
    this.changed.set(value, after);
    return before.length + after.length;
  }

  private originalBlocks(value: number, home: Block): number[] {
    const { blocks, marks, original } = this;
    const seen = ++this.mark;
    const found = original.isLiveOut(home, value) ? [home.index] : [];
    marks[home.index] = seen;
    for (let next = 0; next < found.length; next++) {
      const { successors } = blocks[found[next]];
      for (let at = 0; at < successors.length; at++) {
        const block = successors[at];
        if (marks[block.index] !== seen && original.isLiveOut(block, value)) found.push(block.index);
        marks[block.index] = seen;
      }
    }
    return found;
  }
}
