import { expect, test } from "vitest";
import { costModel, cycleEstimate, FunctionContext, loopForest } from "../index.js";
import { contextOf } from "../testing/machine.js";

const SLOT = "stack:\n  - { id: 0, type: spill-slot, size: 4, alignment: 4 }\n";
const estimateOf = (body) => contextOf(body, SLOT).get(cycleEstimate);

test("a reload's wait counts as spilling, unless other work covers it", () => {
  const stalled = estimateOf("bb.0:; $r0 = LD %stack.0; PUT $r0; $r1 = MOV $r0; RET");
  expect(stalled).toMatchObject({ alone: 7, total: 7, work: 2, spills: 4, copies: 1, waits: 0 });
  const covered = estimateOf("bb.0:; $r0 = LD %stack.0; $r1 = LI 1; $r2 = LI 2; $r3 = LI 3; PUT $r0; RET");
  expect(covered).toMatchObject({ total: 6, spills: 1 });
});

test("a load at the end of a loop holds up its top, through a PHI too", () => {
  const context = contextOf(
    `bb.0:; %0:word = LI 0; bb.1:; %1:word = PHI %0, %bb.0, %2, %bb.1; PUT %1; %2:word = LD %stack.0
     BR %bb.1; bb.2:; RET`,
    SLOT,
  );
  const estimate = context.get(cycleEstimate);
  const [, put, load] = context.fn.blocks[1].instructions();
  expect(estimate.ofInstruction(put)).toMatchObject({ stall: 2, awaited: load, total: 8 * 3 });
  expect(estimate.ofLoop(context.get(loopForest).loops[0]).total).toBe(8 * 5);
  expect(estimate.total).toBe(42);
});

test("branch probabilities count", () => {
  const withWeights = (weights) =>
    estimateOf(`bb.0:; successors: %bb.2(${weights[0]}), %bb.1(${weights[1]}); BR %bb.2
      bb.1:; $r0 = LI 0; $r0 = LI 0; $r0 = LI 0; $r0 = LI 0; bb.2:; RET`).total;
  expect([withWeights([1, 3]), withWeights([3, 1])]).toEqual([5, 3]);
});

test("the costs can be replaced", () => {
  const { fn, target } = contextOf("bb.0:; $r0 = LI 0; PUT $r0; RET");
  const slow = { issue: 1, pipe: 0, busy: 1, latency: 10 };
  const own = { ...costModel, compute: (context) => ({ ...costModel.compute(context), timingOf: () => slow }) };
  expect(new FunctionContext(fn, target, { analyses: [own] }).get(cycleEstimate)).toMatchObject({ work: 3, waits: 9 });
});
