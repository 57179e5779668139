import { allocate, parseMir } from "@ssara/pipeline";
import { OperandFlag } from "@ssara/pipeline/internal";
import { amdgpuKernel } from "@ssara/test-support";
import { expect, it } from "vitest";
import { answer } from "./answer.js";
import { readPluginOptions } from "./options.js";
import { lineAt } from "./protocol.js";

const before = amdgpuKernel(`bb.0:
  %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
  %1:vgpr_32 = V_MOV_B32_e32 2, implicit $exec
  S_ENDPGM 0, implicit %0, implicit %1`);

function received(mir, gaps = []) {
  const [fn] = parseMir(mir).functions;
  for (const instr of fn.blocks[0].instructions()) instr.line = lineAt(instr.id);
  return { fn, gaps };
}
const ask = (functions, words = [], debug = {}) =>
  answer({ options: words, next: () => functions.shift() }, readPluginOptions(words), debug);

function exchange({ fn }) {
  const { last } = fn.blocks[0];
  last.operands = [last.operands[0], ...last.operands.slice(1).reverse()];
}
const askWithFaultyPass = (...words) =>
  ask([received(before)], words, { editPasses: (passes) => [...passes, { name: "exchange", run: exchange }] });

it("a result that fails the proof is not applied", async () => {
  expect(await askWithFaultyPass()).toEqual({
    messages: [
      { text: expect.stringMatching(/^kernel is left to LLVM's allocator: .*failed the proof/), isError: false },
    ],
  });
});

it("--no-proof applies it all the same", async () => {
  expect(await askWithFaultyPass("--no-proof")).toMatchObject({ messages: [], function: { attributes: {} } });
});

it("an audit reports a wrong allocation at the instruction that shows it", async () => {
  const after = allocate(before).mir;
  expect((await ask([received(before), received(after)], ["--audit"])).messages).toEqual([]);
  const wrong = after.replace("V_MOV_B32_e32 2", "V_MOV_B32_e32 3");
  expect((await ask([received(before), received(wrong)], ["--audit", "--strict"])).messages).toMatchObject([
    { text: expect.stringContaining("LLVM's allocation may be wrong in kernel"), isError: true, origin: 2 },
  ]);
});

it.each([
  ["are dropped where they gain nothing", "", false],
  ["are kept where they lower the peak", "S_NOP 0, implicit-def %1:vreg_128\nS_NOP 0, implicit %1", true],
])("gaps %s", async (_, crowd, isKept) => {
  const code = amdgpuKernel(`bb.0:
    S_NOP 0, implicit-def %0:vgpr_32
    ${crowd || "S_NOP 0"}
    %0:vgpr_32 = IMPLICIT_DEF
    S_ENDPGM 0, implicit %0`);
  const sent = received(code, [crowd ? 3 : 2]);
  expect((await ask([sent])).messages).toEqual([]);
  expect(sent.fn.blocks[0].last.operands[1].has(OperandFlag.Undef)).toBe(isKept);
});
