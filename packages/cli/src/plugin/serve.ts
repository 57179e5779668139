import { readSync, writeFileSync } from "node:fs";
import { debugSettings } from "../debug/options.js";
import { Exit, Failure } from "../failure.js";
import { answer } from "./answer.js";
import { readPluginOptions } from "./options.js";
import type { Reply, Request } from "./protocol.js";

/** The descriptor on which the plugin gives its child a blocking socket. */
const SOCKET = 3;
const CHUNK_BYTES = 1 << 18;
const NEWLINE = 10;

/** Answers the plugin until the compiler ends. */
export async function serve(words: readonly string[]): Promise<void> {
  const reply = await replier(words);
  for (let line = readLine(); line !== undefined; line = readLine())
    writeFileSync(SOCKET, `${JSON.stringify(await reply(JSON.parse(line) as Request))}\n`);
}

/** A wrong option must fail the build, which only the compiler can do. */
async function replier(words: readonly string[]): Promise<(request: Request) => Promise<Reply>> {
  try {
    const options = readPluginOptions(words);
    const settings = await debugSettings(options.debug);
    return (request) => answer(request, options, settings);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    const unsaid = [
      { text: `${error.status === Exit.Usage ? "in SSARA_OPTIONS: " : ""}${error.message}`, isError: true },
    ];
    return async () => ({ messages: unsaid.splice(0) });
  }
}

/** The plugin sends nothing more until it is answered, so a line ends where a chunk does. */
function readLine(): string | undefined {
  const chunks: Buffer[] = [];
  while (chunks.at(-1)?.at(-1) !== NEWLINE) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const length = readSync(SOCKET, chunk);
    if (length === 0) return undefined;
    chunks.push(chunk.subarray(0, length));
  }
  return Buffer.concat(chunks).toString();
}
