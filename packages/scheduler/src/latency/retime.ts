import { loadOf } from "../graph.js";
import { ascending } from "../lists.js";
import { spreadOrder } from "./lean-order.js";
import { listSchedule } from "./list-schedule.js";
import { prioritiesOf } from "./priorities.js";
import type { TimedGraph } from "./timed-graph.js";
import { Timeline } from "./timeline.js";

/** The shares of a bank that stay free: for a node that is nearly due, and for others on the second round. */
const NEAR_SLACK = 0.02;
const SECOND_SLACK = 0.03;
/** A node is nearly due within so many cycles of its turn. */
const REACH = 192;

/** @param allowed - By bank, the units that the block may use. */
export function retime(
  graph: TimedGraph,
  allowed: readonly number[],
  slack: number,
): { order: Int32Array; saved: number } {
  const present = ascending(graph.size);
  const limit = (share: number): number[] => allowed.map((units) => Math.floor(units * (1 - share)));
  const guide = spreadOrder(graph);
  const fits = loadOf(graph, guide, true).peaks.every((peak, bank) => peak <= allowed[bank]);
  const priorities = prioritiesOf(graph, guide);
  const limits = { near: limit(NEAR_SLACK), far: limit(slack), reach: REACH, hard: allowed };
  const first = listSchedule(graph, fits ? guide : present, priorities, limits);
  const second = listSchedule(graph, first.order, priorities, { ...limits, far: limit(SECOND_SLACK) });
  const { order, length } = second.length < first.length ? second : first;
  return { order, saved: Timeline.lengthOf(graph, present) - length };
}
