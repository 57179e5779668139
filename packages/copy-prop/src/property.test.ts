import { checkAllocation } from "@ssara/checker";
import { FunctionContext, parseMir, printFunction, printMir, type TargetOptions, verifyFunction } from "@ssara/mir-ir";
import { standardPasses } from "@ssara/pipeline";
import { generateProgram } from "@ssara/program-generator";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { describeWithLlvm, llc } from "@ssara/test-support";
import { expect, it } from "vitest";
import { copyPropPass } from "./index.js";
import { denseCopies } from "./testing/programs.js";

const GFX900 = { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" };

/** Runs the pass, has the checker prove it right, and adds its counts to the totals. */
function propagateChecked(text: string, options: TargetOptions, totals: Map<string, number>, label: string) {
  const [before, after] = [text, text].map((source) => parseMir(source).functions[0]);
  const { target } = new FunctionContext(before, amdgpuTarget(before, options));
  const context = new FunctionContext(after, amdgpuTarget(after, options));
  context.run(copyPropPass());
  const faults = [...verifyFunction(context), ...checkAllocation(before, after, target)];
  expect(
    faults.map(({ message }) => message),
    label,
  ).toEqual([]);
  for (const [name, count] of context.counts) totals.set(name, (totals.get(name) ?? 0) + count);
  return after;
}

it("keeps the meaning of generated programs after their allocation", () => {
  const totals = new Map<string, number>();
  for (let seed = 0; seed < 30; seed++) {
    const { text, options } = generateProgram(seed, { budget: "free" });
    const module = parseMir(text);
    const [fn] = module.functions;
    const context = new FunctionContext(fn, amdgpuTarget(fn, options));
    for (const pass of standardPasses()) if (pass.name !== "copy-prop") context.run(pass);
    propagateChecked(printMir(module), options, totals, `seed ${seed}`);
  }
  expect(totals.get("uses-forwarded")).toBeGreaterThan(0);
}, 60_000);

it("keeps the meaning of code that is dense in copies", () => {
  const totals = new Map<string, number>();
  for (let seed = 0; seed < 250; seed++) propagateChecked(denseCopies(seed), GFX900, totals, `seed ${seed}`);
  for (const name of ["uses-forwarded", "copies-renamed-away", "copies-redundant", "copies-dead"]) {
    expect(totals.get(name), name).toBeGreaterThan(10);
  }
}, 60_000);

describeWithLlvm("copy-prop with llc", () => {
  it("writes what llc's verifier accepts, with fewer copies in all than machine-cp leaves", () => {
    const inputs = Array.from({ length: 100 }, (_, seed) => denseCopies(seed).replace("name: f", `name: f${seed}`));
    const outputs = inputs.map((text) => printFunction(propagateChecked(text, GFX900, new Map(), text)));
    const copiesAfter = (pass: string, functions: string[]) => {
      const flags = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", "-verify-machineinstrs", `-run-pass=${pass}`];
      return llc(functions.join(""), ...flags).split(" = COPY ").length - 1;
    };
    expect(copiesAfter("none", outputs)).toBeLessThan(copiesAfter("machine-cp", inputs));
  }, 60_000);
});
