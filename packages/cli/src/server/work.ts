// What a worker of the server runs, and a compiler's private child too.
import { writeFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { codeHash } from "../installation.js";
import { serveFunction } from "../plugin/serve.js";
import { inPlaceOf } from "./caller.js";
import { collectGarbage, tuneForLongLife } from "./engine.js";
import { encodeFrame, type Frame, Kind, readFrame } from "./frames.js";
import { type Done, TASKS, type Task, type TaskName, type Warning } from "./tasks.js";

/** The descriptor on which the parent gives it a blocking socket. */
const SOCKET = 3;

/** Answers each frame, until the parent hangs up. */
export async function work(): Promise<void> {
  tuneForLongLife();
  writeFileSync(SOCKET, encodeFrame(Kind.Greeting, codeHash()));
  for (let frame = readFrame(SOCKET); frame; frame = readFrame(SOCKET)) {
    writeFileSync(SOCKET, encodeFrame(Kind.Reply, await replyTo(frame)));
    collectGarbage();
  }
}

async function replyTo({ kind, content }: Frame): Promise<Uint8Array> {
  const isRehearsal = kind === Kind.Rehearsal;
  const [asked, request] = isRehearsal ? [content.at(-1), content.subarray(0, -1)] : [kind, content];
  if (asked === Kind.Function) return serveFunction(request, isRehearsal);
  return serialize(await doTask(deserialize(request) as Task).catch(() => undefined));
}

function doTask({ name, text, options, folder }: Task): Promise<Done<TaskName>> {
  return inPlaceOf({ folder }, async () => {
    const warnings: Warning[] = [];
    const onWarning = ({ line, message }: Warning): void => void warnings.push({ line, message });
    return { result: TASKS[name](text, { ...options, onWarning }), warnings };
  });
}
