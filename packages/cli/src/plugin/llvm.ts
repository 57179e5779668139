import { execFile } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import { LLVM_VERSION } from "../compile/toolchain.js";
import { Failure } from "../failure.js";

/** The LLVM to build against. */
export interface Llvm {
  readonly version: string;
  readonly includeFolder: string;
  readonly binFolder: string;
  /** Those that its headers need, besides their folder. */
  readonly compilerFlags: readonly string[];
}

export interface LlvmChoice {
  /** The llvm-config that the user names. */
  readonly llvmConfig?: string;
  /** A program of the LLVM that will load the plugin. */
  readonly beside?: string;
}

function onPath(program: string): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const candidates = program.includes("/") ? [program] : folders.map((folder) => join(folder, program));
  return candidates.find((path) => existsSync(path));
}

export async function findLlvm({ llvmConfig = process.env.LLVM_CONFIG, beside }: LlvmChoice): Promise<Llvm> {
  const host = beside && onPath(beside);
  const sibling = host ? [join(dirname(realpathSync(host)), "llvm-config")] : [];
  const faults: string[] = [];
  for (const candidate of llvmConfig ? [llvmConfig] : [...sibling, `llvm-config-${LLVM_VERSION}`, "llvm-config"]) {
    const llvm = await describe(candidate);
    if (llvm?.version.startsWith(`${LLVM_VERSION}.`)) return llvm;
    faults.push(llvm ? `${candidate} is version ${llvm.version}` : `${candidate} cannot be run`);
  }
  throw new Failure(
    `the plugin is built with the llvm-config of LLVM ${LLVM_VERSION}, but ${faults.join(" and ")}\n` +
      `Install the package llvm-${LLVM_VERSION}-dev (Debian, Ubuntu), or give the program's path with --llvm-config.`,
  );
}

async function describe(llvmConfig: string): Promise<Llvm | undefined> {
  const asked = promisify(execFile)(llvmConfig, ["--version", "--includedir", "--bindir", "--cxxflags"]);
  const [version, includeFolder, binFolder, flags] = (await asked.catch(() => ({ stdout: "" }))).stdout.split("\n");
  if (flags === undefined) return undefined;
  // The folder is taken out whole, since its name may have blanks.
  const compilerFlags = flags.replace(`-I${includeFolder}`, "").split(" ").filter(Boolean);
  return { version, includeFolder, binFolder, compilerFlags };
}

/** A C++ compiler for the plugin. Fails with advice if that, or LLVM's headers, are missing. */
export function findCompiler({ includeFolder, binFolder }: Llvm): string {
  if (!existsSync(join(includeFolder, "llvm/CodeGen/MachineFunction.h")))
    throw new Failure(
      `the plugin is built with LLVM's headers, but they are not in ${includeFolder}\n` +
        `Install the package llvm-${LLVM_VERSION}-dev (Debian, Ubuntu).`,
    );
  // CXX is left alone: in the user's build it may well be a cross compiler.
  const chosen = process.env.SSARA_CXX;
  const candidates = chosen ? [chosen] : [join(binFolder, "clang++"), "c++"];
  const compiler = candidates.map(onPath).find(Boolean);
  if (compiler) return compiler;
  throw new Failure(
    `the plugin is built with a C++ compiler, but there is no ${candidates.join(" and no ")}\n` +
      `Install the package clang-${LLVM_VERSION} (Debian, Ubuntu), or give a compiler's path in SSARA_CXX.`,
  );
}
