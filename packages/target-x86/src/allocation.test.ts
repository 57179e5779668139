import { FunctionContext, liveness, parseMir } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { allocate } from "@ssara/pipeline";
import { describe, expect, it } from "vitest";
import { x86Target } from "./index.js";
import { at, CALL, DEAD_FLAGS, mirWith } from "./testing/fixtures.js";

const CALLEE_SAVED = /\$(rbx|rbp|r1[2-5])\b/g;
const load = (number: number) => `%${number}:gr64 = MOV64rm ${at(8 * number)} :: (volatile load (s64))`;
const store = (number: number) => `MOV64mr ${at(8 * number)}, %${number} :: (volatile store (s64))`;
const each = (count: number, line: (number: number) => string) =>
  Array.from({ length: count }, (_, number) => line(number)).join("\n");

/** The code of each block, proved. */
function allocated(body: string, gpr?: number, fields = ""): string[] {
  const { mir } = allocate(mirWith(body, fields), { target: { limits: gpr ? { gpr } : {} }, check: true });
  return mir.split(/^ +bb\.\d+.*:$/m).slice(1);
}

it("folds a reload into its reader", () => {
  const sums = each(4, (number) => `%4:gr64 = SUB64rr %4, %${number}, ${DEAD_FLAGS}`);
  const [code] = allocated(`${each(5, load)}\n${sums}\n${store(4)}\nRET 0`, 3);
  expect(code).toMatch(/SUB64rm .*%stack/);
  expect(code).not.toMatch(/MOV64rm %stack/);
});

it("makes a copy and an addition one lea, unless the flags are read", () => {
  const opcodesWith = (flags: string, reader: string) =>
    allocated(`${load(0)}
      %1:gr64 = COPY %0
      %1:gr64 = ADD64ri32 %1, 7, ${flags}
      ${reader}
      ${each(2, store)}
      RET 0`)[0].match(/COPY|ADD64ri32|LEA64r/g);
  expect(opcodesWith(DEAD_FLAGS, "")).toEqual(["LEA64r"]);
  expect(opcodesWith("implicit-def $eflags", `SETCCm ${at(32)}, 4, implicit $eflags`)).toEqual(["COPY", "ADD64ri32"]);
});

it("counts a write of a byte as a use of the rest", () => {
  const body = `bb.0:\n%0:gr32 = MOV32ri 5\nbb.1:\n%0.sub_8bit:gr32 = MOV8ri 1\nMOV32mr ${at(0)}, %0\nRET 0`;
  const [fn] = parseMir(mirWith(body)).functions;
  const context = new FunctionContext(fn, x86Target(fn));
  expect(context.get(nextUse).atEnd(fn.blocks[0], fn.registers[0], 0)).toBe(0);
  expect(context.get(liveness).liveIn(fn.blocks[1])).toHaveLength(1);
});

describe("a loop that may call", () => {
  const withCallWeight = (weight: number) =>
    allocated(`bb.0:
      successors: %bb.1
      ${each(8, load)}
    bb.1:
      successors: %bb.2(${weight}), %bb.3(${2 ** 31 - weight})
      ${each(8, store)}
      CMP32mi ${at(64)}, 5, implicit-def $eflags :: (volatile load (s32))
      JCC_1 %bb.3, 4, implicit $eflags
    bb.2:
      successors: %bb.3
      ${CALL}
    bb.3:
      successors: %bb.1(0x7c000000), %bb.4(0x04000000)
      CMP32mi ${at(64)}, 6, implicit-def $eflags :: (volatile load (s32))
      JCC_1 %bb.1, 4, implicit $eflags
    bb.4:
      RET 0`);
  const savedIn = (blocks: string[]) => new Set(blocks.join("").match(CALLEE_SAVED)).size;

  it("leaves all the cost of a rare call to its block", () => {
    const blocks = withCallWeight(2 ** 11);
    expect(blocks[1] + blocks[3]).not.toMatch(/%stack|COPY/);
    expect(savedIn(blocks)).toBeLessThanOrEqual(1);
  });

  it("takes every callee-saved register for a frequent call", () => {
    expect(savedIn(withCallWeight(2 ** 30))).toBe(6);
  });
});

it("touches no callee-saved register on a path that needs no frame", () => {
  const blocks = allocated(`bb.0:
      successors: %bb.1(0x40000000), %bb.2(0x40000000)
      liveins: $rdi
      %0:gr64 = COPY $rdi
      TEST64rr %0, %0, implicit-def $eflags
      JCC_1 %bb.2, 4, implicit $eflags
    bb.1:
      ${CALL}
      MOV64mi32 %0, 1, $noreg, 0, $noreg, 1
      RET 0
    bb.2:
      RET 0`);
  expect(blocks.map((code) => code.search(CALLEE_SAVED) >= 0)).toEqual([false, true, false]);
});

it.each([
  ["%0:tile = IMPLICIT_DEF", /AMX is not supported/],
  ["%0:vk16pair = IMPLICIT_DEF", /a pair of mask registers is not supported/],
  ["ADJCALLSTACKDOWN64 16, 0, 16", /-no-x86-call-frame-opt/],
])("refuses %s by name", (line, message) => {
  expect(() => allocated(`${line}\nRET 0`)).toThrow(message);
});

it("refuses Windows, and lists the known targets for an unknown one", () => {
  const allocateFor = (triple: string) => () => allocate(mirWith("RET 0"), { target: { triple } });
  expect(allocateFor("x86_64-pc-windows-msvc")).toThrow(/not for windows/);
  expect(allocateFor("i686-linux-gnu")).toThrow(/the known ones are amdgcn, riscv64 and x86_64/);
});

it.each([
  ["", []],
  ["frameInfo: { isFrameAddressTaken: true }", ["rbp"]],
  ["stack: [{ id: 0, type: variable-sized, alignment: 1 }, { id: 1, size: 64, alignment: 64 }]", ["rbp", "rbx"]],
])("with the frame '%s', reserves %j", (fields, expected) => {
  const target = x86Target(parseMir(mirWith("RET 0", fields)).functions[0]);
  const isReserved = (name: string) => target.registerUnits(name)?.some((unit) => target.isReserved(unit));
  expect(["rbp", "rbx"].filter(isReserved)).toEqual(expected);
});

it.each([
  ["ccc", "rbx r14 r15 r12 r13 rbp", 0],
  ["preserve_nonecc", "rbp", 0],
  ["ghccc", "", 0],
  ["swifttailcc", "rbx r15 r12 rbp", 0],
  ["win64cc", "rsi rdi rbx r14 r15 r12 r13 rbp", 10],
])("counts what %s saves", (convention, integers, vectors) => {
  const [fn] = parseMir(mirWith("RET 0").replace("define", `define ${convention}`)).functions;
  const target = x86Target(fn);
  const [gprs, xmms] = target.banks.map((bank) => target.budget(bank).calleeSaved);
  expect(gprs.map((unit) => target.registerName(target.regClass("gr64"), unit)).join(" ")).toBe(integers);
  expect(xmms).toHaveLength(vectors);
});
