import { checkAllocation } from "@ssara/checker";
import { FunctionContext, parseMir, printFunction, verifyFunction } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { amdgpuKernel, codeOf } from "@ssara/test-support";
import { expect } from "vitest";
import { assignPass, chooseBanksPass, wholeWavePass } from "../index.js";
import { UnitPool } from "../units.js";

export function assigned(body, vgpr, cpu = "gfx900", passes = [chooseBanksPass(), wholeWavePass(), assignPass()]) {
  const [[before], [fn]] = [0, 1].map(() => parseMir(amdgpuKernel(body, cpu)).functions);
  const context = new FunctionContext(fn, amdgpuTarget(fn, { limits: { vgpr } }));
  for (const pass of passes) context.run(pass);
  expect(verifyFunction(context)).toEqual([]);
  expect(
    checkAllocation(before, fn, amdgpuTarget(before), { requirePhysical: true }).map(({ message }) => message),
  ).toEqual([]);
  const text = printFunction(fn);
  return { fn, text, code: codeOf(text), moves: context.counts.get("moves") ?? 0 };
}

export const def = (name, regClass = "vgpr_32") => `S_NOP 0, implicit-def ${name}:${regClass}`;
export const use = (...names) => `S_NOP 0, ${names.map((name) => `implicit ${name}`).join(", ")}`;
export const pair = (name, low, high, regClass = "vreg_64") =>
  `${name}:${regClass} = REG_SEQUENCE ${low}, %subreg.sub0, ${high}, %subreg.sub1`;
export const lines = (...all) => all.join("\n");
export const each = (count, line) => Array.from({ length: count }, (_, at) => line(at));

/** The context of a kernel that does nothing for so many instructions, and the pool of its lowest registers in a bank. */
export function emptyKernel(cpu = "gfx900", length = 0) {
  const [fn] = parseMir(amdgpuKernel(`bb.0:\n${"S_NOP 0\n".repeat(length)}S_ENDPGM 0`, cpu)).functions;
  const context = new FunctionContext(fn, amdgpuTarget(fn));
  const poolOf = (name, count) => {
    const bank = context.target.banks.find((other) => other.name === name);
    return new UnitPool(context.target, bank, context.target.budget(bank).units.slice(0, count));
  };
  return { context, poolOf };
}
