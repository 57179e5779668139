// The server's program. It is a bundle of its own, since the command's would double the memory that it holds.
import { closeSync, writeFileSync } from "node:fs";
import { causeOf } from "../files.js";
import type { Limits } from "./limits.js";
import { Server } from "./server.js";
import { READY } from "./start.js";

/** On which a server tells its starter how it went. */
const STARTER = 3;

async function becomeServer({ folder, limits }: { folder: string; limits: Limits }): Promise<void> {
  const server = new Server(limits);
  const outcome = await server.listenIn(folder).then(() => READY, causeOf);
  try {
    writeFileSync(STARTER, outcome);
    closeSync(STARTER);
  } catch {
    // The starter has been killed, but others may be waiting.
  }
  if (outcome !== READY) await server.end();
}

void becomeServer(JSON.parse(process.argv[2]));
