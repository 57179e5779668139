import { readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { displayName, Failure } from "./failure.js";

export function causeOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}

/** A file's content, or standard input's for `-`. */
export async function readBytes(path: string): Promise<Buffer> {
  try {
    return path === "-" ? await buffer(process.stdin) : readFileSync(path);
  } catch (error) {
    throw new Failure(`cannot read ${displayName(path)}: ${causeOf(error)}`);
  }
}

/** The same as text. */
export async function readInput(path: string): Promise<string> {
  return (await readBytes(path)).toString();
}

/** Writes a file whole or not at all, or standard output for `-`. */
export function writeOutput(path: string, content: string | Uint8Array): void {
  if (path === "-") {
    process.stdout.write(content);
    return;
  }
  let partial: string | undefined;
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    // Renaming would replace a device or a pipe with a file.
    if (existing && !existing.isFile()) writeFileSync(path, content);
    else {
      const destination = existing ? realpathSync(path) : path;
      partial = `${destination}.${process.pid}.partial`;
      writeFileSync(partial, content, { mode: existing?.mode });
      renameSync(partial, destination);
    }
  } catch (error) {
    if (partial) rmSync(partial, { force: true });
    throw new Failure(`cannot write ${path}: ${causeOf(error)}`);
  }
}
