import { describe, expect, it } from "vitest";
import { generateProgram } from "../index.js";
import { faultInReading, mutatedFile } from "./mutate.js";
import { faultIn, PASS_LISTS, STANDARD } from "./trial.js";

const PROGRAMS_PER_LIST = 25;
const DAMAGED_FILES = 1500;

function faultsOver(first, count, trial) {
  return Array.from({ length: count }, (_, at) => [first + at, trial(first + at)]).filter(([, fault]) => fault);
}

describe("generated programs", () => {
  it.each(PASS_LISTS.map((passes, at) => [passes, at]))("are proved right after %s", (passes, at) => {
    expect(
      faultsOver(1 + at * PROGRAMS_PER_LIST, PROGRAMS_PER_LIST, (seed) => faultIn(generateProgram(seed), passes)),
    ).toEqual([]);
  });

  it.each([
    ["room for tuples is made in AGPRs that a call destroys", 232378, { size: 6, budget: "least" }],
    ["two sources that must be one register come from an AGPR", 361662, { size: 16 }],
    ["one of those two is undefined", 416206, { size: 60 }],
  ])("are allocated when %s", (_, seed, options) => {
    expect(faultIn(generateProgram(seed, options), STANDARD)).toBeUndefined();
  });

  it("are reported when they cannot be allocated", () => {
    const { text, options } = generateProgram(1);
    expect(faultIn({ text, options: { ...options, limits: { vgpr: 1 } } }, STANDARD)).toMatch(/^refused: /);
  });
});

describe("damaged files", () => {
  it("are read or refused, and what is read can be printed and read again", () => {
    expect(faultsOver(1, DAMAGED_FILES, (seed) => faultInReading(mutatedFile(seed)))).toEqual([]);
  });
});
