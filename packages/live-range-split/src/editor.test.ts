import { printFunction } from "@ssara/mir-ir";
import { describe, expect, it } from "vitest";
import { liveIntervals, SplitEditor, splitAroundBlocks, splitInsideBlock } from "./index.js";
import { contextOf, faultsOf, fileOf, listingOf } from "./testing/load.js";

function open(body: string) {
  const text = fileOf(body);
  const context = contextOf(text);
  const intervals = context.get(liveIntervals);
  const [register] = context.fn.registers;
  const { blocks } = context.fn;
  const code = blocks.flatMap((block) => block.instructions());
  const result = () => {
    expect(faultsOf(context, text)).toEqual([]);
    return listingOf(context);
  };
  return { context, intervals, register, blocks, code, result, editor: new SplitEditor(intervals, register) };
}

describe("live intervals", () => {
  it("number the values, with one more only where two meet", () => {
    const { intervals, register, blocks, code } = open(`bb.0: DEF %0:vgpr_32; bb.1: USE %0; bb.2: IF 2; bb.3: IF 5;
      bb.4: DEF %0; bb.5: IF 1; bb.6: DEF %0; S_ENDPGM 0`);
    const interval = intervals.of(register);
    const origins = interval.values.map(({ block, definition }) => `${definition ? "def" : "join"} ${block.number}`);
    expect(origins.toSorted()).toEqual(["def 0", "def 4", "def 6", "join 1", "join 5"]);
    expect(blocks.map((block) => interval.valueIn(block)?.block.number)).toEqual([
      undefined,
      1,
      1,
      1,
      undefined,
      5,
      undefined,
    ]);
    expect(interval.valueOut(blocks[4])?.definition).toBe(code[4]);
    expect([code[0], code[1], code[4]].map((instr) => interval.valueBefore(instr)?.block.number)).toEqual([
      undefined,
      1,
      undefined,
    ]);
    expect(interval.segments().at(-1)).toMatchObject({ start: code[6], end: code[6] });
    expect(interval.components().map(({ length }) => length)).toEqual([4, 1]);
  });

  it("weigh accesses by frequency, over the length", () => {
    const { intervals, context } = open(`bb.0: DEF %0:vgpr_32; DEF %1:vgpr_32; bb.1: USE %1; IF 1; bb.2: USE %0`);
    expect(context.fn.registers.map((register) => intervals.spillWeight(register))).toEqual([2 / 29, 9 / 28]);
  });
});

describe("SplitEditor", () => {
  it("enters before and leaves after instructions, sets kills and separates components", () => {
    const { editor, code, result, intervals } = open("bb.0: DEF %0:vgpr_32; USE %0; USE %0; USE %0");
    const registers = editor.openInterval().enterBefore(code[1]).leaveAfter(code[2]).finish();
    expect(result()).toEqual(["DEF %0; %1 = COPY killed %0; USE %1; USE %1; %2 = COPY killed %1; USE killed %2"]);
    expect(registers.map((register) => intervals.spillWeight(register))).toEqual([2 / 26, 2 / 26, 4 / 28]);
  });

  it("makes no copy of a value that is not used, and forgets a dead value's debug location", () => {
    const { editor, code, result } = open(
      "bb.0: DEF %0:vgpr_32; DEF %0; DBG_VALUE %0, $noreg; USE %0; DBG_VALUE %0, $noreg",
    );
    editor.openInterval().enterBefore(code[1]).leaveAfter(code[3]).finish();
    expect(result()).toEqual(["DEF %0; DEF %1; DBG_VALUE %1, $noreg; USE killed %1; DBG_VALUE $noreg, $noreg"]);
  });

  it("keeps a tie on one register, without a kill", () => {
    const { editor, code, result } = open("bb.0: DEF %0:sreg_32; %0 = S_BITSET1_B32 3, %0; USE %0");
    editor.openInterval().enterBefore(code[1]).leaveAfter(code[1]).finish();
    expect(result()[0]).toContain("%1 = COPY killed %0; %1 = S_BITSET1_B32 3, %1; %2 = COPY killed %1");
  });

  it("copies only lanes that are defined and read", () => {
    const { editor, code, result } = open(`bb.0: DEF undef %0.sub0:vreg_128; DEF %0.sub2; DEF %0.sub3; DEF %0.sub1;
      USE %0.sub0_sub1_sub2`);
    editor.openInterval().enterBefore(code[3]).finish();
    expect(result()[0]).toContain("undef %1.sub0 = COPY %0.sub0; %1.sub2 = COPY killed %0.sub2; DEF %1.sub1");
  });

  it("defines a register whose lanes are all dead, for the partial write that follows", () => {
    const { editor, code, result } = open("bb.0: DEF %0:vreg_64; DEF %0.sub1; USE %0.sub1");
    editor.openInterval().enterBefore(code[1]).finish();
    expect(result()).toEqual(["DEF %0; %1 = IMPLICIT_DEF; DEF %1.sub1; USE killed %1.sub1"]);
  });

  it("refuses an edit that loses the value on some path, and changes nothing", () => {
    const { editor, blocks, context } = open("bb.0: DEF %0:vgpr_32; IF 2; bb.1: DEF %0; bb.2: USE %0");
    const before = printFunction(context.fn);
    expect(() => editor.openInterval().useBlock(blocks[1]).finish()).toThrow(
      /%0 cannot be split: some path to a read in bb.2/,
    );
    expect(printFunction(context.fn)).toBe(before);
    expect(editor.shareAtEnd(blocks[1]).obstacle()).toBeUndefined();
  });

  it("refuses a copy among the terminators, and calls out of order", () => {
    const { editor, code, blocks } = open("bb.0: DEF %0:vgpr_32; IF 1; GOTO 1; bb.1: USE %0");
    expect(() => editor.enterBefore(code[2])).toThrow(/no interval is open/);
    expect(editor.openInterval().enterBefore(code[2]).useBlock(blocks[1]).obstacle()?.message).toMatch(/would not run/);
  });
});

describe("block splits", () => {
  it("isolate a register in the blocks given", () => {
    const { intervals, register, blocks, result } = open("bb.0: DEF %0:vgpr_32; bb.1: USE %0; USE %0; bb.2: USE %0");
    expect(splitAroundBlocks(intervals, register, [blocks[1]])).toHaveLength(3);
    expect(result()[1]).toBe("%1 = COPY killed %0; USE %1; USE %1; %2 = COPY killed %1");
  });

  it("cut a local interval at its longest gap, and leave one without a gap", () => {
    const { intervals, register, blocks, result } = open("bb.0: DEF %0:vgpr_32; USE %0; S_NOP 1; USE %0; USE %0");
    expect(splitInsideBlock(intervals, register, blocks[0])).toHaveLength(3);
    expect(result()).toEqual([
      "DEF %1; USE %1; %0 = COPY killed %1; S_NOP 1; %2 = COPY killed %0; USE %2; USE killed %2",
    ]);
    const tight = open("bb.0: DEF %0:vgpr_32; USE %0; USE %0; USE %0");
    expect(splitInsideBlock(tight.intervals, tight.register, tight.blocks[0])).toBeUndefined();
    expect(splitAroundBlocks(tight.intervals, tight.register, tight.blocks)).toBeUndefined();
  });
});
