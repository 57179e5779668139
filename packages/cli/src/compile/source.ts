import { extname } from "node:path";
import type { TargetOptions } from "@ssara/pipeline";
import { llvmArchitecture } from "@ssara/pipeline/internal";
import { usageError } from "../failure.js";

/** Each language, by clang's name for it, with its extensions. */
const LANGUAGES = {
  cl: ["cl"],
  hip: ["hip"],
  c: ["c"],
  "c++": ["cpp", "cc", "cxx", "c++"],
  ll: ["ll"],
  bc: ["bc"],
};

export type Language = keyof typeof LANGUAGES;

export const LANGUAGE_OPTION = { language: { type: "string", short: "x" } } as const;
export const GPU_TRIPLE = "amdgcn-amd-amdhsa";

/** A file to compile, as the command line describes it. */
export interface Source {
  readonly path: string;
  readonly language: Language;
  readonly target: TargetOptions;
  /** `--mcpu` as it was written, which may be a target ID. */
  readonly processor: string | undefined;
  /** What follows `--`: for clang, or for llc if the file is LLVM IR. */
  readonly flags: readonly string[];
  /** What is wanted of it in the end. clang heeds the assembler's flags only for an object. */
  readonly format: "s" | "o";
}

/** A plugin for LLVM to load, and the environment that holds its options. */
export interface Plugin {
  readonly path: string;
  readonly env: NodeJS.ProcessEnv;
}

/** What llc needs to compile a source in two runs. */
export interface Lowering {
  /** LLVM IR, as text or bitcode. */
  readonly ir: Buffer;
  readonly flags: readonly string[];
}

/** What a compiler makes: assembly, an object, or the MIR just after allocation and its clean-up. */
export type Product = "s" | "o" | "mir";

/** A source, with the program that compiles it. */
export interface Unit {
  readonly compiler: "clang" | "llc";
  readonly triple: string;
  /** If not, LLVM takes its fast allocator, which the plugin leaves alone. */
  readonly optimizes: boolean;
  /** The user's flags that cannot be honoured when the compiler is stopped and started again. */
  readonly needsOneRun: readonly string[];
  /** The product of one uninterrupted run. One that is only for comparison keeps its warnings back. */
  compile(format: Product, run?: { readonly plugin?: Plugin; readonly isQuiet?: boolean }): Promise<Buffer>;
  /** @param more Flags for clang, for this run alone. */
  lower(more?: readonly string[]): Promise<Lowering>;
  /** For source, the run of clang's compiler proper that makes the machine code. */
  readonly job?: readonly string[];
}

/** Splits a command line at `--`. */
export function splitArguments(args: readonly string[]): [own: readonly string[], passed: readonly string[]] {
  const at = args.indexOf("--");
  return at < 0 ? [args, []] : [args.slice(0, at), args.slice(at + 1)];
}

/** The language that `-x` or else the file's extension names, in either case, if it is one that LLVM takes in. */
export function languageOf(path: string, chosen: string | undefined): Language | undefined {
  const names = Object.keys(LANGUAGES) as Language[];
  const language = names.find((name) => LANGUAGES[name].includes((chosen ?? extname(path).slice(1)).toLowerCase()));
  if (chosen !== undefined && !language) throw usageError(`-x takes one of ${names.join(", ")}, not '${chosen}'`);
  return language;
}

export function isIr(language: Language): boolean {
  return language === "ll" || language === "bc";
}

/** The triple that the name of a GPU implies. */
export function impliedTriple({ cpu }: TargetOptions): string | undefined {
  return cpu?.startsWith("gfx") ? GPU_TRIPLE : undefined;
}

export function isX86(triple = ""): boolean {
  return llvmArchitecture(triple) === "x86_64";
}
