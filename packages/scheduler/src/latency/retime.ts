import { loadOf } from "../graph.js";
import { ascending } from "../lists.js";
import { sweepDown } from "../orders.js";
import { listSchedule, type Schedule } from "./list-schedule.js";
import { spreadOrder } from "./spread-order.js";
import type { TimedGraph } from "./timed-graph.js";
import { Timeline } from "./timeline.js";

/**
 * For each round, how many cycles of work a node may be ahead of its turn and still take the last registers. Short
 * moves come first, since they gain the most for the room that they take.
 */
const REACHES = [64, 512];
/** The units of other banks that the first order may take, to free some in the fullest. */
const OTHER_ROOM = 8;

/** What a block may use. */
export interface Means {
  /** By bank: the units that cost no wave, and the part of those for moves that are not pressing. */
  readonly allowed: readonly number[];
  readonly ample: readonly number[];
  /** Whether halves of registers are allocated apart. A full bank then takes more copies than a long move saves. */
  readonly hasHalves: boolean;
  /** The fewest cycles that are worth a round. */
  readonly leastGain: number;
}

/** An order that saves at least {@link Means.leastGain} cycles, if one is found. */
export function retime(graph: TimedGraph, { allowed, ample, hasHalves, leastGain }: Means): Int32Array | undefined {
  const present = ascending(graph.size);
  const before = Timeline.lengthOf(graph, present);
  const floor = leastLengthOf(graph);
  if (before - floor < leastGain) return undefined;
  const { peaks } = loadOf(graph, present, graph.margins);
  const fullest = peaks.indexOf(Math.max(...peaks));
  const first = sweepDown(graph, fullest, spreadOrder(graph), OTHER_ROOM);
  const fits = loadOf(graph, first, graph.margins).peaks.every(
    (peak, bank) => peak <= allowed[bank] || peak <= peaks[bank],
  );
  let best: Schedule = { order: present, length: before, isCramped: true };
  let last = best;
  for (let round = 0; round < REACHES.length; round++) {
    const reach = REACHES[hasHalves ? 0 : round];
    const guide = round === 0 ? first : last.order;
    last = listSchedule(graph, fits ? guide : last.order, guide, { near: allowed, far: ample, reach });
    if (last.length < best.length) best = last;
    if (!last.isCramped || best.length - floor < leastGain) break;
  }
  return before - best.length >= leastGain ? best.order : undefined;
}

/** No order is shorter than the time to issue it, or that of its most loaded pipe. */
function leastLengthOf({ timings, costs }: TimedGraph): number {
  const busy = costs.pipes.map(() => 0);
  let issue = 0;
  for (const timing of timings) {
    issue += timing.issue;
    busy[timing.pipe] += timing.busy;
  }
  return Math.max(issue, ...busy);
}
