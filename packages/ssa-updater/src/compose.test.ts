import { FunctionContext, functionTable, parseMir, printFunction } from "@ssara/mir-ir/internal";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { amdgpuKernel, codeOf } from "@ssara/test-support";
import { expect, test } from "vitest";
import { repairSsa } from "./index.js";

test("equal uses in one instruction stay one register, as V_DIV_SCALE requires", () => {
  const body = `bb.0:
    undef %0.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec
    %0.sub1 = V_MOV_B32_e32 2, implicit $exec
    S_NOP 0, implicit %0, implicit %0`;
  const [fn] = parseMir(amdgpuKernel(body)).functions;
  const context = new FunctionContext(fn, amdgpuTarget(fn));
  repairSsa(
    context,
    fn.registers.filter((each) => !context.get(functionTable).isInSsaForm(each)),
  );
  expect(codeOf(printFunction(fn)).at(-1)).toBe("S_NOP 0, implicit %3, implicit %3");
});
