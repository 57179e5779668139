import { Role, type TimedGraph } from "./timed-graph.js";

/** An access is due this many times its latency ahead of its reader, since real ones vary. */
const LEAD = 2;

/** When the nodes of a block are wanted. */
export interface Priorities {
  /** By node, the work that it stands for, and that of all before it in the guiding order. */
  readonly lengths: Float64Array;
  readonly turns: Float64Array;
  /** By node, when it must start to hold up no other. */
  readonly due: Float64Array;
}

/**
 * Each node is due at its turn in the guiding order, or ahead of its readers, and loads the most. In a block with slow
 * instructions, plain work is due only when an access or one of those needs it, which saves it for their shadows.
 */
export function prioritiesOf(graph: TimedGraph, guide: Int32Array): Priorities {
  const { size, timings, roles, successors, feeds, delays, costs } = graph;
  const defersWork = roles.includes(Role.Slow);
  const [lengths, turns, due] = [0, 1, 2].map(() => new Float64Array(size));
  let end = 0;
  for (let step = 0; step < size; step++) {
    const node = guide[step];
    turns[node] = end;
    lengths[node] = roles[node] === Role.Slow ? timings[node].busy : timings[node].issue;
    end += lengths[node];
  }
  // By pipe: when the next access to it starts, and when it must next have run dry.
  const starts = costs.pipes.map(() => Infinity);
  const drains = costs.pipes.map(() => end);
  for (let step = size - 1; step >= 0; step--) {
    const node = guide[step];
    const { pipe, issue, busy, latency, awaits } = timings[node];
    const isAccess = roles[node] === Role.Access;
    let time = defersWork && roles[node] !== Role.Slow ? end : turns[node];
    for (let at = successors.starts[node]; at < successors.starts[node + 1]; at++)
      time = Math.min(time, due[successors.items[at]] - issue);
    for (let at = feeds.starts[node]; at < feeds.starts[node + 1]; at++)
      time = Math.min(time, due[feeds.items[at]] - (isAccess ? LEAD : 1) * delays[at]);
    if (isAccess) {
      time = Math.min(time, turns[node], drains[pipe] - LEAD * latency);
      time = Math.min(time, starts[pipe] - busy);
      starts[pipe] = time;
    }
    if (awaits) for (const each of awaits) drains[each] = time;
    due[node] = time;
  }
  return { lengths, turns, due };
}
