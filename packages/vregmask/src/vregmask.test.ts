import { MachineFunction, MirError, VirtualOperand } from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { VRegMaskPair, VRegMaskSet } from "./index.js";

const fn = new MachineFunction("f");
const registers = ["vreg_128", "vreg_128", "sgpr_128", "_"].map((name) => fn.createRegister(name));
const target = amdgpuTarget(fn, { triple: "amdgcn-amd-amdhsa", cpu: "gfx900" });
const pair = (register: number, mask: number | bigint) => new VRegMaskPair(registers[register], BigInt(mask));
const set = (...pairs: [number, number | bigint][]) => new VRegMaskSet(pairs.map((args) => pair(...args)));

describe("VRegMaskPair", () => {
  it("takes its lanes from an operand, and gives back the index and the class", () => {
    const high = VRegMaskPair.ofOperand(target, new VirtualOperand(registers[0], 0, "sub2_sub3"));
    expect([`${high}`, high.laneCount, high.subregIndex(target)]).toEqual(["%0:0xc", 2, "sub2_sub3"]);
    expect(high.regClass(target)?.lanes).toBe(2);
    const whole = VRegMaskPair.ofOperand(target, new VirtualOperand(registers[0]));
    expect([whole.mask, whole.isWhole(target), whole.subregIndex(target)]).toEqual([15n, true, undefined]);
    expect(whole.regClass(target)?.name).toBe("vreg_128");
  });

  it("has no index or class for lanes that are no subregister", () => {
    for (const lanes of [pair(0, 0b0101), pair(2, 0b0110), pair(0, 0)]) {
      expect([lanes.subregIndex(target), lanes.regClass(target)]).toEqual([undefined, undefined]);
    }
  });

  it("compares registers and lanes", () => {
    expect([pair(0, 2), pair(0, 4), pair(1, 2)].map((other) => pair(0, 3).overlaps(other))).toEqual([
      true,
      false,
      false,
    ]);
    expect([pair(0, 3), pair(0, 1), pair(1, 3)].map((other) => pair(0, 3).equals(other))).toEqual([true, false, false]);
  });

  it("rejects what names no lanes", () => {
    expect(() => pair(0, -1)).toThrow(RangeError);
    expect(() => pair(0, 1n << 64n)).toThrow(RangeError);
    expect(() => VRegMaskPair.whole(target, registers[3])).toThrow(MirError);
    expect(() => VRegMaskPair.ofOperand(target, new VirtualOperand(registers[0], 0, "sub4"))).toThrow(/no subregister/);
  });
});

describe("VRegMaskSet", () => {
  it("finds entries exactly, and covers lanes across entries", () => {
    const halves = set([0, 1], [0, 2]);
    expect([halves.add(pair(0, 1)), halves.add(pair(0, 0)), halves.has(pair(0, 3))]).toEqual([false, false, false]);
    expect(halves.coverage(pair(0, 3))).toMatchObject({ isFullyCovered: true, isFullyUncovered: false });
    expect(halves.coverage(pair(0, 6))).toMatchObject({ covered: 2n, uncovered: 4n, isFullyCovered: false });
    expect(halves.coverage(pair(1, 3))).toMatchObject({ uncovered: 3n, isFullyUncovered: true });
  });

  it("keeps entries apart in a union, and trims them in place otherwise", () => {
    const a = set([0, 15], [1, 1], [2, 3]);
    const b = set([0, 3], [2, 3]);
    expect(`${a.union(b)}`).toBe("{%0:0xf, %1:0x1, %2:0x3, %0:0x3}");
    expect(`${a.intersection(b)}`).toBe("{%0:0x3, %2:0x3}");
    expect(`${a.difference(b)}`).toBe("{%0:0xc, %1:0x1}");
    expect(`${a}`).toBe("{%0:0xf, %1:0x1, %2:0x3}");
    expect(a.subtract(a).size).toBe(0);
  });

  it("sorts, pops, filters and compares without regard to order", () => {
    const a = set([1, 1], [0, 1n << 63n], [0, 1]);
    expect(`${new VRegMaskSet(a).sort()}`).toBe("{%0:0x1, %0:0x8000000000000000, %1:0x1}");
    expect(new VRegMaskSet(a).sort().equals(a)).toBe(true);
    expect(`${a.sort((x, y) => x.register.id - y.register.id).pop()}`).toBe("%1:0x1");
    a.deleteIf(({ mask }) => mask > 1n);
    expect([a.equals(set([0, 1])), a.equals(set([0, 2]))]).toEqual([true, false]);
  });

  const pairs = fc.tuple(fc.nat(2), fc.integer({ min: 1, max: 15 })).map((args) => pair(...args));

  it("behaves as a list without duplicates", () => {
    const steps = fc.array(fc.tuple(fc.constantFrom("add", "add", "delete", "pop"), pairs), { size: "large" });
    const property = fc.property(steps, (all) => {
      const actual = new VRegMaskSet();
      const model: VRegMaskPair[] = [];
      for (const [step, given] of all) {
        const at = model.findIndex((entry) => entry.equals(given));
        if (step === "pop") expect(actual.pop()).toBe(model.pop());
        else expect(actual[step](given)).toBe(step === "add" ? at < 0 : at >= 0);
        if (step === "add" && at < 0) model.push(given);
        if (step === "delete" && at >= 0) model.splice(at, 1);
      }
      expect([actual.size, [...actual].join()]).toEqual([model.length, model.join()]);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  it("follows the algebra of lanes", () => {
    const sets = fc.array(pairs).map((all) => new VRegMaskSet(all));
    const property = fc.property(sets, sets, (a, b) => {
      for (const register of registers) {
        const [x, y] = [a.lanesOf(register), b.lanesOf(register)];
        const results = [a.union(b), a.intersection(b), a.difference(b)];
        expect(results.map((result) => result.lanesOf(register))).toEqual([x | y, x & y, x & ~y]);
      }
    });
    fc.assert(property, { seed: 2 });
  });
});
