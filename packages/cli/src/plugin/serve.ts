import type { PipelineOptions } from "@ssara/pipeline";
import { debugSettings } from "../debug/options.js";
import { Exit, Failure } from "../failure.js";
import { inPlaceOf } from "../server/caller.js";
import { answer } from "./answer.js";
import { decodeFunction } from "./decoder.js";
import { type PluginOptions, readPluginOptions } from "./options.js";
import { PacketReader, packetOf } from "./packet.js";
import type { Reply, Request } from "./protocol.js";

interface Setup {
  readonly words: string;
  readonly options: PluginOptions;
  readonly settings: PipelineOptions;
}

/** A build gives the same options again and again, and a user's modules must be loaded only once. */
let last: Setup | undefined;

/** Answers the plugin about one function. A rehearsal writes no files. */
export async function serveFunction(content: Buffer, isRehearsal: boolean): Promise<Uint8Array> {
  const packet = new PacketReader(content);
  const request: Request = { next: () => decodeFunction(packet), ...JSON.parse(packet.text()) };
  const words = JSON.stringify(request.options);
  try {
    if (last?.words !== words) {
      const options = readPluginOptions(request.options);
      last = { words, options, settings: await debugSettings(options.debug) };
    }
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    // A wrong option must fail the build, which only the compiler can do.
    const fault = `${error.status === Exit.Usage ? "in SSARA_OPTIONS: " : ""}${error.message}`;
    return bytesOf({ messages: [], fault });
  }
  const { options, settings } = last;
  if (isRehearsal)
    return bytesOf(await answer(request, { ...options, tempsFolder: undefined, reportFolder: undefined }, settings));
  const work = (): Promise<Reply> => answer(request, options, settings);
  return bytesOf(await (request.caller ? inPlaceOf(request.caller, work) : work()));
}

function bytesOf({ function: allocated, ...rest }: Reply): Uint8Array {
  const head = JSON.stringify({ ...rest, function: allocated && { ...allocated, sections: undefined } });
  return packetOf([head, ...(allocated?.sections ?? [])]);
}
