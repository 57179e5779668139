import { describe, expect, it } from "vitest";
import { FunctionBuilder, parseMir, printFunction } from "../index.js";
import { machine } from "../testing/machine.js";

const bodyOf = (fn) =>
  printFunction(fn)
    .split("body: |")[1]
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean)
    .slice(0, -1);

describe("the builder", () => {
  it("lays blocks out as they are entered, and works out their edges", () => {
    const b = machine.build("count");
    const [exit, loop] = [b.createBlock(), b.createBlock()];
    const one = b.ops.LI(1);
    const start = b.argument("r0", "word");
    const entry = b.current;
    b.enter(loop);
    const next = b.register("word");
    b.emit("ADD", [next], [b.phi("word", [start, entry], [next, loop]), one]);
    b.ops.CMP(next);
    b.ops.BF(loop);
    b.enter(exit);
    b.ops.RET();
    const { fn } = b.finish();
    expect(bodyOf(fn)).toEqual([
      ...["bb.0:", "successors: %bb.2", "liveins: $r0", "%1:word = COPY $r0", "%0:word = LI 1"],
      ...["bb.2:", "successors: %bb.2, %bb.1", "%3:word = PHI %1, %bb.0, %2:word, %bb.2", "%2:word = ADD %3, %0"],
      ...["CMP %2, implicit-def $flags", "BF %bb.2, implicit $flags", "bb.1:", "RET"],
    ]);
    expect(printFunction(parseMir(printFunction(fn)).functions[0])).toBe(printFunction(fn));
  });

  it("copies operands, so that one can be used as an input and an output", () => {
    const b = new FunctionBuilder("f", (fn) => machine.targetFor(fn));
    const high = b.part(b.define("quad", "GET4"), "sub3");
    b.emit("ADD", [high], [high, high]);
    expect(bodyOf(b.finish().fn)[2]).toBe("%0.sub3:quad = ADD %0.sub3, %0.sub3");
  });

  it("returns each of several results", () => {
    const b = machine.build("f");
    const results = b.ops.DIVMOD(b.ops.LI(7), b.ops.LI(2));
    expect(results.map(({ name }) => name)).toEqual(["2", "3"]);
  });

  it.each([
    ["bb.1 was never entered", (b) => b.ops.JMP(b.createBlock())],
    ["LI was given 1.5", (b) => b.ops.LI(1.5)],
    ["PUT was given undefined", (b) => b.ops.PUT(undefined)],
    ["operand 0 of PUT must be in the class word", (b) => b.ops.PUT(b.ops.GET4())],
    ["%0 is read, but it is never defined", (b) => b.ops.PUT(b.register("word"))],
    ["%0 is a register of another function", (b) => b.ops.PUT(machine.build("g").ops.LI(1))],
    ["bb.1 belongs to g", (b) => b.enter(machine.build("g").createBlock())],
    ["has already finished", (b) => b.finish()],
  ])("says: %s", (message, write) => {
    const b = machine.build("f");
    expect(() => [write(b), b.finish()]).toThrow(message);
  });
});
