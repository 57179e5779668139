import { expect, test } from "vitest";
import { assigned, def, each, lines, use } from "../testing/assigned.js";

const product = (name, a, b, modifier = 0) =>
  `${name}:vgpr_32 = V_MUL_F32_e64 ${modifier}, ${a}, 0, ${b}, 0, 0, implicit $mode, implicit $exec`;
const INPUTS = each(8, (at) => `%v${at}`);

/** By product, the numbers of its result and its two sources. In order of definition, `%v0` and `%v4` share a bank. */
function registersOf(products, cpu = "gfx1100", budget = 24) {
  const body = lines("bb.0:", ...INPUTS.map((name) => def(name)), ...products, use("%a", "%b", ...INPUTS));
  const { code, moves } = assigned(body, budget, cpu);
  expect(moves).toBe(0);
  return code.filter((line) => line.includes("V_MUL")).map((line) => line.match(/(?<=vgpr)\d+/g).map(Number));
}

const INDEPENDENT = [product("%a", "%v0", "%v1"), def("%gap"), product("%b", "%v4", "%v5"), use("%gap")];
const CLASHING = [
  [8, 0, 1],
  [10, 4, 5],
];

test("two independent products get registers with which they can issue together", () => {
  const [first, second] = registersOf(INDEPENDENT);
  expect([2, 4, 4].map((period, port) => (first[port] - second[port]) % period !== 0)).toEqual([true, true, true]);
});

test("a processor without dual issue keeps the lowest registers", () => {
  expect(registersOf(INDEPENDENT, "gfx1030")).toEqual(CLASHING);
});

test("a full bank keeps its places, since a pair is not worth a move", () => {
  expect(registersOf(INDEPENDENT, "gfx1100", 11)).toEqual(CLASHING);
});

test("an instruction with a source modifier has no short encoding, and so no partner", () => {
  expect(registersOf(INDEPENDENT.with(0, product("%a", "%v0", "%v1", 1)))).toEqual(CLASHING);
});

test("a product is no partner for one that it depends on", () => {
  const products = [product("%a", "%v0", "%v1"), `%gap:vgpr_32 = V_NOT_B32_e32 %a, implicit $exec`];
  const [first, second] = registersOf([...products, product("%b", "%v4", "%gap"), use("%gap")]);
  expect([first, second]).toEqual([CLASHING[0], [10, 4, 9]]);
});
