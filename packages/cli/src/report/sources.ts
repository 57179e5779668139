import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import type { SourceFileName } from "@ssara/pipeline";

/** No one reads a source file that is larger. */
const MOST_BYTES = 64 << 20;

/** A build's functions come one at a time, and most of them from the same few files. */
const known = new Map<string, readonly string[] | undefined>();

/** The lines of a file that debug information names, unless it is gone or has changed since it was compiled. */
export function readSource({ name, directory, md5 }: SourceFileName): readonly string[] | undefined {
  const path = resolve(directory, name);
  const key = `${md5} ${path}`;
  if (!known.has(key)) known.set(key, read(path, md5));
  return known.get(key);
}

function read(path: string, md5: string | undefined): string[] | undefined {
  try {
    const stats = statSync(path);
    const bytes = stats.isFile() && stats.size <= MOST_BYTES ? readFileSync(path) : undefined;
    if (!bytes || (md5 && createHash("md5").update(bytes).digest("hex") !== md5)) return undefined;
    return bytes.toString().split(/\r\n?|\n/);
  } catch {
    // The report says that it lacks the source.
    return undefined;
  }
}
