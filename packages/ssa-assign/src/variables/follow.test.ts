import { FunctionContext, parseMir, printFunction } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { amdgpuKernel, codeOf } from "@ssara/test-support";
import { expect, test } from "vitest";
import { followVariables } from "./follow.js";

const is = (place) => `DBG_VALUE ${place}, $noreg, !1, !DIExpression()`;
const IN_SLOT = "DBG_VALUE %stack.0, 0, !1, !DIExpression()";
const store = (register) => `SI_SPILL_V32_SAVE ${register}, %stack.0, $sgpr32, 0`;
const write = (register) => `S_NOP 0, implicit-def ${register}`;

function followed(...lines) {
  const stack = "stack:\n  - { id: 0, type: spill-slot, size: 4 }\nbody:";
  const [fn] = parseMir(amdgpuKernel(["bb.0:", ...lines].join("\n")).replace("body:", stack)).functions;
  followVariables(new FunctionContext(fn, amdgpuTarget(fn)));
  return codeOf(printFunction(fn)).slice(1);
}

test("a variable goes to a slot that was written before it was named, and ends when the slot is used again", () => {
  const [first, named, lost, again] = [store("$vgpr0"), is("$vgpr0"), write("$vgpr0"), store("$vgpr1")];
  expect(followed(first, named, lost, again)).toEqual([first, named, IN_SLOT, lost, again, is("$noreg")]);
});

test("it follows a swap", () => {
  const swap = "$vgpr0, $vgpr1 = V_SWAP_B32 $vgpr1, $vgpr0";
  expect(followed(is("$vgpr0"), swap)).toEqual([is("$vgpr0"), swap, is("$vgpr1")]);
});

test("a tuple whose lanes part is described in fragments", () => {
  expect(followed(is("$vgpr0_vgpr1"), "$vgpr5 = COPY $vgpr1", write("$vgpr1")).slice(2, 4)).toEqual([
    "DBG_VALUE $vgpr0, $noreg, !1, !DIExpression(DW_OP_LLVM_fragment, 0, 32)",
    "DBG_VALUE $vgpr5, $noreg, !1, !DIExpression(DW_OP_LLVM_fragment, 32, 32)",
  ]);
});

test("an old value is not followed once the variable has a new one", () => {
  const lines = [is("$vgpr0"), store("$vgpr0"), is("7"), write("$vgpr0")];
  expect(followed(...lines)).toEqual(lines);
});

test.each([
  ["is described at the top of a loop that overwrites its register", "S_NOP 0", [IN_SLOT]],
  ["is not, if the loop also gives it another value", is("7"), []],
])("a variable in a slot %s", (_, last, top) => {
  const loop = ["bb.1:", write("$vgpr0"), last, "S_CBRANCH_SCC1 %bb.1, implicit undef $scc", "bb.2:", "S_ENDPGM 0"];
  const code = followed(is("$vgpr0"), store("$vgpr0"), ...loop);
  expect(code.slice(code.indexOf("bb.1:") + 1, code.indexOf(write("$vgpr0")))).toEqual(top);
});
