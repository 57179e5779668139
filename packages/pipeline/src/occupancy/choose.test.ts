import { describeWithLlvm, llc } from "@ssara/test-support";
import { expect, test } from "vitest";
import { allocate, statisticsOf } from "../index.js";

const times = (count, line) => Array.from({ length: count }, (_, at) => line(at));
const EXEC = "implicit $exec";
const store = (at) => `DS_WRITE_B32_gfx9 %x, %v${at}, ${4 * at}, 0, ${EXEC}`;
const CHASE = times(60, () => `%x = GLOBAL_LOAD_DWORD_SADDR %base, %x, 0, 0, ${EXEC}`);
const ARITHMETIC = times(2400, () => `%x = V_NOT_B32_e32 %x, ${EXEC}`);

/** A kernel that keeps so many loaded values across a loop, in a launch that allows two waves. */
function allocated(
  count,
  loop,
  { attributes = '"ssara-dynamic-lds"="32768"', before = [], after = times(count, store), ...target } = {},
) {
  const body = [
    "bb.0:",
    "%base:sreg_64_xexec_xnull = S_MOV_B64 0",
    `%x:vgpr_32 = V_MOV_B32_e32 1, ${EXEC}`,
    ...times(count, (at) => `%v${at}:vgpr_32 = DS_READ_B32_gfx9 %x, ${4 * at}, 0, ${EXEC}`),
    ...before,
    "bb.1:",
    ...loop,
    "S_CBRANCH_SCC1 %bb.1, implicit undef $scc",
    "bb.2:",
    ...after,
    "S_ENDPGM 0",
  ];
  const text = `--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @f() #0 { ret void }
  attributes #0 = { "target-cpu"="gfx942" "amdgpu-flat-work-group-size"="1,256" "amdgpu-agpr-alloc"="0" ${attributes} }
...
---
name: f
tracksRegLiveness: true
machineFunctionInfo: { isEntryFunction: true, stackPtrOffsetReg: $sgpr32 }
body: |
${body.map((line) => `  ${line}\n`).join("")}`;
  const { mir, functions } = allocate(text, { target, check: true });
  const [context] = functions;
  const { reason } = context.target.budget(context.target.banks[1]);
  return { mir, reason, waves: statisticsOf(context).waves, takesScratch: mir.includes("SI_SPILL") };
}

test("a kernel that waits for memory spills a little for a second wave, and says so", () => {
  const { waves, takesScratch, reason } = allocated(270, CHASE);
  expect([waves, takesScratch]).toEqual([2, true]);
  expect(reason).toMatch(/^chosen for 2 waves per EU, which take about 0\.\d+ of the cycles of 1$/);
});

test("values that a loop never names wait in memory for nothing, so many of them are worth several waves", () => {
  const { waves, takesScratch } = allocated(400, CHASE, { attributes: "" });
  expect([waves >= 4, takesScratch]).toEqual([true, true]);
});

test("a kernel that has scratch anyway goes on from six waves to seven, which cannot save 15%", () => {
  expect(allocated(400, CHASE, { attributes: "" }).waves).toBe(7);
});

test("a few spills are no reason to take very many for a small gain", () => {
  const attributes = '"amdgpu-waves-per-eu"="2,8"';
  const { waves, takesScratch } = allocated(258, [...CHASE, ...ARITHMETIC], { attributes });
  expect([waves, takesScratch]).toEqual([2, true]);
});

test("waves that recomputing gains are not paid for with scratch", () => {
  const fromId = times(150, (at) => `%c${at}:vgpr_32 = V_MOV_B32_e32 ${at}, ${EXEC}`);
  const after = [...times(150, (at) => `DS_WRITE_B32_gfx9 %x, %c${at}, 0, 0, ${EXEC}`), ...times(66, store)];
  const { waves, takesScratch } = allocated(66, CHASE, { attributes: "", before: fromId, after });
  expect([waves, takesScratch]).toEqual([7, false]);
});

test("without scratch, a kernel still gets the wave that keeps its constants out of AGPRs", () => {
  const before = times(30, (at) => `%c${at}:vgpr_32 = V_MOV_B32_e32 ${at}, ${EXEC}`);
  const after = [...times(30, (at) => `DS_WRITE_B32_gfx9 %x, %c${at}, 0, 0, ${EXEC}`), ...times(240, store)];
  expect(allocated(240, CHASE, { before, after, scratchForWaves: false })).toMatchObject({
    waves: 2,
    takesScratch: false,
  });
});

test.each([
  ["has no stalls to fill", 270, ARITHMETIC, {}],
  ["would reload too much in its loop", 480, [...CHASE.slice(55), ...times(480, store)], {}],
  ["may not take scratch", 270, CHASE, { scratchForWaves: false }],
  ["has dynamic LDS of unknown size", 270, CHASE, { attributes: '"ssara-dynamic-lds"="unknown"' }],
  ["has LDS for one wave", 270, CHASE, { attributes: '"ssara-dynamic-lds"="65536"' }],
  [
    "has an instruction that needs more",
    256,
    CHASE,
    { after: [`S_NOP 0, implicit %x${times(250, (at) => `, implicit %v${at}`).join("")}`, ...times(256, store)] },
  ],
])("a kernel that %s keeps its one wave", (_, count, loop, options) => {
  expect(allocated(count, loop, options)).toMatchObject({ waves: 1, takesScratch: false });
});

describeWithLlvm("llc", () => {
  test("keeps the chosen occupancy, though the attributes leave it AGPRs for the spills", () => {
    expect(llc(allocated(270, CHASE).mir, "-start-before=greedy")).toContain("; Occupancy: 2");
  });
});
