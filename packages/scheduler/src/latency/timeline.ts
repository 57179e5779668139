import { IssueClock, zeros } from "@ssara/mir-ir/internal";
import { Role, type TimedGraph } from "./timed-graph.js";

/** An access that is still under way at the end may hold up the next block, so its time counts in part. */
const PENDING_SHARE = 1 / 2;

/** Follows an order of a block's nodes in time. */
export class Timeline {
  readonly clock: IssueClock;
  /** By node, when the inputs from the nodes so far are there. */
  readonly inputsAt: Float64Array;
  /** By node, the pipe of the last load among those, and when that arrives. */
  private readonly loadPipes: Int32Array;
  private readonly loadsAt: Float64Array;
  /** By pipe, up to when its results have been waited for. */
  private readonly waitedUntil: Float64Array;
  private lastArrival = 0;

  constructor(private readonly graph: TimedGraph) {
    this.clock = new IssueClock(graph.costs);
    this.inputsAt = graph.entryTimes.slice();
    this.loadPipes = zeros(graph.size);
    this.loadsAt = new Float64Array(graph.size);
    this.waitedUntil = new Float64Array(graph.costs.pipes.length);
  }

  /** The cycles that an order takes. */
  static lengthOf(graph: TimedGraph, order: Int32Array): number {
    const timeline = new Timeline(graph);
    for (let step = 0; step < order.length; step++) timeline.place(order[step]);
    return timeline.length;
  }

  /** The cycles so far. */
  get length(): number {
    const { now } = this.clock;
    return now + PENDING_SHARE * Math.max(0, this.lastArrival - now);
  }

  place(node: number): void {
    const { clock, inputsAt, loadsAt, loadPipes, waitedUntil } = this;
    const { feeds, delays, timings, roles, costs } = this.graph;
    const timing = timings[node];
    let ready = inputsAt[node];
    if (loadsAt[node] > waitedUntil[loadPipes[node]]) {
      const { awaits, waitCycles = 0 } = costs.pipes[loadPipes[node]];
      waitedUntil[loadPipes[node]] = Math.max(loadsAt[node], clock.doneWith(awaits));
      ready = Math.max(ready, Math.max(clock.now, waitedUntil[loadPipes[node]]) + waitCycles);
    }
    const start = clock.issue(timing, ready);
    if (timing.awaits) for (const pipe of timing.awaits) waitedUntil[pipe] = start;
    const isAccess = roles[node] === Role.Access;
    if (isAccess) this.lastArrival = Math.max(this.lastArrival, start + timing.latency);
    for (let at = feeds.starts[node]; at < feeds.starts[node + 1]; at++) {
      const reader = feeds.items[at];
      const arrival = start + delays[at];
      if (arrival > inputsAt[reader]) inputsAt[reader] = arrival;
      if (!isAccess || arrival <= loadsAt[reader]) continue;
      loadsAt[reader] = arrival;
      loadPipes[reader] = timing.pipe;
    }
  }
}
