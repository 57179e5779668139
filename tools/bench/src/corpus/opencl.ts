import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseMir } from "@ssara/mir-ir";
import { floats, kernelSubject, type Subject } from "@ssara/program-generator";
import pLimit from "p-limit";
import { measureAssembly } from "../gpu/assembly.js";
import type { Settings } from "../settings.js";
import { llc, writeWhole } from "../tools.js";
import { type Case, fileOf, sizeOf } from "./case.js";
import { compileUnit, extractKernel, fetchPackage } from "./kernels.js";
import { corpusUnits, LIBCLC, type Unit } from "./recipe.js";

/** These also have their MIR before allocation in the cache. */
export interface OpenClCase extends Case {
  /** How many instructions that has. */
  readonly size: number;
}

/** A kernel that takes at least `fromVgprs` also gets a budget: this share of what it takes, in whole granules. */
const TIGHT = { fromVgprs: 40, share: 0.75, granule: 8 };
/** LLVM doubles `"amdgpu-num-vgpr"` on these, whose VGPRs and AGPRs share one file. */
const SHARED_FILE = /^gfx9(?:0a|4.|5.)$/;

const LAUNCH = { threads: 64, groups: [2], words: 1 << 14 };

/** The chosen cases for a processor, in order of name. Those that are not in the cache yet are built. */
export async function loadOpenClCases({ cache, only, jobs }: Settings, cpu: string): Promise<OpenClCase[]> {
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
  const savedOf = (unit: Unit, kernel: string): OpenClCase[] =>
    (JSON.parse(readFileSync(listOf(unit, kernel), "utf8")) as OpenClCase[]).map((each) => ({
      ...each,
      subject: subjectOf(unit, kernel),
    }));
  return units
    .flatMap((unit) => chosenOf(unit).flatMap((kernel) => savedOf(unit, kernel)))
    .filter(({ name }) => isChosen(name))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

function subjectOf({ integers }: Unit, kernel: string): Subject | undefined {
  const buffers = [1, 2].map((seed) => floats("fp32", LAUNCH.words, seed));
  return integers && kernelSubject(kernel, LAUNCH.threads, LAUNCH.groups, [...buffers, ...integers]);
}

async function buildCase(cache: string, each: Case, ir: string): Promise<{ built: OpenClCase; vgprs: number }> {
  const mir = await llc(each.cpu, ["-stop-before=greedy"], ir);
  writeWhole(fileOf(cache, each, "mir"), mir);
  writeWhole(fileOf(cache, each, "ll"), ir);
  const { vgprs } = measureAssembly(await llc(each.cpu, [], ir));
  return { built: { ...each, size: sizeOf(parseMir(mir)) }, vgprs };
}

async function buildCases(cache: string, cpu: string, kernel: string, ir: string): Promise<OpenClCase[]> {
  const free = await buildCase(cache, { name: `${kernel}.free`, cpu }, ir);
  if (free.vgprs < TIGHT.fromVgprs) return [free.built];
  const budget = TIGHT.granule * Math.ceil((free.vgprs * TIGHT.share) / TIGHT.granule);
  const limited = withBudget(ir, SHARED_FILE.test(cpu) ? budget / 2 : budget);
  const tight = await buildCase(cache, { name: `${kernel}.tight`, cpu, budget }, limited);
  // LLVM ignores a budget that conflicts with the kernel's use of LDS, and does not apply it to callees.
  return tight.vgprs > budget ? [free.built] : [free.built, tight.built];
}

function withBudget(ir: string, vgprs: number): string {
  const group = /^define .*amdgpu_kernel .* #(\d+)/m.exec(ir)?.[1];
  const opening = `\nattributes #${group} = {`;
  if (!ir.includes(opening)) throw new Error("the kernel has no attributes to add a budget to");
  return ir.replace(opening, `${opening} "amdgpu-num-vgpr"="${vgprs}"`);
}
