import { describe, expect, it } from "vitest";
import { liveness, verifyFunction } from "../index.js";
import { contextOf } from "../testing/machine.js";

const DIAMOND = `bb.0:; %0:word = LI 1; %1:word = COPY %0; %2:word = COPY killed %1; PUT killed %0; BR %bb.2
  bb.1:; %3:word = ADD %2, %1
  bb.2:; %4:word = PHI %2, %bb.0, %3, %bb.1; PUT %4; RET`;

describe("editing a function", () => {
  it("leaves its clone alone", () => {
    const { fn } = contextOf(DIAMOND);
    const [text, clone] = [`${fn}`, fn.clone()];
    fn.replaceAllUses(fn.registers[2], fn.registers[0]);
    fn.removeBlock(fn.blocks[1]);
    expect(`${clone}`).toBe(text);
    expect(`${fn.module.clone()}`).toBe(`${fn}`);
  });

  it("prints each part by toString", () => {
    const { fn } = contextOf(DIAMOND);
    const [, block] = fn.blocks;
    expect(`${block}`).toBe("  bb.1:\n    successors: %bb.2\n    %3:word = ADD %2, %1\n");
    expect(`${block.first} | ${block.first.operands[1]} | ${fn.registers[0]}`).toBe("%3:word = ADD %2, %1 | %2 | %0");
  });

  it("takes a PHI's input away with its edge", () => {
    const context = contextOf(DIAMOND);
    const [entry, , join] = context.fn.blocks;
    entry.last.remove();
    entry.removeSuccessor(join);
    expect(`${join.first}`).toBe("%4:word = PHI %3, %bb.1");
    expect(verifyFunction(context)).toEqual([]);
  });

  it("removes blocks, and the analyses notice", () => {
    const context = contextOf(DIAMOND);
    const { fn } = context;
    const [entry, side, join] = fn.blocks;
    expect(context.get(liveness).liveOut(entry)).toEqual([1, 2]);
    entry.last.replaceBy(context.target.jump(join));
    entry.removeSuccessor(side);
    expect(fn.removeUnreachableBlocks()).toBe(1);
    expect(fn.blocks.map(({ number, index }) => [number, index])).toEqual([
      [0, 0],
      [2, 1],
    ]);
    expect(context.get(liveness).liveOut(entry)).toEqual([2]);
    expect(verifyFunction(context)).toEqual([]);
    expect(() => fn.removeBlock(side)).toThrow("it has no block bb.1");
  });

  it("replaces uses through chains, and drops the kill flags that become wrong", () => {
    const { fn } = contextOf(DIAMOND);
    const [a, b, c] = fn.registers;
    expect(
      fn.replaceAllUses(
        new Map([
          [c, b],
          [b, a],
        ]),
      ),
    ).toBe(4);
    expect(`${fn}`).toContain("%3:word = ADD %0, %0");
    expect(`${fn}`).not.toContain("killed");
    expect(() =>
      fn.replaceAllUses(
        new Map([
          [a, b],
          [b, a],
        ]),
      ),
    ).toThrow("form a cycle");
    expect(() => fn.replaceAllUses(a, fn.clone().registers[1])).toThrow("%1 is not one of its registers");
  });
});
