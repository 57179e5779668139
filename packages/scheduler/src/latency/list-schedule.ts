import { zeros } from "@ssara/mir-ir/internal";
import { lengthsOf } from "../lists.js";
import { Room } from "../room.js";
import type { Priorities } from "./priorities.js";
import { Role, type TimedGraph } from "./timed-graph.js";
import { Timeline } from "./timeline.js";

/** No node passes more than this many others, which bounds the work for each step. */
const WINDOW = 1024;
/** A node that did not fit is tried again after this share of the steps that it is ahead of its turn. */
const RETRY_SHARE = 1 / 8;

/** An order of a block's nodes, and the cycles that it takes. */
export interface Schedule {
  readonly order: Int32Array;
  readonly length: number;
}

/** The pressures, by bank, up to which a node may go ahead of its turn. */
export interface Limits {
  /** For a node that is at most `reach` cycles of work ahead of its turn, and for the others. */
  readonly near: readonly number[];
  readonly far: readonly number[];
  readonly reach: number;
  readonly hard: readonly number[];
}

/**
 * Orders a block from the top. Each step takes, of the nodes that fit the limits, the most urgent of those that can
 * issue soonest.
 *
 * @param base - An order that fits.
 */
export function listSchedule(graph: TimedGraph, base: Int32Array, priorities: Priorities, limits: Limits): Schedule {
  const { size, successors, timings, roles } = graph;
  const { lengths, turns, due } = priorities;
  const room = new Room(graph, base, true);
  const timeline = new Timeline(graph);
  const { clock, inputsAt } = timeline;
  const { places } = room;
  const waiting = lengthsOf(graph.predecessors, size);
  const retryAt = zeros(size);
  const ranks = due.slice();
  for (let node = 0; node < size; node++) {
    if (roles[node] === Role.Slow) ranks[node] -= 1e9;
    else if (timings[node].issue === 0 && !timings[node].awaits) ranks[node] -= 2e9;
  }
  /** The nodes whose predecessors are placed, the most urgent last. */
  const ready = zeros(size);
  let readyCount = 0;
  const offer = (node: number): void => {
    const rank = ranks[node];
    let at = readyCount++;
    for (; at > 0; at--) {
      const other = ready[at - 1];
      if (ranks[other] > rank || (ranks[other] === rank && places[other] > places[node])) break;
      ready[at] = other;
    }
    ready[at] = node;
  };
  // By pipe, the place of the next node that waits for it to run dry.
  const drains = graph.costs.pipes.map(() => 0);
  const delaysDrain = (node: number, progress: number): boolean => {
    const { pipe, latency, busy } = timings[node];
    let place = drains[pipe];
    while (place < size && (room.has(base[place]) || !timings[base[place]].awaits?.includes(pipe))) place++;
    drains[pipe] = place;
    if (place >= places[node]) return false;
    const drained = Math.max(clock.done[pipe] + 2 * busy, clock.now + turns[base[place]] - progress);
    return Math.max(clock.now, clock.free[pipe]) + latency > drained;
  };
  const order = zeros(size);
  for (let step = 0, horizon = 0, progress = 0; step < size; step++) {
    for (; horizon < Math.min(size, room.front + WINDOW); horizon++)
      if (waiting[base[horizon]] === 0) offer(base[horizon]);
    const { next } = room;
    let best = -1;
    let bestTime = Infinity;
    for (let at = readyCount - 1; at >= 0 && bestTime > clock.now; at--) {
      const node = ready[at];
      if (inputsAt[node] >= bestTime || (retryAt[node] > step && node !== next)) continue;
      const time = Math.max(inputsAt[node], clock.acceptsAt(timings[node]));
      if (time >= bestTime) continue;
      const isNear = turns[node] - progress <= limits.reach;
      if (node !== next && roles[node] === Role.Access && delaysDrain(node, progress)) continue;
      if (room.admits(node, isNear ? limits.near : limits.far, limits.hard)) {
        best = at;
        bestTime = time;
      } else retryAt[node] = step + RETRY_SHARE * (places[node] - step);
    }
    const node = ready[best];
    ready.copyWithin(best, best + 1, readyCount--);
    room.place(node);
    timeline.place(node);
    progress += lengths[node];
    order[step] = node;
    for (let at = successors.starts[node]; at < successors.starts[node + 1]; at++) {
      const later = successors.items[at];
      if (--waiting[later] === 0 && places[later] < horizon) offer(later);
    }
  }
  return { order, length: timeline.length };
}
