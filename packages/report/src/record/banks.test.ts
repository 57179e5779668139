import { cycleEstimate, FunctionContext, parseMir } from "@ssara/mir-ir";
import { allocate, explainAllocation, targetFor } from "@ssara/pipeline";
import { describe, expect, it } from "vitest";
import { reportAsText } from "../index.js";
import { crowded, declared, GFX900 } from "../testing/kernels.js";

const explain = (mir: string, target = {}) => explainAllocation(mir, { target: { ...GFX900, ...target } })[0];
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
    expect(report).toMatchObject({ waves: 5, goals: [], launch: { bound: { cause: "calls" } } });
    expect(reportAsText([report])).toContain(
      "has 3 vgprs live across it, in registers that the callee saves, up to number 42",
    );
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

  it("of each other budget are what its attribute then gives", () => {
    const report = (attributes: string, triesBudgets: boolean) =>
      explainAllocation(inGroups(attributes, crowded(40)), { target: GFX900, triesBudgets })[0];
    const { budgets } = report('"amdgpu-waves-per-eu"="8"', true);
    expect(budgets.map(({ waves, used, spills }) => [waves, used.vgpr, spills > 0])).toEqual([
      [6, 40, false],
      [7, 36, true],
      [8, 32, true],
      [9, 28, true],
      [10, 24, true],
    ]);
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
