import { Instruction, type MachineFunction, OperandFlag, PhysicalOperand, parseMir, printMir } from "@ssara/mir-ir";
import { llc } from "@ssara/test-support";
import fc from "fast-check";
import { amdgpuTarget } from "../index.js";
import { load } from "./fixtures.js";

const sometimes = <T>(values: fc.Arbitrary<T>) => fc.option(values, { nil: undefined, freq: 2 });
const upTo = (min: number, max: number) => fc.noBias(fc.integer({ min, max }));
const oneOrTwo = (values: fc.Arbitrary<number>) =>
  fc.oneof(
    values.map(String),
    fc.tuple(values, values).map((pair) => pair.sort((a, b) => a - b).join()),
  );
const groupSize = fc.constantFrom(1, 32, 64, 65, 96, 128, 192, 256, 320, 448, 512, 640, 768, 1024, 2048);

const variants = fc.record({
  isCallable: upTo(0, 2).map((roll) => roll === 0),
  attributes: fc.record({
    "amdgpu-num-vgpr": sometimes(upTo(8, 280)),
    "amdgpu-num-sgpr": sometimes(fc.oneof(upTo(16, 120), upTo(16, 120), upTo(0, 2))),
    "amdgpu-waves-per-eu": sometimes(oneOrTwo(fc.oneof(upTo(1, 8), upTo(1, 21)))),
    "amdgpu-flat-work-group-size": sometimes(fc.tuple(fc.oneof(fc.constant(1), groupSize), groupSize).map(String)),
    "amdgpu-agpr-alloc": sometimes(fc.oneof(fc.constant("0"), oneOrTwo(upTo(0, 20)), oneOrTwo(upTo(0, 300)))),
    "amdgpu-no-flat-scratch-init": sometimes(fc.constant("")),
  }),
  dynamicVgprBlock: sometimes(fc.constantFrom(16, 32)),
  ldsBytes: sometimes(fc.oneof(upTo(1, 8000), upTo(1, 32768))),
  stackAlignment: sometimes(fc.constantFrom(4, 8, 16, 32, 128)),
  dropsInfo: upTo(0, 5).map((roll) => roll === 0),
  /** How much of each bank's budget the function uses, in percent. */
  use: fc.array(upTo(0, 100), { minLength: 3, maxLength: 3 }),
});
type Variant = typeof variants extends fc.Arbitrary<infer T> ? T : never;

function irOf({ isCallable, attributes, ldsBytes, stackAlignment }: Variant, index: number, isHsa: boolean): string {
  const graphics = isCallable ? ["ccc", "amdgpu_gfx"] : ["amdgpu_ps", "amdgpu_cs", "amdgpu_gs", "amdgpu_kernel"];
  const convention = isHsa ? (isCallable ? "ccc" : "amdgpu_kernel") : graphics[index % graphics.length];
  const list = Object.entries(attributes).flatMap(([key, value]) => (value === undefined ? [] : `"${key}"="${value}"`));
  const lines = [`define ${convention} void @f${index}() ${list.join(" ")} {`];
  if (ldsBytes && convention === "amdgpu_kernel") {
    lines.unshift(`@lds${index} = internal addrspace(3) global [${ldsBytes} x i8] poison`);
    lines.push(`store volatile i8 0, ptr addrspace(3) @lds${index}`);
  }
  if (stackAlignment && isCallable) {
    lines.push(`%a = alloca i32, align ${stackAlignment}, addrspace(5)`, "store volatile i32 0, ptr addrspace(5) %a");
  }
  return [...lines, "ret void", "}"].join("\n");
}

function replaceCode(fn: MachineFunction, code: readonly Instruction[]): void {
  const [block] = fn.blocks;
  for (const instr of block.instructions()) if (instr !== block.last) instr.remove();
  for (const instr of code) block.insert(instr, block.last);
}

function flatLoad(): Instruction {
  const body = "$vgpr0 = FLAT_LOAD_DWORD undef $vgpr0_vgpr1, 0, 0, implicit $exec, implicit $flat_scr";
  return load("gfx900", { body }).code[0];
}

/** What a sweep compared, and where it differed from llc. */
export interface SweepResult {
  readonly budgets: number;
  readonly occupancies: number;
  readonly differences: string[];
}

/**
 * Compiles functions with random attributes, and compares two things with llc. Its dead code elimination keeps exactly
 * the writes to reserved registers, which shows the budgets. Its assembly states the occupancy.
 */
export function sweep(triple: string, cpu: string, features: string, count: number, seed: number): SweepResult {
  const flags = [`-mtriple=${triple}`, `-mcpu=${cpu}`, `-mattr=${features}`];
  const options = { triple, cpu, features };
  const samples = fc.sample(variants, { numRuns: count, seed });
  if (cpu === "gfx1200" && features === "+wavefrontsize32" && triple.endsWith("amdpal")) {
    for (const { attributes, dynamicVgprBlock } of samples)
      attributes["amdgpu-dynamic-vgpr-block-size"] = dynamicVgprBlock;
  }
  const sources = samples.map((variant, index) => irOf(variant, index, triple.endsWith("amdhsa")));
  const mir = llc(sources.join("\n"), "-x=ir", "-stop-before=greedy", ...flags);
  const differences: string[] = [];
  const differ = (index: number, what: string) =>
    differences.push(`${flags.join(" ")} ${/define.*/.exec(sources[index])}: ${what}`);

  const probe = parseMir(mir);
  const expected = probe.functions.map((fn, index) => {
    if (samples[index].dropsInfo) fn.fields.set("machineFunctionInfo", undefined);
    const target = amdgpuTarget(fn, options);
    const names = target.banks.flatMap((bank) => {
      const dword = target.plainClass(bank, 1);
      return dword?.firstUnits.map((unit) => target.registerName(dword, unit)) ?? [];
    });
    const allocatable = new Set(target.banks.flatMap((bank) => target.budget(bank).units));
    const write = (name: string) => new Instruction("IMPLICIT_DEF", [new PhysicalOperand(name, OperandFlag.Def)]);
    replaceCode(fn, [...names, "m0", "scc", "mode", "exec_lo"].map(write));
    const unitOf = (name: string) => target.registerUnits(name)?.[0] ?? -1;
    if (names.some((name) => allocatable.has(unitOf(name)) === target.isReserved(unitOf(name)))) {
      differ(index, "the budget is not what is unreserved");
    }
    return [...names, "m0", "scc", "mode", "exec_lo"].filter((name) => target.isReserved(unitOf(name)));
  });
  const bodies = llc(printMir(probe), "-run-pass=dead-mi-elimination", ...flags).split(/^body:/m);
  expected.forEach((ours, index) => {
    const theirs = [...bodies[index + 1].matchAll(/\$(\w+) = IMPLICIT_DEF/g)].map((match) => match[1]);
    const odd = [...ours.filter((name) => !theirs.includes(name)), ...theirs.filter((name) => !ours.includes(name))];
    if (odd.length > 0) differ(index, `we reserve ${ours.length} and llc ${theirs.length}: ${odd.slice(0, 4)}`);
  });

  const loaded = parseMir(mir);
  const occupancies = loaded.functions.map((fn, index) => {
    const target = amdgpuTarget(fn, options);
    const highest = target.banks.flatMap((bank) => {
      const units = target.budget(bank).units.filter((unit) => bank.index > 0 || unit < 106);
      const unit = units[Math.floor(((units.length - 1) * samples[index].use[bank.index]) / 100)];
      return unit === undefined ? [] : `${bank.name}${unit - bank.firstUnit}`;
    });
    const writes = ["vcc", ...highest].map((name) => new PhysicalOperand(name, OperandFlag.Def | OperandFlag.Implicit));
    const isEntry = fn.fields.map("machineFunctionInfo").isEntryFunction === "true";
    const code = [new Instruction("S_NOP", [{ kind: "immediate", value: 0 }, ...(isEntry ? writes : [])])];
    if (index % 2 === 1 && triple.endsWith("amdhsa") && cpu !== "tahiti") code.push(flatLoad());
    replaceCode(fn, code);
    return amdgpuTarget(fn, options).occupancy;
  });
  const reports = llc(printMir(loaded), "-start-before=greedy", ...flags)
    .split(/^f\d+:/m)
    .slice(1);
  let compared = 0;
  reports.forEach((report, index) => {
    const stated = /; Occupancy: (\d+)/.exec(report);
    if (!stated) return;
    const used = ["numbered_sgpr", "num_vgpr", "num_agpr"].map((key) =>
      Number(report.split(`.${key}, `)[1].split("\n")[0]),
    );
    const ours = occupancies[index]?.launch?.compilerWaves(used);
    if (ours !== Number(stated[1])) differ(index, `${ours} waves with ${used}, but llc says ${stated[1]}`);
    compared++;
  });
  return { budgets: expected.length, occupancies: compared, differences };
}
