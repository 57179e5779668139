import { join } from "node:path";
import type { MirModule } from "@ssara/mir-ir";
import type { Subject } from "@ssara/program-generator";
import { sum } from "../numbers.js";

/**
 * How a kernel is compiled. `free` is as its source stands and `tight` has a budget that the benchmark adds. A Triton
 * kernel is `hinted` with its `waves_per_eu`, and `unhinted` with Triton's default.
 */
export type Mode = "free" | "tight" | "hinted" | "unhinted";

/** What Triton hands to its code generator, which is also what `ssara triton --answer` takes. */
export interface TritonKernel {
  readonly ir: string;
  readonly triple: string;
  readonly processor: string;
  readonly features: string;
  readonly flags: readonly string[];
  readonly fusesFloats: boolean;
  readonly lds: number;
}

export interface Case {
  /** The kernel's name, a dot and the mode. */
  readonly name: string;
  readonly cpu: string;
  /** The most VGPRs that a tight case may use. */
  readonly budget?: number | null;
  /** Where the launch is known to have the largest work-groups that the kernel allows: the LDS that it asks for. */
  readonly dynamicLds?: number;
  readonly triton?: { readonly kernel: TritonKernel; readonly assembly: string };
  /** A small launch for the emulator. */
  readonly subject?: Subject;
}

export function kernelOf({ name }: Pick<Case, "name">): string {
  return name.slice(0, name.lastIndexOf("."));
}

export function modeOf({ name }: Pick<Case, "name">): Mode {
  return name.slice(name.lastIndexOf(".") + 1) as Mode;
}

/** A file of a case in the cache, such as its `ll`. */
export function fileOf(cache: string, { name, cpu }: Pick<Case, "name" | "cpu">, extension: string): string {
  return join(cache, cpu, `${name}.${extension}`);
}

export function sizeOf(module: MirModule): number {
  return sum(module.functions.flatMap((fn) => fn.blocks.map((block) => block.instructions().length)));
}
