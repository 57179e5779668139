import { zeros } from "@ssara/mir-ir/internal";
import { lengthsOf } from "../lists.js";
import { Room } from "../room.js";
import { dueTimes } from "./due-times.js";
import { Role, type TimedGraph } from "./timed-graph.js";
import { Timeline } from "./timeline.js";

/** No node passes more than this many others, which bounds the work for each step. */
const WINDOW = 1024;
/** A node that did not fit is tried again after this share of the steps that it is ahead of its turn. */
const RETRY_SHARE = 1 / 8;
/** More than any block takes. */
const AGE = 1e9;

/** An order of a block's nodes, and the cycles that it takes. */
export interface Schedule {
  readonly order: Int32Array;
  readonly length: number;
  /** Whether a node was held back for lack of room. */
  readonly isCramped: boolean;
}

/** The pressures, by bank, up to which a node may go ahead of its turn. */
export interface Limits {
  /** For a node that is at most `reach` cycles of work ahead of its turn, and for the others. */
  readonly near: readonly number[];
  readonly far: readonly number[];
  readonly reach: number;
}

/**
 * Orders a block from the top. Each step takes, of the nodes that fit the limits, the most urgent of those that can
 * issue soonest.
 *
 * @param base - An order that fits.
 * @param guide - The order that gives each node its turn.
 */
export function listSchedule(graph: TimedGraph, base: Int32Array, guide: Int32Array, limits: Limits): Schedule {
  const { size, successors, timings, roles } = graph;
  const room = new Room(graph, base, graph.roomyMargins);
  const timeline = new Timeline(graph);
  const { clock, inputsAt } = timeline;
  const { places } = room;
  const waiting = lengthsOf(graph.predecessors, size);
  const retryAt = zeros(size);
  const workOf = (node: number): number => (roles[node] === Role.Slow ? timings[node].busy : timings[node].issue);
  const turns = zeros(size);
  for (let step = 1; step < size; step++) turns[guide[step]] = turns[guide[step - 1]] + workOf(guide[step - 1]);
  const ranks = dueTimes(graph, guide);
  for (let node = 0; node < size; node++) {
    if (roles[node] === Role.Slow) ranks[node] -= AGE;
    else if (timings[node].issue === 0 && !timings[node].awaits) ranks[node] -= 2 * AGE;
  }
  /** The nodes whose predecessors are placed, the most urgent last. */
  const ready = zeros(size);
  let readyCount = 0;
  const offer = (node: number): void => {
    let at = readyCount++;
    for (; at > 0 && ranks[ready[at - 1]] <= ranks[node]; at--) ready[at] = ready[at - 1];
    ready[at] = node;
  };
  const order = zeros(size);
  let isCramped = false;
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
      if (room.admits(node, turns[node] - progress <= limits.reach ? limits.near : limits.far, limits.near)) {
        best = at;
        bestTime = time;
      } else {
        retryAt[node] = step + RETRY_SHARE * (places[node] - step);
        isCramped = true;
      }
    }
    const node = ready[best];
    for (readyCount--; best < readyCount; best++) ready[best] = ready[best + 1];
    room.place(node);
    timeline.place(node);
    progress += workOf(node);
    order[step] = node;
    for (let at = successors.starts[node]; at < successors.starts[node + 1]; at++) {
      const later = successors.items[at];
      if (--waiting[later] === 0 && places[later] < horizon) offer(later);
    }
  }
  return { order, length: timeline.length, isCramped };
}
