import { readFileSync } from "node:fs";
import { blockFrequencies, FunctionContext, liveness, MirError, parseMir, printGraph, useDef } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { assignPass } from "@ssara/ssa-assign";
import { spillPass } from "@ssara/ssa-spiller";
import { describe, expect, it } from "vitest";
import { machine } from "../../mir-ir/src/testing/machine.js";
import { allocateFunction as allocateWithoutTables } from "./core.js";
import { allocate, allocateFunction, standardPasses, targetFor } from "./index.js";

const SAXPY = readFileSync(new URL("../../../examples/saxpy.mir", import.meta.url), "utf8");

/** Four values, each behind two copies, live across a loop in three registers. */
function crowded(options?) {
  const b = machine.build("f", { limits: { int: 3 } });
  const values = [0, 1].flatMap(() => b.ops.DIVMOD(b.ops.LI(7), b.ops.LI(2)));
  const copies = values.map((value) => b.copy(b.register("word"), b.copy(b.register("word"), value)));
  const loop = b.enter(b.createBlock());
  for (const copy of copies) b.ops.PUT(copy);
  b.ops.BR(loop);
  b.enter(b.createBlock());
  b.ops.RET();
  return b.finish(options);
}

const editing = (name, edit) => ({
  name,
  run: ({ fn }) => void edit(fn.blocks.flatMap((block) => block.instructions())),
});

describe("allocateFunction", () => {
  const expected = `${allocateFunction(crowded()).fn}`;

  it.each([
    ["a context", (context) => allocateWithoutTables(context)],
    ["a target as an option", ({ fn, target }) => allocateFunction(fn, { target })],
    ["a target alone", ({ fn, target }) => allocateWithoutTables(fn, target)],
    ["a function that gives a target", ({ fn, target }) => allocateFunction(fn, { target: () => target })],
    ["a clone with the original's target", ({ fn, target }) => allocateFunction(fn.clone(), target)],
  ])("takes %s", (_, run) => {
    expect(expected).toContain("spill-slot");
    expect(`${run(crowded()).fn}`).toBe(expected);
  });

  it("takes a machine, and says what is missing without any target", () => {
    expect(`${allocateWithoutTables(crowded().fn, { target: machine }).fn}`).not.toContain("spill-slot");
    expect(() => allocateWithoutTables(crowded().fn)).toThrow("has no built-in targets");
    expect(() => allocateFunction(crowded(), { target: { limits: { int: 2 } } })).toThrow("has its target already");
  });

  it("keeps the context's counts and listeners", () => {
    const remarks = [];
    const context = crowded({ onRemark: (remark) => remarks.push(remark) });
    expect(allocateFunction(context)).toBe(context);
    expect(remarks.filter(({ kind }) => kind === "spill")).toHaveLength(context.counts.get("int-spills"));
  });

  it("tries strategies on copies that leave no slot in the function", () => {
    const { fn } = allocateFunction(crowded(), { effort: 3, check: true });
    expect(fn.stack.filter(({ id }) => !`${fn}`.includes(`%stack.${id}`))).toEqual([]);
    const [kernel] = parseMir(SAXPY).functions;
    const single = { ...targetFor(kernel), forFunction: undefined };
    expect(() => allocateFunction(kernel, { target: single, effort: 2 })).toThrow("must be a function");
  });
});

describe("check", () => {
  const miscount = editing("miscount", (code) => {
    code
      .find(({ opcode }) => opcode === "DIVMOD")
      .operands.push(...code.find(({ opcode }) => opcode === "DIVMOD").operands.splice(2, 1));
  });
  const editPasses = (passes) => [miscount, ...passes];

  it("finds wrong values that verify lets pass", () => {
    expect(() => allocateFunction(crowded(), { editPasses, verify: true })).not.toThrow();
    expect(() => allocateFunction(crowded(), { editPasses, check: true })).toThrow(
      /passes changed what it does.*DIVMOD/s,
    );
  });

  it("names the pass at fault, and shows the function that it left", () => {
    const events = [];
    const [beforePass, onPass, onFailure] = ["before", "after", "failed"].map(
      (event) =>
        ({ name }) =>
          events.push(`${event} ${name}`),
    );
    const options = { editPasses, check: "each-pass", beforePass, onPass, onFailure };
    expect(() => allocateFunction(crowded(), options)).toThrow("the pass miscount changed what it does");
    expect(events).toEqual(["before miscount", "failed miscount"]);
  });

  it("accepts every standard pass", () => {
    expect(() => allocate(SAXPY, { check: "each-pass", target: { limits: { vgpr: 5 } } })).not.toThrow();
  });
});

describe("an eviction policy", () => {
  it("knows where it is, and what computed each value", () => {
    const seen = new Set();
    const evictionPolicy = ({ block, instruction, definition, context, distance }) => {
      expect(instruction?.block ?? block).toBe(block);
      seen.add(`${definition.opcode} at ${instruction?.opcode} x${context.get(blockFrequencies)[block.index]}`);
      return -distance;
    };
    allocateFunction(crowded(), { parts: { evictionPolicy }, check: true });
    expect([...seen]).toContain("DIVMOD at PUT x8");
    expect([...seen].filter((each) => each.startsWith("COPY"))).toEqual([]);
  });

  it.each([Number.NaN, undefined, "1", true])("may not rank a value as %s", (rank) => {
    const passes = standardPasses({ evictionPolicy: () => rank });
    expect(() => allocateFunction(crowded(), { passes })).toThrow(/policy ranked %\d+ as .*, which is not a number/);
  });
});

describe("a name in analyses", () => {
  it("must be that of an analysis", () => {
    expect(() => allocate(SAXPY, { analyses: [{ ...nextUse, name: "distances" }] })).toThrow(
      /no analysis "distances".*next-use/,
    );
    expect(() => crowded({ analyses: [{ ...nextUse, name: "nextUse" }] })).toThrow('its name is "next-use"');
    const passes = standardPasses();
    expect(() => allocateFunction(crowded(), { passes, analyses: [{ ...useDef, name: "uses" }] })).toThrow(
      'no analysis "uses"',
    );
  });

  it("may be that of one which a user's pass asks for", () => {
    const answers = [];
    const own = { name: "own", compute: () => "original" };
    const passes = [{ name: "ask", run: (context) => void answers.push(context.get(own)) }];
    allocateFunction(crowded(), { passes, analyses: [{ name: "own", compute: () => "replaced" }, liveness] });
    expect(answers).toEqual(["replaced"]);
  });
});

it.each([
  ["@ssara/ssa-updater", () => spillPass({ nextUse })],
  ["@ssara/next-use", () => spillPass()],
  ["@ssara/ssa-updater", () => rebuildSsaPass()],
  ["@ssara/target-amdgpu", () => new FunctionContext(crowded().fn)],
  ["@ssara/rebuild-ssa", () => allocate(SAXPY, { passes: [assignPass()] })],
])("a missing part is a message that names %s", (name, run) => {
  expect(run).toThrow(MirError);
  expect(run).toThrow(name);
});

it("the graph has the live values and the edges, and keeps names as text", () => {
  const context = crowded();
  expect(printGraph(context)).toMatch(
    /"bb.1:\\l"\s+\+ "live in: (%\d+ ?){4}\\l".*f0_bb1 -> f0_bb1;\s+f0_bb1 -> f0_bb2;/s,
  );
  expect(printGraph(machine.build('a"];\\N&lt;').finish())).toContain('label="a\\"];\\\\N&amp;lt;";');
});
