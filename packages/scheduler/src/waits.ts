import { type Hazards, type Target, zeros } from "@ssara/mir-ir/internal";
import type { ScheduleGraph } from "./graph.js";

/** Follows an order of a block's nodes, and tells which would get a waiting instruction. See {@link Hazards}. */
export class Waits {
  /** By value, how many instructions must follow its definition before it is read. */
  private readonly gaps: Uint8Array;
  private readonly fills: Uint8Array;
  /** By value, the time of its definition. 0 is long ago. */
  private readonly times: Int32Array;
  private now = 0;
  /** Results up to this time have been waited for. */
  private settled = 0;

  private constructor(
    target: Target,
    private readonly hazards: Hazards,
    private readonly graph: ScheduleGraph,
  ) {
    const { instrs, writes, banks, outlives } = graph;
    this.gaps = new Uint8Array(outlives.length);
    this.times = zeros(outlives.length);
    this.fills = new Uint8Array(graph.size);
    for (let node = 0; node < graph.size; node++) {
      this.fills[node] = hazards.fillsGap(instrs[node]) ? 1 : 0;
      for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++) {
        this.gaps[writes.items[at]] = hazards.gapAfter(instrs[node], target.banks[banks[writes.items[at]]]);
      }
    }
  }

  /** Undefined on a machine that needs no waiting instructions. */
  static of(target: Target, graph: ScheduleGraph): Waits | undefined {
    return target.hazards && new Waits(target, target.hazards, graph);
  }

  restart(): void {
    this.times.fill(0);
    this.now = this.settled = 0;
  }

  /** Whether the node would wait if it came next. */
  holdsUp(node: number): boolean {
    return this.awaitedBy(node) > this.settled;
  }

  /** Makes the node the next. */
  place(node: number): void {
    const { starts, items } = this.graph.writes;
    this.settled = this.awaitedBy(node);
    this.now += this.fills[node];
    for (let at = starts[node]; at < starts[node + 1]; at++) this.times[items[at]] = this.now;
  }

  /** The instructions that an order adds. */
  costOf(order: Int32Array): number {
    let count = 0;
    this.restart();
    for (let step = 0; step < order.length; step++) {
      if (this.holdsUp(order[step])) count++;
      this.place(order[step]);
    }
    return count * this.hazards.cost;
  }

  private awaitedBy(node: number): number {
    const { starts, items } = this.graph.reads;
    let latest = this.settled;
    for (let at = starts[node]; at < starts[node + 1] && this.fills[node]; at++) {
      const time = this.times[items[at]];
      if (time > latest && this.now - time < this.gaps[items[at]]) latest = time;
    }
    return latest;
  }
}
