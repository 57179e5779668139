// V8 compiles a function well only after it has run many times. An idle server has its workers do recent work again,
// which is of the user's own targets and kinds of code, so that the next build finds them warm.
import { type Frame, Kind } from "./frames.js";
import type { WorkerProcess } from "./worker-process.js";

/** How much recent work is kept. */
const MOST_BYTES = 4 << 20;
/** Real work may arrive during a rehearsal and must wait for it, so work that took longer is not repeated. */
const LONGEST_MILLISECONDS = 1500;
/** A worker that has worked for this long is warm. It is the clock's time, so a busy machine is given less to do. */
const WARM_MILLISECONDS = 3000;
/** More runs of the same work teach V8 nothing. */
const MOST_ROUNDS = 8;

export class Warming {
  private readonly samples: Frame[] = [];
  private bytes = 0;
  private readonly rehearsals = new WeakMap<WorkerProcess, number>();

  /** Notes work that a worker has done in this time. */
  remember(frame: Frame, milliseconds: number): void {
    if (milliseconds > LONGEST_MILLISECONDS) return;
    this.samples.push(frame);
    this.bytes += frame.content.length;
    while (this.bytes > MOST_BYTES) this.bytes -= this.samples.shift()?.content.length ?? 0;
  }

  /** Gives the worker one piece of work, unless it has had enough, and says whether it did. */
  rehearse(worker: WorkerProcess, onDone: () => void): boolean {
    const count = this.rehearsals.get(worker) ?? 0;
    if (worker.experience >= WARM_MILLISECONDS || count >= MOST_ROUNDS * this.samples.length) return false;
    this.rehearsals.set(worker, count + 1);
    const { kind, content } = this.samples[count % this.samples.length];
    worker.run({ kind: Kind.Rehearsal, content: Buffer.concat([content, Uint8Array.of(kind)]) }, onDone);
    return true;
  }
}
