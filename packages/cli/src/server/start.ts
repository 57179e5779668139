import { spawn } from "node:child_process";
import { closeSync, readdirSync, readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { Failure } from "../failure.js";
import { causeOf } from "../files.js";
import { installed } from "../installation.js";
import { Connection } from "./connection.js";
import { SERVER_FLAGS } from "./engine.js";
import { type Address, folderPath, openFolder, ownAddress } from "./folder.js";
import { limitsFromEnvironment } from "./limits.js";

/** Linux's O_CLOEXEC, which Node does not name. */
const CLOSES_ON_EXEC = 0o2000000;
/** The lock of a starter that was killed holds the others up for `stale` milliseconds. They wait for 20 s in all. */
const PATIENCE = { stale: 4000, retries: { retries: 500, factor: 1, minTimeout: 40 } };
/** What a server says once it listens. Anything else is why it does not. */
export const READY = "ready";

/** Starts the server unless it runs. Of many processes that do this at once, one starts it and the others wait. */
export async function startServer(): Promise<void> {
  const address = ownAddress(openFolder());
  const { lock } = await import("proper-lockfile");
  // A second server would find its socket taken and end, so losing the lock does no harm.
  const release = await lock(address.socket, { ...PATIENCE, realpath: false, onCompromised: () => undefined }).catch(
    (error) => {
      throw new Failure(`the server cannot use ${folderPath()}: ${causeOf(error)}`);
    },
  );
  try {
    if (!(await answers(address))) await launch();
  } finally {
    await release().catch(() => undefined);
  }
}

async function answers(address: Address): Promise<boolean> {
  const connection = await Connection.open(address);
  connection?.close();
  return connection !== undefined;
}

/** The server outlives the build, so it gets nothing of it: no terminal, descriptor, working folder or variable. */
async function launch(): Promise<void> {
  const settings = JSON.stringify({ folder: folderPath(), limits: limitsFromEnvironment() });
  closeInherited();
  const server = spawn(process.execPath, [...SERVER_FLAGS, installed("server.js"), settings], {
    cwd: "/",
    detached: true,
    // Node itself may need it.
    env: { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH },
    stdio: ["ignore", "ignore", "ignore", "pipe"],
  });
  server.on("error", () => undefined).unref();
  const said = await text(server.stdio[3] as Readable);
  if (said !== READY) throw new Failure(`the server did not start${said && `: ${said}`}`);
}

/** Node keeps only the first few of the descriptors that it inherited from its children. */
function closeInherited(): void {
  for (const descriptor of readdirSync("/proc/self/fd").map(Number)) {
    try {
      const [, flags] = /^flags:\s*(\d+)/m.exec(readFileSync(`/proc/self/fdinfo/${descriptor}`, "utf8")) ?? [];
      if (descriptor > 2 && !(Number.parseInt(flags, 8) & CLOSES_ON_EXEC)) closeSync(descriptor);
    } catch {
      // It was the one that listed the others.
    }
  }
}
