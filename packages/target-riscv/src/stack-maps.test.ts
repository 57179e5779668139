import { allocate, checkModule, parseMir } from "@ssara/pipeline";
import { describeWithLlvm, llc } from "@ssara/test-support";
import { expect, it } from "vitest";
import { mirWith } from "./testing/fixtures.js";

const list = (count, item) => Array.from({ length: count }, (_, at) => item(at));

function allocated(mir, limits = {}) {
  const result = allocate(mir, { target: { limits }, verify: true }).mir;
  const errors = checkModule(parseMir(mir), parseMir(result), { target: { limits }, requirePhysical: true });
  expect(errors.map(({ message }) => message)).toEqual([]);
  return result;
}

const slotsIn = (mir) => mir.match(/, 1, [48], %stack\.\d+, 0/g)?.length ?? 0;

it("a stack map names slots for just the values that have no register, and reloads none", () => {
  const loads = list(6, (at) => `%${at}:gpr = LD $x3, 0 :: (volatile load (s64))`);
  const mir = mirWith([...loads, `STACKMAP 1, 0, ${list(6, (at) => `%${at}`)}, 2, 9`, "PseudoRET"].join("\n"));
  const tight = allocated(mir, { gpr: 4 });
  expect([slotsIn(allocated(mir)), slotsIn(tight), tight.includes("LD %stack")]).toEqual([0, 2, false]);
});

it("inline assembly may clobber the vector state", () => {
  const clobbers = ["vtype", "vl", "vxsat", "vxrm", "v8"].map((name) => `, 12, implicit-def early-clobber $${name}`);
  expect(allocated(mirWith(`INLINEASM &nop, 1${clobbers.join("")}\nPseudoRET`))).toContain("early-clobber $vtype");
});

describeWithLlvm("with more values than registers", () => {
  const COUNT = 40;
  const POINTER = "ptr addrspace(1)";
  const module = (types, body) => `target triple = "riscv64"
    declare void @g()
    define void @f(ptr %p) "target-features"="+d" gc "statepoint-example" {
      ${types.flatMap((type, kind) => list(COUNT, (at) => `%v${kind}.${at} = load volatile ${type}, ptr %p`)).join("\n")}
      ${body(types.flatMap((type, kind) => list(COUNT, (at) => `${type} %v${kind}.${at}`)).join(", "))}
      ret void
    }`;
  const statepoint = (bundle) =>
    `%t = call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint(i64 0, i32 0, ptr elementtype(void ()) @g, i32 0, i32 0, i32 0, i32 0) [${bundle}]`;
  const relocations = list(
    COUNT,
    (at) => `%r${at} = call ${POINTER} @llvm.experimental.gc.relocate(token %t, i32 ${at}, i32 ${at})
      store volatile ${POINTER} %r${at}, ptr %p`,
  );

  it.each([
    [
      "a patch point",
      module(
        ["i64", "float"],
        (
          values,
        ) => `%r = call anyregcc i64 (i64, i32, ptr, i32, ...) @llvm.experimental.patchpoint.i64(i64 5, i32 28, ptr null, i32 2, ${values})
          store i64 %r, ptr %p
          store i64 %v0.7, ptr null`,
      ),
    ],
    ["a statepoint's deoptimization values", module(["i64", "double"], (values) => statepoint(`"deopt"(${values})`))],
    [
      "a statepoint's pointers",
      module([POINTER], (values) => [statepoint(`"gc-live"(${values})`), ...relocations].join("\n")),
    ],
  ])("%s can be compiled", (_, ir) => {
    const inRegisters = ["-use-registers-for-deopt-values", `-max-registers-for-gc-values=${COUNT}`];
    const result = allocated(llc(ir, "-x=ir", "-mattr=+d", ...inRegisters, "-stop-before=greedy"));
    expect(slotsIn(result)).toBeGreaterThan(0);
    expect(llc(result, "-mattr=+d", "-start-before=greedy", "-verify-machineinstrs")).toContain("llvm_stackmaps");
  });
});
