import { readdirSync, readFileSync } from "node:fs";
import { describeWithLlvm, llc, runTool } from "@ssara/test-support";
import { expect, test } from "vitest";
import { allocate, checkModule, parseMir, statisticsOf } from "./index.js";

const KERNELS = new URL("../../../examples/kernels/", import.meta.url);

const cases = readdirSync(KERNELS)
  .filter((file) => /\.(cl|ll)$/.test(file))
  .flatMap((file) => {
    const source = readFileSync(new URL(file, KERNELS), "utf8");
    const cpus = /cpus: (.*)/.exec(source)[1].split(" ");
    const wave64 = cpus.includes("gfx1030") ? [["gfx1030", "+wavefrontsize64"]] : [];
    return [...cpus.map((cpu) => [cpu, ""]), ...wave64].map(([cpu, features]) => ({ file, source, cpu, features }));
  });

function scheduled({ file, source, cpu, features }, ...clangFlags) {
  const wave = features ? ["-mwavefrontsize64"] : [];
  const clang = ["-x", "cl", "--target=amdgcn-amd-amdhsa", "-nogpulib", "-O3", `-mcpu=${cpu}`, "-S", "-emit-llvm"];
  const ir = file.endsWith(".ll")
    ? source
    : runTool("clang-22", [...clang, ...wave, ...clangFlags, "-", "-o", "-"], source);
  return llc(ir, "-x=ir", `-mcpu=${cpu}`, `-mattr=${features}`, "-stop-before=greedy");
}

function allocated(mir, target) {
  const result = allocate(mir, { target, verify: true });
  const errors = checkModule(parseMir(mir), parseMir(result.mir), { target, requirePhysical: true });
  expect(errors.map(({ message }) => message)).toEqual([]);
  // llc reserves VGPRs while it finds lanes for scalar spills, and its verifier then rejects `renamable` on them.
  const verify = /SI_SPILL_S\d+_SAVE/.test(result.mir) ? [] : ["-verify-machineinstrs"];
  const flags = [`-mcpu=${target.cpu}`, `-mattr=${target.features}`, "-start-before=greedy", ...verify];
  expect(llc(result.mir, ...flags)).toMatch(/s_endpgm|s_setpc|return to shader/);
  return result.functions.map(statisticsOf);
}

describeWithLlvm("the example kernels", () => {
  test.each(cases)("$file is proved right on $cpu $features, also with a quarter fewer VGPRs", (each) => {
    const mir = scheduled(each);
    const target = { cpu: each.cpu, features: each.features };
    const vgprsOf = (functions) => Math.max(...functions.map(({ banks }) => banks[1].used));
    const used = vgprsOf(allocated(mir, target));
    if (used < 24) return;
    const vgpr = Math.ceil(0.75 * used);
    const tight = allocated(mir, { ...target, limits: { vgpr } });
    expect(vgprsOf(tight)).toBeLessThanOrEqual(vgpr);
  });

  test("debug values follow their values, and never change the code", () => {
    const each = cases.find(({ file, cpu }) => file === "divergence.cl" && cpu === "gfx900");
    const mir = scheduled(each, "-g");
    const withoutDebug = (text) => text.replace(/^ *DBG_.*\n/gm, "");
    for (const vgpr of [256, 8]) {
      const target = { limits: { vgpr } };
      const result = allocate(mir, { target, verify: true }).mir;
      expect(result).toMatch(/DBG_VALUE \$vgpr/);
      expect(withoutDebug(result)).toBe(allocate(withoutDebug(mir), { target }).mir);
      expect(llc(result, "-start-before=greedy", "-verify-machineinstrs")).toContain("DEBUG_VALUE");
    }
  });
});
