import { FunctionContext, PressureTracker, pressure, printFunction } from "@ssara/mir-ir";
import { generateProgram } from "@ssara/program-generator";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { pressureScheduler } from "@ssara/scheduler";
import { repairSsa } from "@ssara/ssa-updater";
import { expect, it } from "vitest";
import { load } from "../testing/load.js";
import { Lowering } from "./lowering.js";

it("knows every block's peak after each step, and can take all steps back", () => {
  let steps = 0;
  for (let seed = 0; seed < 90; seed++) {
    const { text, options } = generateProgram(seed, { size: 40 });
    const context = load(text, options);
    const { fn, target } = context;
    context.run(rebuildSsaPass({ repairSsa }));
    const before = printFunction(fn);
    const lowering = new Lowering(context, new PressureTracker(context), pressureScheduler);
    const expectExact = () => {
      const fresh = new FunctionContext(fn, target).get(pressure);
      const peaks = target.banks.map((bank) => fn.blocks.map((block) => fresh.peakIn(block, bank)));
      expect(
        lowering.tracker.peaks.map((row) => [...row]),
        `seed ${seed}`,
      ).toEqual(peaks);
    };
    const caps = target.banks.map(() => 1000);
    for (const block of fn.blocks) {
      const bank = (seed + block.index) % 2;
      const peak = lowering.peakOf(block, bank, caps);
      if (lowering.recompute(peak, lowering.candidates.at(peak, 1000), 1000, Infinity, "")) expectExact();
      if (lowering.reorder(block, { bank, goal: 0, caps, movesLoads: seed % 3 === 0 })) expectExact();
    }
    steps += lowering.steps;
    lowering.rollBackTo(0);
    expectExact();
    expect(printFunction(fn)).toBe(before);
  }
  expect(steps).toBeGreaterThan(100);
});
