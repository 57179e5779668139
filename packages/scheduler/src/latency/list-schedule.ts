import { lengthsOf } from "../lists.js";
import { Room } from "../room.js";
import type { Limits } from "./limits.js";
import { castsShadow } from "./priorities.js";
import { type TimedGraph, Timeline } from "./timeline.js";

/** No node passes more than this many others, which bounds the work for each step. */
const WINDOW = 512;
/** A node that did not fit is not tried again for this many steps. */
const RETRY_STEPS = 4;

/** An order of a block's nodes, and the cycles that it takes. */
export interface Schedule {
  readonly order: Int32Array;
  readonly length: number;
}

/**
 * Orders a block from the top. Each step takes, of the nodes that fit the limits, one that can issue soonest.
 *
 * @param savesWork - Whether work that the next matrix instruction does not need is kept for the shadows of those.
 */
export function listSchedule(graph: TimedGraph, ranks: Float64Array, limits: Limits, savesWork: boolean): Schedule {
  const { size, successors, timings } = graph;
  const room = new Room(graph, limits.margins);
  const timeline = new Timeline(graph);
  const waiting = lengthsOf(graph.predecessors, size);
  const inputsAt = new Float64Array(size);
  const retryAt = new Int32Array(size);
  const ready: number[] = [];
  const offer = (node: number): void => {
    inputsAt[node] = timeline.inputsAt(node);
    ready.push(node);
  };
  const order = new Int32Array(size);
  const isSlow = timings.map((timing) => castsShadow(graph, timing));
  const compare = (a: number, b: number): number =>
    Number(isSlow[b]) - Number(isSlow[a]) || ranks[a] - ranks[b] || a - b;
  const isAccess = timings.map(({ pipe }) => graph.costs.pipes[pipe].waitCycles !== undefined);
  let horizon = 0;
  let nextSlow = 0;
  for (let step = 0; step < size; step++) {
    for (; horizon < Math.min(size, room.next + WINDOW); horizon++) if (waiting[horizon] === 0) offer(horizon);
    while (nextSlow < size && (!isSlow[nextSlow] || room.has(nextSlow))) nextSlow++;
    const { clock } = timeline;
    const isSaving = savesWork && nextSlow < horizon && clock.free[timings[nextSlow].pipe] <= clock.now;
    const lastRank = isSaving ? ranks[nextSlow] : Infinity;
    let best = room.next;
    let bestTime = Infinity;
    for (const node of ready) {
      if (inputsAt[node] > bestTime || (retryAt[node] > step && node !== room.next)) continue;
      if (ranks[node] > lastRank && !isAccess[node]) continue;
      const time = Math.max(inputsAt[node], clock.acceptsAt(timings[node]));
      if (time > bestTime || (time === bestTime && compare(node, best) > 0)) continue;
      if (room.admits(node, isAccess[node] ? limits.ofAccesses : limits.ofOthers)) {
        best = node;
        bestTime = time;
      } else retryAt[node] = step + RETRY_STEPS;
    }
    ready.splice(ready.indexOf(best), 1);
    room.place(best);
    timeline.place(best);
    order[step] = best;
    for (let at = successors.starts[best]; at < successors.starts[best + 1]; at++) {
      const next = successors.items[at];
      if (--waiting[next] === 0 && next < horizon) offer(next);
    }
  }
  return { order, length: timeline.length };
}
