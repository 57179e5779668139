// The resident process. It only carries frames between clients and workers, so it always answers at once.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { ownCommand } from "../installation.js";
import { noteCarried } from "./engine.js";
import { openFolder, ownAddress } from "./folder.js";
import { encodeFrame, type Frame, Kind, passOn } from "./frames.js";
import type { Limits } from "./limits.js";
import { type Listener, listen } from "./listener.js";
import { type Job, Pool } from "./pool.js";
import type { Status } from "./status.js";
import { cpuSecondsOf, megabytesOf } from "./usage.js";

/** How often it looks at the clock and at its socket, and tells queued clients that it lives. */
const TICK_MILLISECONDS = 250;

export class Server {
  private readonly pool: Pool;
  private readonly undertaker = startUndertaker();
  private listener: Listener | undefined;
  private served = 0;

  constructor(private readonly limits: Limits) {
    this.pool = new Pool(limits, () => this.end());
  }

  async listenIn(folder: string): Promise<void> {
    this.listener = await listen(ownAddress(openFolder(folder)), (peer) => this.admit(peer));
    setInterval(() => this.tick(), TICK_MILLISECONDS);
    for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => this.end());
  }

  /** Clients whose work is cut short do it again by themselves. */
  async end(): Promise<never> {
    this.listener?.withdraw();
    await this.pool.close();
    if (this.undertaker.kill("SIGKILL")) await once(this.undertaker, "exit");
    process.exit();
  }

  private admit(peer: Socket): (frame: Frame) => void {
    let pending: Job | undefined;
    peer.on("close", () => pending && this.pool.cancel(pending));
    const settle = (reply: Buffer | undefined): void => {
      noteCarried((pending?.frame.content.length ?? 0) + (reply?.length ?? 0));
      pending = undefined;
      if (!reply) peer.destroy();
      else {
        this.served++;
        passOn(peer, { kind: Kind.Reply, content: reply });
      }
    };
    return (frame) => {
      if (frame.kind === Kind.Status) peer.write(encodeFrame(Kind.Reply, JSON.stringify(this.status())));
      else if (frame.kind === Kind.Stop) this.end();
      else if (pending || (frame.kind !== Kind.Function && frame.kind !== Kind.Task)) peer.destroy();
      else {
        pending = { frame, settle, onQueued: () => peer.write(encodeFrame(Kind.Queued)) };
        this.pool.submit(pending);
      }
    };
  }

  private tick(): void {
    const idleSeconds = this.pool.idleMilliseconds / 1000;
    if (idleSeconds >= this.limits.idleSeconds || (idleSeconds > 0 && !this.listener?.isReachable())) this.end();
    else this.pool.tick();
  }

  private status(): Status {
    const workers = [...this.pool.workers];
    return {
      pid: process.pid,
      script: ownCommand()[1],
      upSeconds: Math.round(process.uptime()),
      served: this.served,
      queued: this.pool.queue.length,
      cpuSeconds: [process, ...workers].reduce((sum, { pid }) => sum + cpuSecondsOf(pid), 0),
      megabytes: megabytesOf(process.pid),
      workers: workers
        .filter(({ isEnding }) => !isEnding)
        .map(({ pid, isFree }) => ({ pid, isBusy: !isFree, megabytes: megabytesOf(pid) })),
    };
  }
}

/**
 * A busy worker cannot notice that the server was killed, and Node cannot ask Linux to kill it then. This shell waits
 * for its input to end with the server, and kills the server's process group.
 */
function startUndertaker(): ChildProcess {
  const script = `read -r _; kill -s KILL -- -${process.pid}`;
  return spawn("/bin/sh", ["-c", script], { stdio: ["pipe", "ignore", "ignore"] }).on("error", () => undefined);
}
