import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { usageError } from "../failure.js";
import type { Toolchain } from "./toolchain.js";

const FORMATS = ["s", "o", "hsaco"] as const;

export type Format = (typeof FORMATS)[number];

/** The format that `--emit` or else the file's extension names. Standard output gets assembly. */
export function formatOf(path: string, chosen: string | undefined): Format {
  const format = FORMATS.find(
    (name) => name === (chosen ?? (path === "-" ? "s" : extname(path).slice(1).toLowerCase())),
  );
  if (format) return format;
  throw usageError(
    chosen === undefined
      ? `cannot tell what to write to '${path}': end it in .s, .o or .hsaco, or give --emit`
      : `--emit takes one of ${FORMATS.join(", ")}, not '${chosen}'`,
  );
}

/** The one step that needs files, since lld does not read a pipe. */
export async function link(tools: Toolchain, object: Buffer): Promise<Buffer> {
  const folder = await mkdtemp(join(tmpdir(), "ssara-"));
  const [input, output] = [join(folder, "kernel.o"), join(folder, "kernel.hsaco")];
  try {
    await writeFile(input, object);
    await tools.run("lld", ["--no-undefined", "-shared", input, "-o", output]);
    return await readFile(output);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
