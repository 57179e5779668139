import fc from "fast-check";
import { expect, test } from "vitest";
import { emptyKernel } from "../testing/assigned.js";
import { ParallelCopier } from "./parallel-copy.js";

const SIZE = 6;

/** Copies register `from[at]` to register `at`, and runs the code on registers that hold their own numbers' bits. */
function copied(from, { bank = "vgpr", cpu = "gfx900", free = [], isFlagLive = false } = {}) {
  const { context, poolOf } = emptyKernel(cpu);
  const { target } = context;
  const pool = poolOf(bank, SIZE);
  const { units } = pool;
  const sources = new Map(from.flatMap((source, at) => (source === null ? [] : [[units[at], units[source]]])));
  const around = {
    isBusy: (unit) => !free.includes(units.indexOf(unit)),
    isLive: () => isFlagLive,
    classFor: () => target.plainClass(pool.bank, 1),
  };
  const clobbered = [];
  const code = new ParallelCopier(context, pool).emit(sources, around, (unit) => clobbered.push(units.indexOf(unit)));

  const held = new Map(units.map((unit, at) => [unit, 1 << at]));
  const placesOf = (operand) => (operand.kind === "stack" ? ["slot"] : target.registerUnits(operand.name));
  for (const { instr } of code) {
    const [first, second, third, fourth] = instr.operands;
    const read = (operand) => placesOf(operand).map((place) => held.get(place));
    let writes = [[first, read(second)]];
    if (/SWAP/.test(instr.opcode))
      writes = [
        [first, read(third)],
        [second, read(fourth)],
      ];
    else if (/XOR/.test(instr.opcode)) writes = [[first, [read(second)[0] ^ read(third)[0]]]];
    else if (/SAVE/.test(instr.opcode)) writes = [[second, read(first)]];
    for (const [operand, values] of writes)
      for (const [at, place] of placesOf(operand).entries()) held.set(place, values[at]);
  }
  return {
    opcodes: code.map(({ instr }) => instr.opcode),
    holds: units.map((unit) => Math.log2(held.get(unit))),
    clobbered,
  };
}

test("a chain is copied from its end, and aligned pairs go as one", () => {
  expect(copied([1, 2, null])).toMatchObject({ opcodes: ["COPY", "COPY"], holds: [1, 2, 2, 3, 4, 5] });
  expect(copied([2, 3], { bank: "sgpr" })).toMatchObject({ opcodes: ["COPY"], holds: [2, 3, 2, 3, 4, 5] });
});

test.each([
  ["a swap instruction, even with a register free", { free: [5] }, ["V_SWAP_B32"]],
  ["a free register", { cpu: "gfx803", free: [5] }, ["COPY", "COPY", "COPY"]],
  ["exclusive ors", { cpu: "gfx803" }, Array(3).fill("V_XOR_B32_e32")],
  [
    "the stack, where the flag is live",
    { bank: "sgpr", isFlagLive: true },
    ["SI_SPILL_S32_SAVE", "COPY", "SI_SPILL_S32_RESTORE"],
  ],
])("a cycle is broken by %s", (_, options, opcodes) => {
  const result = copied([1, 0], options);
  expect([result.opcodes, result.holds.slice(0, 5)]).toEqual([opcodes, [1, 0, 2, 3, 4]]);
});

test("any copy arrives, and harms only the free register that it reports", () => {
  const sources = fc.array(fc.option(fc.nat(SIZE - 2)), { minLength: SIZE - 1, maxLength: SIZE - 1 });
  const options = fc.record({
    bank: fc.constantFrom("vgpr", "sgpr"),
    cpu: fc.constantFrom("gfx803", "gfx900"),
    free: fc.constantFrom([], [SIZE - 1]),
    isFlagLive: fc.boolean(),
  });
  fc.assert(
    fc.property(sources, options, (from, chosen) => {
      const { holds, clobbered } = copied(from, chosen);
      expect(holds.slice(0, -1)).toEqual(from.map((source, at) => source ?? at));
      expect(holds.at(-1) !== SIZE - 1).toBe(clobbered.includes(SIZE - 1));
      expect(chosen.free).toEqual(expect.arrayContaining([...new Set(clobbered)]));
    }),
    { seed: 1, numRuns: 200 },
  );
});
