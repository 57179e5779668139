import { explainAllocation } from "@ssara/pipeline";
import { expect, it } from "vitest";
import { regressionsSince, reportAsJson, reportAsText } from "./index.js";
import { crowded, GFX900 } from "./testing/kernels.js";

const explain = (mir: string) => explainAllocation(mir, { target: { ...GFX900, limits: { vgpr: 32 } } });
const [light, heavy] = [explain(crowded(20)), explain(crowded(40))];

it("finds fewer waves, more spills and more cycles, and nothing in what is the same or better", () => {
  expect(regressionsSince(reportAsJson(light), heavy)).toMatch(
    /^k \(gfx900\): waves fell from 10 to 8\n.*spills to memory rose from 0 to \d+\n.*estimated cycles rose .*\n$/,
  );
  expect(regressionsSince(reportAsJson(heavy), light)).toBe("");
  expect(regressionsSince(`\uFEFF${reportAsJson(heavy).replaceAll("\n", "\r\n")}`, heavy)).toBe("");
});

it("counts a new function only if it spills to memory", () => {
  expect(regressionsSince(reportAsJson([]), light)).toBe("");
  expect(regressionsSince(reportAsJson([]), heavy)).toContain("it is new");
});

it("reads a baseline that has only the first release's fields", () => {
  const functions = [
    { name: "k", target: "gfx900", waves: 8, totals: [{ kind: "spill", bank: "vgpr", count: 1, cost: 1 }] },
  ];
  expect(regressionsSince(JSON.stringify({ version: 1, functions }), heavy)).toMatch(
    /^k \(gfx900\): spills rose from 1 to \d+\n$/,
  );
});

it("pairs namesakes by their files, in another checkout too", () => {
  const build = (root: string, [a], [b]) => [
    { ...a, unit: `${root}/a/k.cl` },
    { ...b, unit: `${root}/b/k.cl` },
  ];
  const baseline = reportAsJson(build("/old", light, heavy));
  expect(regressionsSince(baseline, build("/new", light, heavy))).toBe("");
  expect(regressionsSince(baseline, build("/new", heavy, light))).toMatch(/^(k \(\/new\/a\/k.cl, .*\n)+$/);
});

it.each(["", "null", "[]", '{"version":2,"functions":[]}', '{"version":1,"functions":[{"name":"k"}]}'])(
  "refuses the baseline %j",
  (text) => expect(() => regressionsSince(text, light)).toThrow(SyntaxError),
);

it("leaves the JSON in the file's order, while the summary starts with the costliest", () => {
  const both = explain(crowded(2, "cheap") + crowded(40, "dear"));
  expect(JSON.parse(reportAsJson(both)).functions.map(({ name }) => name)).toEqual(["cheap", "dear"]);
  expect(reportAsText(both)).toMatch(/^dear .*\ncheap /s);
});
