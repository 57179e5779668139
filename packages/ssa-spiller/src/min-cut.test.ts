import { expect, it } from "vitest";
import { MinCut, SINK, SOURCE } from "./min-cut.js";

const NODES = 7;

it("finds the cut that trying all of them finds", () => {
  let state = 1;
  const below = (bound: number) => {
    state = (state * 48271) % 2147483647;
    return state % bound;
  };
  const cut = new MinCut();
  for (let round = 0; round < 200; round++) {
    const edges = Array.from({ length: 16 }, () => [below(NODES), below(NODES), below(5)]);
    const costOf = (isWithSource: (node: number) => boolean) =>
      edges.reduce((sum, [from, to, cost]) => sum + (isWithSource(from) && !isWithSource(to) ? cost : 0), 0);
    const costs = Array.from({ length: 2 ** NODES }, (_, set) =>
      costOf((node) => node === SOURCE || (node !== SINK && ((set >> node) & 1) === 1)),
    );
    cut.reset(NODES);
    for (const [from, to, cost] of edges) cut.connect(from, to, cost);
    expect([cut.solve(), costOf((node) => cut.isWithSource(node))]).toEqual(Array(2).fill(Math.min(...costs)));
  }
});
