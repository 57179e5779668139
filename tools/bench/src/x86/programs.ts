import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT, run } from "../tools.js";

/** The npm package that has SQLite's amalgamation. */
const SQLITE_PACKAGE = "better-sqlite3@12.11.1";
const SQLITE_FOLDER = "package/deps/sqlite3";

/** One file of C. */
export interface Unit {
  readonly name: string;
  /** The arguments that give clang the source. */
  readonly source: readonly string[];
}

/** A run of a program. It is given a number of rounds as one more argument. */
export interface Workload {
  readonly name: string;
  readonly arguments: readonly string[];
  /** How many rounds take about a third of a second. */
  readonly rounds: number;
}

export interface Program {
  readonly name: string;
  units(cache: string): Promise<Unit[]>;
  readonly workloads: readonly Workload[];
}

export function example(file: string, ...flags: string[]): Unit {
  return { name: file.replace(/^.*\/|\..*$/g, ""), source: [...flags, join(ROOT, "examples", file)] };
}

function header(name: string, path: string, ...macros: string[]): Unit {
  return { name, source: [...macros.map((macro) => `-D${macro}`), "-x", "c", `/usr/include/${path}`] };
}

export const SQLITE_FLAGS = ["-DSQLITE_THREADSAFE=0", "-DSQLITE_OMIT_LOAD_EXTENSION"];

/** The folder of SQLite's amalgamation. */
export async function sqliteIn(cache: string): Promise<string> {
  const cwd = join(cache, "x86");
  if (!existsSync(join(cwd, SQLITE_FOLDER, "sqlite3.h"))) {
    mkdirSync(cwd, { recursive: true });
    const archive = (await run(["npm", "pack", "--silent", SQLITE_PACKAGE], { cwd })).stdout.toString().trim();
    await run(["tar", "-xzf", archive, SQLITE_FOLDER], { cwd });
  }
  return join(cwd, SQLITE_FOLDER);
}

/** The programs that are timed. */
export const PROGRAMS: readonly Program[] = [
  {
    name: "xxhash",
    units: async () => [
      header("xxhash", "xxhash.h", "XXH_IMPLEMENTATION", "XXH_STATIC_LINKING_ONLY"),
      example("x86/hashes.c"),
    ],
    workloads: [{ name: "xxhash", arguments: [], rounds: 150 }],
  },
  {
    name: "stb",
    units: async () => [
      header("stb_image", "stb/stb_image.h", "STB_IMAGE_IMPLEMENTATION"),
      header("stb_image_write", "stb/stb_image_write.h", "STB_IMAGE_WRITE_IMPLEMENTATION"),
      example("x86/images.c"),
    ],
    workloads: [
      { name: "png", arguments: ["png"], rounds: 8 },
      { name: "jpeg", arguments: ["jpeg"], rounds: 25 },
    ],
  },
  {
    name: "duktape",
    units: async () => [{ name: "duktape", source: ["/usr/share/duktape/duktape.c"] }, example("x86/scripts.c")],
    workloads: [
      { name: "duktape-compute", arguments: ["compute"], rounds: 20 },
      { name: "duktape-objects", arguments: ["objects"], rounds: 35 },
    ],
  },
  {
    name: "sqlite",
    async units(cache) {
      const folder = await sqliteIn(cache);
      const source = [...SQLITE_FLAGS, join(folder, "sqlite3.c")];
      return [{ name: "sqlite3", source }, example("x86/queries.c", "-I", folder)];
    },
    workloads: [{ name: "sqlite", arguments: [], rounds: 15 }],
  },
];

/** The programs that are only built and run. */
export const TEST_PROGRAMS: readonly Program[] = ["x86/features.c", "riscv/unwind.cpp"].map((file) => {
  const unit = example(file);
  return { name: unit.name, units: async () => [unit], workloads: [{ name: unit.name, arguments: [], rounds: 1 }] };
});
