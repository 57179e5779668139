import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type MirModule, parseMir } from "@ssara/mir-ir";
import pLimit from "p-limit";
import { type Figures, measureAssembly } from "../assembly.js";
import { sum } from "../numbers.js";
import type { Settings } from "../settings.js";
import { llc, writeWhole } from "../tools.js";
import { compileUnit, extractKernel, fetchPackage } from "./kernels.js";
import { corpusUnits, LIBCLC, type Unit } from "./recipe.js";
import { compileVariant, tritonVariants } from "./triton.js";

/** A kernel, with or without a budget. */
export interface Case {
  /** The kernel's name, then `.free`, or `.tight` if it was given a budget. */
  readonly name: string;
  readonly cpu: string;
  /** The most VGPRs that a tight case may use. */
  readonly budget: number | null;
  /** How many instructions it has just before register allocation. */
  readonly size: number;
  /** From one uninterrupted run of llc. */
  readonly greedy: Figures;
}

/** A kernel that takes at least `fromVgprs` also gets a budget: this share of what it takes, in whole granules. */
const TIGHT = { fromVgprs: 40, share: 0.75, granule: 8 };
/** LLVM doubles `"amdgpu-num-vgpr"` on these, whose VGPRs and AGPRs share one file. */
const SHARED_FILE = /^gfx9(?:0a|4.|5.)$/;

/** The files of a case: its LLVM IR, and the MIR that ssara gets of it. */
export function inputsOf(cache: string, { name, cpu }: Pick<Case, "name" | "cpu">): { ir: string; ours: string } {
  return { ir: join(cache, cpu, `${name}.ll`), ours: join(cache, cpu, `${name}.mir`) };
}

export function sizeOf(module: MirModule): number {
  return sum(module.functions.flatMap((fn) => fn.blocks.map((block) => block.instructions().length)));
}

/** The chosen cases for a processor, in order of name. Those that are not in the cache yet are built. */
export async function loadCases({ cache, only, jobs }: Settings, cpu: string): Promise<Case[]> {
  const isChosen = (name: string): boolean => only?.test(name) ?? true;
  const chosenOf = ({ prefix, kernels }: Unit): string[] =>
    kernels.filter((kernel) => isChosen(`${prefix}-${kernel}.free`) || isChosen(`${prefix}-${kernel}.tight`));
  const listOf = ({ prefix }: Unit, kernel: string): string => join(cache, cpu, `${prefix}-${kernel}.cases.json`);
  const missingOf = (unit: Unit): string[] => chosenOf(unit).filter((kernel) => !existsSync(listOf(unit, kernel)));

  const units = corpusUnits();
  const unbuilt = units.filter((unit) => missingOf(unit).length > 0);
  for (const name of unbuilt.flatMap((unit) => [LIBCLC, unit.debianPackage])) await fetchPackage(cache, name);
  await pLimit(jobs).map(unbuilt, async (unit) => {
    const bitcode = await compileUnit(cache, unit, cpu);
    for (const kernel of missingOf(unit)) {
      const name = `${unit.prefix}-${kernel}`;
      console.log(`  building ${name}`);
      const ir = await extractKernel(bitcode, unit, kernel, cpu);
      writeWhole(listOf(unit, kernel), JSON.stringify(await buildCases(cache, cpu, name, ir)));
    }
  });
  return units
    .flatMap((unit) => chosenOf(unit).flatMap((each) => JSON.parse(readFileSync(listOf(unit, each), "utf8")) as Case[]))
    .filter(({ name }) => isChosen(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** The same for the Triton kernels. Their `waves_per_eu` is their budget, so they have no tight cases. */
export function loadTritonCases({ cache, only, jobs }: Settings, cpu: string): Promise<Case[]> {
  const variants = tritonVariants(cpu).filter(({ name }) => only?.test(`${name}.free`) ?? true);
  return pLimit(jobs).map(variants, async (variant) => {
    const saved = join(cache, cpu, `${variant.name}.case.json`);
    if (!existsSync(saved)) {
      console.log(`  building ${variant.name}`);
      const ir = await compileVariant(cache, variant, cpu);
      writeWhole(
        saved,
        JSON.stringify(await buildCase(cache, { name: `${variant.name}.free`, cpu, budget: null }, ir)),
      );
    }
    return JSON.parse(readFileSync(saved, "utf8")) as Case;
  });
}

async function buildCase(cache: string, each: Pick<Case, "name" | "cpu" | "budget">, ir: string): Promise<Case> {
  const inputs = inputsOf(cache, each);
  const mir = await llc(each.cpu, ["-stop-before=greedy"], ir);
  writeWhole(inputs.ours, mir);
  writeWhole(inputs.ir, ir);
  return { ...each, size: sizeOf(parseMir(mir)), greedy: measureAssembly(await llc(each.cpu, [inputs.ir])) };
}

async function buildCases(cache: string, cpu: string, kernel: string, ir: string): Promise<Case[]> {
  const free = await buildCase(cache, { name: `${kernel}.free`, cpu, budget: null }, ir);
  if (free.greedy.vgprs < TIGHT.fromVgprs) return [free];
  const budget = TIGHT.granule * Math.ceil((free.greedy.vgprs * TIGHT.share) / TIGHT.granule);
  const limited = withBudget(ir, SHARED_FILE.test(cpu) ? budget / 2 : budget);
  const tight = await buildCase(cache, { name: `${kernel}.tight`, cpu, budget }, limited);
  // LLVM ignores a budget that conflicts with the kernel's use of LDS, and does not apply it to callees.
  return tight.greedy.vgprs > budget ? [free] : [free, tight];
}

function withBudget(ir: string, vgprs: number): string {
  const group = /^define .*amdgpu_kernel .* #(\d+)/m.exec(ir)?.[1];
  const opening = `\nattributes #${group} = {`;
  if (!ir.includes(opening)) throw new Error("the kernel has no attributes to add a budget to");
  return ir.replace(opening, `${opening} "amdgpu-num-vgpr"="${vgprs}"`);
}
