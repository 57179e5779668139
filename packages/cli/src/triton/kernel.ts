// Turns the LLVM IR of a Triton kernel into assembly, as Triton's own code generator would but for the allocator.
import { join } from "node:path";
import type { Lowering } from "../compile/source.js";
import { Failure } from "../failure.js";
import { causeIn, runProgram } from "../launcher/programs.js";
import type { BackEnd } from "../launcher/route.js";
import { respellNewer, respellTriple } from "../respell/respell.js";
import { whatWasMisread } from "../respell/unknown.js";
import { exposeOffsets } from "./swizzles.js";

/** What Triton tells its code generator besides the IR. */
export interface Kernel {
  readonly ir: string;
  readonly triple: string;
  readonly processor: string;
  readonly features: string;
  /** The names of LLVM's options that are turned on. */
  readonly flags: readonly string[];
  readonly fusesFloats: boolean;
  /** The bytes of LDS that the launch asks for. */
  readonly lds: number;
}

/**
 * Triton also sets its machine's NoNaNsFPMath. That has no effect, since LLVM resets it from each function's
 * attributes, whereas llc's flag of that name would set the attribute and remove tests for NaN.
 */
const AS_TRITON = ["-O3", "-relocation-model=pic", "-trap-unreachable"];
/** LLVM 22's scheduler looks at instructions that are not ready, which Triton 3.6's does not, and so raises the pressure. */
const PENDING_LIMIT = "-amdgpu-scheduler-pending-queue-limit";
/** A definition up to its group of attributes, which follows the last parameter. */
const DEFINITION = /^(define .*\)[^()#]*)#(\d+)/gm;

/** LLVM sees no LDS that is asked for at the launch, and Triton inlines every function that does not forbid it. */
function annotated(module: string, lds: number): string {
  const forbidding = new Set(Array.from(module.matchAll(/^attributes #(\d+) .*\bnoinline\b/gm), ([, group]) => group));
  return module.replace(DEFINITION, (whole, start: string, group: string) => {
    if (/^define [^@]*\bamdgpu_kernel\b/.test(start)) return `${start}"ssara-dynamic-lds"="${lds}" #${group}`;
    return forbidding.has(group) ? whole : `${start}alwaysinline #${group}`;
  });
}

/** The IR and the flags with which llc compiles the kernel as Triton would. */
export async function loweringOf(
  { ir, triple, processor, features, flags, fusesFloats, lds }: Kernel,
  llc: string,
  version: string,
  signal: AbortSignal,
): Promise<Lowering> {
  // A vendor's snapshot may lack the option, whatever its number.
  const { output: options } = await runProgram([llc, "--help-hidden"], signal, { input: "", holds: "all" });
  return {
    ir: Buffer.from(annotated(exposeOffsets(respellNewer(ir, version)), lds)),
    flags: [
      ...[...AS_TRITON, `-mtriple=${respellTriple(triple)}`, `-mcpu=${processor}`, `-mattr=${features}`],
      ...(options.includes(PENDING_LIMIT) ? [`${PENDING_LIMIT}=0`] : []),
      ...(fusesFloats ? ["-fp-contract=fast"] : []),
      ...flags.map((name) => `-${name}`),
    ],
  };
}

/** Fails with the cause if this LLVM cannot compile the kernel. */
export async function assemblyOf(
  kernel: Kernel,
  { version, binFolder, plugin }: BackEnd,
  signal: AbortSignal,
): Promise<{ assembly: string; messages: string }> {
  const llc = join(binFolder, "llc");
  const { ir, flags } = await loweringOf(kernel, llc, version, signal);
  const input = String(ir);
  const outcome = await runProgram([llc, "-load", plugin, ...flags], signal, { input, holds: "all" });
  if (outcome.status !== 0) throw new Failure(`LLVM ${version} failed on its IR: ${causeIn(outcome)}`);
  const messages = String(outcome.messages);
  const misread = whatWasMisread(input, outcome.output, messages);
  if (misread) throw new Failure(`LLVM ${version} does not know ${misread}`);
  return { assembly: String(outcome.output), messages };
}
