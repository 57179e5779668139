import { checkAllocation } from "@ssara/checker";
import { allocateFunction } from "@ssara/pipeline";
import { describe, expect, it } from "vitest";
import { defineTarget, parseMir } from "../index.js";
import { fileOf } from "../testing/machine.js";

const movesFor = (regClass, suffix) => ({
  [`MOV${suffix}`]: { role: "copy", defs: [regClass], uses: [regClass] },
  [`ST${suffix}`]: { role: "spill", uses: [regClass, "slot"] },
  [`LD${suffix}`]: { role: "reload", defs: [regClass], uses: ["slot"] },
});
const description = (narrow, more = {}) => ({
  name: "widths",
  banks: { gpr: { registers: ["x0", "x1"], bits: 64 } },
  aliases: { w0: ["x0"], w1: ["x1"] },
  classes: { narrow, wide: ["x0", "x1"] },
  instructions: {
    ...movesFor("narrow", 32),
    ...movesFor("wide", 64),
    GET32: { defs: ["narrow"] },
    GET64: { defs: ["wide"] },
    PUT32: { uses: ["narrow"] },
    PUT64: { uses: ["wide"] },
    LOSE0: { role: "call", clobbers: ["x0"] },
    LOSE_ALL: { role: "call", clobbers: ["x0", "x1"] },
    JMP: { role: "jump", uses: ["block"] },
    RET: { role: "return" },
    ...more,
  },
});

function allocated(machine, write) {
  const [before, after] = [0, 1].map(() => {
    const b = machine.build("f");
    write(b);
    b.ops.RET();
    return b.finish();
  });
  allocateFunction(after.fn, { target: () => after.target, verify: true });
  expect(checkAllocation(before.fn, after.fn, before.target).map(({ message }) => message)).toEqual([]);
  const names = (operands) => operands.filter((each) => typeof each === "string");
  return [...machine.read(after.fn).values()]
    .flat()
    .map(({ opcode, defs, uses }) => [opcode, ...defs, ...names(uses)].join(" "));
}

describe.each([
  ["names of its own", ["w0", "w1"]],
  ["the same names", ["x0", "x1"]],
])("where a narrow class has %s", (_, narrow) => {
  const machine = defineTarget(description(narrow));
  const widths = [
    [32, "narrow", narrow],
    [64, "wide", ["x0", "x1"]],
  ];

  it.each(widths)("a %i-bit value is moved by its own copy", (bits, regClass, [first, second]) => {
    const code = allocated(machine, (b) => {
      const value = b.argument(first, regClass);
      b.ops.LOSE0();
      b.ops[`PUT${bits}`](value);
    });
    expect(code).toEqual([`MOV${bits} ${second} ${first}`, "LOSE0", `PUT${bits} ${second}`, "RET"]);
  });

  it("each value has its own spill and reload", () => {
    const code = allocated(machine, (b) => {
      const [small, large] = [b.ops.GET32(), b.ops.GET64()];
      b.ops.LOSE_ALL();
      b.ops.PUT32(small);
      b.ops.PUT64(large);
    });
    expect(code.map((line) => line.split(" ")[0]).join(" ")).toBe(
      "GET32 ST32 GET64 ST64 LOSE_ALL LD32 PUT32 LD64 PUT64 RET",
    );
  });

  it.each([
    [`$${narrow[1]} = MOV32 $${narrow[0]}`, /`\$.1 = MOV32 \$.0`/],
    [`ST32 $${narrow[0]}, %stack.0; $x1 = LD64 %stack.0`, /`ST32 /],
    ["$x1 = MOV64 $x0", /^$/],
  ])("the checker judges a wide value after %s", (move, complaint) => {
    const slot = "stack:\n  - { id: 0, type: spill-slot, size: 8, alignment: 8 }\n";
    const [[before], [after]] = [
      fileOf("bb.0:; %0:wide = GET64; PUT64 %0; RET"),
      fileOf(`bb.0:; $x0 = GET64; ${move}; PUT64 $x1; RET`, slot),
    ].map((text) => parseMir(text).functions);
    expect(
      checkAllocation(before, after, machine.targetFor(before))
        .map(({ message }) => message)
        .join(),
    ).toMatch(complaint);
  });
});

describe("a class without moves of its own", () => {
  const without = (...opcodes) => {
    const all = description(["w0", "w1"]);
    const kept = Object.entries(all.instructions).filter(([name]) => !opcodes.includes(name));
    return defineTarget({ ...all, instructions: Object.fromEntries(kept) });
  };
  const acrossCall = (bits) => (b) => {
    const value = b.ops[`GET${bits}`]();
    b.ops.LOSE_ALL();
    b.ops[`PUT${bits}`](value);
  };

  it("takes those of whole registers, under their names", () => {
    expect(allocated(without("ST32", "LD32"), acrossCall(32))).toEqual([
      "GET32 w0",
      "ST64 x0",
      "LOSE_ALL",
      "LD64 x0",
      "PUT32 w0",
      "RET",
    ]);
  });

  it("is refused if only narrower ones exist", () => {
    expect(() => allocated(without("ST64", "LD64"), acrossCall(64))).toThrow("no spill and reload for the class wide");
  });
});

describe("small classes", () => {
  const base = description(["w0", "w1"], {
    FETCH: { role: "call", defs: ["first"], clobbers: ["x0", "x1"] },
    FIRST: { defs: ["first"] },
    CROSS: { defs: ["second"], uses: ["first"] },
    BOTH: { uses: ["wide", "wide"] },
    PASS: { role: "call", reads: ["x0"] },
  });
  const machine = defineTarget({ ...base, classes: { ...base.classes, first: ["x0"], second: ["x1"] } });

  it("let a call give its result in the bank that it destroys", () => {
    expect(allocated(machine, (b) => b.ops.PUT64(b.ops.FETCH()))).toEqual(["FETCH x0", "PUT64 x0", "RET"]);
  });

  it("let two values of one register meet where the instruction takes any", () => {
    const code = allocated(machine, (b) => b.ops.BOTH(b.ops.FIRST(), b.ops.FIRST()));
    expect(code).toEqual(["FIRST x0", "MOV64 x1 x0", "FIRST x0", "BOTH x1 x0", "RET"]);
  });

  it("put a value on the stack when an input and a result cannot share a register", () => {
    const code = allocated(machine, (b) => {
      const other = b.ops.GET64();
      b.ops.BOTH(b.ops.CROSS(b.ops.FIRST()), other);
    });
    expect(code.slice(-5, -2)).toEqual(["ST64 x1", "CROSS x1 x0", "LD64 x0"]);
  });

  it("put a fixed register on the stack when a result needs it", () => {
    const code = allocated(machine, (b) => {
      b.copy(b.physical("x0"), b.ops.GET64());
      const result = b.ops.FIRST();
      b.ops.PASS();
      b.ops.PUT64(result);
    });
    expect(code).toEqual(["GET64 x0", "ST64 x0", "FIRST x0", "MOV64 x1 x0", "LD64 x0", "PASS", "PUT64 x1", "RET"]);
  });
});
