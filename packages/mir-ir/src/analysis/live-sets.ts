import type { Block } from "../ir/block.js";
import { indexInSorted, zeros } from "../support/arrays.js";
import { MinHeap } from "../support/heap.js";
import { SparseSet } from "../support/sparse-set.js";

const WORD_BITS = 32;
/** A key whose last read is at most so many blocks from its last write is likely to be live in few. */
const NEAR_BLOCKS = 16;
const NO_KEYS: readonly number[] = [];

/** Lists of numbers under dense keys, in three flat arrays. */
class Chains {
  readonly heads: Int32Array;
  readonly items: number[] = [];
  readonly links: number[] = [];

  constructor(keyCount: number) {
    this.heads = zeros(keyCount).fill(-1);
  }

  add(key: number, item: number): void {
    this.links.push(this.heads[key]);
    this.heads[key] = this.items.push(item) - 1;
  }
}

/**
 * Liveness for anything that is numbered densely. Report each block's reads and writes in order, then solve. The
 * search goes up from the reads of 32 keys at a time, so it visits only the blocks in which one of them is live.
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
    this.settledIn = zeros(keyCount).fill(-1);
    this.writtenIn = zeros(keyCount).fill(-1);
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

  solve(): { liveIn: LiveSets; liveOut: LiveSets } {
    const { blocks, writes, exposedReads, readsAtEnd, writtenIn } = this;
    const keys = this.keysToSolve();
    const known = new Map<number, Expansion>();
    const liveIn = new LiveSets(keys, blocks.length, known);
    const liveOut = new LiveSets(keys, blocks.length, known);
    // By block, one bit for each key of the word in hand.
    const [written, entering, leaving] = [0, 1, 2].map(() => zeros(blocks.length));
    const isQueued = zeros(blocks.length);
    const touched = new SparseSet();
    // Later blocks first, so that bits gather before they move on.
    const queue = new MinHeap();
    const enter = (block: number, bits: number): void => {
      touched.add(block);
      if ((bits & ~entering[block]) === 0) return;
      entering[block] |= bits;
      if (!isQueued[block]) queue.push(block, -block);
      isQueued[block] = 1;
    };
    const leave = (block: number, bits: number): void => {
      leaving[block] |= bits;
      enter(block, bits & ~written[block]);
    };
    const write = (block: number, bit: number): void => {
      touched.add(block);
      written[block] |= bit;
    };
    for (let word = 0; word * WORD_BITS < keys.length; word++) {
      touched.reset(blocks.length);
      for (let rank = word * WORD_BITS; rank < keys.length && rank < (word + 1) * WORD_BITS; rank++) {
        const key = keys[rank];
        const bit = 1 << rank;
        if (writtenIn[key] >= 0) write(writtenIn[key], bit);
        for (let at = writes.heads[key]; at >= 0; at = writes.links[at]) write(writes.items[at], bit);
        for (let at = exposedReads.heads[key]; at >= 0; at = exposedReads.links[at]) enter(exposedReads.items[at], bit);
        for (let at = readsAtEnd.heads[key]; at >= 0; at = readsAtEnd.links[at]) leave(readsAtEnd.items[at], bit);
      }
      while (queue.size > 0) {
        const block = queue.pop();
        const { predecessors } = blocks[block];
        isQueued[block] = 0;
        for (let at = 0; at < predecessors.length; at++) leave(predecessors[at].index, entering[block]);
      }
      for (let at = 0; at < touched.size; at++) {
        const block = touched.at(at);
        liveIn.add(block, word, entering[block]);
        liveOut.add(block, word, leaving[block]);
        written[block] = entering[block] = leaving[block] = 0;
      }
    }
    return { liveIn, liveOut };
  }

  /** The keys that are read in another block than they are written. One that reaches far slows its word, so those go together. */
  private keysToSolve(): number[] {
    const { exposedReads, readsAtEnd, writtenIn } = this;
    const far: number[] = [];
    const near: number[] = [];
    for (let key = 0; key < this.keyCount; key++) {
      const reads = exposedReads.heads[key] >= 0 ? exposedReads : readsAtEnd;
      if (reads.heads[key] < 0) continue;
      const distance = Math.abs(reads.items[reads.heads[key]] - writtenIn[key]);
      (distance > NEAR_BLOCKS ? far : near).push(key);
    }
    return far.concat(near);
  }
}

/** A set's words, and the list of keys that they stand for. */
interface Expansion {
  readonly words: readonly number[];
  readonly keys: readonly number[];
}

/** A set of keys for each block. Each is a sparse bit vector until its list is asked for, and equal sets share a list. */
export class LiveSets {
  /** By block index, pairs of a word's number and its bits. Bit `i` of the vector stands for `keys[i]`. */
  private readonly words: (number[] | undefined)[];
  private readonly lists: (readonly number[] | undefined)[];

  /** @param known - The lists made so far, by a hash of their words. */
  constructor(
    private readonly keys: readonly number[],
    blockCount: number,
    private readonly known: Map<number, Expansion>,
  ) {
    this.words = new Array(blockCount).fill(undefined);
    this.lists = new Array(blockCount).fill(undefined);
  }

  /** Words must be added in ascending order. */
  add(block: number, word: number, bits: number): void {
    if (bits === 0) return;
    const words = this.words[block];
    if (words) words.push(word, bits);
    else this.words[block] = [word, bits];
  }

  /** The block's keys, ascending. */
  of(block: number): readonly number[] {
    const words = this.words[block];
    if (!words) return NO_KEYS;
    this.lists[block] ??= this.expand(words);
    return this.lists[block];
  }

  has(block: number, key: number): boolean {
    return indexInSorted(this.of(block), key) >= 0;
  }

  private expand(words: readonly number[]): readonly number[] {
    let hash = 0;
    for (let at = 0; at < words.length; at++) hash = (Math.imul(hash, 31) + words[at]) | 0;
    const twin = this.known.get(hash);
    if (twin?.words.length === words.length && twin.words.every((each, at) => each === words[at])) return twin.keys;
    let count = 0;
    for (let at = 1; at < words.length; at += 2) for (let bits = words[at]; bits !== 0; bits &= bits - 1) count++;
    const keys = new Array<number>(count);
    let secondRun = 0;
    for (let at = 0, next = 0; at < words.length; at += 2) {
      const lastRank = (words[at] + 1) * WORD_BITS - 1;
      for (let bits = words[at + 1]; bits !== 0; bits &= bits - 1, next++) {
        keys[next] = this.keys[lastRank - Math.clz32(bits & -bits)];
        if (next > 0 && keys[next] < keys[next - 1]) secondRun = next;
      }
    }
    if (secondRun > 0) mergeRuns(keys, secondRun);
    this.known.set(hash, { words, keys });
    return keys;
  }
}

/** Sorts a list that ascends up to `middle`, and again from there. */
function mergeRuns(list: number[], middle: number): void {
  const second = list.slice(middle);
  for (let left = middle - 1, right = second.length - 1; right >= 0; )
    list[left + right + 1] = left >= 0 && list[left] > second[right] ? list[left--] : second[right--];
}
