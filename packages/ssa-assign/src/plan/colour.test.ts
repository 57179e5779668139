import fc from "fast-check";
import { expect, test } from "vitest";
import { Job } from "../job.js";
import { assigned, def, emptyKernel, lines, use } from "../testing/assigned.js";
import { colour } from "./colour.js";
import { Layout } from "./layout.js";
import { NOWHERE, WebSet } from "./webs.js";

const CLASSES = { 1: "vgpr_32", 2: "vreg_64_align2", 3: "vreg_96_align2" };

/** Places webs, each given as its width, start, end and whether it is live across blocks. Returns their first registers. */
function placed(registers, shapes, goal = registers) {
  const { context, poolOf } = emptyKernel("gfx90a", 32);
  const pool = poolOf("vgpr", registers);
  const set = new WebSet(shapes.flatMap(([width, start, end]) => Array.from({ length: width }, () => [start, end])));
  let value = 0;
  for (const [width, start, end, isGlobal] of shapes) {
    set.add(value, width, pool.startsOf(context.target.regClass(CLASSES[width])));
    Object.assign(set.all.at(-1), { start, end, isGlobal: Boolean(isGlobal), cost: 1 });
    value += width;
  }
  const byStart = set.all.toSorted((a, b) => a.start - b.start);
  colour(byStart, new Layout(new Job(context, []), set, pool, undefined, registers, goal));
  return set.all.map(({ origin }) => (origin === NOWHERE ? undefined : origin - pool.bank.firstUnit));
}

/** Reads such as `2:4-9g`, a pair from tick 4 to 9 that is live across blocks. */
const shapesIn = (text) => text.split(" ").map((web) => [...web.match(/\d+/g).map(Number), web.endsWith("g")]);

test("webs that are live together never share a register", () => {
  const shape = fc.tuple(fc.constantFrom(1, 1, 2, 3), fc.nat(20), fc.nat(12), fc.boolean());
  fc.assert(
    fc.property(fc.array(shape, { maxLength: 12 }), (drawn) => {
      const shapes = drawn.map(([width, start, length, isGlobal]) => [width, start, start + length, isGlobal]);
      const cells = placed(6, shapes).flatMap((first, at) => {
        const [width, start, end] = shapes[at];
        const times = Array.from({ length: first === undefined ? 0 : end - start + 1 }, (_, tick) => start + tick);
        return times.flatMap((time) => Array.from({ length: width }, (_, lane) => `${first + lane}@${time}`));
      });
      expect(new Set(cells).size).toBe(cells.length);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test.each([
  [6, "3:0-2g 1:6-9g 3:7-12 2:7-9"],
  [7, "1:0-2 2:4-9 2:4-5 3:5-9g"],
  [7, "1:3-7 3:3-6 3:3-3g 1:5-8g"],
])("%i registers are enough for %s", (least, text) => {
  expect(placed(least, shapesIn(text))).not.toContain(undefined);
});

test("a web that first fit finds no place for ejects others", () => {
  expect(placed(5, shapesIn("3:1-2g 2:2-3 3:3-6 3:7-9g"))).toEqual([2, 0, 2, 0]);
});

test("an argument stays in its register, and a wider early clobber goes elsewhere", () => {
  const clobber = "S_NOP 0, implicit-def early-clobber %r:vreg_128, implicit %a";
  const { code } = assigned(lines("bb.0:", "liveins: $vgpr0", "%a:vgpr_32 = COPY $vgpr0", clobber, use("%r")), 8);
  expect(code.filter((line) => line.includes("COPY"))).toEqual([]);
});

test("a value is computed in the fixed register that it is for, above all that the demand needs", () => {
  const { code } = assigned(lines("bb.0:", def("%a"), "$vgpr31 = COPY %a", use("$vgpr31")), 64);
  expect(code[1]).toBe("S_NOP 0, implicit-def $vgpr31");
});
