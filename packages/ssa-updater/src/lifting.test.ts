import { blockOrder, dominators } from "@ssara/mir-ir";
import fc from "fast-check";
import { expect, test } from "vitest";
import { contextOf } from "../../mir-ir/src/testing/machine.js";
import { Lifter } from "./lifting.js";

test("a block is lifted to its highest dominator that dominates no definition", () => {
  const SIZE = 60;
  const block = fc.nat(SIZE - 1);
  const check = (branches, defining) => {
    // Short branches keep the dominator tree deep.
    const target = (at) => Math.max(1, Math.min(SIZE - 1, at + branches[at]));
    const body = branches.map((_, at) => `bb.${at}:; ${at < SIZE - 1 ? `BR %bb.${target(at)}` : "RET"}`);
    const context = contextOf(body.join(";"));
    const { blocks } = context.fn;
    const tree = context.get(dominators);
    const definers = defining.map((index) => blocks[index]);
    const lifter = new Lifter(tree, context.get(blockOrder).blocks);
    lifter.startVariable(definers);
    const isClear = (top) => top && !definers.some((definer) => tree.dominates(top, definer));
    const climb = (from) => (isClear(tree.parentOf(from)) ? climb(tree.parentOf(from)) : from);
    expect(blocks.map((each) => lifter.lift(each).index)).toEqual(blocks.map((each) => climb(each).index));
  };
  const branches = fc.array(fc.integer({ min: -3, max: 3 }), { minLength: SIZE, maxLength: SIZE });
  fc.assert(fc.property(branches, fc.uniqueArray(block, { maxLength: 3 }), check), { seed: 1, numRuns: 40 });
});
