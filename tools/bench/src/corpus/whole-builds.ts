/* Builds whose time is measured. zlib, under its own licence, comes with Debian's binutils-source and is never redistributed. */
import { readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Settings } from "../settings.js";
import { run } from "../tools.js";
import { SQLITE_FLAGS, sqliteIn } from "../x86/programs.js";
import { type Case, fileOf } from "./case.js";
import { hipFlags, hipSource } from "./hip.js";
import { fetchPackage, packageRoot } from "./kernels.js";
import { loadOpenClCases } from "./opencl.js";
import { loadTritonCases } from "./triton.js";

export const BUILD_CPU = "gfx942";
const SMALL_KERNELS = /libclc|random123/;
const ONE_KERNEL = /^libclc-pow_double\.free$/;

export interface WholeBuild {
  readonly name: string;
  /** For the table. */
  readonly title: string;
  /** How many compilers run at a time. */
  readonly jobs: number;
  /** One that takes so long that a single run is steady. */
  readonly isLong?: boolean;
  /** Fills a folder with sources and a Makefile, in which PLUGIN is the plugin's file or empty. */
  prepare(settings: Settings, folder: string): Promise<void>;
}

function writeMakefile(folder: string, ...lines: string[]): void {
  writeFileSync(join(folder, "Makefile"), `${lines.join("\n")}\n`);
}

function kernels(load: (settings: Settings) => Promise<Case[]>): WholeBuild["prepare"] {
  return async (settings, folder) => {
    for (const each of await load(settings))
      symlinkSync(fileOf(settings.cache, each, "ll"), join(folder, `${each.name}.ll`));
    writeMakefile(
      folder,
      "all: $(patsubst %.ll,%.s,$(wildcard *.ll))",
      `%.s: %.ll; llc-22 -mcpu=${BUILD_CPU} $(if $(PLUGIN),-load ./$(PLUGIN)) $< -o $@`,
    );
  };
}

const CLANG = "clang-22 -w $(if $(PLUGIN),-fpass-plugin=./$(PLUGIN))";

async function zlib({ cache }: Settings, folder: string): Promise<void> {
  await fetchPackage(cache, "binutils-source");
  const archives = join(packageRoot(cache, "binutils-source"), "usr/src/binutils");
  const [archive] = readdirSync(archives).filter((name) => name.endsWith(".tar.xz"));
  await run(["tar", "-xf", join(archives, archive), "--wildcards", "--strip-components=2", "*/zlib/*.[ch]"], {
    cwd: folder,
  });
  writeMakefile(
    folder,
    "minigzip: $(patsubst %.c,%.o,$(filter-out example.c,$(wildcard *.c)))",
    "\tclang-22 $^ -o $@",
    "\t./$@ <deflate.c | ./$@ -d | cmp - deflate.c",
    `%.o: %.c; ${CLANG} -O2 -DHAVE_UNISTD_H -c $< -o $@`,
  );
}

async function sqlite({ cache }: Settings, folder: string): Promise<void> {
  symlinkSync(join(await sqliteIn(cache), "sqlite3.c"), join(folder, "sqlite3.c"));
  writeMakefile(folder, `sqlite3.o: sqlite3.c; ${CLANG} -O2 ${SQLITE_FLAGS.join(" ")} -c $< -o $@`);
}

async function hip({ cache }: Settings, folder: string): Promise<void> {
  const words = [...(await hipFlags(cache, BUILD_CPU)), "-c", hipSource("statistics")];
  // clang reads them from a file, so that neither make nor the shell sees the paths.
  writeFileSync(join(folder, "arguments"), words.map((word) => JSON.stringify(word)).join("\n"));
  writeMakefile(folder, `statistics.o: ; ${CLANG} @arguments -o $@`);
}

export const WHOLE_BUILDS: readonly WholeBuild[] = [
  {
    name: "one-kernel",
    title: "One small kernel, llc",
    jobs: 1,
    prepare: kernels((settings) => loadOpenClCases({ ...settings, only: ONE_KERNEL }, BUILD_CPU)),
  },
  {
    name: "small-kernels",
    title: "The libclc and Random123 cases, llc",
    jobs: 1,
    prepare: kernels((settings) => loadOpenClCases({ ...settings, only: SMALL_KERNELS }, BUILD_CPU)),
  },
  {
    name: "triton-kernels",
    title: "The Triton kernels, llc",
    jobs: 1,
    prepare: kernels((settings) => loadTritonCases({ ...settings, only: /\.hinted$/ }, BUILD_CPU)),
  },
  { name: "hip", title: "rocPRIM and rocRAND in one HIP file, `clang -O3`", jobs: 1, prepare: hip },
  { name: "zlib-j1", title: "zlib for x86-64, `clang -O2`", jobs: 1, prepare: zlib },
  { name: "zlib-j2", title: "zlib under `make -j2`", jobs: 2, prepare: zlib },
  { name: "sqlite", title: "SQLite for x86-64, `clang -O2`", jobs: 1, isLong: true, prepare: sqlite },
];
