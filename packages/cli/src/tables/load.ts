import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { LlvmTables } from "@ssara/pipeline";
import { llvmArchitecture } from "@ssara/pipeline/internal";
import { Failure } from "../failure.js";
import { causeOf } from "../files.js";
import type { DumpedTables } from "./index-file.js";

/** A server may meet many LLVMs in its life, and few at a time. */
const MOST_FILES = 24;

/** The cache's files never change, so a path stands for what is in it. */
const files = new Map<string, unknown>();

function readOnce(path: string): unknown {
  if (files.has(path)) return files.get(path);
  if (files.size === MOST_FILES) files.clear();
  try {
    files.set(path, JSON.parse(readFileSync(path, "utf8")));
  } catch (error) {
    throw new Failure(`cannot read ${path}: ${causeOf(error)}; run 'ssara plugin' again`);
  }
  return files.get(path);
}

/** Reads the file that a plugin names with `--tables`. */
export function readDumpedTables(path: string): DumpedTables {
  return readOnce(path) as DumpedTables;
}

/** The tables for a triple, unless ssara has no such target. Fails if it has, and this LLVM's cannot be used. */
export function tablesFor({ folder, targets }: DumpedTables, triple: string): LlvmTables | undefined {
  const architecture = llvmArchitecture(triple);
  if (!architecture) return undefined;
  const { fault } = targets[architecture] ?? { fault: `the plugin was built for an LLVM without ${architecture}` };
  if (fault) throw new Failure(fault);
  return readOnce(join(folder, `${architecture}.json`)) as LlvmTables;
}
