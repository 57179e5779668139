import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { tritonSample } from "@ssara/program-generator";
import type { Settings } from "../settings.js";
import { condaFile, ROOT, run, withScratchFolder, writeWhole } from "../tools.js";
import { type Case, fileOf } from "./case.js";
import { tritonVariants, type Variant } from "./triton-variants.js";

type Compiled = NonNullable<Case["triton"]>;

/** Each Triton kernel with its hint and without. Those that are not in the cache yet are compiled. */
export async function loadTritonCases({ cache, only }: Settings, cpu: string): Promise<Case[]> {
  const variants = tritonVariants(cpu)
    .flatMap((variant) => [
      { ...variant, name: `${variant.name}.hinted` },
      { ...variant, name: `${variant.name}.unhinted`, options: { ...variant.options, waves_per_eu: 0 } },
    ])
    .filter(({ name }) => only?.test(name) ?? true);
  const savedAs = ({ name }: Variant): string => fileOf(cache, { name, cpu }, "triton.json");
  const missing = variants.filter((variant) => !existsSync(savedAs(variant)));
  for (const [at, compiled] of (await compileVariants(missing, cpu)).entries()) {
    writeWhole(fileOf(cache, { name: missing[at].name, cpu }, "ll"), selfContained(compiled));
    writeWhole(savedAs(missing[at]), JSON.stringify(compiled));
  }
  return variants.map((variant) => {
    const triton = JSON.parse(readFileSync(savedAs(variant), "utf8")) as Compiled;
    const [subject] = tritonSample(variant.name, triton.kernel.ir, cpu).subjects;
    return { name: variant.name, cpu, dynamicLds: triton.kernel.lds, triton, subject };
  });
}

async function compileVariants(variants: readonly Variant[], cpu: string): Promise<Compiled[]> {
  if (variants.length === 0) return [];
  console.log(`  compiling ${variants.length} kernels with Triton`);
  const python = [condaFile("bin/python"), "-B", join(ROOT, "tools/bench/triton/compile.py"), cpu];
  return withScratchFolder(async (folder) => {
    const settings = [`TRITON_CACHE_DIR=${folder}`, "TRITON_DISABLE_LINE_INFO=1"];
    const { stdout } = await run(["env", ...settings, ...python], { input: JSON.stringify(variants) });
    return JSON.parse(stdout.toString()) as Compiled[];
  });
}

/** Triton names the processor and the LDS outside the module. */
function selfContained({ kernel: { ir, processor, lds } }: Compiled): string {
  return ir.replace('"amdgpu-flat-work-group-size"', `"target-cpu"="${processor}" "ssara-dynamic-lds"="${lds}" $&`);
}
