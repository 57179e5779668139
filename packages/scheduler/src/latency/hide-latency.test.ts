import { checkAllocation } from "@ssara/checker";
import { cycleEstimate, FunctionContext, parseMir, pressure } from "@ssara/mir-ir";
import { occupancyChoice } from "@ssara/mir-ir/internal";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { expect, test } from "vitest";
import { hideLatencyPass } from "../index.js";

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at));

function run(lines, limit = 256, options = {}, attribute = "", cpu = "gfx942") {
  const body = lines.toSpliced(
    Number(lines[0].startsWith("successors")),
    0,
    "%x0:vgpr_32 = V_MOV_B32_e32 0, implicit $exec",
  );
  const text = `--- |
  define amdgpu_kernel void @f() #0 { ret void }
  attributes #0 = { "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="1,1" ${attribute} }
...
---
name: f
machineFunctionInfo: { isEntryFunction: true, stackPtrOffsetReg: '$sgpr32' }
stack: [{ id: 0, type: spill-slot, size: 4, alignment: 4 }]
body: |
  bb.0:
${body.map((line) => `${line.startsWith("bb.") ? "  " : "    "}${line}\n`).join("")}    S_ENDPGM 0
`;
  const [[original], [fn]] = [parseMir(text).functions, parseMir(text).functions];
  const context = new FunctionContext(
    fn,
    amdgpuTarget(fn, { cpu, limits: typeof limit === "number" ? { vgpr: limit } : limit }),
  );
  const before = context.get(cycleEstimate).total;
  context.run(hideLatencyPass(options));
  expect(checkAllocation(original, fn, context.target).map(({ message }) => message)).toEqual([]);
  const opcodes = fn.blocks[0].instructions().map(({ opcode }) => opcode);
  return {
    ratio: context.get(cycleEstimate).total / before,
    context,
    fn,
    opcodes,
    peak: context.get(pressure).peak(context.target.banks[1]),
  };
}

const loadsAtUses = (between = []) => [
  ...times(32, (at) => [
    `%l${at}:vgpr_32 = DS_READ_B32_gfx9 %x0, ${4 * at}, 0, implicit $exec :: (load (s32), addrspace 3)`,
    `%x${at + 1}:vgpr_32 = V_XOR_B32_e32 %x${at}, %l${at}, implicit $exec`,
    ...between,
  ]).flat(),
  "S_NOP 0, implicit %x32",
];

const matrixThenVector = [
  "%m0:vreg_128_align2 = IMPLICIT_DEF",
  ...times(
    8,
    (at) =>
      `%m${at + 1}:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %x0, %x0, %m${at}, 0, 0, 0, implicit $mode, implicit $exec`,
  ),
  ...times(56, (at) => `%x${at + 1}:vgpr_32 = V_NOT_B32_e32 %x${at}, implicit $exec`),
  "S_NOP 0, implicit %x56, implicit %m8",
];

test("loads go ahead as far as the budget allows", () => {
  const [roomy, tight] = [run(loadsAtUses()), run(loadsAtUses(), 6)];
  expect(roomy.ratio).toBeLessThan(0.25);
  expect(tight.peak).toBeLessThanOrEqual(6);
  expect(tight.ratio).toBeGreaterThan(roomy.ratio);
  expect(tight.ratio).toBeLessThan(0.6);
});

test("loads stay within a number of VGPRs that the author asked for, though LLVM raises it", () => {
  expect(run(loadsAtUses()).peak).toBeGreaterThan(8);
  expect(run(loadsAtUses(), 256, {}, '"amdgpu-num-vgpr"="8"').peak).toBeLessThanOrEqual(8);
});

test("the registers that a call destroys do not count as spare ones", () => {
  const lines = [
    "$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu",
    `S_NOP 0, ${times(54, (at) => `implicit-def %held${at}:vgpr_32`).join(", ")}`,
    ...loadsAtUses(),
    `S_NOP 0, ${times(54, (at) => `implicit %held${at}`).join(", ")}`,
  ];
  const { ratio, peak } = run(lines, 256, {}, '"amdgpu-waves-per-eu"="1,8"');
  expect(ratio).toBeLessThan(1);
  // Eight waves have 64 VGPRs each.
  expect(peak).toBeLessThanOrEqual(64);
});

test("in a loop, a narrow load that much work waits for goes before the wide ones, though its address was loaded too", () => {
  const { fn } = run([
    "successors: %bb.1",
    "%base:sreg_64_xexec = S_LOAD_DWORDX2_IMM undef $sgpr0_sgpr1, 0, 0 :: (invariant load (s64), addrspace 4)",
    "%p:vreg_64_align2 = V_MOV_B64_PSEUDO 0, implicit $exec",
    "bb.1:",
    "successors: %bb.1, %bb.2",
    ...times(
      8,
      (at) => `%w${at}:vreg_128_align2 = GLOBAL_LOAD_DWORDX4 %p, ${16 * at}, 0, implicit $exec :: (load (s128))`,
    ),
    ...times(8, (at) => `%n${at}:vgpr_32 = V_NOT_B32_e32 %w${at}.sub0, implicit $exec`),
    "%scale:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %base, %x0, 0, 0, implicit $exec :: (load (s32))",
    ...times(64, (at) => `%y${at}:vgpr_32 = V_XOR_B32_e32 %scale, %n${at >> 3}, implicit $exec`),
    `S_NOP 0, ${times(64, (at) => `implicit %y${at}`).join(", ")}`,
    "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "bb.2:",
  ]);
  expect(fn.blocks[1].instructions().find(({ opcode }) => opcode.startsWith("GLOBAL"))?.opcode).toBe(
    "GLOBAL_LOAD_DWORD_SADDR",
  );
});

test("no load passes a barrier", () => {
  const { opcodes } = run(loadsAtUses(["S_BARRIER"]));
  expect(opcodes.filter((opcode) => /^(DS|S_BARRIER)/.test(opcode))).toEqual(
    times(32, () => ["DS_READ_B32_gfx9", "S_BARRIER"]).flat(),
  );
});

test("other work fills a matrix instruction's shadow, and is pinned there", () => {
  const { ratio, opcodes } = run(matrixThenVector);
  expect(ratio).toBeLessThan(0.65);
  const second = opcodes.findLastIndex((opcode) => opcode.includes("MFMA"));
  expect(opcodes.slice(second - 2, second)).toEqual(["V_NOT_B32_e32", "SCHED_BARRIER"]);
});

test("the program's own scheduling directives hold", () => {
  expect(run([...matrixThenVector, "SCHED_GROUP_BARRIER 8, 8, 0"]).ratio).toBe(1);
  expect(run(matrixThenVector.toSpliced(9, 0, "SCHED_BARRIER 0")).ratio).toBe(1);
});

const mfma = (result, input, sum) =>
  `%${result}:vreg_128_align2 = V_MFMA_F32_16X16X4F32_vgprcd_e64 %${input}, %x0, ${sum}, 0, 0, 0, implicit $mode, implicit $exec`;

test("one matrix chain runs beside the vector work on another's result", () => {
  const product = (name, at) => mfma(`${name}${at + 1}`, "x0", at === 0 ? "0" : `%${name}${at}`);
  const work = (name, at) =>
    `%${name}w${at + 1}:vgpr_32 = V_NOT_B32_e32 ${at === 0 ? `%${name}8.sub0` : `%${name}w${at}`}, implicit $exec`;
  const second = (name, at) => mfma(`${name}s${at + 1}`, `${name}w48`, at === 0 ? "0" : `%${name}s${at}`);
  const inTurns = (count, line) => times(count, (at) => [line("a", at), line("b", at)]).flat();
  const lines = [...inTurns(8, product), ...inTurns(48, work), ...inTurns(8, second)];
  // The 32 products take 256 slots, and the 96 others fit their shadows.
  expect(run([...lines, "S_NOP 0, implicit %as8, implicit %bs8"]).ratio).toBeLessThan(0.78);
});

const loadsThenBranch = (weights, lines) => [
  `successors: %bb.1(${weights[0]}), %bb.2(${weights[1]})`,
  ...times(6, (at) => [
    `%l${at}:vgpr_32 = DS_READ_B32_gfx9 %x0, 0, 0, implicit $exec :: (load (s32), addrspace 3)`,
    `DS_WRITE_B32_gfx9 %x0, %l${at}, 4, 0, implicit $exec :: (store (s32), addrspace 3)`,
  ]).flat(),
  "S_CBRANCH_SCC1 %bb.2, implicit undef $scc",
  "bb.1:",
  ...lines,
  "bb.2:",
];
const constants = times(24, (at) => `%c${at}:vgpr_32 = V_MOV_B32_e32 ${at}, implicit $exec`);
const useConstants = `S_NOP 0, ${times(24, (at) => `implicit %c${at}`).join(", ")}`;
const movesIn = ({ opcodes }) => opcodes.filter((opcode) => opcode === "V_MOV_B32_e32").length - 1;

test("a likely successor's work fills a block's stalls, as far as the registers allow", () => {
  const likely = loadsThenBranch([3, 1], [...constants, useConstants]);
  expect(movesIn(run(likely))).toBe(24);
  expect(run(likely).ratio).toBeLessThan(0.9);
  expect(movesIn(run(loadsThenBranch([1, 3], [...constants, useConstants])))).toBe(0);
  const held = (role) => `S_NOP 0, ${times(20, (at) => `${role} %d${at}:vgpr_32`).join(", ")}`;
  const crowded = run(
    loadsThenBranch(
      [3, 1],
      [held("implicit-def"), constants[0], held("implicit"), ...constants.slice(1), useConstants],
    ),
    32,
  );
  expect(crowded.peak).toBeLessThanOrEqual(32);
});

test("nothing is drawn past a change of EXEC or MODE, nor a reload past a spill", () => {
  const sum = "%s:vgpr_32 = nofpexcept V_ADD_F32_e32 %x0, %x0, implicit $mode, implicit $exec";
  const isDrawn = (opcode, ...lines) =>
    run(loadsThenBranch([3, 1], [...lines, "S_NOP 0, implicit %s"])).opcodes.includes(opcode);
  expect(isDrawn("V_ADD_F32_e32", sum)).toBe(true);
  expect(isDrawn("V_ADD_F32_e32", "$exec = S_MOV_B64 -1", sum)).toBe(false);
  expect(isDrawn("V_ADD_F32_e32", "S_SETREG_IMM32_B32 1, 2177, implicit-def $mode, implicit $mode", sum)).toBe(false);
  const reload = "%s:vgpr_32 = SI_SPILL_V32_RESTORE %stack.0, $sgpr32, 0, implicit $exec";
  expect(isDrawn("SI_SPILL_V32_RESTORE", reload)).toBe(true);
  expect(isDrawn("SI_SPILL_V32_RESTORE", "SI_SPILL_V32_SAVE %x0, %stack.0, $sgpr32, 0, implicit $exec", reload)).toBe(
    false,
  );
});

/** A loop that starts from `%first`, and the join at which `%none` stands for it where it is skipped. */
const LOOP_AND_JOIN = [
  "bb.3:",
  "%sum:vgpr_32 = PHI %first, %bb.1, %next, %bb.3",
  "%next:vgpr_32 = V_NOT_B32_e32 %sum, implicit $exec",
  "S_CBRANCH_SCC1 %bb.3, implicit undef $scc",
  "bb.4:",
  "%all:vgpr_32 = PHI %none, %bb.2, %next, %bb.3",
  "S_NOP 0, implicit %all",
];

test("a loop and the path that skips it share their starting value", () => {
  const { fn } = run([
    ...loadsThenBranch([3, 1], []).slice(0, -2),
    "bb.1:",
    "%first:vgpr_32 = V_MOV_B32_e32 7, implicit $exec",
    "S_BRANCH %bb.3",
    "bb.2:",
    "%none:vgpr_32 = V_MOV_B32_e32 7, implicit $exec",
    "S_BRANCH %bb.4",
    ...LOOP_AND_JOIN,
  ]);
  const isSeven = (instr) => `${instr}`.includes("V_MOV_B32_e32 7");
  expect(fn.blocks.map((block) => block.instructions().filter(isSeven).length)).toEqual([1, 0, 0, 0, 0]);
});

test("what was drawn ahead goes back if it does not fit beside fixed registers, and so does a shared starting value", () => {
  const fixed = "$vgpr0_vgpr1_vgpr2_vgpr3_vgpr4_vgpr5_vgpr6_vgpr7";
  const { fn, context } = run(
    [
      ...loadsThenBranch([3, 1], []).slice(0, -3),
      `S_NOP 0, implicit-def ${fixed}`,
      "S_CBRANCH_SCC1 %bb.2, implicit undef $scc",
      "bb.1:",
      "%first:vgpr_32 = V_MOV_B32_e32 77, implicit $exec",
      ...constants,
      useConstants,
      "S_BRANCH %bb.3",
      "bb.2:",
      `liveins: ${fixed}`,
      "%none:vgpr_32 = V_MOV_B32_e32 77, implicit $exec",
      `S_NOP 0, implicit ${fixed}`,
      "S_BRANCH %bb.4",
      ...LOOP_AND_JOIN,
    ],
    28,
  );
  expect(context.get(occupancyChoice).allowances.map(({ shortfall }) => shortfall)).toEqual([0, 0, 0]);
  const isStart = (instr) => `${instr}`.includes("V_MOV_B32_e32 77");
  expect(fn.blocks.map((block) => block.instructions().filter(isStart).length)).toEqual([0, 1, 1, 0, 0]);
});

test("an order that fits by its pressure, but not beside a fixed register, is not kept", () => {
  const loads = times(24, (at) => [
    `%k${at}:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %base, ${4 * at}, 0 :: (load (s32), addrspace 1)`,
    `%x${at + 1}:vgpr_32 = V_XOR_B32_e32 %k${at}, %x${at}, implicit $exec`,
  ]).flat();
  const lines = [
    "%base:sreg_64 = S_MOV_B64 0",
    "$vcc = S_MOV_B64 1",
    ...loads,
    "S_NOP 0, implicit %x24, implicit $vcc",
  ];
  const { context, ratio } = run(lines, { sgpr: 16 }, { slack: 0 });
  expect(context.get(occupancyChoice).allowances.map(({ shortfall }) => shortfall)).toEqual([0, 0, 0]);
  expect(ratio).toBe(1);
  expect(run(lines, { sgpr: 16 }, { slack: 0.2 }).ratio).toBeLessThan(0.5);
});

test("from gfx10 on nothing is pinned, and a load into half a VGPR counts as all of it", () => {
  const lines = [
    ...times(32, (at) => [
      `%l${at}:vgpr_16 = DS_READ_U16_t16 %x0, ${2 * at}, 0, implicit $exec :: (load (s16), addrspace 3)`,
      `%t${at}:vgpr_32 = nofpexcept V_CVT_F32_F16_t16_e32 %l${at}, implicit $mode, implicit $exec`,
      `%x${at + 1}:vgpr_32 = V_XOR_B32_e32 %x${at}, %t${at}, implicit $exec`,
    ]).flat(),
    "S_NOP 0, implicit %x32",
  ];
  const { ratio, opcodes } = run(lines, 12, {}, '"target-features"="+real-true16"', "gfx1100");
  expect(ratio).toBeLessThan(0.5);
  expect(opcodes).not.toContain("SCHED_BARRIER");
  const firstReader = opcodes.indexOf("V_CVT_F32_F16_t16_e32");
  expect(opcodes.slice(0, firstReader).filter((opcode) => opcode.startsWith("DS")).length).toBeLessThan(12);
});
