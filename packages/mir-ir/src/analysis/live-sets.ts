import type { Block } from "../ir/block.js";

/** Lists of numbers under dense keys, in three flat arrays. */
class Chains {
  readonly heads: Int32Array;
  readonly items: number[] = [];
  readonly links: number[] = [];

  constructor(keyCount: number) {
    this.heads = new Int32Array(keyCount).fill(-1);
  }

  add(key: number, item: number): void {
    this.links.push(this.heads[key]);
    this.heads[key] = this.items.push(item) - 1;
  }
}

/**
 * Liveness for anything that is numbered densely. Report each block's reads and writes in order, then solve. The
 * search goes up from each read, so its cost is the size of the answer.
 */
export class LiveSetSolver {
  /** By key, the last block that read or wrote it. Further reads there tell nothing. */
  private readonly settledIn: Int32Array;
  /** By key, the last block that wrote it. `writes` has the earlier ones, of which SSA form has none. */
  private readonly writtenIn: Int32Array;
  private readonly writes: Chains;
  private readonly exposedReads: Chains;
  private readonly readsAtEnd: Chains;

  constructor(
    private readonly blocks: readonly Block[],
    private readonly keyCount: number,
  ) {
    this.settledIn = new Int32Array(keyCount).fill(-1);
    this.writtenIn = new Int32Array(keyCount).fill(-1);
    this.writes = new Chains(keyCount);
    this.exposedReads = new Chains(keyCount);
    this.readsAtEnd = new Chains(keyCount);
  }

  read(key: number, block: number): void {
    if (this.settledIn[key] !== block) this.exposedReads.add(key, block);
    this.settledIn[key] = block;
  }

  write(key: number, block: number): void {
    const earlier = this.writtenIn[key];
    if (earlier >= 0 && earlier !== block) this.writes.add(key, earlier);
    this.settledIn[key] = this.writtenIn[key] = block;
  }

  readAtEnd(key: number, block: number): void {
    this.readsAtEnd.add(key, block);
  }

  /** By block index, the live keys in ascending order. */
  solve(): { liveIn: number[][]; liveOut: number[][] } {
    const { blocks, writes, exposedReads, readsAtEnd } = this;
    const liveIn = blocks.map((): number[] => []);
    const liveOut = blocks.map((): number[] => []);
    const written = new Int32Array(blocks.length).fill(-1);
    const entering = new Int32Array(blocks.length).fill(-1);
    const leaving = new Int32Array(blocks.length).fill(-1);
    const work: number[] = [];
    const enter = (key: number, block: number): void => {
      if (entering[block] === key) return;
      entering[block] = key;
      liveIn[block].push(key);
      work.push(block);
    };
    const leave = (key: number, block: number): void => {
      if (leaving[block] === key) return;
      leaving[block] = key;
      liveOut[block].push(key);
      if (written[block] !== key) enter(key, block);
    };
    for (let key = 0; key < this.keyCount; key++) {
      if (exposedReads.heads[key] < 0 && readsAtEnd.heads[key] < 0) continue;
      if (this.writtenIn[key] >= 0) written[this.writtenIn[key]] = key;
      for (let at = writes.heads[key]; at >= 0; at = writes.links[at]) written[writes.items[at]] = key;
      for (let at = exposedReads.heads[key]; at >= 0; at = exposedReads.links[at]) enter(key, exposedReads.items[at]);
      for (let at = readsAtEnd.heads[key]; at >= 0; at = readsAtEnd.links[at]) leave(key, readsAtEnd.items[at]);
      for (let block = work.pop(); block !== undefined; block = work.pop()) {
        const { predecessors } = blocks[block];
        for (let at = 0, count = predecessors.length; at < count; at++) {
          const { index } = predecessors[at];
          if (leaving[index] !== key) leave(key, index);
        }
      }
    }
    return { liveIn, liveOut };
  }
}
