import { FunctionContext, loopForest, parseMir, pressure, verifyFunction } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { describeWithLlvm, llc } from "@ssara/test-support";
import { describe, expect, it } from "vitest";
import { generatePlan, generateProgram, largeProgram, renderPlan, shrinkPlan } from "./index.js";

const seeds = (count) => Array.from({ length: count }, (_, at) => at + 1);

function contextOf({ text, options }) {
  const [fn] = parseMir(text).functions;
  return new FunctionContext(fn, amdgpuTarget(fn, options));
}

describe("generated programs", () => {
  it("depend on the seed alone", () => {
    expect(generateProgram(7)).toEqual(generateProgram(7));
    expect(generateProgram(7)).not.toEqual(generateProgram(8));
  });

  it("pass the verifier, and between them have every hard feature", () => {
    const programs = seeds(200).map((seed) => generateProgram(seed));
    const contexts = programs.map(contextOf);
    expect(contexts.flatMap(verifyFunction).map(({ message }) => message)).toEqual([]);
    const all = programs.map(({ text }) => text).join("");
    const features = [
      "reg_1024",
      "undef %",
      "tied-def",
      "early-clobber",
      "SI_CALL",
      "S_OR_SAVEEXEC",
      "S_ANDN2_B32_term",
      "S_AND_SAVEEXEC",
      "liveins: $scc",
      "hi16",
      "V_MFMA",
      "V_WMMA",
      "BUNDLE",
      "DBG_VALUE",
      "V_MOVRELS_B32_e32 undef",
      "V_DIV_SCALE",
      "ENTER_STRICT_WWM",
      "ds_read_b128",
    ];
    expect(features.filter((feature) => !all.includes(feature))).toEqual([]);
    const loops = contexts.flatMap((context) => context.get(loopForest).loops);
    const entriesOf = ({ blocks }) =>
      blocks.filter((block) => block.predecessors.some((from) => !blocks.includes(from)));
    expect([loops.some(({ depth }) => depth > 2), loops.some((loop) => entriesOf(loop).length > 1)]).toEqual([
      true,
      true,
    ]);
  });

  it("shrink to the statement that matters", () => {
    const calls = (plan) => renderPlan(plan).text.includes("SI_CALL");
    const plan = seeds(50)
      .map((seed) => generatePlan(seed))
      .find(calls);
    expect(shrinkPlan(plan, calls).body).toMatchObject([{ kind: "call" }]);
  });

  it("can be large, with pressure that is above the budget and does not grow", () => {
    const [small, large, branchy] = [{ instructions: 2000 }, { instructions: 8000 }, { blocks: 1000 }].map((size) =>
      contextOf(largeProgram(size)),
    );
    const bank = large.target.banks.find(({ name }) => name === "vgpr");
    expect(large.fn.blocks.flatMap((block) => block.instructions()).length / 8000).toBeCloseTo(1, 0.7);
    expect(branchy.fn.blocks.length / 1000).toBeCloseTo(1, 0.5);
    expect(small.get(pressure).peak(bank)).toBeGreaterThan(small.target.budget(bank).units.length);
    expect(large.get(pressure).peak(bank)).toBeLessThan(1.5 * small.get(pressure).peak(bank));
  });
});

describeWithLlvm("generated programs, to llc", () => {
  it.each(seeds(12))("pass its verifier: seed %i", (seed) => {
    const { text, options } = generateProgram(seed, { size: 150 });
    expect(llc(text, `-mcpu=${options.cpu}`, "-run-pass=none", "-verify-machineinstrs")).toContain(
      "name:            generated",
    );
  });
});
