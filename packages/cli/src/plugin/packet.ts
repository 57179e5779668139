// The bytes of requests and replies: a row of sections, each its length in bytes and then the bytes, filled up to whole
// 32-bit words. packages/llvm-plugin/src/packet.h is the other side.

const WORD_BYTES = 4;

/** A text, or a column of integers. */
export type Section = string | ArrayLike<number>;

const inWords = (bytes: number): number => Math.ceil(bytes / WORD_BYTES);

export function packetOf(sections: readonly Section[]): Uint8Array {
  const lengths = sections.map((each) =>
    typeof each === "string" ? Buffer.byteLength(each) : WORD_BYTES * each.length,
  );
  const words = new Int32Array(lengths.reduce((sum, length) => sum + 1 + inWords(length), 0));
  const bytes = Buffer.from(words.buffer);
  let at = 0;
  sections.forEach((section, index) => {
    words[at++] = lengths[index];
    if (typeof section === "string") bytes.write(section, WORD_BYTES * at);
    else words.set(section, at);
    at += inWords(lengths[index]);
  });
  return bytes;
}

/** A section of names. */
export function joinNames(names: readonly string[]): string {
  return names.length > 0 ? `${names.join("\0")}\0` : "";
}

/** Reads the sections in turn, from bytes that start at a whole word. */
export class PacketReader {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  text(): string {
    return this.section().toString();
  }

  /** Texts that each end with a zero byte. LLVM escapes all that is not ASCII in them. */
  names(): string[] {
    return this.section().toString("latin1").split("\0").slice(0, -1);
  }

  /** It shares the packet's memory. */
  column(): Int32Array {
    const { buffer, byteOffset, length } = this.section();
    return new Int32Array(buffer, byteOffset, length / WORD_BYTES);
  }

  private section(): Buffer {
    const start = this.at + WORD_BYTES;
    const length = this.bytes.readUInt32LE(this.at);
    this.at = start + WORD_BYTES * inWords(length);
    return this.bytes.subarray(start, start + length);
  }
}
