import { expect, test } from "vitest";
import { overDefault, overTuned, unhintedOverHinted } from "./summary.js";

const build = (cycles, hotLoops = null) => ({ cycles, hotLoops });
const ROWS = [
  { name: "a.hinted", ours: build(60, 9), theirs: [build(120, 10), build(100, 6)] },
  { name: "a.unhinted", ours: build(90, 3), theirs: [build(90, 12), build(80, 12)] },
  { name: "b.free", ours: build(11), theirs: [build(10)] },
];

test("the default is each case's first build, and a case without loops has no ratio of them", () => {
  expect(overDefault(ROWS)).toEqual([0.5, 1, 1.1]);
  expect(overDefault(ROWS, "hotLoops")).toEqual([0.9, 0.25]);
});

test("tuning takes the best build of a kernel, with or without its hint, by the measure in question", () => {
  expect(overTuned(ROWS)).toEqual([0.75, 1.1]);
  expect(overTuned(ROWS, "hotLoops")).toEqual([0.5]);
});

test("only a kernel with a hint can lose by leaving it out", () => {
  expect(unhintedOverHinted(ROWS)).toEqual([1.5]);
});
