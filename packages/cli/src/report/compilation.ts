import { parseMir } from "@ssara/pipeline";
import { unitOf } from "../compile/front-end.js";
import { isIr, type Lowering, type Source } from "../compile/source.js";
import type { Toolchain } from "../compile/toolchain.js";

/** Has clang record the source's lines, text and variables, which changes no code. */
const DEBUG_INFORMATION = ["-g", "-gdwarf-5", "-gembed-source"];
/** The order of each value's uses steers some optimizations, so the text must keep it. */
const UNOPTIMIZED = ["-Xclang", "-disable-llvm-passes", "-Xclang", "-emit-llvm-uselists"];
/** Stopped before its first pass, llc prints the module. */
const PRINT_MODULE = ["-stop-before=pre-isel-intrinsic-lowering", "-o", "-"];
/** The libraries that these name are in the unoptimized IR already. */
const LINKS = ["-mlink-builtin-bitcode", "-mlink-bitcode-file"];

/** A file on its way to llc, which can be sent that way again with other attributes. */
export interface Compilation {
  readonly triple: string;
  readonly lowering: Lowering;
  /** The IR as LLVM prints it, from before any pass that is still to run has read a budget. */
  earliest(): Promise<string>;
  /** Takes that IR as far as `lowering` has it. */
  optimize(ir: string): Promise<Buffer>;
}

export function compilationOfIr(tools: Toolchain, triple: string, lowering: Lowering): Compilation {
  const print = (): Promise<Buffer> =>
    tools.run("llc", [...lowering.flags, ...PRINT_MODULE], { input: lowering.ir, isQuiet: true });
  return {
    triple,
    lowering,
    earliest: async () => parseMir(String(await print())).ir ?? "",
    optimize: async (ir) => Buffer.from(ir),
  };
}

/** Source is optimized again, since the budget decides which arrays LLVM keeps in registers. */
export async function compilationOf(tools: Toolchain, source: Source): Promise<Compilation> {
  const flags = isIr(source.language) ? source.flags : [...DEBUG_INFORMATION, ...source.flags];
  const unit = await unitOf(tools, { ...source, flags });
  const { triple, job } = unit;
  const lowering = await unit.lower();
  if (!job) return compilationOfIr(tools, triple, lowering);
  // The job is the program, its options, and `-x LANGUAGE FILE`.
  const options = job
    .slice(1, -3)
    .filter((word, at, all) => word !== "-discard-value-names" && !LINKS.includes(word) && !LINKS.includes(all[at - 1]))
    .map((word) => (word === "-S" ? "-emit-llvm" : word));
  return {
    triple,
    lowering,
    earliest: async () => String((await unit.lower(UNOPTIMIZED)).ir),
    optimize: (ir) => tools.run("clang", [...options, "-x", "ir", "-"], { input: ir, isQuiet: true }),
  };
}
