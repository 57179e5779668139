import { type ChildProcess, spawn } from "node:child_process";
import type { Duplex } from "node:stream";
import { ownCommand } from "../installation.js";
import { WORKER_FLAGS } from "./engine.js";
import { type Frame, Kind, onFrames, passOn } from "./frames.js";
import { megabytesOf } from "./usage.js";

/** No client times a start or a rehearsal, yet clients wait behind them. One that takes longer is stuck. */
const UNWATCHED_MILLISECONDS = 30_000;
/** Less work than this adds little memory, and asking the system takes as long as carrying a function. */
const UNWEIGHED_MILLISECONDS = 100;

/** Gets the reply, or nothing if the worker has died first, and the time that the work took. */
type Settle = (reply: Buffer | undefined, milliseconds: number) => void;

export interface WorkerEvents {
  /** It has started, or finished its work. */
  onFree(worker: WorkerProcess): void;
  onEnd(worker: WorkerProcess): void;
}

/** The server's handle on a worker, which is the same program as a compiler's private child. */
export class WorkerProcess {
  /** The milliseconds for which it has worked, which tell how much of its code V8 has compiled. */
  experience = 0;
  hasStarted = false;
  isEnding = false;
  readonly ended: Promise<void>;
  private readonly child: ChildProcess;
  private readonly socket: Duplex | undefined;
  private settle: Settle | undefined;
  private busySince = 0;
  private experienceWhenWeighed = Number.NEGATIVE_INFINITY;
  private watchdog: NodeJS.Timeout | undefined;

  constructor(events: WorkerEvents, ownHash: string) {
    const [node, script] = ownCommand();
    this.child = spawn(node, [...WORKER_FLAGS, script, "server", "--work"], {
      stdio: ["ignore", "ignore", "ignore", "pipe"],
    });
    this.socket = this.child.stdio?.[3] as Duplex | undefined;
    this.ended = new Promise<void>((resolve) => this.child.on("error", resolve).on("exit", () => resolve())).then(
      () => {
        this.isEnding = true;
        this.finish(undefined);
        events.onEnd(this);
      },
    );
    this.watch();
    if (!this.socket) return;
    onFrames(this.socket, ({ kind, content }) => {
      // ssara has been replaced on disk since the server started.
      if (kind === Kind.Greeting && content.toString() !== ownHash) return this.kill();
      this.hasStarted = true;
      this.finish(content);
      events.onFree(this);
    });
  }

  get pid(): number {
    return this.child.pid ?? 0;
  }

  get isFree(): boolean {
    return this.hasStarted && !this.isEnding && !this.settle;
  }

  run(frame: Frame, settle: Settle): void {
    this.settle = settle;
    this.busySince = performance.now();
    if (frame.kind === Kind.Rehearsal) this.watch();
    if (this.socket) passOn(this.socket, frame);
  }

  hasOutgrown(megabytes: number): boolean {
    if (this.experience - this.experienceWhenWeighed < UNWEIGHED_MILLISECONDS) return false;
    this.experienceWhenWeighed = this.experience;
    return megabytesOf(this.pid) > megabytes;
  }

  kill(): void {
    this.isEnding = true;
    this.child.kill("SIGKILL");
  }

  private watch(): void {
    this.watchdog = setTimeout(() => this.kill(), UNWATCHED_MILLISECONDS);
  }

  private finish(reply: Buffer | undefined): void {
    clearTimeout(this.watchdog);
    const { settle } = this;
    this.settle = undefined;
    if (!settle) return;
    const milliseconds = performance.now() - this.busySince;
    this.experience += milliseconds;
    settle(reply, milliseconds);
  }
}
