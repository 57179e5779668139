import { type Block, type LoopForest, MinHeap } from "@ssara/mir-ir";
import { EventKind, type Timeline } from "./timeline.js";

/** What leaving an outermost loop adds to a distance. Leaving a loop of depth `n` adds `n` times as much. */
export const LOOP_EXIT_WEIGHT = 1_000_000;

/** For each lane that is live at a block's end, its distance from there. */
export class BlockDistances {
  /** By lane, the lowest of its neighbours with the same events. Only that one is searched for and stored. */
  private readonly leaders: Int32Array;
  /** By block index, where its entries start. Within a block, lanes ascend. */
  private readonly starts: Int32Array;
  private readonly lanes: Int32Array;
  private readonly distances: Float64Array;

  constructor(blocks: readonly Block[], forest: LoopForest, timeline: Timeline) {
    const laneCount = timeline.eventStarts.length - 1;
    this.leaders = new Int32Array(laneCount);
    const search = new Search(blocks, forest, timeline);
    const foundUpTo = new Int32Array(laneCount);
    for (let lane = 0; lane < laneCount; lane++) {
      this.leaders[lane] = timeline.repeatsPrevious(lane) ? this.leaders[lane - 1] : lane;
      if (this.leaders[lane] === lane) search.run(lane);
      foundUpTo[lane] = search.foundBlocks.length;
    }

    const { foundBlocks, foundDistances } = search;
    const found = foundBlocks.length;
    const starts = new Int32Array(blocks.length + 1);
    for (let at = 0; at < found; at++) starts[foundBlocks[at]]++;
    for (let block = 1; block <= blocks.length; block++) starts[block] += starts[block - 1];
    this.starts = starts;
    this.lanes = new Int32Array(found);
    this.distances = new Float64Array(found);
    for (let at = found - 1, lane = laneCount - 1; at >= 0; at--) {
      while (lane > 0 && foundUpTo[lane - 1] > at) lane--;
      const place = --starts[foundBlocks[at]];
      this.lanes[place] = lane;
      this.distances[place] = foundDistances[at];
    }
  }

  get(block: number, lane: number): number {
    const { lanes } = this;
    const leader = this.leaders[lane];
    for (let low = this.starts[block], high = this.starts[block + 1]; low < high; ) {
      const middle = (low + high) >> 1;
      if (lanes[middle] === leader) return this.distances[middle];
      if (lanes[middle] < leader) low = middle + 1;
      else high = middle;
    }
    return Infinity;
  }

  /** The lanes that are live at the block's end, ascending. */
  liveAtEnd(block: number): number[] {
    const live: number[] = [];
    for (const leader of this.lanes.subarray(this.starts[block], this.starts[block + 1])) {
      for (let lane = leader; this.leaders[lane] === leader; lane++) live.push(lane);
    }
    return live;
  }
}

/** Dijkstra's algorithm, backwards from one lane's reads. It visits only the blocks in which the lane is live. */
class Search {
  /** The blocks at whose ends the lanes searched for so far are live, and their distances from there. */
  readonly foundBlocks: number[] = [];
  readonly foundDistances: number[] = [];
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
    this.edgeStarts = new Int32Array(blocks.length + 1);
    const sources: number[] = [];
    const weights: number[] = [];
    for (const block of blocks) {
      for (const from of block.predecessors) {
        const depth = forest.depthOf(from);
        const exits = forest.exitsOn(from, block);
        sources.push(from.index);
        // The sum of the depths of the loops that are left.
        weights.push((LOOP_EXIT_WEIGHT * exits * (2 * depth - exits + 1)) / 2);
      }
      this.edgeStarts[block.index + 1] = sources.length;
    }
    this.edgeSources = Int32Array.from(sources);
    this.edgeWeights = Float64Array.from(weights);
    this.touchedBy = new Int32Array(blocks.length).fill(-1);
    this.reachedBy = new Int32Array(blocks.length).fill(-1);
    this.fromEnd = new Float64Array(blocks.length);
  }

  run(lane: number): void {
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
    while (queue.size > 0) {
      const distance = queue.leastPriority;
      const block = queue.pop();
      // A shorter path has been found since this entry was made.
      if (distance > this.fromEnd[block]) continue;
      this.foundBlocks.push(block);
      this.foundDistances.push(distance);
      if (touchedBy[block] === lane) continue;
      this.reachTop(lane, block, distance + clock[timeline.endOf(block)] - clock[blockStarts[block]]);
    }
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
