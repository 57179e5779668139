import { expect, test } from "vitest";
import { load } from "./testing/fixtures.js";

const SAVES = "implicit-def $exec, implicit-def $scc, implicit $exec";
const CUT = "$exec = S_AND_B64 $exec, $sgpr0_sgpr1, implicit-def $scc";

test.each([
  ["%0:sreg_64 = COPY $exec, implicit-def $exec", undefined],
  ["%0:sreg_64 = S_AND_B64 $exec, -1, implicit-def $scc", undefined],
  ["$exec = S_MOV_B64_term $sgpr0_sgpr1", "narrow"],
  [`${CUT}\n$vcc = COPY $exec\n$exec = S_MOV_B64_term $vcc`, "narrow"],
  [`$vcc = COPY $exec\n${CUT}\n$exec = S_MOV_B64_term $vcc`, "replace"],
  ["$exec = S_MOV_B64 0", "narrow"],
  ["$exec = S_ANDN2_B64_term $exec, $vcc, implicit-def $scc", "narrow"],
  ["$exec_lo = S_AND_B32 $vcc_lo, $exec_lo, implicit-def $scc", "narrow"],
  [`$vcc = S_AND_SAVEEXEC_B64 $vcc, ${SAVES}`, "narrow"],
  ["V_CMPX_EQ_U32_nosdst_e32 0, $vgpr0, implicit-def $exec, implicit $exec", "narrow"],
  [`$vcc = S_OR_SAVEEXEC_B64 $vcc, ${SAVES}\n$exec = S_XOR_B64_term $exec, $vcc, implicit-def $scc`, "narrow"],
  ["$exec = S_OR_B64 $exec, $vcc, implicit-def $scc", "restore"],
  [`$vcc = S_OR_SAVEEXEC_B64 $vcc, ${SAVES}`, "restore"],
  [`SI_END_CF $vcc, ${SAVES}`, "restore"],
  [`$vcc = S_AND_SAVEEXEC_B64 $vcc, ${SAVES}\n$exec = S_XOR_B64_term $exec, $vcc, implicit-def $scc`, "replace"],
  ["$exec = S_ANDN2_B64 $vcc, $exec, implicit-def $scc", "replace"],
  ["$exec = S_MOV_B64 $vcc", "replace"],
  ["$exec = COPY $vcc", "replace"],
  [`$vcc = ENTER_STRICT_WWM -1, ${SAVES}`, "enter-whole-wave"],
  ["$exec = EXIT_STRICT_WQM $vcc", "leave-whole-wave"],
])("%s: %s", (body, effect) => {
  const { target, code } = load("gfx900", { body });
  expect(target.mask.effectOf(code.at(-1))).toBe(effect);
});

function branching(terminators, atExit = "") {
  const body = `bb.0:\nsuccessors: %bb.1, %bb.2\n${terminators}\nbb.1:\n${atExit}\nS_ENDPGM 0\nbb.2:\nS_ENDPGM 0`;
  return load("gfx900", { body });
}

test.each([
  ["S_CBRANCH_EXECZ %bb.2, implicit $exec\nS_BRANCH %bb.1", 2],
  ["S_CBRANCH_EXECNZ %bb.2, implicit $exec", 1],
  ["SI_WATERFALL_LOOP %bb.2, implicit $exec", 1],
  [`$vcc = SI_IF $vcc, %bb.2, ${SAVES}`, 2],
  ["S_CBRANCH_SCC1 %bb.2, implicit $scc", undefined],
  ["S_CBRANCH_SCC1 %bb.2, implicit $scc\nS_CBRANCH_EXECZ %bb.2, implicit $exec", undefined],
  ["S_CBRANCH_SCC1 %bb.1, implicit $scc\nS_CBRANCH_EXECZ %bb.2, implicit $exec\nS_BRANCH %bb.2", undefined],
  ["S_CBRANCH_SCC1 %bb.2, implicit $scc\nS_CBRANCH_EXECZ %bb.1, implicit $exec", undefined],
])("with no thread on, %s goes to %s", (terminators, number) => {
  const { fn, target } = branching(terminators);
  expect(target.mask.idleSuccessor(fn.blocks[0])?.number).toBe(number);
});

test("the move after a waterfall loop only restores", () => {
  const { fn, target } = branching("S_CBRANCH_EXECNZ %bb.2, implicit $exec", "$exec = S_MOV_B64 $vcc");
  expect(target.mask.effectOf(fn.blocks[1].first)).toBe("restore");
});

test("V_SET_INACTIVE writes the threads that are off", () => {
  const body = "$vgpr0 = V_SET_INACTIVE_B32 0, $vgpr1, 0, 0, $vcc, implicit $exec\n$vgpr0 = COPY $vgpr1";
  const { target, code } = load("gfx900", { body });
  expect(code.map((instr) => target.mask.writesIdleThreads(instr))).toEqual([true, false]);
});
