import {
  type Bank,
  type CostModel,
  costModel,
  delayBetween,
  type FunctionContext,
  functionTable,
  loopForest,
  type Timing,
  Trait,
  zeros,
} from "@ssara/mir-ir/internal";
import type { ScheduleGraph } from "../graph.js";
import type { Lists } from "../lists.js";

/** What a node is to the order of its block. */
export enum Role {
  Plain = 0,
  /** It goes to memory, and code waits for it by a counter. */
  Access = 1,
  /** It holds the block's slowest pipe long after the wave has gone on, as a matrix instruction does. */
  Slow = 2,
}

/** A block's graph with what its nodes take. */
export interface TimedGraph extends ScheduleGraph {
  readonly costs: CostModel;
  /** The margins, with some room added where a tuple is defined. */
  readonly roomyMargins: readonly Int32Array[];
  /** By node. */
  readonly timings: readonly Timing[];
  readonly roles: Int32Array;
  /** By node, those that read its results, and beside each the cycles from the one's start to the other's. */
  readonly feeds: Lists;
  readonly delays: Float64Array;
  /** By node, the cycle by which its inputs from other blocks are taken to have arrived. */
  readonly entryTimes: Float64Array;
}

const NO_TIME: Timing = { issue: 0, pipe: 0, busy: 0, latency: 0 };

/** @param tupleRoom - By bank, the units that should stay free where a tuple is defined. */
export function timeGraph(context: FunctionContext, graph: ScheduleGraph, tupleRoom: readonly number[]): TimedGraph {
  const costs = context.get(costModel);
  const { size, instrs, writes, readers } = graph;
  const { traits } = context.get(functionTable);
  const timings = instrs.map((instr) => (traits[instr.id] & Trait.Alias ? NO_TIME : costs.timingOf(instr)));
  const feeds = { starts: zeros(size + 1), items: zeros(readers.items.length) };
  const delays = new Float64Array(readers.items.length);
  const fedBy = zeros(size);
  for (let node = 0, count = 0; node < size; feeds.starts[++node] = count) {
    for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++) {
      for (let use = readers.starts[writes.items[at]]; use < readers.starts[writes.items[at] + 1]; use++) {
        const reader = readers.items[use];
        if (fedBy[reader] > node) continue;
        fedBy[reader] = node + 1;
        delays[count] = delayBetween(costs, timings[node], timings[reader]);
        feeds.items[count++] = reader;
      }
    }
  }
  const roles = rolesOf(costs, timings);
  const { banks } = context.target;
  const widths = wholeLoads(graph, roles, banks);
  const roomyMargins = banks.map(({ index, unitsPerRegister }) =>
    graph.margins[index].map((margin) => (margin > unitsPerRegister ? margin + tupleRoom[index] : margin)),
  );
  const entryTimes = entryTimesOf(context, costs, graph, timings);
  return { costs, timings, roles, feeds, delays, entryTimes, roomyMargins, ...graph, widths };
}

/** The widths of the values if a load into half a register holds all of it, as the other half is for its neighbour in a tuple. */
function wholeLoads(graph: ScheduleGraph, roles: Int32Array, banks: readonly Bank[]): Int32Array {
  const { definers, outlives } = graph;
  const widths = graph.widths.slice();
  for (let value = 0; value < definers.length; value++) {
    if (definers[value] < 0 || roles[definers[value]] !== Role.Access || outlives[value]) continue;
    widths[value] = Math.max(widths[value], banks[graph.banks[value]].unitsPerRegister);
  }
  return widths;
}

function rolesOf({ pipes }: CostModel, timings: readonly Timing[]): Int32Array {
  const isSlow = ({ pipe, busy, issue, forwardedLatency }: Timing): boolean =>
    busy > issue && forwardedLatency !== undefined && !pipes[pipe].backlog;
  const roles = zeros(timings.length);
  for (let node = 0; node < timings.length; node++) {
    if (isSlow(timings[node])) roles[node] = Role.Slow;
    else if (pipes[timings[node].pipe].waitCycles !== undefined) roles[node] = Role.Access;
  }
  return roles;
}

/**
 * How far a load in another block has got is not known here, so its first reader must come no earlier than it does now.
 * One from before the loop holds up only the first round, and counts as done.
 */
function entryTimesOf(
  context: FunctionContext,
  costs: CostModel,
  { size, instrs, reads, definers, lanes: firstLanes }: ScheduleGraph,
  timings: readonly Timing[],
): Float64Array {
  const { lanes, infos, rows, firstRows, endRows } = context.get(functionTable);
  const forest = context.get(loopForest);
  const loop = instrs[0]?.block && forest.loopOf(instrs[0].block);
  const loadLatencyOf = (lane: number): number => {
    const instr = lane < 0 ? undefined : lanes.definitions[lanes.owners[lane]];
    if (!instr?.block || !infos[instr.id]?.mayLoad) return 0;
    return loop && !forest.contains(loop, instr.block) ? 0 : costs.timingOf(instr).latency;
  };
  const latencyOf = (lane: number): number => {
    const phi = lanes.definitions[lanes.owners[lane]];
    if (!phi?.isPhi) return loadLatencyOf(lane);
    const result = firstRows[phi.id];
    let latency = 0;
    for (let row = result + 1; row < endRows[phi.id]; row++)
      if (rows.flags[row] === 0)
        latency = Math.max(latency, loadLatencyOf(lanes.values[rows.lanes[row] + lane - rows.lanes[result]]));
    return latency;
  };
  const arrivals = new Float64Array(definers.length).fill(-1);
  const times = new Float64Array(size);
  for (let node = 0, now = 0; node < size; now += timings[node++].issue) {
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      if (definers[value] >= 0) continue;
      if (arrivals[value] < 0) arrivals[value] = Math.min(now, latencyOf(firstLanes[value]));
      times[node] = Math.max(times[node], arrivals[value]);
    }
  }
  return times;
}
