import {
  FunctionContext,
  functionTable,
  laneTable,
  parseMir,
  printFunction,
  verifyFunction,
} from "@ssara/mir-ir/internal";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { amdgpuKernel, codeOf } from "@ssara/test-support";
import { expect, test } from "vitest";
import { repairSsa } from "./index.js";

function repaired(body) {
  const [fn] = parseMir(amdgpuKernel(body)).functions;
  const context = new FunctionContext(fn, amdgpuTarget(fn));
  repairSsa(
    context,
    fn.registers.filter((each) => !context.get(functionTable).isInSsaForm(each)),
  );
  expect(verifyFunction(context)).toEqual([]);
  expect(context.get(laneTable).isSsa).toBe(true);
  return codeOf(printFunction(fn));
}

const mov = (to, value) => `${to} = V_MOV_B32_e32 ${value}, implicit $exec`;
const branch = (to) => `S_CBRANCH_SCC1 %bb.${to}, implicit undef $scc`;
const phisIn = (code) => code.filter((line) => line.includes("PHI"));

test("a use of several definitions reads a REG_SEQUENCE, and a use of one reads it directly", () => {
  const code = repaired(`bb.0:
    ${mov("undef %0.sub0:vreg_64", 1)}
    ${mov("%0.sub1", 2)}
    S_NOP 0, implicit %0.sub1
    S_NOP 0, implicit %0`);
  expect(code.slice(3)).toEqual([
    "S_NOP 0, implicit %2",
    "%3:vreg_64 = REG_SEQUENCE %1, %subreg.sub0, %2, %subreg.sub1",
    "S_NOP 0, implicit %3",
  ]);
});

test("a subregister index is rebased when its register narrows", () => {
  const code = repaired(`bb.0:
    undef %0.sub2_sub3:vreg_128 = V_MOV_B64_PSEUDO 1, implicit $exec
    S_NOP 0, implicit %0.sub3`);
  expect(code.slice(1)).toEqual(["%1:vreg_64 = V_MOV_B64_PSEUDO 1", "S_NOP 0, implicit %1.sub1"]);
});

test("only the lanes that change in a loop get a PHI", () => {
  const code = repaired(`bb.0:
    %0:vreg_64 = V_MOV_B64_PSEUDO 1, implicit $exec
    bb.1:
    ${mov("%0.sub1", "%0.sub1")}
    ${branch(1)}
    bb.2:
    S_NOP 0, implicit %0`);
  expect(phisIn(code)).toEqual(["%2:vgpr_32 = PHI %1:vgpr_32, %bb.1, %0.sub1, %bb.0"]);
});

test("an inner loop that defines nothing gets no PHI, and nor does a join where the value is dead", () => {
  const code = repaired(`bb.0:
    ${mov("%0:vgpr_32", 1)}
    bb.1:
    bb.2:
    S_NOP 0, implicit %0
    ${branch(2)}
    bb.3:
    ${mov("%0", 2)}
    ${branch(1)}
    bb.4:
    ${branch(6)}
    bb.5:
    ${mov("%0", 3)}
    bb.6:
    S_ENDPGM 0`);
  expect(phisIn(code)).toHaveLength(1);
  expect(code[code.indexOf("bb.1:") + 1]).toContain("PHI");
});

test("both entries of an irreducible loop get a PHI", () => {
  const code = repaired(`bb.0:
    ${mov("%0:vgpr_32", 1)}
    ${branch(2)}
    bb.1:
    ${mov("%0", "%0")}
    bb.2:
    ${mov("%0", "%0")}
    ${branch(1)}
    bb.3:
    S_ENDPGM 0`);
  expect(phisIn(code)).toHaveLength(2);
});

test("an undefined input stays undefined, and a merge of undefined values is no PHI", () => {
  const body = (other) => `bb.0:
    %0:vgpr_32 = IMPLICIT_DEF
    ${branch(2)}
    bb.1:
    ${other}
    bb.2:
    S_NOP 0, implicit %0`;
  expect(phisIn(repaired(body(mov("%0", 1))))).toEqual([expect.stringMatching(/undef %\d+:vgpr_32, %bb\.0/)]);
  expect(repaired(body("%0 = IMPLICIT_DEF")).at(-1)).toMatch(/implicit undef %/);
});

test.each([4, 200])("a definition in unreachable code gets a PHI where it enters a function of %i blocks", (count) => {
  const empty = Array.from({ length: count - 4 }, (_, at) => `bb.${at + 4}:`).join("\n");
  const code = repaired(`bb.0:
    ${mov("%0:vgpr_32", 1)}
    bb.1:
    S_BRANCH %bb.3
    bb.2:
    ${mov("%0", 2)}
    bb.3:
    S_NOP 0, implicit %0
    ${empty}
    S_ENDPGM 0`);
  expect(phisIn(code)).toEqual([expect.stringMatching(/%bb\.1.*%bb\.2|%bb\.2.*%bb\.1/)]);
});

test("an indexed read keeps its base inside the tuple that it indexes", () => {
  const code = repaired(`bb.0:
    ${mov("undef %0.sub0:vreg_64", 1)}
    ${mov("%0.sub1", 2)}
    %9:vgpr_32 = V_MOVRELS_B32_e32 %0.sub0, implicit $m0, implicit $exec, implicit %0`);
  expect(code.at(-1)).toMatch(/V_MOVRELS_B32_e32 (%\d+)\.sub0, implicit \$m0, implicit \1$/);
});

test("a debug use of several definitions becomes fragments, and adds no instruction", () => {
  const code = repaired(`bb.0:
    ${mov("undef %0.sub0:vreg_64", 1)}
    ${mov("%0.sub1", 2)}
    DBG_VALUE %0, $noreg, !1, !DIExpression()`);
  expect(code.slice(3)).toEqual([
    "DBG_VALUE %1, $noreg, !1, !DIExpression(DW_OP_LLVM_fragment, 0, 32)",
    "DBG_VALUE %2, $noreg, !1, !DIExpression(DW_OP_LLVM_fragment, 32, 32)",
  ]);
});
