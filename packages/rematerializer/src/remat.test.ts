import { checkAllocation } from "@ssara/checker";
import { FunctionContext, pressure, printFunction, type Remark, verifyFunction } from "@ssara/mir-ir";
import { generateProgram } from "@ssara/program-generator";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { pressureScheduler as scheduler } from "@ssara/scheduler";
import { repairSsa } from "@ssara/ssa-updater";
import { describeWithLlvm, llc } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { type RematOptions, rematPass } from "./remat.js";
import { kernel, listing, load } from "./testing/load.js";

const times = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at)).join("\n");
const peakOf = (context: FunctionContext) => context.get(pressure).peak(context.target.banks[1]);
const store = (value: string) => `DS_WRITE_B32_gfx9 %id, ${value}, 0, 0, VALU :: (store (s32), addrspace 3)`;
const ENTRY = "bb.0:\nliveins: $vgpr0\n%id:vgpr_32 = COPY $vgpr0";
const LATCH = "S_CBRANCH_SCC1 %bb.1, implicit undef $scc";

function run(body: string, options: RematOptions = {}, vgpr?: number) {
  const remarks: Remark[] = [];
  const text = kernel(body);
  const context = load(text, { limits: vgpr ? { vgpr } : {} }, (remark) => remarks.push(remark));
  const before = peakOf(context);
  const input = printFunction(context.fn);
  context.run(rematPass({ scheduler, ...options }));
  const result = printFunction(context.fn) === input ? "unchanged" : "changed";
  expect(checkAllocation(load(text).fn, context.fn, context.target).map(({ message }) => message)).toEqual([]);
  return { context, result, remarks, peaks: [before, peakOf(context)] };
}

/** A loop that uses `count` invariant addresses, and has `filler` more instructions. */
const invariants = (count: number, filler: number) => `${ENTRY}
  ${times(count, (at) => `%a${at}:vgpr_32 = V_ADD_U32_e32 ${at}, %id, VALU`)}
  bb.1:
  ${times(count, (at) => store(`%a${at}`))}
  ${times(filler, () => store("%id"))}
  ${LATCH}
  bb.2:
  S_ENDPGM 0`;

/** `count` computations, each of which starts before any ends. */
const interleaved = (count: number, start: (at: number) => string, between = "") => `${ENTRY}
  ${times(count, (at) => `%a${at}:vgpr_32 = ${start(at)}`)}
  ${between}
  ${times(count, (at) => `%b${at}:vgpr_32 = V_XOR_B32_e32 ${at ? `%b${at - 1}` : "%id"}, %a${at}, VALU`)}
  ${store(`%b${count - 1}`)}
  S_ENDPGM 0`;
const add = (at: number) => `V_ADD_U32_e32 ${at}, %id, VALU`;
const read = (at: number) => `DS_READ_B32_gfx9 %id, ${4 * at}, 0, VALU :: (load (s32), addrspace 3)`;

describe("remat", () => {
  it("sinks a DAG past a loop for nothing, and says so", () => {
    const { context, peaks, remarks } = run(`${ENTRY}
      %a:vgpr_32 = V_ADD_U32_e32 4, %id, VALU
      %b:vgpr_32 = V_LSHLREV_B32_e32 2, %a, VALU
      bb.1:
      %x:vgpr_32 = ${read(0)}
      ${store("%x")}
      ${LATCH}
      bb.2:
      ${store("%b")}
      S_ENDPGM 0`);
    expect(peaks).toEqual([3, 2]);
    expect(listing(context, 0)).toHaveLength(1);
    expect(remarks.map(({ kind, value, instr }) => [kind, value, instr.block?.number])).toEqual([
      ["recompute", "%a", 2],
      ["recompute", "%b", 2],
    ]);
    expect(context.counts.get("rematerialized")).toBe(2);
  });

  it("recomputes in a loop to reach a tier, if that costs little enough", () => {
    const { peaks, context } = run(invariants(30, 1200));
    expect(peaks[0]).toBe(31);
    expect(context.target.occupancy?.waves([0, peaks[1] + 1, 0])).toBeGreaterThan(8);
    expect(run(invariants(30, 0)).result).toBe("unchanged");
    expect(run(invariants(30, 1200), { maxOverhead: 0 }).result).toBe("unchanged");
  });

  it("clones no early clobber, whose operands may not fit where it would go", () => {
    const body = (flag: string) => `${ENTRY}
      ${flag} %a:vgpr_32 = V_ADD_U32_e32 4, %id, VALU
      bb.1:
      %x:vgpr_32 = ${read(0)}
      ${store("%x")}
      ${LATCH}
      bb.2:
      ${store("%a")}
      S_ENDPGM 0`;
    expect([run(body("")).peaks[1], run(body("early-clobber")).peaks[1]]).toEqual([2, 3]);
  });

  it("sinks scalars too, where they bound the waves", () => {
    const { context } = run(`${ENTRY}
      ${times(90, (at) => `%s${at}:sreg_32 = S_MOV_B32 ${at}`)}
      bb.1:
      ${store("%id")}
      ${LATCH}
      bb.2:
      ${times(90, (at) => `S_NOP 0, implicit %s${at}`)}
      S_ENDPGM 0`);
    const waves = (sgprs: number) => context.target.occupancy?.waves([sgprs, 1]);
    expect([waves(90), waves(context.get(pressure).peak(context.target.banks[0]))]).toEqual([8, 10]);
  });

  it("recomputes in place of spills at any overhead, and no more than it must", () => {
    const { peaks, remarks } = run(invariants(30, 0), { maxOverhead: 0 }, 24);
    expect(peaks[1]).toBeLessThanOrEqual(24);
    expect(peaks[1]).toBeGreaterThanOrEqual(22);
    expect(remarks[0].reason).toBe("to stay within 24 vgprs");
  });

  it("untangles interleaved computations without adding an instruction", () => {
    const { peaks, remarks } = run(interleaved(40, add));
    expect([peaks, remarks]).toEqual([[41, 3], []]);
  });

  it("weighs clones by the block frequencies that it is given", () => {
    const clonesWith = (loopFrequency: number) => {
      const { fn, target } = load(kernel(invariants(30, 0)));
      const analyses = [{ name: "block-frequencies", compute: () => Float64Array.of(1, loopFrequency, 1) }];
      const context = new FunctionContext(fn, target, { analyses });
      context.run(rematPass());
      return context.counts.get("rematerialized") ?? 0;
    };
    expect([clonesWith(8), clonesWith(0.5)]).toEqual([0, 30]);
  });

  it("reorders nothing without a scheduler", () => {
    expect(run(interleaved(40, add), { scheduler: undefined }).result).toBe("unchanged");
  });

  it("keeps as much of the old order as the budget has room for", () => {
    const { peaks, context } = run(interleaved(40, add), {}, 24);
    expect(peaks[1]).toBeGreaterThanOrEqual(21);
    expect(peaks[1]).toBeLessThanOrEqual(24);
    expect(listing(context, 0).slice(1, 19)).toEqual(times(18, (at) => `%a${at} = V_ADD_U32 ${at}, %id`).split("\n"));
  });

  it("sinks a value to just before a later loop that reads it", () => {
    const { context, peaks } = run(`${ENTRY}
      %a:vgpr_32 = ${add(4)}
      bb.1:
      %x:vgpr_32 = ${read(0)}
      ${store("%x")}
      ${LATCH}
      bb.2:
      bb.3:
      ${store("%a")}
      S_CBRANCH_SCC1 %bb.3, implicit undef $scc
      bb.4:
      S_ENDPGM 0`);
    expect([peaks, listing(context, 2)]).toEqual([[3, 2], ["%0 = V_ADD_U32 4, %id"]]);
  });

  it("moves loads nearer to their uses for waves that hide more than that exposes", () => {
    const chase = times(40, (at) => `%c${at}:vgpr_32 = ${read(0).replace("%id", at ? `%c${at - 1}` : "%id")}`);
    const body = interleaved(100, read).replace("S_ENDPGM 0", `${chase}\n${store("%c39")}\nS_ENDPGM 0`);
    const { context, peaks } = run(body, { withinTier: false });
    const [before, after] = peaks.map((peak) => context.target.occupancy?.waves([0, peak, 0]) ?? 0);
    expect(after).toBeGreaterThan(before);
  });

  it("otherwise moves loads nearer to their uses only to avoid spills", () => {
    expect(run(interleaved(40, read)).result).toBe("unchanged");
    expect(run(interleaved(40, read), {}, 24).peaks[1]).toBeLessThanOrEqual(24);
  });

  it("moves nothing past a scheduling barrier", () => {
    expect(run(interleaved(40, add, "SCHED_BARRIER 0")).result).toBe("unchanged");
  });

  it("recomputes beside a scheduling barrier only in place of a spill", () => {
    const body = invariants(30, 1200).replace(LATCH, `SCHED_BARRIER 0\n${LATCH}`);
    expect(run(body).result).toBe("unchanged");
    expect(run(body, {}, 24).peaks[1]).toBeLessThanOrEqual(24);
  });

  it("leaves a lower peak that gains no wave when told to, and functions outside SSA form always", () => {
    expect(run(interleaved(10, add), { withinTier: false }).result).toBe("unchanged");
    expect(run(interleaved(10, add)).peaks).toEqual([11, 3]);
    expect(run(interleaved(10, add, `%a0:vgpr_32 = ${add(7)}`)).result).toBe("unchanged");
    expect(() => rematPass({ maxOverhead: Number.NaN })).toThrow(/maxOverhead/);
  });

  it("keeps the meaning of random programs, never raises the peak, and takes no notice of debug values", () => {
    let lowered = 0;
    for (let seed = 0; seed < 60; seed++) {
      const { text, options } = generateProgram(seed);
      const [context, plain] = [text, text.replace(/^ *DBG_.*\n/gm, "")].map((source) => load(source, options));
      for (const each of [context, plain]) each.run(rebuildSsaPass({ repairSsa }));
      const before = peakOf(context);
      for (const each of [context, plain]) each.run(rematPass({ scheduler }));
      const original = load(text, options);
      expect(
        verifyFunction(context).map(({ message }) => message),
        `seed ${seed}`,
      ).toEqual([]);
      expect(
        checkAllocation(original.fn, context.fn, original.target).map(({ message }) => message),
        `seed ${seed}`,
      ).toEqual([]);
      const opcodes = ({ fn }: FunctionContext) =>
        fn.blocks.flatMap((block) => block.instructions().flatMap((instr) => (instr.isDebug ? [] : instr.opcode)));
      expect(opcodes(context), `seed ${seed}`).toEqual(opcodes(plain));
      expect(peakOf(context), `seed ${seed}`).toBeLessThanOrEqual(before);
      if (peakOf(context) < before) lowered++;
    }
    expect(lowered).toBeGreaterThan(12);
  });
});

describeWithLlvm("remat and llc", () => {
  it("writes what llc's verifier accepts", () => {
    for (const body of [invariants(30, 0), interleaved(40, read)]) {
      const { context, result } = run(body, {}, 24);
      expect(result).toBe("changed");
      const text = kernel(body).replace(/^---\nname.*/ms, () => printFunction(context.fn));
      expect(llc(text, "-run-pass=none", "-verify-machineinstrs")).toContain("isSSA:           true");
    }
  });
});
