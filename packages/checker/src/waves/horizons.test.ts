import { expect, test } from "vitest";
import { withArenas } from "../store/arena.js";
import { Chains } from "../store/chains.js";
import { EMPTY } from "../store/lists.js";
import { Horizons } from "./horizons.js";

/** The segments in which a fact matters about a location that `mentions` name. Each edge is two digits. */
function keptIn(edges, mentions) {
  const pairs = edges.split(" ").map((edge) => [...edge].map(Number));
  const segments = Array.from({ length: Math.max(...pairs.flat()) + 1 }, (_, index) => ({ index, entries: [] }));
  for (const [from, to] of pairs) segments[to].entries.push({ from: segments[from] });
  return withArenas(() => {
    const touchers = new Chains(1);
    for (const index of mentions) touchers.add(0, index);
    const horizons = new Horizons(segments, touchers, Int32Array.of(1), EMPTY);
    return segments.filter((segment) => horizons.mattersIn(segment, 0)).map(({ index }) => index);
  });
}

test("a fact lasts to the end of a loop that reads it", () => {
  expect(keptIn("01 12 23 31 34", [0, 1])).toEqual([0, 1, 2, 3]);
});

test("a latch that stands last keeps a fact, and the code between the loop and it does not", () => {
  expect(keptIn("01 12 23 34 15 51", [0, 1])).toEqual([0, 1, 5]);
});
