import { MinHeap } from "@ssara/mir-ir/internal";
import { lengthsOf, positionsIn } from "../lists.js";
import { Role, type TimedGraph } from "./timed-graph.js";

/** An access is due this many times its latency ahead of what waits for it, since real latencies vary. */
const LEAD = 1.5;
/**
 * A load that frees more work than it holds its pipe for is due so many latencies earlier still. As in Johnson's rule for
 * two machines, that work then runs while the wider loads arrive.
 */
const HEAD_START = 2;

/**
 * By node, the latest cycle in which it can start without holding up the block, counted from the block's end. They come
 * from ordering the block from the bottom, as if registers were endless. Each step takes a slow node if its pipe is
 * free, and else the node that is last in the guiding order, so work that can wait sinks into the last free shadows.
 */
export function dueTimes(graph: TimedGraph, guide: Int32Array): Float64Array {
  const { size, timings, roles, predecessors, successors, costs } = graph;
  const places = positionsIn(guide);
  const waiting = lengthsOf(successors, size);
  const due = new Float64Array(size);
  /** Nodes whose successors are placed: those that are still too near them, and the others, by pipe or else last. */
  const tooNear = new MinHeap();
  const plain = costs.pipes.length;
  const queues = Array.from({ length: plain + 1 }, () => new MinHeap());
  const taken = new Float64Array(plain);
  const used: number[] = [];
  let now = 0;
  const enqueue = (node: number): void => {
    const queue = roles[node] === Role.Plain ? plain : timings[node].pipe;
    if (!used.includes(queue)) used.push(queue);
    queues[queue].push(node, -places[node] - (roles[node] === Role.Slow ? size : 0));
  };
  const release = (node: number): void => {
    const time = -latestStart(graph, node, due) - timings[node].issue;
    if (time <= now) enqueue(node);
    else tooNear.push(node, time);
  };
  for (let node = 0; node < size; node++) if (waiting[node] === 0) release(node);
  for (let left = size; left > 0; ) {
    while (tooNear.size > 0 && tooNear.leastPriority <= now) enqueue(tooNear.pop());
    let best = -1;
    let soonest = tooNear.size > 0 ? tooNear.leastPriority : Infinity;
    for (const queue of used) {
      if (queues[queue].size === 0) continue;
      const rank = queues[queue].leastPriority;
      const { busy, issue } = timings[guide[-rank % size]];
      const time = queue === plain ? 0 : taken[queue] + busy - issue;
      if (time > now) soonest = Math.min(soonest, time);
      else if (best < 0 || rank < queues[best].leastPriority) best = queue;
    }
    if (best < 0) {
      now = soonest;
      continue;
    }
    const node = queues[best].pop();
    left--;
    now += timings[node].issue;
    due[node] = -now;
    if (best !== plain) taken[best] = now;
    for (let at = predecessors.starts[node]; at < predecessors.starts[node + 1]; at++)
      if (--waiting[predecessors.items[at]] === 0) release(predecessors.items[at]);
  }
  return due;
}

function latestStart(
  { timings, roles, successors, feeds, delays }: TimedGraph,
  node: number,
  due: Float64Array,
): number {
  const isAccess = roles[node] === Role.Access;
  const { latency, pipe, busy } = timings[node];
  let time = isAccess ? -latency : 0;
  for (let at = successors.starts[node]; isAccess && at < successors.starts[node + 1]; at++) {
    const later = successors.items[at];
    if (timings[later].awaits?.includes(pipe)) time = Math.min(time, due[later] - LEAD * latency);
  }
  let work = 0;
  for (let at = feeds.starts[node]; at < feeds.starts[node + 1]; at++) {
    time = Math.min(time, due[feeds.items[at]] - (isAccess ? LEAD : 1) * delays[at]);
    work += timings[feeds.items[at]].issue;
  }
  return isAccess && work > busy ? time - HEAD_START * latency : time;
}
