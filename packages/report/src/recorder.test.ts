import { FunctionContext, parseMir, pressure } from "@ssara/mir-ir";
import { allocate, explainAllocation, targetFor } from "@ssara/pipeline";
import { generateProgram } from "@ssara/program-generator";
import { describe, expect, it } from "vitest";
import { ReportRecorder, reportAsJson, reportAsText } from "./index.js";
import type { Listing } from "./listing.js";
import { definitionOf, nextUseOf, valuesLiveAt } from "./queries.js";
import { crowded, GFX900, kernel } from "./testing/kernels.js";

const explain = (mir: string, limits = {}) => explainAllocation(mir, { target: { ...GFX900, limits } })[0];
const liveValuesAt = (listing: Listing, row: number, bank: string) =>
  valuesLiveAt(listing, row, bank).map((value) => ({
    value,
    definition: definitionOf(listing, value, row),
    nextUse: nextUseOf(listing, value, row),
  }));

describe("a report", () => {
  it("tells how many registers stand before the next wave", () => {
    const report = explain(crowded(30));
    expect(report.waves).toBe(8);
    expect(report.nextWave).toEqual({ waves: 9, excess: { vgpr: 2 } });
    expect(report.banks[1]).toMatchObject({ name: "vgpr", peak: 30, used: 30, limit: 64 });
    expect(report.banks[1].tiers.slice(0, 3)).toEqual([
      { waves: 10, registers: 24 },
      { waves: 9, registers: 28 },
      { waves: 8, registers: 32 },
    ]);
    expect(explain(crowded(28)).waves).toBe(9);
  });

  it("names no next wave when registers are not the bound", () => {
    const report = explain(crowded(3));
    expect(report.nextWave).toBeUndefined();
    expect(reportAsText([report])).toContain("Fewer registers would gain no wave");
  });

  it("names both banks when both are in the way", () => {
    const scalars = Array.from({ length: 86 }, (_, n) => `%s${n}`);
    const mir = crowded(26)
      .replace("  bb.1:", `    S_NOP 0, ${scalars.map((name) => `implicit-def ${name}:sgpr_32`).join(", ")}\n  bb.1:`)
      .replace("S_ENDPGM 0", `S_ENDPGM 0, ${scalars.map((name) => `implicit ${name}`).join(", ")}`)
      .replace("  bb.1:", `    S_NOP 0, ${[0, 1, 2, 3].map((n) => `implicit-def %v${n}:vgpr_32`).join(", ")}\n  bb.1:`);
    const { waves, nextWave } = explain(mir);
    expect(waves).toBe(8);
    expect(Object.keys(nextWave?.excess ?? {})).toEqual(["sgpr", "vgpr"]);
  });

  it("lists every spill and reload of the output, with the input's names, a reason and the loop's weight", () => {
    const mir = crowded(20);
    const report = explain(mir, { vgpr: 16 });
    const output = allocate(mir, { target: { ...GFX900, limits: { vgpr: 16 } } }).mir;
    const [spills, reloads] = ["spill", "reload"].map((kind) => report.events.filter((event) => event.kind === kind));
    expect(spills.length).toBeGreaterThanOrEqual(4);
    expect(spills).toHaveLength(output.match(/_SAVE /g)?.length ?? 0);
    expect(reloads).toHaveLength(output.match(/_RESTORE /g)?.length ?? 0);
    const lineOf = (line: number) => mir.split("\n")[line - 1];
    for (const { value, at, weight, reason } of spills) {
      expect(lineOf(at.line)).toContain(`implicit-def ${value}:`);
      expect(weight).toBe(1);
      expect(reason).toMatch(/vgpr/);
    }
    const forUses = reloads.filter(({ reason }) => reason.includes("reads it"));
    expect(forUses.length).toBeGreaterThan(0);
    for (const { value, at, weight } of forUses) {
      expect(lineOf(at.line).trim()).toBe(`S_NOP 0, implicit ${value}`);
      expect(weight).toBe(8);
    }
    expect(Math.max(...report.listing.occupied.vgpr)).toBe(16);
    expect(reportAsText([report])).toMatch(/20 vgprs are live at bb\.\d.*4 more than the 16 available/);
  });

  it("draws the registers in use along the block, however far an instruction has moved", () => {
    const hoist = {
      name: "hoist",
      run({ fn }) {
        const [entry] = fn.blocks;
        const last = entry.last;
        last.remove();
        entry.insert(last, entry.first);
      },
    };
    const [report] = explainAllocation(crowded(6), { target: GFX900, editPasses: (passes) => [...passes, hoist] });
    expect(report.listing.occupied.vgpr.slice(1, 7)).toEqual([0, 1, 2, 3, 4, 5]);
  });

  it("finds each lane's definition and next use, around a loop too", () => {
    const { listing } = explain(
      kernel(`  bb.0:
    S_NOP 0, implicit-def %0:vreg_64
  bb.1:
    S_NOP 1, implicit %0.sub0
    S_NOP 2, implicit-def %0.sub0
    S_CBRANCH_SCC1 %bb.1, implicit undef $scc
  bb.2:
    S_NOP 3
    S_NOP 4, implicit %0.sub1
    S_ENDPGM 0`),
    );
    const at = (text: string) =>
      liveValuesAt(
        listing,
        listing.text.findIndex((row) => row.startsWith(text)),
        "vgpr",
      ).map(({ value, definition, nextUse }) => [
        value.name,
        listing.text[definition ?? 0].slice(0, 7),
        listing.text[nextUse?.row ?? 0].slice(0, 7),
        nextUse?.distance,
      ]);
    const exit = listing.text.length;
    expect(at("S_CBRANCH")).toEqual([
      ["%0.sub0", "S_NOP 2", "S_NOP 1", 1],
      ["%0.sub1", "S_NOP 0", "S_NOP 4", exit + 2],
    ]);
    expect(at("S_NOP 2")).toEqual([["%0.sub1", "S_NOP 0", "S_NOP 4", exit + 3]]);
    expect(at("S_ENDPGM")).toEqual([]);
  });

  it("takes a read in the loop's next round before a nearer one past its exit", () => {
    const { listing } = explain(crowded(6).replace("S_ENDPGM 0", "S_ENDPGM 0, implicit %5"));
    const branch = listing.text.findIndex((row) => row.startsWith("S_CBRANCH"));
    const { nextUse } = liveValuesAt(listing, branch, "vgpr").find(({ value }) => value.name === "%5");
    expect(listing.text[nextUse.row]).toBe("S_NOP 0, implicit %5");
  });

  it.each([1, 2, 3, 4, 5, 6])("has the pressure analysis's figure at every instruction of program %i", (seed) => {
    const { text, options } = generateProgram(seed);
    const [fn] = parseMir(text).functions;
    const context = new FunctionContext(fn, targetFor(fn, options));
    const recorder = new ReportRecorder();
    recorder.start(context);
    const { listing } = recorder.finish(context, [0, 0, 0]);
    for (const block of fn.blocks) {
      context.get(pressure).walkBackwards(block, (instr, live) => {
        const row = listing.lines.indexOf(instr?.line ?? -1);
        for (const { name, index, unitsPerRegister } of row < 0 ? [] : context.target.banks)
          expect(listing.pressure[name][row]).toBe(Math.ceil(live[index] / unitsPerRegister));
      });
      const values = liveValuesAt(listing, listing.blocks[block.index].start, "vgpr");
      expect(values.filter(({ nextUse }) => !nextUse)).toEqual([]);
    }
  });

  it("reads source lines and variables from debug information", () => {
    const ir = String.raw`--- |
  define amdgpu_kernel void @k() { ret void }
  !1 = !DIFile(filename: "caf\C3\A9, line: 9.cl", directory: "/", source: "first\0A  a = \22b\22;\0A")
  !2 = distinct !DISubprogram(name: "k", file: !1, line: 1)
  !3 = !DILocation(line: 2, column: 5, scope: !2)
  !4 = !DILocalVariable(name: "total", scope: !2)
...
`;
    const body = `  bb.0:
    S_NOP 0, implicit-def %0:vgpr_32, debug-location !3
    DBG_VALUE %0, $noreg, !4, !DIExpression(), debug-location !3
    S_ENDPGM 0, implicit %0, debug-location !DILocation(line: 1, scope: !2)`;
    const { listing, instructions } = explain(ir + kernel(body));
    expect(listing.sources).toEqual([
      { location: "café, line: 9.cl:2:5", text: 'a = "b";' },
      { location: "café, line: 9.cl:1", text: "first" },
    ]);
    expect(listing.values[0].variable).toBe("total");
    expect(instructions).toBe(2);
  });

  it("gives JSON with a version and without the code", () => {
    const json = JSON.parse(reportAsJson([explain(crowded(30))]));
    expect(json.version).toBe(1);
    expect(json.functions[0]).toMatchObject({ name: "k", waves: 8, events: [] });
    expect(json.functions[0]).not.toHaveProperty("listing");
  });

  it("keeps control characters in names off the terminal", () => {
    expect(reportAsText([explain(crowded(1, "a\u001b[2Jb"))])).toMatch(/^a\uFFFD\[2Jb /);
  });
});
