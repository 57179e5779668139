import { allocate } from "@ssara/pipeline";
import { amdgpuKernel } from "@ssara/test-support";
import { expect, it } from "vitest";
import { answer } from "./answer.js";
import { readPluginOptions } from "./options.js";

const before = amdgpuKernel(`bb.0:
  %0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
  %1:vgpr_32 = V_MOV_B32_e32 2, implicit $exec
  S_ENDPGM 0, implicit %0, implicit %1`);
const ask = (request, ...words) => answer({ before, masks: {}, gaps: [], ...request }, readPluginOptions(words));

const exchange = ({ fn }) =>
  void fn.blocks[0].last.operands.splice(1, 2, ...fn.blocks[0].last.operands.slice(1).reverse());
const askWithFaultyPass = (...words) =>
  answer({ before, masks: {}, gaps: [] }, readPluginOptions(words), {
    editPasses: (passes) => [...passes, { name: "exchange", run: exchange }],
  });

it("a result that fails the proof is not applied", async () => {
  expect(await askWithFaultyPass()).toEqual({
    messages: [
      { text: expect.stringMatching(/^kernel is left to LLVM's allocator: .*failed the proof/), isError: false },
    ],
  });
});

it("--no-proof applies it all the same", async () => {
  expect(await askWithFaultyPass("--no-proof")).toMatchObject({ messages: [], function: { blocks: [{ number: 0 }] } });
});

it("an audit reports a wrong allocation at the instruction that shows it", async () => {
  const after = allocate(before).mir;
  expect((await ask({ after }, "--audit")).messages).toEqual([]);
  const wrong = after.replace("V_MOV_B32_e32 2", "V_MOV_B32_e32 3");
  expect((await ask({ after: wrong }, "--audit", "--strict")).messages).toMatchObject([
    { text: expect.stringContaining("LLVM's allocation may be wrong in kernel"), isError: true },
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
  const { function: result } = await ask({ before: code, gaps: [crowd ? 3 : 2] });
  const [, [, flags]] = result.blocks[0].instructions.at(-1).operands;
  const UNDEF = 16;
  expect((flags & UNDEF) !== 0).toBe(isKept);
});
