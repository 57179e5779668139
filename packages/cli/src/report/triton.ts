// Reports on Triton's kernels, compiled as the module `ssara_triton` has them compiled.
import { createHash } from "node:crypto";
import { join } from "node:path";
import type { TargetOptions } from "@ssara/pipeline";
import { GPU_TRIPLE } from "../compile/source.js";
import { Toolchain } from "../compile/toolchain.js";
import { debugSettings } from "../debug/options.js";
import { Failure } from "../failure.js";
import { readInput } from "../files.js";
import type { BackEnd } from "../launcher/route.js";
import type { Settings } from "../launcher/settings.js";
import { readPluginOptions } from "../plugin/options.js";
import { type Kernel, loweringOf } from "../triton/kernel.js";
import { type Compilation, compilationOfIr } from "./compilation.js";
import { explainCompiled } from "./explain.js";
import { saveReport } from "./folder.js";

const ENDING = /\.llir$/;
const HASH_DIGITS = 8;

export function isInTritonCache(path: string): boolean {
  return ENDING.test(path);
}

/** Triton's cache has each kernel's processor and LDS in a file beside its IR. */
export async function cachedKernel(path: string, { cpu }: TargetOptions): Promise<Kernel> {
  const ir = await readInput(path);
  const beside = path.replace(ENDING, ".json");
  let facts: Record<string, unknown> | null;
  try {
    facts = JSON.parse(await readInput(beside));
  } catch (error) {
    if (!(error instanceof Failure || error instanceof SyntaxError)) throw error;
    facts = null;
  }
  const { arch: processor, shared: lds, enable_fp_fusion: fusesFloats } = facts ?? {};
  if (typeof processor !== "string" || !processor.startsWith("gfx") || typeof lds !== "number")
    throw new Failure(
      `${beside} does not give the AMD processor and the LDS of ${path}, as in Triton's cache\n` +
        "To report on the IR alone, give -x ll, --mcpu and --dynamic-lds.",
    );
  if (cpu && cpu !== processor) throw new Failure(`Triton compiled ${path} for ${processor}, not for ${cpu}`);
  const features = processor.startsWith("gfx11") ? "-real-true16" : "";
  return { ir, triple: GPU_TRIPLE, processor, features, flags: [], fusesFloats: fusesFloats !== false, lds };
}

/** @param passed More flags for llc. */
export async function compilationOfKernel(
  tools: Toolchain,
  kernel: Kernel,
  passed: readonly string[] = [],
): Promise<Compilation> {
  const { ir, flags } = await loweringOf(kernel, await tools.find("llc"), await tools.versionOf("llc"), tools.signal);
  return compilationOfIr(tools, kernel.triple, { ir, flags: [...flags, ...passed] });
}

/**
 * Keeps a kernel's report, if the settings ask for one. An autotuner compiles many variants under one name, so each is
 * known by a hash of its code.
 *
 * @returns A warning if that fails, which takes nothing from the kernel.
 */
export async function reportOnKernel(
  kernel: Kernel,
  settings: Settings,
  { binFolder }: BackEnd,
  signal: AbortSignal,
): Promise<string> {
  const { reportFolder, target, effort, debug } = readPluginOptions(settings.words);
  if (!reportFolder) return "";
  const tools = new Toolchain({ llc: join(binFolder, "llc") }, signal);
  const unit = `variant ${createHash("sha256").update(kernel.ir).digest("hex").slice(0, HASH_DIGITS)}`;
  const unheard = { ...(await debugSettings(debug)), beforePass: undefined, onPass: undefined };
  const wishes = { options: { target, effort }, debug: unheard, triesBudgets: true };
  try {
    for (const report of await explainCompiled(tools, unit, await compilationOfKernel(tools, kernel), wishes))
      await saveReport(reportFolder, { ...report, unit });
    return "";
  } catch (error) {
    if (settings.isStrict || !(error instanceof Failure)) throw error;
    return `warning: ssara: a kernel has no report: ${error.message}\n`;
  }
}
