import { copyPropPass } from "@ssara/copy-prop";
import { allocateFunction } from "@ssara/pipeline/core";
import { describe, expect, it } from "vitest";
import { Block, blockFrequencies, defineTarget, parseMir, pressure } from "../index.js";

const moves = (name) => ({
  [`mov_${name}`]: { role: "copy", defs: [name], uses: [name] },
  [`st_${name}`]: { role: "spill", uses: [name, "slot"] },
  [`ld_${name}`]: { role: "reload", defs: [name], uses: ["slot"] },
  [`get_${name}`]: { defs: [name] },
  [`put_${name}`]: { uses: [name] },
});
const [longs, ints, bytes] = ["x", "w", "b"].map((prefix) => [0, 1, 2, 3].map((number) => `${prefix}${number}`));
const convention = {
  arguments: ["x0", "x1", "v0"],
  results: ["x0", "v0"],
  calleeSaved: ["x2", "x3"],
  stackAlignment: 16,
  returnAddressSize: 8,
};
const description = {
  name: "real",
  banks: {
    gpr: { registers: longs, bits: 64, narrow: { 32: ints, 8: bytes } },
    vec: { registers: ["v0", "v1"], bits: 128 },
  },
  classes: { long: longs, int: ints, byte: bytes, double: ["v0", "v1"], vector: ["v0", "v1"] },
  widths: { double: 64 },
  convention,
  instructions: {
    ...Object.assign({}, ...["long", "int", "double", "vector"].map(moves)),
    get_byte: { defs: ["byte"] },
    put_byte: { uses: ["byte"] },
    add: { defs: ["long"], uses: ["long", "long"], ties: [[0, 0]], commutes: [0, 1], orStack: [1], pure: true },
    shl: { defs: ["long"], uses: ["long", "byte"], ties: [[0, 0]], fixedUses: { 1: "b1" } },
    constants: { uses: ["imm64", "fimm", "symbol"] },
    safepoint: { rest: "any" },
    call: { role: "call", uses: ["symbol"], rest: "any" },
    callr: { role: "call", uses: ["long"] },
    br: { role: "branch", uses: ["block"] },
    jmp: { role: "jump", uses: ["block"] },
    ret: { role: "return" },
    sp: { role: "adjust-stack", uses: ["imm"] },
  },
};
const machine = defineTarget(description);

/** Builds, allocates and proves a function. Slots are shown by their offsets. */
function compiled(write, options = {}, own = machine) {
  const b = own.build("f", options);
  const result = write(b, b.ops);
  const { fn } = allocateFunction(b.finish(), { verify: true, check: true });
  const [frame, lines] = [own.frame(fn), [...own.read(fn).values()].flat()];
  const show = (each) =>
    each instanceof Block ? `bb${each.number}` : typeof each === "object" ? `[${frame.offsetOf(each)}]` : each;
  const code = lines.map(({ opcode, defs, uses }) => [opcode, ...defs, ...uses.map(show)].join(" "));
  return { fn, frame, lines, code, show, result };
}

describe("widths", () => {
  it("give each operand the name that its class means", () => {
    const { code } = compiled((b, ops) => {
      const value = ops.get_long();
      for (const put of [ops.put_byte, ops.put_int, ops.put_long]) put(value);
      b.return();
    });
    expect(code).toEqual(["get_long x0", "put_byte b0", "put_int w0", "put_long x0", "ret"]);
  });

  it.each([
    ["long", 8],
    ["int", 4],
    ["byte", 4],
    ["double", 8],
    ["vector", 16],
  ])("give a %s a slot of %d bytes", (name, size) => {
    const { fn } = compiled((b, ops) => {
      for (const value of [0, 1, 2, 3, 4].map(() => ops[`get_${name}`]())) ops[`put_${name}`](value);
      b.return();
    });
    expect([...new Set(fn.stack.map((slot) => slot.size))]).toEqual([size]);
  });
});

describe("an operand", () => {
  it("is brought to the register that its opcode or its instruction fixes", () => {
    const { code } = compiled((b, ops) => {
      const [count, value] = b.parameters("byte", "long");
      ops.put_long(b.fixed(ops.shl(value, count), "x1"));
      b.return(ops.add(b.fixed(ops.get_long(), "x0"), ops.get_long()));
    });
    expect(code.join("; ")).toMatch(/shl (x\d) \1 b1;.* put_long x1;.* add x0 x0 x\d;/);
  });

  it("cannot share a fixed register with another", () => {
    const b = machine.build("f");
    const [x, y] = b.parameters("long", "long");
    expect(() => b.ops.add(b.fixed(x, "x0"), b.fixed(y, "w0"))).toThrow("two operands that need $x0");
    expect(() => b.ops.shl(x, b.fixed(y, "b2"))).toThrow("in both $b1 and $b2");
  });

  it("commutes to spare a copy, and is read from its slot", () => {
    const { code } = compiled((b, ops) => {
      const kept = ops.get_long();
      ops.put_long(ops.add(kept, ops.get_long()));
      ops.put_long(kept);
      b.return();
    });
    expect(code.filter((line) => line.startsWith("mov"))).toEqual([]);
    const folded = compiled(
      (b, ops) => b.return([0, 1, 2, 3].map(() => ops.get_long()).reduceRight((sum, each) => ops.add(sum, each))),
      { limits: { gpr: 2 } },
    );
    expect(folded.code.filter((line) => /^add .*\[/.test(line))).toHaveLength(2);
    expect(folded.code.filter((line) => line.startsWith("ld"))).toEqual([]);
  });

  it("may be any of 300 values of a safepoint, with no reload", () => {
    const { lines, code } = compiled(
      (b, ops) => {
        ops.safepoint(...Array.from({ length: 300 }, (_, at) => [ops.get_long, ops.get_int, ops.get_double][at % 3]()));
        b.return();
      },
      { limits: { gpr: 2 } },
    );
    expect(new Set(lines.find(({ opcode }) => opcode === "safepoint").uses).size).toBe(300);
    expect(code.filter((line) => line.startsWith("ld"))).toEqual([]);
  });

  it.each([
    [2n ** 64n - 1n, -0, "printf"],
    [-(2n ** 63n), Number.NaN, 'a "b", \\c%41 é\n'],
    [7n, 0.1, "operator()"],
  ])("may be the constants %s, %s and %j, also through MIR text", (...constants) => {
    const { fn, lines } = compiled((_, ops) => [ops.constants(...constants), ops.ret()]);
    expect(lines[0].uses).toEqual(constants);
    expect([...machine.read(parseMir(`${fn}`).functions[0]).values()][0][0].uses).toEqual(constants);
  });

  it("is refused if it is no constant of its kind", () => {
    const { ops } = machine.build("f");
    expect(() => ops.constants(2n ** 64n, 0, "s")).toThrow(
      "input 0 of constants must be an exact integer of up to 64 bits",
    );
    expect(() => ops.constants(2 ** 60, 0, "s")).toThrow("must be an exact integer");
    expect(() => ops.constants(0, 0, "")).toThrow('must be a name, not ""');
  });
});

describe("a convention", () => {
  it("gives a leaf no frame", () => {
    expect(compiled((b, ops) => b.return(ops.add(...b.parameters("long", "long")))).code).toEqual([
      "add x0 x0 x1",
      "ret",
    ]);
  });

  it("passes arguments on the stack, saves what is written, and aligns calls", () => {
    const { code, frame, result } = compiled(
      (b, ops) => {
        const local = b.local(20, 4);
        const [x, y, kept] = b.parameters("long", "long", "long");
        b.call("g", [x, y, ops.get_int(), ops.get_double(), ops.get_double()]);
        b.return(ops.add(kept, ops.get_long()));
        return local;
      },
      { limits: { gpr: 3 } },
    );
    expect(frame.saved.map(({ register }) => register)).toEqual(["x2"]);
    expect([frame.size, frame.offsetOf(frame.saved[0].slot), frame.offsetOf(result)]).toEqual([56, 16, 24]);
    expect([...code.slice(0, 2), ...code.slice(-3)]).toEqual([
      "sp -56",
      "st_long x2 [16]",
      "ld_long x2 [16]",
      "sp 56",
      "ret",
    ]);
    expect(code.join("; ")).toMatch(/st_int w2 \[0\];.* st_double v1 \[8\];.* call g; /);
    expect(code.join("; ")).toMatch(/ld_long x\d \[64\]/);
  });

  it("may count arguments by position, above a home area", () => {
    const windows = defineTarget({
      ...description,
      convention: { ...convention, arguments: ["x0", "x1", "v0", "v1"], positional: true, homeAreaSize: 32 },
    });
    const { code } = compiled(
      (b, ops) => [b.call(ops.get_long(), [ops.get_long(), ops.get_double(), ops.get_double()]), b.return()],
      {},
      windows,
    );
    expect(code.join("; ")).toMatch(/get_long x0; get_double v1; get_double v0; st_double v0 \[32\]; callr x1/);
  });

  it("says what it cannot do", () => {
    const b = machine.build("f");
    expect(() => b.call("g", [], ["long", "int"])).toThrow("no register left for result 1");
    expect(() => b.local(32, 32)).toThrow("the stack is aligned to 16");
    expect(() => [b.parameters("long"), b.parameters("long")]).toThrow("take them all in one call");
    expect(() =>
      defineTarget({ ...description, convention: undefined })
        .build("f")
        .return(),
    ).toThrow("has no 'convention'");
  });
});

it("weights set how often blocks run", () => {
  const b = machine.build("f");
  const [often, end] = [b.createBlock(), b.createBlock()];
  b.ops.br(often);
  b.weigh(often, 3);
  b.enter(b.createBlock());
  b.ops.jmp(end);
  b.enter(often);
  b.enter(end);
  b.return();
  expect([...b.finish().get(blockFrequencies)]).toEqual([1, 0.25, 0.75, 1]);
  const other = machine.build("f");
  other.weigh(other.createBlock(), 2);
  expect(() => other.finish()).toThrow("there is no such edge");
});

describe("locations", () => {
  const write = (tracks) => (b, ops) => {
    const values = [ops.get_int(), ops.get_long(), ops.get_long(), ops.get_double()];
    for (const value of tracks ? values : []) b.track(value);
    const loop = b.enter(b.createBlock());
    b.call("collect", [], [], { inputs: values });
    ops.br(loop);
    b.enter(b.createBlock());
    b.return();
    return values;
  };

  it("name the places that outlast a call, for tracked registers and for inputs alike", () => {
    const { fn, lines, code, result, show } = compiled(write(true));
    const [locations, call] = [machine.locate(fn), lines.find(({ opcode }) => opcode === "call")];
    const places = result.map((value) => locations.across(call.source, value).map(show));
    expect(places.flat().join(" ")).toMatch(/^([wx][23] |\[\d+\] )+\[\d+\]$/);
    expect(new Set(places.map(([first]) => first ?? places[0][0])).size).toBe(4);
    expect(result.map((_, at) => locations.across(call.source, at + 1).map(show))).toEqual(places);
    expect(code).toEqual(compiled(write(false)).code);
  });

  it("are known only of what was tracked", () => {
    const { fn, lines, result } = compiled(write(false));
    const { source } = lines.find(({ opcode }) => opcode === "call");
    expect(() => machine.locate(fn).before(source, result[0])).toThrow("%0 was not tracked");
    expect(() => machine.locate(fn).before(source, 0)).toThrow("input 0 is no register or slot");
  });
});

it("a machine for analysis needs no moves, and names the one that allocation lacks", () => {
  const plain = defineTarget({
    name: "plain",
    banks: { gpr: { registers: ["r0"], bits: 32 } },
    classes: { word: ["r0"] },
    instructions: { GET: { defs: ["word"] }, PUT: { uses: ["word"] } },
  });
  const b = plain.build("f");
  for (const value of [b.ops.GET(), b.ops.GET()]) b.ops.PUT(value);
  const context = b.finish();
  expect(context.get(pressure).peak(context.target.banks[0])).toBe(2);
  expect(() => allocateFunction(context)).toThrow("plain has no instruction with the role 'spill'");
});

it("classes may have the names of newer kinds of operand", () => {
  const old = defineTarget({
    name: "old",
    banks: { gpr: { registers: ["r0"], bits: 32 } },
    classes: { symbol: ["r0"] },
    instructions: { GET: { defs: ["symbol"] }, PUT: { uses: ["symbol"] } },
  });
  expect(compiled((_, ops) => ops.PUT(ops.GET()), {}, old).code).toEqual(["GET r0", "PUT r0"]);
});

it("copy-prop works on built physical registers, and warns where nothing is renamable", () => {
  const b = machine.build("f");
  b.emit("get_long", [b.physical("x0")]);
  b.ops.put_long(b.copy(b.physical("x1"), b.physical("x0")));
  b.return();
  const warnings = [];
  const context = b.finish();
  const [unmarked] = parseMir(`${context.fn}`.replaceAll("renamable ", "")).functions;
  context.run(copyPropPass());
  expect(context.fn.blocks[0].instructions().map(({ opcode }) => opcode)).toEqual(["get_long", "put_long", "ret"]);
  allocateFunction(unmarked, {
    target: machine,
    passes: [copyPropPass()],
    onWarning: ({ reason }) => warnings.push(reason),
  });
  expect(warnings).toEqual([expect.stringContaining("no physical register is marked 'renamable'")]);
});
