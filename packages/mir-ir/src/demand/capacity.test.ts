import { describe, expect, it } from "vitest";
import { demandModel } from "../index.js";
import { contextOf } from "../testing/machine.js";

const ALL = [0, 1, 2, 3, 4, 5, 6, 7];

/** The demand of the instruction marked `nsw`, with the values that are live across it in registers. */
function demandOf(body: string, units = ALL) {
  const context = contextOf(`bb.0:; ${body}; RET`);
  const model = context.get(demandModel);
  const { steps, lanes } = model;
  const [bank] = context.target.banks;
  const step = steps.byInstruction[context.fn.blocks[0].instructions().find(({ flags }) => flags === "nsw").id];
  const survives = (value) => !steps.endsAt(step, value);
  const results = [...lanes.values.keys()].filter((value) => steps.defines(step, value) && survives(value));
  return model.capacity(bank, units).demand(step, model.liveBefore(step + 1, bank) - results.length, survives);
}

const TWO = "%a:word = LI 1; %b:word = LI 2";

describe("the demand of the step marked nsw", () => {
  it("lets a result take the register of an input that ends, and of no other", () => {
    expect(demandOf(`${TWO}; %c:word = nsw ADD %a, %b; PUT %c`)).toBe(2);
    expect(demandOf(`${TWO}; %c:word = nsw ADD %a, %b; PUT %a; PUT %b; PUT %c`)).toBe(3);
  });

  it("counts a copy for a tied input that lives on", () => {
    expect(demandOf(`${TWO}; %c:word = nsw MAC %a, %b; PUT %c`)).toBe(2);
    expect(demandOf(`${TWO}; %c:word = nsw MAC %a, %b; PUT %a; PUT %c`)).toBe(3);
  });

  it("keeps an early clobber apart from the inputs", () => {
    expect(demandOf("%a:word = LI 1; early-clobber %p:pair = nsw WIDEN %a; PUT2 %p")).toBe(3);
  });

  it("counts a value twice if a tuple repeats it, but once if two operands do", () => {
    expect(demandOf("%a:word = LI 1; %p:pair = REG_SEQUENCE %a, %subreg.sub0, %a, %subreg.sub1; nsw PUT2 %p")).toBe(2);
    expect(demandOf("%a:word = LI 1; %c:word = nsw ADD %a, %a; PUT %c")).toBe(1);
  });

  it("counts the physical registers that are live, and those that a call destroys", () => {
    expect(demandOf("$r5 = LI 0; %a:word = nsw LI 1; PUT $r5; PUT %a")).toBe(2);
    expect(demandOf(`${TWO}; $r0 = LI 0; nsw CALL csr_CALL, implicit $r0, implicit-def $r0; PUT %a; PUT %b`)).toBe(6);
  });

  it("exceeds a set of units that has enough of them, but no aligned room for a tuple", () => {
    expect(demandOf("%q:quad = nsw GET4; PUT4 %q", [0, 1, 2, 3, 4])).toBe(4);
    expect(demandOf("%q:quad = nsw GET4; PUT4 %q", [1, 2, 3, 4, 5])).toBe(6);
  });

  it("does not rise when an input ends whose few registers are all fixed", () => {
    const start = "$r0 = LI 0; $r1 = LI 0; %a:low = LI 1; %p:pair = nsw ADD %a, %a; PUT2 %p; PUT $r0; PUT $r1";
    const units = [0, 1, 2, 3, 4, 5];
    expect([demandOf(`${start}; PUT %a`, units), demandOf(start, units)]).toEqual([5, 4]);
  });

  it("exceeds a set of units in which a fixed register breaks the only run for a tuple", () => {
    const beside = (register: string) => `${register} = LI 0; %q:quad = nsw GET4; PUT4 %q; PUT ${register}`;
    expect(demandOf(beside("$r4"), [0, 1, 2, 3, 4, 5])).toBe(5);
    expect(demandOf(beside("$r2"), [0, 1, 2, 3, 4, 5])).toBe(7);
  });
});
