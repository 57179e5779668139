import { FunctionContext, PressureTracker, pressure, printFunction } from "@ssara/mir-ir";
import { generateProgram } from "@ssara/program-generator";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { pressureScheduler } from "@ssara/scheduler";
import { repairSsa } from "@ssara/ssa-updater";
import { expect, it } from "vitest";
import { load } from "../testing/load.js";
import { Costs } from "./costs.js";
import { Lowering } from "./lowering.js";

it("knows every block's peak after each step, and can take all steps back, also after relaxing", () => {
  let steps = 0;
  for (let seed = 0; seed < 90; seed++) {
    const { text, options } = generateProgram(seed, { size: 40 });
    const context = load(text, options);
    const { fn, target } = context;
    context.run(rebuildSsaPass({ repairSsa }));
    const before = printFunction(fn);
    const lowering = new Lowering(context, new PressureTracker(context), pressureScheduler, new Costs(context));
    const expectExact = () => {
      const fresh = new FunctionContext(fn, target).get(pressure);
      const peaks = target.banks.map((bank) => fn.blocks.map((block) => fresh.peakIn(block, bank)));
      expect(
        lowering.tracker.peaks.map((row) => [...row]),
        `seed ${seed}`,
      ).toEqual(peaks);
    };
    for (const block of fn.blocks) {
      const bank = (seed + block.index) % 2;
      const aim = { bank, limits: target.banks.map(({ index }) => (index === bank ? 0 : 1000)), reason: "" };
      lowering.recompute(block, aim, () => 1000);
      expectExact();
      if (lowering.reorder(block, aim, 0, seed % 3 === 0)) expectExact();
    }
    if (seed % 2)
      lowering.relax(
        1,
        target.banks.map(() => 1000),
      );
    expectExact();
    steps += lowering.steps;
    lowering.rollBackTo(0);
    expectExact();
    expect(printFunction(fn)).toBe(before);
  }
  expect(steps).toBeGreaterThan(100);
});
