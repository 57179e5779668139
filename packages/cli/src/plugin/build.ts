// The plugin is two files. The library is slow to build, and depends only on its sources and on LLVM. The loader, which
// users name, holds the path of this ssara, the hash of its code, the user's options and the path of LLVM's tables.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Failure } from "../failure.js";
import { codeHash, installed } from "../installation.js";
import { dumpedTables, refuseIfUseless } from "../tables/build.js";
import type { TableIndex } from "../tables/index-file.js";
import { cached } from "./cache.js";
import { compileAgainst } from "./cxx.js";
import { type Attempt, attempting } from "./failures.js";
import { findLlvm, type Llvm, type LlvmChoice } from "./llvm.js";
import { loaderPath, type Plugin } from "./loader.js";
import { hostOf, selfTest } from "./self-test.js";
import { pluginSources } from "./sources.js";

/** The last has the library call its own functions directly, which spares each compile a search of LLVM's symbols for them. */
const LIBRARY_FLAGS = ["-shared", "-fPIC", "-O1", "-pthread", "-Wl,-Bsymbolic-functions"];

export interface PluginRequest extends LlvmChoice, Attempt {
  /** The plugin's options, to build in. */
  readonly words?: readonly string[];
}

/** The path of the plugin, which is built if it has not been. Fails with what to install if it cannot be. */
export async function pluginPath(request: PluginRequest = {}): Promise<string> {
  return loaderPath(await testedPlugin(request), request.words ?? [], request.signal);
}

/** Builds all but the loader, and tries it. A target that does not work has a fault in the tables' index. */
export async function testedPlugin(request: PluginRequest = {}): Promise<Plugin> {
  if (process.platform !== "linux") throw new Failure("the plugin runs only on Linux");
  const llvm = await findLlvm(request);
  // Both builds must end before their scratch folders can go, and the library's complaint is the plainer.
  const [library, tables] = await Promise.allSettled([libraryPath(llvm, request), dumpedTables(llvm, request)]);
  if (library.status === "rejected") throw library.reason;
  if (tables.status === "rejected") throw tables.reason;
  const untested = { llvm, library: library.value, tables: tables.value };
  const targets = await testedTargets(untested, hostOf(llvm, request.beside), request);
  return { ...untested, tables: { ...untested.tables, targets } };
}

/** A warning for each target, flag or operand type for which functions will be left to LLVM's allocator. */
export function shortcomingsOf({ version }: Llvm, targets: TableIndex): string {
  const lines = Object.entries(targets).flatMap(([architecture, { fault, unclassified = {} }]) => {
    const start = `warning: with LLVM ${version}, ssara leaves ${architecture} functions to LLVM's allocator`;
    if (fault) return `${start}: ${fault}\n`;
    return Object.entries(unclassified).map(
      ([what, opcode]) => `${start} if they have the ${what}, as ${opcode} does\n`,
    );
  });
  return lines.join("");
}

function libraryPath(llvm: Llvm, attempt: Attempt): Promise<string> {
  const { signal } = attempt;
  const sources = pluginSources("library");
  const make = attempting(attempt, async (path, scratch) => {
    if (process.stderr.isTTY) process.stderr.write(`building the plugin for LLVM ${llvm.version}, once\n`);
    // As one unit, since nearly all the time goes to LLVM's headers.
    const units = Object.keys(sources).filter((name) => name.endsWith(".cpp"));
    const all = join(scratch, "all.cpp");
    await writeFile(all, units.map((name) => `#include "${name}"\n`).join(""));
    await compileAgainst(llvm, [...LIBRARY_FLAGS, "-I", installed("plugin"), all, "-o", path], signal);
  });
  return cached("libssara.so", [sources, llvm, LIBRARY_FLAGS], make);
}

async function testedTargets(plugin: Plugin, host: string, attempt: Attempt): Promise<TableIndex> {
  const { signal } = attempt;
  const make = attempting(attempt, async (path, scratch) => {
    const loader = await loaderPath(plugin, [], signal);
    const tested = Object.entries(plugin.tables.targets).map(async ([architecture, entry]) => {
      const fault = entry.fault ?? (await selfTest(host, loader, architecture, scratch, signal));
      return [architecture, { ...entry, fault }] as const;
    });
    const targets = Object.fromEntries(await Promise.all(tested));
    refuseIfUseless(plugin.llvm, targets);
    process.stderr.write(shortcomingsOf(plugin.llvm, targets));
    await writeFile(path, JSON.stringify(targets));
  });
  const verdicts = await cached("tested.json", [plugin, host, codeHash()], make);
  return JSON.parse(await readFile(verdicts, "utf8")) as TableIndex;
}
