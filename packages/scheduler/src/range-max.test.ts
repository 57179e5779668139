import fc from "fast-check";
import { expect, it } from "vitest";
import { RangeMax } from "./range-max.js";

it("agrees with a plain array", () => {
  const small = fc.integer({ min: -9, max: 9 });
  const steps = fc.array(fc.tuple(fc.nat(), fc.nat(), small, fc.nat()));
  const property = fc.property(fc.array(small, { minLength: 1, maxLength: 40 }), steps, (row, edits) => {
    const tree = new RangeMax(Int32Array.from(row));
    for (const [a, b, amount, c] of edits) {
      const [first, middle, last] = [a, b, c].map((at) => at % row.length).sort((x, y) => x - y);
      tree.add(first, last, amount);
      for (let at = first; at <= last; at++) row[at] += amount;
      expect(tree.max(0, middle)).toBe(Math.max(...row.slice(0, middle + 1)));
      expect(tree.max(middle, last)).toBe(Math.max(...row.slice(middle, last + 1)));
    }
  });
  fc.assert(property, { seed: 1 });
});
