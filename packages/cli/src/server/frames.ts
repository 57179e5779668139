// How compilers, commands, the server and its workers talk: a byte for the kind, four for the length, and the content.
// packages/llvm-plugin/src/channel.h is the other side.
import { readSync } from "node:fs";
import type { Duplex } from "node:stream";

export const Kind = {
  /** Opens a connection. A client sends the server's key, the server nothing, and a worker the hash of its code. */
  Greeting: 0,
  /** A function from the plugin. */
  Function: 1,
  Reply: 2,
  /** The work has been waiting for a worker, so its time starts anew. */
  Queued: 3,
  /** Work for a command. */
  Task: 4,
  /** Earlier work again, with its kind as the last byte. It must leave no trace. */
  Rehearsal: 5,
  Status: 6,
  Stop: 7,
} as const;

export interface Frame {
  readonly kind: number;
  readonly content: Buffer;
}

const HEADER_BYTES = 5;

function headerOf(kind: number, length: number): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header[0] = kind;
  header.writeUInt32LE(length, 1);
  return header;
}

export function encodeFrame(kind: number, content: Uint8Array | string = ""): Buffer {
  const bytes = typeof content === "string" ? Buffer.from(content) : content;
  return Buffer.concat([headerOf(kind, bytes.length), bytes]);
}

/** Sends a frame without copying its content. */
export function passOn(stream: Duplex, { kind, content }: Frame): void {
  stream.cork();
  stream.write(headerOf(kind, content.length));
  stream.write(content);
  stream.uncork();
}

/** Calls `receive` with each frame that arrives. A stream that fails just closes. */
export function onFrames(stream: Duplex, receive: (frame: Frame) => void): void {
  let chunks: Buffer[] = [];
  let length = 0;
  let needed = HEADER_BYTES;
  stream.on("error", () => stream.destroy());
  stream.on("data", (chunk: Buffer) => {
    chunks.push(chunk);
    length += chunk.length;
    while (length >= needed && !stream.destroyed) {
      const bytes = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks, length);
      const end = HEADER_BYTES + bytes.readUInt32LE(1);
      if (length < end) {
        [chunks, needed] = [[bytes], end];
        return;
      }
      [chunks, length, needed] = [end < length ? [bytes.subarray(end)] : [], length - end, HEADER_BYTES];
      receive({ kind: bytes[0], content: bytes.subarray(HEADER_BYTES, end) });
    }
  });
}

/** Waits for a frame on a blocking descriptor. Nothing, once the other side has closed it. */
export function readFrame(descriptor: number): Frame | undefined {
  const header = readExactly(descriptor, HEADER_BYTES);
  const content = header && readExactly(descriptor, header.readUInt32LE(1));
  return content && { kind: header[0], content };
}

function readExactly(descriptor: number, length: number): Buffer | undefined {
  const bytes = Buffer.allocUnsafe(length);
  for (let filled = 0; filled < length; ) {
    const count = readSync(descriptor, bytes, filled, length - filled, null);
    if (count === 0) return undefined;
    filled += count;
  }
  return bytes;
}
