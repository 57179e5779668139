import { printInstruction } from "@ssara/mir-ir";
import { describe, expect, test } from "vitest";
import { makeLoadable } from "./index.js";
import { load } from "./testing/fixtures.js";

const EXEC = "implicit $exec";

test("opcodes have LLVM's flags, ties and early clobbers", () => {
  const { opcode } = load("gfx942").target;
  expect(opcode("S_BRANCH")).toMatchObject({ isTerminator: true, isBranch: true, isBarrier: true, isCall: false });
  expect(opcode("GLOBAL_LOAD_DWORD")).toMatchObject({ mayLoad: true, mayStore: false });
  expect(opcode("V_FMAC_F32_e32").ties).toEqual([[0, 3]]);
  expect(opcode("V_MFMA_F32_32X32X8F16_e64")).toMatchObject({ earlyClobbers: [0], isConvergent: true });
  expect(opcode("INLINEASM").hasSideEffects).toBe(true);
  expect(opcode("V_NO_SUCH")).toBeUndefined();
});

test.each([
  ["%0:sreg_32 = S_MOV_B32 5", true],
  ["%0:sreg_32 = S_ADD_I32 $sgpr0, 1, implicit-def dead $scc", true],
  [`%0:vreg_64 = V_MOV_B64_PSEUDO 0, ${EXEC}`, true],
  [`%0:av_32 = AV_MOV_B32_IMM_PSEUDO 0, ${EXEC}`, true],
  [`%0:vgpr_32 = nofpexcept V_ADD_F32_e32 0, $vgpr0, implicit $mode, ${EXEC}`, true],
  [`%0:vgpr_32 = V_ADD_F32_e32 0, $vgpr0, implicit $mode, ${EXEC}`, false],
  [`%0:vgpr_32, dead %1:sreg_64 = V_ADD_CO_U32_e64 1, $vgpr0, 0, ${EXEC}`, true],
  [`%0:vgpr_32, %1:sreg_64 = V_ADD_CO_U32_e64 1, $vgpr0, 0, ${EXEC}`, false],
  [`%0:sreg_64 = V_CMP_EQ_U32_e64 1, $vgpr0, ${EXEC}`, false],
  [`%0:sreg_32_xm0 = V_READFIRSTLANE_B32 $vgpr0, ${EXEC}`, false],
  [`%0:vgpr_32 = V_MOV_B32_dpp $vgpr0, $vgpr0, 1, 15, 15, 0, ${EXEC}`, false],
  [`%0:vgpr_32 = V_MOVRELS_B32_e32 $vgpr0, implicit $m0, ${EXEC}`, false],
  [`%0:vgpr_32 = V_PERMLANE64_B32 $vgpr0, ${EXEC}`, false],
  ["%0:sreg_32 = S_GETREG_B32 1, implicit $mode", false],
  ["S_ROUND_MODE 0, implicit-def $mode, implicit $mode", false],
  ["$exec = S_MOV_B64 0", false],
  ["%0:sreg_64 = S_GETPC_B64", false],
  ["%0:sgpr_32 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0 :: (dereferenceable invariant load (s32), addrspace 4)", true],
  ['%0:sgpr_32 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0 :: ("amdgpu-noclobber" load (s32) from %ir.invariant)', false],
  ["%0:sgpr_32 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0", false],
  [`%0:vgpr_32 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, ${EXEC} :: (invariant load (s32), addrspace 4)`, false],
  [`%0:vgpr_32 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, ${EXEC} :: (dereferenceable invariant load (s32))`, true],
])("%s can be recomputed: %s", (body, expected) => {
  const { target, code } = load("gfx900", { body });
  expect(target.isRecomputable(code[0])).toBe(expected);
});

test.each([
  ["$vgpr0 = COPY $sgpr1", "vgpr0<sgpr1"],
  ["$vgpr0 = COPY $vgpr2, implicit-def $vgpr0_vgpr1", "vgpr0<vgpr2"],
  ["$vcc = S_MOV_B64_term $sgpr0_sgpr1", "vcc<sgpr0_sgpr1"],
  [`$agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr1, ${EXEC}`, "agpr0<vgpr1"],
  [`$vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0, ${EXEC}`, "vgpr0<vgpr1,vgpr1<vgpr0"],
  [`$vgpr0_hi16 = V_MOV_B16_t16_e64 0, $vgpr1_lo16, 0, ${EXEC}`, "vgpr0_hi16<vgpr1_lo16"],
  [`$vgpr0_hi16 = V_MOV_B16_t16_e64 1, $vgpr1_lo16, 0, ${EXEC}`, undefined],
  [`$vgpr0 = V_MOV_B32_e32 1, ${EXEC}`, undefined],
  ["$vgpr0 = COPY $vgpr1_lo16", undefined],
  ["$sgpr0 = COPY $scc", undefined],
  ["$vcc = COPY $exec, implicit-def $exec", undefined],
])("%s moves %s", (body, expected) => {
  const { target, code } = load("gfx908", { body });
  const moves = target.movesOf(code[0])?.map(({ destination, source }) => `${destination.name}<${source.name}`);
  expect(moves?.join()).toBe(expected);
});

describe("operands", () => {
  const FMA = `$vgpr0 = V_FMA_F32_e64 0, $sgpr0, 0, $sgpr0, 0, $vgpr1, 0, 0, implicit $mode, ${EXEC}`;
  const LOAD = `$vgpr0 = GLOBAL_LOAD_DWORD $vgpr0_vgpr1, 0, 0, ${EXEC}`;
  test.each([
    ["gfx900", FMA, 6, "vgpr9", true],
    ["gfx900", FMA, 6, "sgpr0", true],
    ["gfx900", FMA, 6, "sgpr1", false],
    ["gfx900", FMA, 2, "sgpr1", false],
    ["gfx1030", FMA, 6, "sgpr1", true],
    ["gfx900", FMA, 0, "sgpr1", false],
    ["gfx900", FMA, 10, "vcc", false],
    ["gfx900", `$vgpr0 = V_CNDMASK_B32_e32 $vgpr1, $vgpr2, implicit $vcc, ${EXEC}`, 1, "sgpr0", false],
    ["gfx900", LOAD, 1, "vgpr1_vgpr2", true],
    ["gfx90a", LOAD, 1, "vgpr1_vgpr2", false],
    ["gfx908", LOAD, 0, "agpr0", false],
    ["gfx900", "$sgpr0 = COPY $sgpr1", 1, "vgpr0", false],
    ["gfx900", "$vgpr0 = COPY $vgpr1", 1, "sgpr0", true],
    ["gfx900", "$vgpr0 = COPY $vgpr1", 1, "vcc", false],
  ])("on %s, %s takes as operand %i $%s: %s", (cpu, body, index, name, expected) => {
    const { target, code } = load(cpu, { body });
    expect(target.acceptsRegister(code[0], index, name)).toBe(expected);
  });

  test.each([
    [`$vcc = V_CMP_EQ_U32_e64 $sgpr0, $vgpr0, ${EXEC}`, [0]],
    [`$vgpr0, $vcc = V_ADDC_U32_e64 $sgpr0, $vgpr0, $vcc, 0, ${EXEC}`, [1, 4]],
    [`$vgpr0 = V_CNDMASK_B32_e64 0, 0, 0, $vgpr0, $vcc, ${EXEC}`, [5]],
    [`$vgpr0 = V_ADD_U32_e64 $sgpr0, $vgpr0, 0, ${EXEC}`, []],
  ])("%s would like VCC for %j", (body, indices) => {
    const { target, code } = load("gfx900", { body });
    const wishes = code[0].operands.flatMap((_, index) =>
      target.preferredUnits(code[0], index)?.[0] === 106 ? index : [],
    );
    expect(wishes).toEqual(indices);
  });
});

test.each([
  ["gfx1100", "vcc", "vcc_lo"],
  ["gfx1100", "vcc_lo", "vcc_lo"],
  ["gfx900", "vcc", "vcc"],
])("on %s, an implicit $%s is $%s inside and $vcc for llc", (cpu, written, inside) => {
  const { fn, code } = load(cpu, {
    body: `S_CBRANCH_VCCZ %bb.0, implicit $${written}\nKILL implicit $vcc_lo`.replace(/^/, "bb.0:\n"),
  });
  expect(code[0].operands[1].name).toBe(inside);
  makeLoadable(fn);
  expect(code.map((instr) => printInstruction(instr))).toEqual([
    "S_CBRANCH_VCCZ %bb.0, implicit $vcc",
    "KILL implicit $vcc_lo",
  ]);
});

test("makeLoadable leaves an implicit $vcc_lo of wave64 code alone", () => {
  const { fn, code } = load("gfx900", { body: "bb.0:\nS_CBRANCH_VCCZ %bb.0, implicit $vcc, implicit $vcc_lo" });
  makeLoadable(fn, { cpu: "gfx900" });
  expect(printInstruction(code[0])).toBe("S_CBRANCH_VCCZ %bb.0, implicit $vcc, implicit $vcc_lo");
});
