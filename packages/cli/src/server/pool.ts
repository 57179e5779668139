import { codeHash } from "../installation.js";
import { Backlog } from "./backlog.js";
import type { Frame } from "./frames.js";
import type { Limits } from "./limits.js";
import { Warming } from "./warming.js";
import { WorkerProcess } from "./worker-process.js";

/** Work that nobody waits for any more may take this long to end by itself, which keeps a warm worker. */
const GRACE_MILLISECONDS = 1000;
/** A shorter pause may be one within a build, as while a compiler parses. */
const QUIET_MILLISECONDS = 2000;
/** After this many workers in a row have ended before they were ready, no other will do better. */
const MOST_FALSE_STARTS = 3;

export interface Job {
  readonly frame: Frame;
  /** Is told from time to time that the job has not begun, and last when it begins. */
  onQueued(): void;
  /** Gets the reply, or nothing if the worker has died. */
  settle(reply: Buffer | undefined): void;
}

/** The workers, which are started as load asks for them, and the jobs that wait for one. */
export class Pool {
  readonly workers = new Set<WorkerProcess>();
  readonly queue: Job[] = [];
  private readonly running = new Map<Job, WorkerProcess>();
  private readonly hash = codeHash();
  private readonly backlog = new Backlog();
  private readonly warming = new Warming();
  /** One worker warms at a time, so as to leave the machine to its user. */
  private isRehearsing = false;
  private lastBusy = performance.now();
  private falseStarts = 0;
  private isClosed = false;

  /** @param onBroken Is called if workers cannot be started. */
  constructor(
    private readonly limits: Limits,
    private readonly onBroken: () => void,
  ) {
    this.addWorker();
  }

  /** How long it has had no job. */
  get idleMilliseconds(): number {
    return this.queue.length + this.running.size > 0 ? 0 : performance.now() - this.lastBusy;
  }

  /** Is called several times a second. */
  tick(): void {
    for (const job of this.queue) job.onQueued();
    this.dispatch();
    this.warm();
  }

  /** Goes on warming the workers, if all is quiet. */
  private warm(): void {
    if (this.isRehearsing || this.idleMilliseconds < QUIET_MILLISECONDS) return;
    const onDone = (): void => {
      this.isRehearsing = false;
      this.warm();
    };
    this.isRehearsing = [...this.workers].some((worker) => worker.isFree && this.warming.rehearse(worker, onDone));
  }

  submit(job: Job): void {
    const worker = this.warmestFree();
    if (worker) this.begin(job, worker);
    else {
      this.queue.push(job);
      this.dispatch();
    }
  }

  /** Drops the job of a client that is gone. */
  cancel(job: Job): void {
    if (this.queue.includes(job)) this.queue.splice(this.queue.indexOf(job), 1);
    else setTimeout(() => this.running.get(job)?.kill(), GRACE_MILLISECONDS);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const worker of this.workers) worker.kill();
    await Promise.all([...this.workers].map(({ ended }) => ended));
  }

  private warmestFree(): WorkerProcess | undefined {
    let warmest: WorkerProcess | undefined;
    for (const worker of this.workers)
      if (worker.isFree && (!warmest || worker.experience > warmest.experience)) warmest = worker;
    return warmest;
  }

  private begin(job: Job, worker: WorkerProcess): void {
    this.running.set(job, worker);
    worker.run(job.frame, (reply, milliseconds) => {
      this.running.delete(job);
      job.settle(reply);
      this.lastBusy = performance.now();
      if (reply) this.warming.remember(job.frame, milliseconds);
      if (worker.hasOutgrown(this.limits.workerMegabytes)) worker.kill();
    });
  }

  private dispatch(): void {
    if (this.isClosed) return;
    for (let worker = this.warmestFree(); worker && this.queue.length > 0; worker = this.warmestFree()) {
      const [job] = this.queue.splice(0, 1);
      job.onQueued();
      this.begin(job, worker);
    }
    const soonFree = [...this.workers].filter(({ hasStarted }) => !hasStarted).length + Number(this.isRehearsing);
    const waiting = Math.max(0, this.queue.length - soonFree);
    const wanted = this.backlog.note(performance.now(), waiting, this.limits.workers - this.workers.size);
    for (let count = 0; count < wanted || this.workers.size === 0; count++) this.addWorker();
  }

  private addWorker(): void {
    const onEnd = (worker: WorkerProcess): void => {
      this.workers.delete(worker);
      this.falseStarts = worker.hasStarted ? 0 : this.falseStarts + 1;
      if (this.falseStarts >= MOST_FALSE_STARTS) this.onBroken();
      else this.dispatch();
    };
    this.workers.add(new WorkerProcess({ onFree: () => this.dispatch(), onEnd }, this.hash));
  }
}
