import { checkAllocation } from "@ssara/checker";
import { FunctionContext, parseMir, pressure, printFunction, verifyFunction } from "@ssara/mir-ir";
import { generateProgram } from "@ssara/program-generator";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { repairSsa } from "@ssara/ssa-updater";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { describe, expect, it } from "vitest";
import { schedulePass } from "./schedule.js";

function load(text: string, options = { cpu: "gfx900" }) {
  const [fn] = parseMir(text).functions;
  return new FunctionContext(fn, amdgpuTarget(fn, options));
}
const peakOf = (context: FunctionContext) => context.get(pressure).peak(context.target.banks[1]);
const times = (count: number, line: (at: number) => string) => Array.from({ length: count }, (_, at) => line(at));

/** Twenty values are made before any is summed. */
function schedule(vgpr: number, between: string[] = []) {
  const lines = [
    "%id:vgpr_32 = COPY $vgpr0",
    ...times(20, (at) => `%a${at}:vgpr_32 = V_ADD_U32_e32 ${at}, %id, implicit $exec`),
    ...between,
    ...times(20, (at) => `%b${at}:vgpr_32 = V_XOR_B32_e32 ${at ? `%b${at - 1}` : "%id"}, %a${at}, implicit $exec`),
    "S_ENDPGM 0, implicit %b19",
  ];
  const context = load(`name: f\nbody: |\n  bb.0:\n    liveins: $vgpr0\n    ${lines.join("\n    ")}\n`);
  context.run(schedulePass({ limits: { vgpr } }));
  const order = context.fn.blocks[0].instructions().map(({ operands: [result] }) => result.register?.name);
  return { peak: peakOf(context), order, reordered: context.counts.get("reordered-blocks") };
}

describe("schedule", () => {
  it("leaves a block that fits", () => {
    expect(schedule(21)).toMatchObject({ peak: 21, reordered: undefined });
  });

  it("finishes each computation before the next when it must", () => {
    const { peak, order } = schedule(3);
    expect([peak, order.slice(1, 7)]).toEqual([3, ["a0", "b0", "a1", "b1", "a2", "b2"]]);
  });

  it("keeps as much of the old order as the limit has room for", () => {
    const { peak, order } = schedule(12);
    expect([peak, order.slice(1, 9)]).toEqual([11, times(8, (at) => `a${at}`)]);
  });

  it("moves nothing past a barrier", () => {
    expect(schedule(3, ["SCHED_BARRIER 0"])).toMatchObject({ peak: 21, reordered: undefined });
  });

  it.each(["implicit-def $sgpr8", "implicit $sgpr8"])("moves nothing past an instruction with %s", (operand) => {
    const fixed = `%k:sreg_32 = S_MOV_B32 0, ${operand}`;
    expect(schedule(3, [fixed])).toMatchObject({ peak: 21, reordered: undefined });
  });

  it("keeps the meaning of random programs, and never raises their peak", () => {
    let changed = 0;
    for (let seed = 0; seed < 40; seed++) {
      const { text, options } = generateProgram(seed);
      const context = load(text, options);
      context.run(rebuildSsaPass({ repairSsa }));
      const [before, peak] = [printFunction(context.fn), peakOf(context)];
      context.run(schedulePass({ limits: { vgpr: 1 } }));
      const faults = [
        ...verifyFunction(context),
        ...checkAllocation(load(text, options).fn, context.fn, context.target),
      ];
      expect(
        faults.map(({ message }) => message),
        `seed ${seed}`,
      ).toEqual([]);
      expect(peakOf(context)).toBeLessThanOrEqual(peak);
      if (printFunction(context.fn) !== before) changed++;
    }
    expect(changed).toBeGreaterThan(4);
  });
});
