import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describeWithLlvm, runTool } from "@ssara/test-support";
import { expect, it } from "vitest";
import { emptyFolder, ssara } from "../testing/command.js";
import { describeWithPlugin } from "../testing/plugin.js";

const EACH = '_Pragma("unroll") for (int i = 0; i < 70; i++)';
const BODY = `{
  int t = __builtin_amdgcn_workitem_id_x();
  float sums[70] = {0};
  for (int r = 0; r < n; r++) ${EACH} sums[i] += DATA[t * r + 67 * i];
  ${EACH} out[t + 256 * i] = sums[i];
}`;
// HIP's headers define it so.
const HIP = `#define __global__ __attribute__((global))
#define BOUNDS(threads, waves, ...) __attribute__((amdgpu_flat_work_group_size(1, threads), amdgpu_waves_per_eu(waves)))
#define __launch_bounds__(...) BOUNDS(__VA_ARGS__, 0)
#define DATA tile
extern __attribute__((shared)) float tile[];
`;
const ON_HIP = ["--", "-nogpuinc", "-nogpulib"];

/** Checks that each row, followed word for word, gives that row. Returns the kernel's report. */
function follow(name: string, source: string, own: string[], passed: string[] = [], write = inPlace) {
  const cwd = emptyFolder();
  const report = (text: string, ...args: string[]) => {
    writeFileSync(join(cwd, name), text);
    const { stdout, stderr } = ssara(["report", name, "--json", ...args, ...passed], { cwd });
    expect(stderr).toBe("");
    return JSON.parse(stdout).functions.find((each) => !each.name.startsWith("__clang"));
  };
  const first = report(source, ...own);
  const rows = first.budgets.filter(({ attribute }) => attribute !== undefined);
  expect(rows.length).toBeGreaterThan(0);
  for (const { attribute, replaces, drops, isRecompiled, waves, memorySpills, scratch, cycles } of rows) {
    const kept = drops.reduce((line, option) => line.replace(option, ""), own.join(" "));
    const followed = report(write(source, attribute, replaces), ...kept.split(" ").filter(Boolean), "--no-budgets");
    expect(followed, attribute).toMatchObject({ waves, memorySpills, scratch, cycles: { total: cycles } });
    expect(isRecompiled).toBe(true);
  }
  return first;
}

function inPlace(source: string, attribute: string, replaces: string[]): string {
  for (const old of replaces) expect(source).toContain(old);
  return replaces.reduce((text, old, at) => text.replace(old, at === 0 ? attribute : ""), source);
}

describeWithLlvm("each budget's row, followed word for word, gives that row", () => {
  it("in OpenCL, with a limit on the command line", () => {
    const source = `kernel __attribute__((reqd_work_group_size(256, 1, 1), /* tuned */
  amdgpu_waves_per_eu( 4 )))
void k(global float *out, global float *DATA, int n) ${BODY}`;
    const { budgets, banks } = follow("k.cl", source, ["--mcpu", "gfx942", "--vgprs", "70"]);
    expect(banks[1].reason).toBe("--vgprs 70");
    expect(budgets.at(-1)).toMatchObject({
      attribute: "amdgpu_waves_per_eu(8)",
      replaces: ["amdgpu_waves_per_eu( 4 )"],
      drops: ["--vgprs 70"],
    });
  });

  it("in HIP, where __launch_bounds__ has the waves and the launch has the LDS", () => {
    const source = `${HIP}__global__ void __launch_bounds__(2 * 256, 8) k(float *out, int n) ${BODY}`;
    const { budgets, launch } = follow("k.hip", source, ["--mcpu", "gfx942", "--dynamic-lds", "16384"], ON_HIP);
    expect(launch.tiers).toEqual([2, 4, 6, 8]);
    expect(budgets.filter(({ waves }) => waves % 2 === 1)).toEqual([]);
    expect(budgets[0].replaces).toEqual(["__launch_bounds__(2 * 256, 8)"]);
  });

  it("in Triton, without line information and from its cache", () => {
    const source = `kernel void k(global float *out, local float *DATA, int n) ${BODY}`;
    const clang = "-x cl --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -S -emit-llvm - -o -".split(" ");
    const ir = runTool("clang-22", clang, source).replaceAll('"target-cpu"', '"amdgpu-waves-per-eu"="8, 8" $&');
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "k.llir"), ir);
    expect(ssara(["report", "k.llir"], { cwd }).stderr).toContain("k.json does not give the AMD processor and the LDS");
    writeFileSync(join(cwd, "k.json"), JSON.stringify({ arch: "gfx942", shared: 16384 }));
    const { stdout } = ssara(["report", "k.llir"], { cwd });
    expect(stdout).toMatch(
      /^k \(gfx942\): .* 4 waves\n.*the bound is 16384 bytes of LDS.*Unset TRITON_DISABLE_LINE_INFO/ms,
    );
    expect(stdout).not.toMatch(/For \d waves|-g |amdgpu-waves/);

    const asTriton = (text: string, attribute: string, [old]: string[]) => {
      expect(old).toBe("waves_per_eu=8");
      return text.replaceAll('"8, 8"', attribute.replace(/waves_per_eu=(\d)/, '"$1, $1"'));
    };
    follow("k.ll", readFileSync(join(cwd, "k.llir"), "utf8"), ["--dynamic-lds", "1024"], [], asTriton);
  });
});

describeWithPlugin("the assembly of a kernel that follows a row", () => {
  it("has the row's registers, and scratch only if the row has", () => {
    const cwd = emptyFolder();
    const annotated = '__attribute__((annotate("ssara-dynamic-lds", 16384)))';
    const source = `${HIP}__global__ void ${annotated} __launch_bounds__(512, 8) k(float *out, int n) ${BODY}`;
    const run = (text: string, ...args: string[]) => {
      writeFileSync(join(cwd, "k.hip"), text);
      return ssara([...args, "k.hip", "--mcpu", "gfx942", ...ON_HIP], { cwd }).stdout;
    };
    const [{ budgets }] = JSON.parse(run(source, "report", "--json")).functions;
    expect(new Set(budgets.map(({ scratch }) => scratch > 0)).size).toBe(2);
    for (const { attribute = "", replaces = [], used, scratch } of budgets) {
      const assembly = run(inPlace(source, attribute, replaces), "compile", "-o", "-");
      expect(assembly).toContain(`; NumVgprs: ${used.vgpr}\n`);
      expect(assembly.includes("; ScratchSize: 0\n")).toBe(scratch === 0);
    }
  });
});

describeWithLlvm("advice on a HIP kernel without bounds", () => {
  it("promises no wave while its LDS is unknown, and offers smaller work-groups for its spills", () => {
    const cwd = emptyFolder();
    writeFileSync(join(cwd, "k.hip"), `${HIP}__global__ void k(float *out, int n) ${BODY}`);
    const { stdout } = ssara(["report", "k.hip", "--mcpu", "gfx900", ...ON_HIP], { cwd });
    expect(stdout).toContain("at most 4 waves");
    expect(stdout).toContain('write __attribute__((annotate("ssara-dynamic-lds", BYTES))) on the kernel');
    expect(stdout).toMatch(
      /write __launch_bounds__\(512\)\. This holds only if it is launched with at most 512 threads/,
    );
    expect(stdout).not.toMatch(/For \d+ waves/);
  });
});
