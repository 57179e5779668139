import { readFileSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { displayName, Exit, Failure } from "./failure.js";

export function causeOf(error: unknown): string {
  const { errno, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? message;
}

/** A file's content, or standard input's for `-`. */
export async function readBytes(path: string): Promise<Buffer> {
  try {
    if (path !== "-") return readFileSync(path);
    return await (await import("node:stream/consumers")).buffer(process.stdin);
  } catch (error) {
    throw new Failure(`cannot read ${displayName(path)}: ${causeOf(error)}`);
  }
}

/** The same as text. */
export async function readInput(path: string): Promise<string> {
  return (await readBytes(path)).toString();
}

/** Node takes some milliseconds to set this stream up, so a run that prints nothing must not touch it. */
export function standardOutput(): NodeJS.WriteStream {
  return process.stdout.off("error", stopWriting).on("error", stopWriting);
}

/** A reader such as `head` may stop early, which is no failure. */
function stopWriting(error: NodeJS.ErrnoException): never {
  if (error.code !== "EPIPE") process.stderr.write(`cannot write to standard output: ${error.message}\n`);
  process.exit(error.code === "EPIPE" ? Exit.Done : Exit.Failed);
}

/** Prints on standard output, or on standard error if the command's `output` goes there. */
export function writeSummary(output: string | undefined, text: string): void {
  (output === "-" ? process.stderr : standardOutput()).write(text);
}

/** Writes a file whole or not at all, or standard output for `-`. */
export function writeOutput(path: string, content: string | Uint8Array): void {
  if (path === "-") {
    standardOutput().write(content);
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
