import { checkAllocation } from "@ssara/checker";
import { allocateFunction } from "@ssara/pipeline";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { defineTarget, MirError, parseMir, printFunction } from "../index.js";
import { contextOf, description, machine } from "../testing/machine.js";

const changed = (key, entries) => ({ ...description, [key]: { ...description[key], ...entries } });
const without = (opcode) => ({
  ...description,
  instructions: Object.fromEntries(Object.entries(description.instructions).filter(([name]) => name !== opcode)),
});
const listing = (fn) =>
  [...machine.read(fn).values()].flat().map(({ opcode, defs, uses }) => [opcode, ...defs, ...uses].join(" "));

describe("a description", () => {
  it.each([
    ["unknown key 'bank'", { ...description, bank: {} }],
    ["'classes' is missing", { ...description, classes: undefined }],
    ["the bank x has no registers", changed("banks", { x: { registers: [], bits: 8 } })],
    ["the register r0 is defined twice", changed("banks", { x: { registers: ["r0"], bits: 8 } })],
    ['"r 9" cannot name a register', changed("banks", { x: { registers: ["r 9"], bits: 8 } })],
    ["the alias x must be made of registers that follow each other", changed("aliases", { x: ["r0", "r2"] })],
    ["the alias x must be made of registers that follow each other", changed("aliases", { x: ["sp", "f0"] })],
    ["'reserved' names the unknown register fp", { ...description, reserved: ["fp"] }],
    ["the class x has r0 and f0, which are not in one bank", changed("classes", { x: ["r0", "f0"] })],
    ["the class x has r0 and d1, which differ in size", changed("classes", { x: ["r0", "d1"] })],
    ["the class x has flags, which is in no bank", changed("classes", { x: ["flags"] })],
    ["every register of the class x is reserved", changed("classes", { x: ["sp"] })],
    ["'imm' is a kind of operand", changed("classes", { imm: ["r0"] })],
    ["the instruction X uses the unknown class wrod", changed("instructions", { X: { uses: ["wrod"] } })],
    ["the instruction X has the unknown key 'def'", changed("instructions", { X: { def: ["word"] } })],
    ["the instruction X has the unknown role 'goto'", changed("instructions", { X: { role: "goto" } })],
    ["the instruction X names a block", changed("instructions", { X: { uses: ["block"] } })],
    [
      "the instruction X has the role 'spill', so it must have",
      changed("instructions", { X: { role: "spill", uses: ["word"] } }),
    ],
    [
      "the instruction X ties definition 0 to use 0",
      changed("instructions", { X: { defs: ["word"], uses: ["imm"], ties: [[0, 0]] } }),
    ],
    ["the instruction X has no definition 0", changed("instructions", { X: { earlyClobbers: [0] } })],
    [
      "the instruction MOV has the role 'copy', so it cannot",
      changed("instructions", { MOV: { ...description.instructions.MOV, writes: ["flags"] } }),
    ],
    ["the instruction COPY has a name that LLVM keeps", changed("instructions", { COPY: {} })],
    ["the width of word must be from 1 to 32 bits", { ...description, widths: { word: 64 } }],
    ["'widths' has the unknown key 'wrod'", { ...description, widths: { wrod: 8 } }],
    ["narrow names for '32'", changed("banks", { x: { registers: ["x0"], bits: 32, narrow: { 32: ["y0"] } } })],
    [
      "fixes use 0 to r2, which is not in the class low",
      changed("instructions", { X: { uses: ["low"], fixedUses: ["r2"] } }),
    ],
    ["has two uses in r0", changed("instructions", { X: { uses: ["word", "word"], fixedUses: ["r0", "r0"] } })],
    ["fixes or ties use 0", changed("instructions", { X: { ...description.instructions.MAC, orStack: [0] } })],
    [
      "two uses of one class in 'commutes'",
      changed("instructions", { X: { uses: ["word", "real"], commutes: [0, 1] } }),
    ],
    ["has the unknown class wrod for 'rest'", changed("instructions", { X: { rest: "wrod" } })],
    ["the convention's 'results' is missing", { ...description, convention: { arguments: [] } }],
    ["r0 holds a result", { ...description, convention: { arguments: [], results: ["r0"], calleeSaved: ["r0"] } }],
    ["must be a power of two", { ...description, convention: { arguments: [], results: [], stackAlignment: 12 } }],
    ["no instruction with the role 'reload' takes every register of the bank float", without("FLD")],
  ])("is refused when %s", (message, wrong) => {
    expect(() => defineTarget(wrong)).toThrow(MirError);
    expect(() => defineTarget(wrong)).toThrow(message);
  });
});

describe("a described target", () => {
  const { fn, target } = contextOf("bb.0:; RET");

  it("derives subregisters from the classes", () => {
    const quad = target.regClass("quad");
    expect(target.subregLanes(quad, "sub2_sub3")).toEqual({ first: 2, count: 2 });
    expect(target.subregClass(quad, "sub2_sub3").name).toBe("pair");
    expect(target.subregIndex(quad, { first: 1, count: 2 })).toBeUndefined();
    expect(target.registerName(quad, 4)).toBe("q1");
  });

  it("budgets the registers that are not reserved, up to a limit", () => {
    expect(target.budget(target.banks[0]).units).toEqual([0, 1, 2, 3, 4, 5, 6, 7]);
    expect(machine.targetFor(fn, { limits: { int: 3 } }).budget(target.banks[0]).units).toEqual([0, 1, 2]);
    expect(() => machine.targetFor(fn, { limits: { vgpr: 3 } })).toThrow("test has no bank vgpr");
  });

  it("reads copies as the machine's own moves, and refuses virtual registers", () => {
    const copies = contextOf("bb.0:; $d1 = COPY $d0; $f0 = COPY $r1; $r1 = COPY $r1; $r0 = IMPLICIT_DEF; RET");
    expect(listing(copies.fn)).toEqual(["MOV r3 r1", "MOV r2 r0", "ITOF f0 r1", "RET"]);
    expect(() => listing(contextOf("bb.0:; $r0 = COPY $f0").fn)).toThrow("no instruction that copies $f0 to $r0");
    expect(() => listing(contextOf("bb.0:; %0:word = LI 1").fn)).toThrow("registers must be allocated");
  });

  it("is allocated rightly with tuples, two banks, small classes, calls and no swap", () => {
    const check = (steps, limit) => {
      const b = machine.build("f", { limits: { int: limit } });
      const words = [1, 2, 3, 4].map((value) => b.ops.ADD(b.argument("r0", "word"), b.ops.LI(value)));
      const quad = b.ops.GET4();
      const reals = words.slice(1).map((word) => b.copy(b.register("real"), word));
      const parts = [...words, ...[0, 1, 2, 3].map((lane) => b.part(quad, `sub${lane}`))];
      const loop = b.enter(b.createBlock());
      for (const [kind, first, second] of steps) {
        const [x, y] = [parts[first], parts[second]];
        const writers = [
          () => b.copy(x, y),
          () => b.copy(x, b.ops.MAC(y, x)),
          () => b.copy(b.part(quad, "sub2_sub3"), b.ops.WIDEN(x)),
          () => b.copy(y, b.ops.DIVMOD(x, y)[1]),
          () => b.ops.PUT4(quad),
          () => b.ops.PUTLOW(b.copy(b.register("low"), x)),
          () => b.ops.PUTF(reals[first % 3]),
          () => [b.copy(b.physical("r0"), x), b.ops.CALL(), b.copy(y, b.physical("r0"))],
          () => [b.ops.CMP(x), b.ops.BF(loop), b.enter(b.createBlock())],
        ];
        writers[kind]();
      }
      for (const part of parts) b.ops.PUT(part);
      b.ops.RET();
      const { fn, target } = b.finish();
      const [before] = parseMir(printFunction(fn)).functions;
      allocateFunction(fn, { target: () => target, verify: true });
      expect(
        checkAllocation(before, fn, machine.targetFor(before), { requirePhysical: true }).map(({ message }) => message),
      ).toEqual([]);
      expect(listing(fn).at(-1)).toMatch(/^(RET|JMP)/);
    };
    const steps = fc.array(fc.tuple(fc.nat(8), fc.nat(7), fc.nat(7)), { maxLength: 20, size: "max" });
    fc.assert(fc.property(steps, fc.constantFrom(4, 6, 8), check), { seed: 1, numRuns: 100 });
  });
});
