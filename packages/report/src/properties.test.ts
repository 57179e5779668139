import { readFileSync } from "node:fs";
import { explainAllocation } from "@ssara/pipeline";
import { generateProgram, Random } from "@ssara/program-generator";
import { describeWithLlvm, llc, runTool } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { reportAsText } from "./index.js";
import { crowded, declared } from "./testing/kernels.js";
import { CDNA3, excessiveGoals, falseReaders, unlaunchable } from "./testing/properties.js";

const GFX942 = { triple: "amdgcn-amd-amdhsa", cpu: "gfx942" };

describe("the reports of generated kernels", () => {
  it("ask for no more than the peak, and name readers that read", () => {
    let readers = 0;
    for (let seed = 1; seed <= 40; seed++) {
      const { text, options } = generateProgram(seed);
      const [report] = explainAllocation(text, { target: options });
      expect([...excessiveGoals(report), ...falseReaders(report, text)], `seed ${seed}`).toEqual([]);
      readers += report.events.filter(({ readAt }) => readAt).length;
    }
    expect(readers).toBeGreaterThan(100);
  });

  it("promise only waves that can be launched, and rows that their attribute then gives", () => {
    let rows = 0;
    for (let seed = 1; seed <= 16; seed++) {
      const random = new Random(seed);
      const threads = random.pick([64, 128, 256, 384, 512, 1024]);
      const lds = random.pick([0, 4096, 20480, 40960]);
      const hint = random.chance(0.6) ? `"amdgpu-waves-per-eu"="${1 + random.below(8)}"` : "";
      const launch = `"amdgpu-flat-work-group-size"="${threads},${threads}" "ssara-dynamic-lds"="${lds}" "amdgpu-agpr-alloc"="0"`;
      const body = crowded(50 + random.below(90));
      const limits = random.chance(0.3) ? { vgpr: 60 } : {};
      const [report] = explainAllocation(declared(`${launch} ${hint}`, body), {
        target: { ...GFX942, limits },
        triesBudgets: true,
      });
      expect([...excessiveGoals(report), ...unlaunchable(report, CDNA3, threads, lds)], `seed ${seed}`).toEqual([]);
      for (const { attribute, replaces, drops, waves, memorySpills, cycles } of report.budgets.filter(
        (row) => row.drops,
      )) {
        expect(drops).toEqual(limits.vgpr ? ["--vgprs 60"] : []);
        const written = replaces.length > 0 ? hint.replace(replaces[0], attribute) : `${hint} ${attribute}`;
        const [followed] = explainAllocation(declared(`${launch} ${written}`, body), { target: GFX942 });
        expect(followed, `seed ${seed}`).toMatchObject({ waves, memorySpills, cycles: { total: cycles } });
        rows++;
      }
    }
    expect(rows).toBeGreaterThan(10);
  });
});

describeWithLlvm("the reports of the examples", () => {
  const explain = (file: string, vgpr: number) => {
    const source = readFileSync(new URL(`../../../examples/kernels/${file}`, import.meta.url), "utf8");
    const clang = "-x cl --target=amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O3 -g -gembed-source -S -emit-llvm - -o -";
    const ir = file.endsWith(".ll") ? source : runTool("clang-22", clang.split(" "), source);
    const mir = llc(ir, "-x=ir", "-mcpu=gfx942", "-stop-before=greedy");
    return { mir, reports: explainAllocation(mir, { target: { limits: { vgpr } } }) };
  };

  it("name the line that reads each of attention's reloads, and no variable before its time", () => {
    const { mir, reports } = explain("attention.cl", 96);
    const report = reports.find(({ name }) => name === "attention");
    expect([...excessiveGoals(report), ...falseReaders(report, mir), ...unlaunchable(report, CDNA3, 64, 0)]).toEqual(
      [],
    );
    const reloads = report.events.filter(({ kind }) => kind === "reload");
    expect(reloads.length).toBeGreaterThan(20);
    expect(reloads.filter(({ readAt }) => !readAt)).toEqual([]);
    // These are assigned after the loop, which has the peak.
    expect(report.banks[1].holders.map(({ name }) => name)).not.toContain("norm");
    expect(reportAsText([report])).toMatch(
      /do without, for no vgpr.*\n +queries +32 +32 .*\n +result .*\n +together +\d\d /s,
    );
  });

  it("say that calls set the count, where a lower peak would gain nothing", () => {
    const { mir, reports } = explain("calls.ll", 256);
    expect(reports.flatMap((report) => [...excessiveGoals(report), ...falseReaders(report, mir)])).toEqual([]);
    expect(reportAsText(reports)).toMatch(/at most \d waves/);
  });
});
