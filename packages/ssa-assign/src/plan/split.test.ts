import { expect, test } from "vitest";
import { assigned, def, lines, use } from "../testing/assigned.js";

const PAIR = "vreg_64_align2";

/** Two pairs fill the bank, and one lane of each outlives the other. A third pair then needs one of those to move. */
const fragmented = (first, ...between) =>
  lines("bb.0:", def("%q", PAIR), first, ...between, use("%q.sub1"), def("%r", PAIR), use("%r", "%p.sub0", "%q.sub0"));
const LOAD = `%p:${PAIR} = GLOBAL_LOAD_DWORDX2 undef %none:${PAIR}, 0, 0, implicit $exec`;

test("a tuple that finds no free run moves one lane out of its way, once", () => {
  expect(assigned(fragmented(def("%p", PAIR), use("%p.sub1")), 4, "gfx90a").moves).toBe(1);
});

test("the lane that moves is not one that a load is still writing", () => {
  const { code } = assigned(fragmented(LOAD), 4, "gfx90a");
  const loaded = /^\$(vgpr\d)/.exec(code.find((line) => line.includes("GLOBAL_LOAD")))[1];
  const copies = code.filter((line) => line.includes("COPY"));
  expect(copies).toEqual([expect.not.stringContaining(`COPY $${loaded}`)]);
});
