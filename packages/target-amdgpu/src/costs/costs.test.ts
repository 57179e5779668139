import { cycleEstimate, estimateCycles, FunctionContext, Instruction, withMemoryLatency } from "@ssara/mir-ir";
import { expect, test } from "vitest";
import { load } from "../testing/fixtures.js";

test.each([
  ["gfx900", "V_ADD_F32_e32", "vector", 4, 4],
  ["gfx900", "V_FMA_F64_e64", "vector", 32, 32],
  ["gfx942", "V_FMA_F64_e64", "vector", 4, 4],
  ["gfx942", "V_EXP_F32_e32", "vector", 16, 20],
  ["gfx90a", "V_MFMA_F32_32X32X8F16_mac_vgprcd_e64", "matrix", 64, 76],
  ["gfx942", "V_MFMA_F32_32X32X8F16_mac_vgprcd_e64", "matrix", 32, 44],
  ["gfx942", "BUFFER_LOAD_DWORDX4_OFFEN", "memory", 64, 368],
  ["gfx942", "DS_READ2_B64_gfx9", "lds", 32, 88],
  ["gfx942", "S_LOAD_DWORDX4_IMM", "scalar-memory", 4, 48],
  ["gfx942", "SI_SPILL_S64_SAVE", "vector", 8, 8],
  ["gfx1100", "V_ADD_F32_e64", "vector", 1, 5],
  ["gfx1100", "V_MUL_LO_U32_e64", "vector", 4, 8],
  ["gfx1100", "V_FMA_F64_e64", "vector", 32, 38],
  ["gfx1100", "V_RCP_F32_e64", "transcendental", 4, 10],
  ["gfx1100", "S_ADD_U32", "scalar", 1, 2],
])("on %s, %s holds the %s pipe for %d clocks and takes %d", (cpu, opcode, pipe, busy, latency) => {
  const { costs } = load(cpu).target;
  const timing = costs.timingOf(new Instruction(opcode, []));
  expect([costs.pipes[timing.pipe].name, timing.busy, timing.latency]).toEqual([pipe, busy, latency]);
});

test("one scratch instruction moves four dwords only with flat scratch", () => {
  const issueOn = (cpu) => {
    const { costs, banks } = load(cpu).target;
    return costs.reload(banks[1], 4).issue;
  };
  expect([issueOn("gfx900"), issueOn("gfx942")]).toEqual([16, 4]);
});

function estimateOf(body) {
  const attributes = `"amdgpu-flat-work-group-size"="1,64"`;
  const { fn, target } = load("gfx942", { body: `${body}\nS_ENDPGM 0`, attributes });
  return new FunctionContext(fn, target).get(cycleEstimate);
}

test("more waves hide more of a wait", () => {
  const body = (register) => `$vgpr0 = GLOBAL_LOAD_DWORD undef $vgpr0_vgpr1, 0, 0, implicit $exec
    $${register} = V_NOT_B32_e32 $vgpr0, implicit $exec`;
  const [many, few] = [estimateOf(body("vgpr1")), estimateOf(body("vgpr200"))];
  expect([many.waves, few.waves, many.alone]).toEqual([8, 2, few.alone]);
  expect(many.waits).toBeLessThan(few.waits / 3);
});

test("a wait for the LDS leaves a global load under way", () => {
  const waitingWith = (counts) =>
    estimateOf(`$vgpr0 = GLOBAL_LOAD_DWORD undef $vgpr0_vgpr1, 0, 0, implicit $exec\nS_WAITCNT ${counts}`).alone;
  expect([waitingWith(0xc07f), waitingWith(0x0f70)]).toEqual([16, 328]);
});

test("memory latencies can be scaled, and the rest stays", () => {
  const body = `$vgpr0 = GLOBAL_LOAD_DWORD undef $vgpr0_vgpr1, 0, 0, implicit $exec
    $vgpr1 = V_EXP_F32_e32 $vgpr0, implicit $mode, implicit $exec
    $vgpr2 = V_NOT_B32_e32 $vgpr1, implicit $exec
    S_ENDPGM 0`;
  const { fn, target } = load("gfx942", { body });
  const context = new FunctionContext(fn, target);
  const aloneAt = (factor) => estimateCycles(context, withMemoryLatency(target.costs, factor)).alone;
  expect([aloneAt(0.5), aloneAt(2)].map((cycles) => cycles - aloneAt(1))).toEqual([-160, 320]);
  expect(() => aloneAt(0)).toThrow("positive");
});
