import { readFileSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { IN_PLACE_TARGETS } from "@ssara/pipeline/internal";
import { codeHash, codeHashPath, installed, ownCommand, serverName, shortHash } from "../installation.js";
import type { DumpedTables } from "../tables/index-file.js";
import { cached } from "./cache.js";
import { compileAgainst } from "./cxx.js";
import type { Llvm } from "./llvm.js";

const LOADED_FILE = "--load=file:";

/** What a loader is made for. */
export interface Plugin {
  readonly llvm: Llvm;
  readonly library: string;
  readonly tables: DumpedTables;
}

/** A C string in which nothing but plain characters stands for itself. */
function literal(text: string): string {
  const spell = (byte: number): string =>
    /[\w/.=-]/.test(String.fromCharCode(byte)) ? String.fromCharCode(byte) : `\\${byte.toString(8).padStart(3, "0")}`;
  return `"${Array.from(Buffer.from(text), spell).join("")}"`;
}

/** The path of the file that users name, with these options built in. */
export async function loaderPath(
  { llvm, library, tables }: Plugin,
  words: readonly string[],
  signal?: AbortSignal,
): Promise<string> {
  const index = await cached("tables.json", tables, (path) => writeFile(path, JSON.stringify(tables)));
  const [node, script] = ownCommand();
  const installation = [node, script, codeHashPath(), codeHash(), serverName()];
  const anchors = Object.entries(IN_PLACE_TARGETS).map(([architecture, target]) => {
    const { passBefore, passAfter, scheduler, isHost } = target;
    const { fingerprint = "" } = tables.targets[architecture] ?? {};
    return `{${[architecture, passBefore, passAfter, scheduler?.passBefore ?? "", fingerprint].map(literal)}, ${isHost}}`;
  });
  // A build cache sees the plugin, and not the user's passes that it loads.
  const passes = words
    .filter((word) => word.startsWith(LOADED_FILE))
    .map((word) => readFileSync(fileURLToPath(word.slice(word.indexOf("=") + 1)), "utf8"));
  const settings = [
    `const char *const Library = ${literal(library)};`,
    `const ssara::Installation Ssara = {${installation.map(literal)}};`,
    `const char *const Options[] = {${[`--tables=${index}`, ...words].map(literal)}, nullptr};`,
    `const ssara::Anchor Anchors[] = {${anchors}, {}};`,
    `__attribute__((used)) const char LoadedPasses[] = "${shortHash(passes)}";\n`,
  ].join("\n");
  return cached("ssara.so", settings, async (path, scratch) => {
    await writeFile(join(scratch, "settings.inc"), settings);
    const source = installed("plugin/loader.cpp");
    await compileAgainst(llvm, ["-shared", "-fPIC", "-I", scratch, source, "-ldl", "-o", path], signal);
  });
}
