import { existsSync } from "node:fs";
import { extname } from "node:path";
import type { TargetOptions } from "@ssara/pipeline";
import { usageError } from "../failure.js";
import { readBytes } from "../files.js";
import { llcFlags } from "./llc-flags.js";
import { LLVM_VERSION, type Toolchain } from "./toolchain.js";

const LANGUAGES = ["cl", "c", "ll", "bc"];
const GPU_TRIPLE = "amdgcn-amd-amdhsa";
/** Where Debian and Ubuntu put libclc, which defines `get_global_id` and OpenCL's other built-in functions. */
const LIBCLC = `/usr/lib/clc/${GPU_TRIPLE}.bc`;
/** clang's arguments with which users take charge of the device library themselves. */
const LIBRARY_ARGUMENT = /^(--rocm-path|--rocm-device-lib-path|--libclc-lib|-nogpulib|--no-offloadlib)/;

export const LANGUAGE_OPTION = { language: { type: "string", short: "x" } } as const;

/** A file to take as far as register allocation. */
export interface Source {
  readonly path: string;
  readonly language: string;
  readonly target: TargetOptions;
  readonly clangArguments: readonly string[];
}

/** Splits a command line at `--`. */
export function splitArguments(args: readonly string[]): [own: readonly string[], clang: readonly string[]] {
  const at = args.indexOf("--");
  return at < 0 ? [args, []] : [args.slice(0, at), args.slice(at + 1)];
}

/** The language that `-x` or else the file's extension names, if it is one of those that LLVM takes in. */
export function languageOf(
  path: string,
  chosen: string | undefined,
  clangArguments: readonly string[],
): string | undefined {
  if (chosen !== undefined && !LANGUAGES.includes(chosen))
    throw usageError(`-x takes one of ${LANGUAGES.join(", ")}, not '${chosen}'`);
  const language = LANGUAGES.find((name) => name === (chosen ?? extname(path).slice(1)));
  if (clangArguments.length > 0 && !goesThroughClang(language))
    throw usageError("arguments after -- are for clang, which only .cl and .c files go through");
  return language;
}

function goesThroughClang(language: string | undefined): boolean {
  return language === "cl" || language === "c";
}

/** LLVM IR, as text or bitcode. */
export async function toIr(tools: Toolchain, source: Source): Promise<Buffer> {
  const { path, language, target, clangArguments } = source;
  if (!goesThroughClang(language)) return readBytes(path);
  const triple = target.triple ?? (target.cpu?.startsWith("gfx") ? GPU_TRIPLE : undefined);
  if (!triple || (triple.startsWith("amdgcn") && !target.cpu))
    throw usageError("name the machine: --mcpu for a GPU, such as gfx942, or --mtriple for any other");

  const choosesLibrary = triple.startsWith("amdgcn") && !clangArguments.some((arg) => LIBRARY_ARGUMENT.test(arg));
  const wantsLibclc = choosesLibrary && language === "cl" && triple === GPU_TRIPLE;
  const hasLibclc = wantsLibclc && existsSync(LIBCLC);
  const args = [
    ...["-x", language, `--target=${triple}`, "-O3"],
    ...(target.cpu ? [`-mcpu=${target.cpu}`] : []),
    ...(target.features ? target.features.split(",") : []).flatMap((feature) => [
      "-Xclang",
      "-target-feature",
      "-Xclang",
      feature,
    ]),
    ...(choosesLibrary ? ["-nogpulib"] : []),
    ...(hasLibclc ? [`--libclc-lib=:${LIBCLC}`] : []),
    ...(process.stderr.isTTY ? ["-fcolor-diagnostics"] : []),
    ...clangArguments,
    // clang would read a name that starts with one of these as an option, or as a file of options.
    ...["-S", "-emit-llvm", "-o", "-", /^[-@]./.test(path) ? `./${path}` : path],
  ];
  const ir = await tools.run("clang", args, path === "-" ? await readBytes(path) : "");
  if (wantsLibclc && !hasLibclc && /^declare .*@_Z/m.test(ir.toString()))
    process.stderr.write(
      `warning: OpenCL's built-in functions stay undefined; install the package libclc-${LLVM_VERSION}\n`,
    );
  return ir;
}

/** Machine IR, just before register allocation. */
export async function toMir(tools: Toolchain, ir: Buffer, target: TargetOptions): Promise<string> {
  const lower = async (flags: readonly string[]): Promise<string> =>
    (await tools.run("llc", [...flags, "-stop-before=greedy", "-o", "-"], ir)).toString();
  const guessed = llcFlags(target, ir.toString());
  const mir = await lower(guessed);
  // What bitcode says of its machine shows only now, in the MIR's copy of the module.
  const known = llcFlags(target, mir);
  return known.join() === guessed.join() ? mir : lower(known);
}
