import { cycleEstimate, FunctionContext, parseMir } from "@ssara/mir-ir";
import { allocate, explainAllocation, targetFor } from "@ssara/pipeline";
import { describe, expect, it } from "vitest";
import { reportAsText } from "../index.js";
import { crowded, declared, GFX900, kernel } from "../testing/kernels.js";

const explain = (mir: string, target = {}) =>
  explainAllocation(mir, { target: { ...GFX900, scratchForWaves: false, ...target } })[0];
const inGroups = (attributes: string, mir: string) =>
  declared(`"amdgpu-flat-work-group-size"="1,256" ${attributes}`, mir);

describe("the cause of spills", () => {
  it("is an excess of VGPRs when they are kept in AGPRs", () => {
    const report = explain(crowded(20), { cpu: "gfx942", limits: { vgpr: 16 } });
    expect(report.banks.map(({ cause }) => cause)).toEqual([undefined, "pressure", undefined]);
    expect(report.memorySpills).toBe(0);
    const accesses = report.events.filter(({ kind }) => kind === "spill" || kind === "reload");
    expect(new Set(accesses.map(({ kind, bank, keptIn }) => `${kind} ${bank} ${keptIn}`))).toEqual(
      new Set(["spill vgpr agpr", "reload vgpr agpr"]),
    );
    expect(reportAsText([report])).toContain(
      "4 more than the 16 available. The excess is kept in agprs, and none goes to memory.",
    );
  });

  it("tells spills to memory from SGPRs that are kept in VGPRs", () => {
    const vector = explain(crowded(20), { limits: { vgpr: 16 } });
    expect(vector.memorySpills).toBeGreaterThanOrEqual(4);
    expect(vector.totals[0]).toMatchObject({
      kind: "spill",
      count: vector.memorySpills,
      inMemory: vector.memorySpills,
    });
    const scalar = explain(crowded(30).replaceAll("vgpr_32", "sgpr_32"), { limits: { sgpr: 24 } });
    expect(scalar.memorySpills).toBe(0);
    expect(scalar.events.find(({ kind }) => kind === "spill")).toMatchObject({ bank: "sgpr", keptIn: "vgpr" });
  });

  it("is the peak also for a value that is kept only to compute others again", () => {
    const each = (line: (n: number) => string) => [1, 2, 3, 4].map((n) => `\n    ${line(n)}`).join("");
    const sums = each((n) => `%sum${n}:vgpr_32 = V_ADD_U32_e32 ${n}, %base, implicit $exec`);
    const mir = crowded(20)
      .replace("  bb.0:", `$&\n    S_NOP 0, implicit-def %base:vgpr_32${sums}`)
      .replace("  bb.2:", `$&${each((n) => `S_NOP 0, implicit %sum${n}`)}`);
    const spills = explain(mir, { limits: { vgpr: 16 } }).events.filter(({ kind }) => kind === "spill");
    expect(spills.length).toBeGreaterThan(4);
    for (const { why } of spills) expect(why).toMatch(/among 24 vgprs where 16 fit$/);
  });

  it("is a call that too few registers survive", () => {
    const each = (line: (n: number) => string) => Array.from({ length: 15 }, (_, n) => `    ${line(n)}\n`).join("");
    const mir = `name: f
tracksRegLiveness: true
frameInfo: { adjustsStack: true, hasCalls: true }
body: |
  bb.0:
${each((n) => `%${n}:gpr = LD $x2, ${8 * n} :: (volatile load (s64))`)}    PseudoCALL target-flags(riscv-call) @g, csr_ilp32_lp64, implicit-def dead $x1
${each((n) => `SD %${n}, $x2, ${8 * n}`)}    PseudoRET
`;
    const [report] = explainAllocation(mir, { target: { triple: "riscv64" } });
    const [gprs] = report.banks;
    // s0 to s11.
    expect(gprs).toMatchObject({ cause: "calls", call: { callee: "g", live: 15, surviving: 12 } });
    expect(gprs.used).toBeLessThanOrEqual(gprs.available);
    expect(report.events[0].why).toMatch(/^it lives across the call at .*, which only 12 gprs survive$/);
    expect(reportAsText([report])).toMatch(
      /15 gprs must live across the call of g .*only 12 survive.*3 gprs fewer must live/s,
    );
  });
});

describe("an occupancy that ssara chose", () => {
  const times = (count: number, line: (n: number) => string) => Array.from({ length: count }, (_, n) => line(n));
  const code = [
    "bb.0:",
    "%base:sreg_64_xexec_xnull = S_MOV_B64 0",
    "%x:vgpr_32 = V_MOV_B32_e32 1, implicit $exec",
    ...times(262, (n) => `%v${n}:vgpr_32 = DS_READ_B32_gfx9 %x, ${4 * n}, 0, implicit $exec`),
    "bb.1:",
    ...times(100, () => "%x = GLOBAL_LOAD_DWORD_SADDR %base, %x, 0, 0, implicit $exec"),
    "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "bb.2:",
    ...times(262, (n) => `DS_WRITE_B32_gfx9 %x, %v${n}, ${4 * n}, 0, implicit $exec`),
    "S_ENDPGM 0",
  ];
  const report = (attribute: string, options = {}) => {
    const launch = `"amdgpu-agpr-alloc"="0" "ssara-dynamic-lds"="32768" ${attribute}`;
    const mir = inGroups(launch, kernel(code.map((line) => `  ${line}`).join("\n")));
    return explainAllocation(mir, { target: { ...GFX900, cpu: "gfx942" }, ...options })[0];
  };

  it("is named as the cause of the spills, and a row says how to refuse it", () => {
    const chosen = report("", { triesBudgets: true });
    expect(reportAsText([chosen])).toMatch(/budget is that of 2 waves: ssara expects .*\n.*--no-scratch-for-waves/);
    // With one wave the excess fits in AGPRs, of which the present budget has none.
    expect(reportAsText([chosen])).toMatch(/waves +vgprs +agprs/);
    const [{ attribute, cycles }] = chosen.budgets;
    expect(attribute).toBe('"amdgpu-waves-per-eu"="1,1"');
    expect(report(attribute)).toMatchObject({ waves: 1, memorySpills: 0, cycles: { total: cycles } });
  });

  it("is explained to Triton's authors without LLVM's attributes", () => {
    for (const hint of ["0, 0", "1, 1"]) {
      const text = reportAsText([report(`"amdgpu-waves-per-eu"="${hint}"`, { triesBudgets: true })]);
      expect(text).toContain("waves_per_eu=1");
      expect(text).not.toMatch(/amdgpu-|is ignored/);
    }
  });
});

describe("how far the peak must fall", () => {
  it("follows the peak while the function spills, and is true", () => {
    const fall = (count: number) => explain(crowded(count), { limits: { vgpr: 32 } }).goals;
    expect(fall(50)).toEqual([
      { waves: 9, fall: { vgpr: 22 } },
      { waves: 10, fall: { vgpr: 26 } },
    ]);
    expect(fall(40)[0]).toEqual({ waves: 9, fall: { vgpr: 12 } });
    expect(explain(crowded(50 - 22), { limits: { vgpr: 32 } })).toMatchObject({ waves: 9, memorySpills: 0 });
    expect(reportAsText([explain(crowded(50), { limits: { vgpr: 32 } })])).toContain(
      "to spill, the peak must fall by 18 vgprs",
    );
  });

  it("is not asked of a kernel whose count its calls set", () => {
    const call =
      "    S_NOP 0, implicit-def $vgpr31\n    dead $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu, implicit $vgpr31\n";
    const report = explain(crowded(3).replace("  bb.1:", `${call}  bb.1:`));
    expect(report).toMatchObject({ waves: 5, goals: [], nextWave: undefined, launch: { bound: { cause: "calls" } } });
    expect(reportAsText([report])).toContain(
      "has 3 vgprs live across it, in registers that the callee saves, up to number 42",
    );
  });

  it("is not asked beyond the waves that a callee's callee leaves", () => {
    const calling = (callee: string, mir: string) =>
      mir.replace("  bb.0:", `$&\n    dead $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, @${callee}, csr_amdgpu`);
    const explainWith = (count: number) => {
      const mir = crowded(count, "leaf") + calling("leaf", crowded(2, "middle")) + calling("middle", crowded(60));
      const target = { ...GFX900, scratchForWaves: false };
      return explainAllocation(mir, { target }).at(-1);
    };
    expect(explainWith(40).goals.map(({ waves }) => waves)).toEqual([5, 6]);
    const bound = explainWith(62);
    expect(bound.goals).toEqual([]);
    expect(reportAsText([bound])).toContain("the bound is its callee middle, whose 62 vector registers allow 4 waves");
  });

  it("says when the waves depend on a size of work-group that is not stated", () => {
    const textOf = (sizes: string) =>
      reportAsText([explain(declared(`"amdgpu-flat-work-group-size"="${sizes}"`, crowded(50)))]);
    expect(textOf("1,1024")).toContain("have no stated size");
    expect(textOf("1,512")).toMatch(/Work-groups of 512 threads can run only .*4, 6, 8/);
    expect(textOf("1,512")).not.toContain("have no stated size");
  });

  it("counts VGPRs and AGPRs together where they share a file", () => {
    const mir = crowded(160).replace(/(%\d*[05]):vgpr_32/g, "$1:agpr_32");
    const report = explain(inGroups('"amdgpu-agpr-alloc"="0"', mir), { cpu: "gfx942" });
    expect(report.goals[0]).toEqual({ waves: 4, fall: { vgpr: 32 }, together: ["vgpr", "agpr"] });
    expect(reportAsText([report])).toContain("For 4 waves, the peak must fall by 32 vgprs or agprs.");
  });

  it("does not count the AGPRs that hold the excess", () => {
    const { goals } = explain(inGroups("", crowded(100)), { cpu: "gfx942", limits: { vgpr: 80 } });
    expect(goals.at(-1)).toEqual({ waves: 8, fall: { vgpr: 36 } });
  });
});

describe("the cycles", () => {
  it("of a loop that is rarely reached are its rounds times those of one", () => {
    const mir = `name: f
tracksRegLiveness: true
body: |
  bb.0:
    successors: %bb.2(0x7ffe0000), %bb.1(0x00020000)
    BEQ undef $x10, $x0, %bb.2
  bb.1:
    successors: %bb.1(0x70000000), %bb.2(0x10000000)
    %0:gpr = LD $x2, 0
    BNE %0, $x0, %bb.1
  bb.2:
    PseudoRET
`;
    const text = reportAsText(explainAllocation(mir, { target: { triple: "riscv64" } }));
    const [cycles, rounds, round] = /loop at .*? {2,}(\S+) +(\S+) +(\S+)/.exec(text).slice(1).map(Number);
    expect(rounds).toBeCloseTo(8 / 2 ** 14, 4);
    expect(cycles / (rounds * round)).toBeCloseTo(1, 0);
    expect(text).toContain("branches that are rarely taken");
  });

  it("are the cost model's, shared out over parts, loops and events", () => {
    const target = { ...GFX900, limits: { vgpr: 16 } };
    const { cycles, loops, events, listing } = explain(crowded(20), target);
    const [fn] = parseMir(allocate(crowded(20), { target }).mir).functions;
    const estimate = new FunctionContext(fn, targetFor(fn, target)).get(cycleEstimate);
    expect(cycles.total).toBeCloseTo(estimate.total, 0);
    expect(cycles.spills).toBeCloseTo(estimate.spills, 0);
    expect(events.reduce((sum, event) => sum + event.cycles, 0)).toBeCloseTo(cycles.spills + cycles.copies, 0);
    expect(listing.cycles.reduce((a, b) => a + b)).toBeCloseTo(cycles.total, 0);
    expect(loops).toMatchObject([{ depth: 1, rounds: 8, at: { block: 1 } }]);
    expect(loops[0].cycles.spills).toBeGreaterThan(cycles.spills / 2);
  });

  it("are also told for the waves above those that a hint hides", () => {
    const mir = inGroups('"amdgpu-waves-per-eu"="1,1"', crowded(40));
    const [{ budgets }] = explainAllocation(mir, { target: { ...GFX900, scratchForWaves: false }, triesBudgets: true });
    expect(budgets.map(({ waves }) => waves)).toEqual([1, 6, 7, 8]);
  });

  it("are not told for fewer waves that have no more room", () => {
    const mir = inGroups("", crowded(110).replaceAll("vgpr_32", "sgpr_32"));
    const [{ budgets, totals, waves }] = explainAllocation(mir, { target: GFX900, triesBudgets: true });
    expect(totals[0]).toMatchObject({ kind: "spill", bank: "sgpr" });
    expect(budgets.length).toBeGreaterThan(1);
    expect(budgets[0]).toMatchObject({ waves });
  });

  it("of each other budget are what its attribute then gives", () => {
    const report = (attributes: string, triesBudgets: boolean) =>
      explainAllocation(inGroups(attributes, crowded(40)), {
        target: { ...GFX900, scratchForWaves: false },
        triesBudgets,
      })[0];
    const { budgets } = report('"amdgpu-waves-per-eu"="8"', true);
    expect(budgets.map(({ waves }) => waves)).toEqual([6, 7, 8, 9, 10]);
    expect(budgets.map(({ spills }) => spills > 0)).toEqual([false, true, true, true, true]);
    expect(budgets[2].attribute).toBeUndefined();
    for (const { attribute, waves, memorySpills, cycles } of budgets.slice(0, 2))
      expect(report(attribute ?? "", false)).toMatchObject({
        waves,
        memorySpills,
        cycles: { total: cycles },
        budgets: [],
      });
  });
});
