/* The kernels that rocPRIM and rocRAND, which are under the MIT licence, make of the files in `tools/bench/hip`. */
import { join } from "node:path";
import { floats, kernelSubject, type Subject } from "@ssara/program-generator";
import type { Settings } from "../settings.js";
import { condaFile, kept, printed, ROOT, run, writeWhole } from "../tools.js";
import { type Case, fileOf } from "./case.js";
import { fetchPackage, packageRoot } from "./kernels.js";

interface Kernel {
  readonly name: string;
  readonly symbol: string;
}

const SOURCES = ["statistics", "tables"];
const LIBRARIES = ["librocprim-dev", "librocrand-dev"];
/** A kernel with fewer lines of IR only sets up another, and leaves an allocator nothing to decide. */
const FEWEST_LINES = 200;
const KERNEL = /^define [^\n]*amdgpu_kernel void @(\w+).*?^}/gms;
const DRAW = { name: "drawPrices", threads: 256, steps: 16 };

export function hipSource(name: string): string {
  return join(ROOT, "tools/bench/hip", `${name}.hip`);
}

export async function hipFlags(cache: string, cpu: string): Promise<string[]> {
  for (const name of LIBRARIES) await fetchPackage(cache, name);
  return [
    ...["-O3", "-std=c++17", "-w", `--offload-arch=${cpu}`, "-mcode-object-version=5", "--rocm-path=/usr"],
    ...LIBRARIES.flatMap((name) => ["-isystem", join(packageRoot(cache, name), "usr/include")]),
    // Debian's are older than gfx942.
    `--rocm-device-lib-path=${condaFile("lib/amdgcn/bitcode")}`,
  ];
}

/** The chosen cases for a processor. A file that is not in the cache yet is compiled. */
export async function loadHipCases({ cache, only }: Settings, cpu: string): Promise<Case[]> {
  const cases: Case[] = [];
  for (const source of SOURCES) {
    const list = fileOf(cache, { name: `hip-${source}`, cpu }, "kernels.json");
    for (const kernel of await kept(list, () => extractKernels(cache, source, cpu)))
      cases.push({ name: kernel.name, cpu, dynamicLds: 0, subject: subjectOf(kernel) });
  }
  return cases.filter(({ name }) => only?.test(name) ?? true);
}

async function extractKernels(cache: string, source: string, cpu: string): Promise<Kernel[]> {
  console.log(`  compiling ${source}.hip`);
  const toIr = ["--offload-device-only", "-S", "-emit-llvm", hipSource(source), "-o", "-"];
  const module = (await run(["clang-22", ...(await hipFlags(cache, cpu)), ...toIr])).stdout.toString();
  const found = Array.from(module.matchAll(KERNEL), ([body, symbol]) => ({ symbol, lines: body.split("\n").length }));
  const kernels: Kernel[] = [];
  // A template has many instances that differ little, so the largest stands for them.
  for (const { symbol } of found.filter(({ lines }) => lines >= FEWEST_LINES).sort((a, b) => b.lines - a.lines)) {
    const name = `${source}-${await titleOf(symbol)}.free`;
    if (kernels.some((kernel) => kernel.name === name)) continue;
    const alone = ["opt-22", "-S", "-passes=internalize,globaldce", `-internalize-public-api-list=${symbol}`];
    writeWhole(fileOf(cache, { name, cpu }, "ll"), await printed(alone, module));
    kernels.push({ name, symbol });
  }
  return kernels;
}

/** The name of a kernel's template, or of its random number generator. */
async function titleOf(symbol: string): Promise<string> {
  const signature = await printed(["llvm-cxxfilt-22", symbol]);
  return (/(\w+)_engine/.exec(signature) ?? /(\w+?)(?:_kernel)?[<(]/.exec(signature))?.[1] ?? symbol;
}

/** rocPRIM's own kernels take structures that only its host code can fill. */
function subjectOf({ symbol }: Kernel): Subject | undefined {
  if (!symbol.includes(DRAW.name)) return undefined;
  const results = [1, 2].map((seed) => floats("fp32", DRAW.threads, seed));
  return kernelSubject(symbol, DRAW.threads, [1], [1, DRAW.steps, ...results]);
}
