import { type Block, type LoopForest, MinHeap, zeros } from "@ssara/mir-ir/internal";
import { EventKind, type Timeline } from "./timeline.js";

/** What leaving an outermost loop adds to a distance. Leaving a loop of depth `n` adds `n` times as much. */
export const LOOP_EXIT_WEIGHT = 1_000_000;

/** The blocks at whose ends a lane is live, by ascending index, and its distance from each. */
interface Reach {
  readonly blocks: Int32Array;
  readonly distances: readonly number[];
}

const NOWHERE: Reach = { blocks: new Int32Array(0), distances: [] };

/** For each lane that is live at a block's end, its distance from there. A lane is searched for when first asked about. */
export class BlockDistances {
  private readonly search: Search;
  private readonly reaches: (Reach | undefined)[];
  private liveLanes: number[][] | undefined = undefined;

  constructor(
    blocks: readonly Block[],
    forest: LoopForest,
    private readonly timeline: Timeline,
  ) {
    this.search = new Search(blocks, forest, timeline);
    this.reaches = new Array(timeline.eventStarts.length - 1).fill(undefined);
  }

  get(block: number, lane: number): number {
    const { blocks, distances } = this.reachOf(lane);
    for (let low = 0, high = blocks.length; low < high; ) {
      const middle = (low + high) >> 1;
      if (blocks[middle] === block) return distances[middle];
      if (blocks[middle] < block) low = middle + 1;
      else high = middle;
    }
    return Infinity;
  }

  /** The lanes that are live at the block's end, ascending. */
  liveAtEnd(block: number): readonly number[] {
    if (!this.liveLanes) {
      this.liveLanes = Array.from(this.timeline.blockStarts, (): number[] => []);
      for (let lane = 0; lane < this.reaches.length; lane++)
        for (const index of this.reachOf(lane).blocks) this.liveLanes[index].push(lane);
    }
    return this.liveLanes[block];
  }

  /** Neighbouring lanes of a tuple mostly have the same reads and writes, and then share one search. */
  private reachOf(lane: number): Reach {
    const { reaches } = this;
    let leader = lane;
    while (!reaches[leader] && this.timeline.repeatsPrevious(leader)) leader--;
    const reach = reaches[leader] ?? this.search.run(leader);
    for (let at = leader; at <= lane; at++) reaches[at] = reach;
    return reach;
  }
}

/** Dijkstra's algorithm, backwards from one lane's reads. It visits only the blocks in which the lane is live. */
class Search {
  /** By block index, where its incoming edges start. */
  private readonly edgeStarts: Int32Array;
  private readonly edgeSources: Int32Array;
  private readonly edgeWeights: Float64Array;
  /** By block index, the last lane that had an event among its instructions. */
  private readonly touchedBy: Int32Array;
  /** By block index, the lane that `fromEnd` speaks of. */
  private readonly reachedBy: Int32Array;
  private readonly fromEnd: Float64Array;
  private readonly queue = new MinHeap();

  constructor(
    blocks: readonly Block[],
    forest: LoopForest,
    private readonly timeline: Timeline,
  ) {
    this.edgeStarts = zeros(blocks.length + 1);
    const edgeCount = blocks.reduce((count, { predecessors }) => count + predecessors.length, 0);
    this.edgeSources = zeros(edgeCount);
    this.edgeWeights = new Float64Array(edgeCount);
    let edge = 0;
    for (const block of blocks) {
      for (const from of block.predecessors) {
        const depth = forest.depthOf(from);
        const exits = forest.exitsOn(from, block);
        this.edgeSources[edge] = from.index;
        // The sum of the depths of the loops that are left.
        this.edgeWeights[edge++] = (LOOP_EXIT_WEIGHT * exits * (2 * depth - exits + 1)) / 2;
      }
      this.edgeStarts[block.index + 1] = edge;
    }
    this.touchedBy = zeros(blocks.length).fill(-1);
    this.reachedBy = zeros(blocks.length).fill(-1);
    this.fromEnd = new Float64Array(blocks.length);
  }

  run(lane: number): Reach {
    const { timeline, touchedBy, queue } = this;
    const { events, eventStarts, blockAt, blockStarts, clock } = timeline;
    for (let at = eventStarts[lane]; at < eventStarts[lane + 1]; at++) {
      const slot = events[at] >> 1;
      const block = blockAt[slot];
      if (slot === timeline.endOf(block)) this.reachEnd(lane, block, 0);
      else if (touchedBy[block] !== lane) {
        touchedBy[block] = lane;
        if ((events[at] & 1) === EventKind.Read) this.reachTop(lane, block, clock[slot] - clock[blockStarts[block]]);
      }
    }
    if (queue.size === 0) return NOWHERE;
    const found: number[] = [];
    while (queue.size > 0) {
      const distance = queue.leastPriority;
      const block = queue.pop();
      // A shorter path has been found since this entry was made.
      if (distance > this.fromEnd[block]) continue;
      found.push(block);
      if (touchedBy[block] === lane) continue;
      this.reachTop(lane, block, distance + clock[timeline.endOf(block)] - clock[blockStarts[block]]);
    }
    const blocks = zeros(found.length);
    for (let at = 0; at < blocks.length; at++) blocks[at] = found[at];
    blocks.sort();
    for (let at = 0; at < blocks.length; at++) found[at] = this.fromEnd[blocks[at]];
    return { blocks, distances: found };
  }

  private reachTop(lane: number, block: number, distance: number): void {
    for (let edge = this.edgeStarts[block]; edge < this.edgeStarts[block + 1]; edge++) {
      this.reachEnd(lane, this.edgeSources[edge], distance + this.edgeWeights[edge]);
    }
  }

  private reachEnd(lane: number, block: number, distance: number): void {
    if (this.reachedBy[block] === lane && this.fromEnd[block] <= distance) return;
    this.reachedBy[block] = lane;
    this.fromEnd[block] = distance;
    this.queue.push(block, distance);
  }
}
