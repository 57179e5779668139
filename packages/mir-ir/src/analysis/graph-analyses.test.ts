import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { blockFrequencies, blockOrder, dominators, loopForest } from "../index.js";
import { contextOf } from "../testing/machine.js";
import { contextOfGraph, graphs, reachable } from "../testing/random-functions.js";

const forEveryGraph = (check) =>
  fc.assert(
    fc.property(graphs, (graph) => void check(contextOfGraph(graph))),
    { seed: 1, numRuns: 300 },
  );
const numbers = (blocks) => [...blocks].map(({ number }) => number).sort((a, b) => a - b);

describe("block order", () => {
  it("puts reachable blocks first, and goes backwards only along cycles", () =>
    forEveryGraph((context) => {
      const { blocks, position, reachable: count } = context.get(blockOrder);
      expect(numbers(blocks)).toEqual(numbers(context.fn.blocks));
      expect(numbers(blocks.slice(0, count))).toEqual(numbers(reachable([context.fn.blocks[0]])));
      for (const from of blocks.slice(0, count)) {
        for (const to of from.successors) {
          if (position[to.index] <= position[from.index]) expect(reachable([to]).has(from)).toBe(true);
        }
      }
    }));
});

describe("dominators", () => {
  it("agree with taking each block out of the graph", () =>
    forEveryGraph((context) => {
      const tree = context.get(dominators);
      const entry = context.fn.blocks[0];
      const blocks = [...reachable([entry])];
      const dominates = (a, b) => !reachable([entry], (block) => block !== a).has(b);
      const nearest = (candidates) => candidates.find((a) => candidates.every((other) => dominates(other, a)));
      for (const b of blocks) {
        expect(blocks.filter((a) => tree.dominates(a, b)).map(({ number }) => number)).toEqual(
          blocks.filter((a) => dominates(a, b)).map(({ number }) => number),
        );
        expect(tree.parentOf(b)?.number).toBe(nearest(blocks.filter((a) => a !== b && dominates(a, b)))?.number);
        const other = blocks.at(-1);
        expect(tree.commonDominator(b, other).number).toBe(
          nearest(blocks.filter((a) => dominates(a, b) && dominates(a, other))).number,
        );
      }
    }));

  it("order instructions within and across blocks", () => {
    const context = contextOf("bb.0:; %0:word = LI 1; BR %bb.2; bb.1:; PUT %0; bb.2:; RET");
    const [define, branch, put, leave] = context.fn.blocks.flatMap((block) => block.instructions());
    const tree = context.get(dominators);
    expect([tree.precedes(define, branch), tree.precedes(branch, define)]).toEqual([true, false]);
    expect([tree.precedes(define, leave), tree.precedes(put, leave)]).toEqual([true, false]);
  });
});

describe("loops", () => {
  it("are the cycles of each region, once its header is taken out", () =>
    forEveryGraph((context) => {
      const forest = context.get(loopForest);
      for (const parent of [undefined, ...forest.loops]) {
        const region = parent ? parent.blocks.filter((block) => block !== parent.header) : context.fn.blocks;
        const after = (block) => reachable(block.successors, (each) => region.includes(each));
        for (const block of region) {
          const cycle = region.filter((other) => after(block).has(other) && after(other).has(block));
          const loop = forest.loops.find((each) => each.parent === parent && forest.contains(each, block));
          expect(numbers(loop?.blocks ?? [])).toEqual(numbers(cycle));
        }
      }
      for (const block of context.fn.blocks) {
        const around = forest.loops.filter((loop) => loop.blocks.includes(block));
        expect(forest.depthOf(block)).toBe(around.length);
        for (const to of block.successors) {
          expect(forest.exitsOn(block, to)).toBe(around.filter((loop) => !loop.blocks.includes(to)).length);
        }
      }
    }));

  it("are found in 20,000 blocks without recursion", () => {
    const ring = Array.from({ length: 20_000 }, (_, at) => [(at + 1) % 20_000]);
    const context = contextOfGraph(ring);
    expect(context.get(loopForest).loops.map(({ blocks }) => blocks.length)).toEqual([20_000]);
    expect(context.get(dominators).parentOf(context.fn.blocks[19_999]).number).toBe(19_998);
  });

  it("are refused past 1,000 levels", () => {
    const ladder = Array.from({ length: 1003 }, (_, at) => [at - 1, at + 1].filter((to) => to >= 0 && to < 1003));
    expect(() => contextOfGraph(ladder).get(loopForest)).toThrow("loops nest more than 1000 deep");
  });
});

describe("block frequencies", () => {
  const frequenciesOf = (graph) => [...contextOfGraph(graph).get(blockFrequencies)];

  it("split at branches and add up at joins", () =>
    expect(frequenciesOf([[1, 2], [3], [3], []])).toEqual([1, 0.5, 0.5, 1]));

  it("multiply by 8 in each loop, and fall back after it", () =>
    expect(frequenciesOf([[1], [2], [2, 3], [1, 4], []])).toEqual([1, 8, 64, 8, 1]));

  it("follow the weights that a file gives", () => {
    const context = contextOf("bb.0:; successors: %bb.1(3), %bb.2(1); BR %bb.2; bb.1:; RET; bb.2:; RET");
    expect([...context.get(blockFrequencies)]).toEqual([1, 0.75, 0.25]);
  });

  it("are positive, and at most 8 times higher for each loop around", () =>
    forEveryGraph((context) => {
      for (const block of context.fn.blocks) {
        const frequency = context.get(blockFrequencies)[block.index];
        expect(frequency).toBeGreaterThan(0);
        expect(frequency).toBeLessThanOrEqual(8 ** context.get(loopForest).depthOf(block));
      }
    }));
});
