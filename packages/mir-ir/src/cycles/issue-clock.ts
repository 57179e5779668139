import type { CostModel, Timing } from "../target/costs.js";

/** The cycles from the start of one instruction until another can read its result. */
export function delayBetween({ pipes }: CostModel, writer: Timing, reader: Timing): number {
  if (writer.pipe === reader.pipe) return writer.forwardedLatency ?? writer.latency;
  return writer.latency + (pipes[reader.pipe].inputDelays?.[writer.pipe] ?? 0);
}

/** The time of one wave that issues instructions in order, and of the pipes that it loads. */
export class IssueClock {
  /** The cycle in which the next instruction can issue. */
  now = 0;
  /** By pipe, the cycle from which it is free. */
  readonly free: Float64Array;
  /** By pipe, the cycle by which all its results are in. */
  readonly done: Float64Array;
  /** By pipe, its backlog, and the cycle from which its depth allows one more. */
  private readonly backlogs: Float64Array;
  private readonly opens: Float64Array;
  /** By pipe that has a depth, a ring of the arrivals of its last results, and the place of the oldest. */
  private readonly rings: readonly (Float64Array | undefined)[];
  private readonly oldest: Int32Array;

  constructor({ pipes }: CostModel) {
    this.free = new Float64Array(pipes.length);
    this.done = new Float64Array(pipes.length);
    this.opens = new Float64Array(pipes.length);
    this.backlogs = Float64Array.from(pipes, ({ backlog = 0 }) => backlog);
    this.rings = pipes.map(({ depth }) => (depth ? new Float64Array(depth) : undefined));
    this.oldest = new Int32Array(pipes.length);
  }

  /** Starts again at cycle 0, with nothing under way. */
  restart(): void {
    this.now = 0;
    for (let pipe = 0; pipe < this.free.length; pipe++) {
      if (this.done[pipe] > 0) this.rings[pipe]?.fill(0);
      this.free[pipe] = this.done[pipe] = this.opens[pipe] = 0;
    }
  }

  /** The first cycle in which the pipes would accept the instruction. */
  acceptsAt({ pipe, busy, awaits, rival, splitIssue }: Timing): number {
    let time = this.now;
    if (busy > 0) time = Math.max(time, this.free[pipe] - this.backlogs[pipe], this.opens[pipe]);
    if (rival !== undefined && splitIssue === undefined) time = Math.max(time, this.free[rival]);
    return awaits ? Math.max(time, this.doneWith(awaits)) : time;
  }

  /** The cycle by which all of these pipes have finished. */
  doneWith(pipes: readonly number[] | undefined): number {
    let latest = 0;
    for (let at = 0; pipes && at < pipes.length; at++) latest = Math.max(latest, this.done[pipes[at]]);
    return latest;
  }

  /** Issues an instruction whose inputs are there at `ready`, and returns the cycle in which its pipe starts on it. */
  issue(timing: Timing, ready: number): number {
    const { pipe, busy, rival } = timing;
    const issued = Math.max(ready, this.acceptsAt(timing));
    const isSplit = rival !== undefined && this.free[rival] > issued;
    this.now = issued + (isSplit ? (timing.splitIssue ?? 0) : timing.issue);
    if (busy === 0) return issued;
    const start = Math.max(issued, this.free[pipe]);
    this.free[pipe] = start + busy;
    this.done[pipe] = Math.max(this.done[pipe], start + timing.latency);
    const ring = this.rings[pipe];
    if (ring) {
      ring[this.oldest[pipe]] = this.done[pipe];
      this.oldest[pipe] = (this.oldest[pipe] + 1) % ring.length;
      this.opens[pipe] = ring[this.oldest[pipe]];
    }
    return start;
  }
}
