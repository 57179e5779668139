import fc from "fast-check";
import { describe, expect, it } from "vitest";
import {
  functionTable,
  laneTable,
  liveness,
  physicalLiveness,
  pressure,
  UNDEFINED_VALUE,
  useDef,
} from "../internal.js";
import { contextOf } from "../testing/machine.js";
import { contextOfGraph, effectOn, functions, graphs } from "../testing/random-functions.js";

/** Whether some path from just before `position` reads before it writes. */
function isReadAgain(block, position, effectOf) {
  const seen = new Set();
  const search = (within, from) => {
    for (let instr = from; instr; instr = instr.next) if (effectOf(instr)) return effectOf(instr) === "read";
    return within.successors.some((next) => !seen.has(next) && seen.add(next) && search(next, next.first));
  };
  return search(block, position);
}

function liveLanes(context, block, position) {
  const lanes = context.get(laneTable);
  return [...lanes.owners.keys()].filter((lane) => {
    const register = lanes.registerOf(lane);
    return isReadAgain(block, position, (instr) => effectOn(instr, register, lane - lanes.baseOf(register)));
  });
}

describe("liveness and pressure", () => {
  it("agree with a search along every path, lane by lane", () => {
    const check = ({ graph, bodies }) => {
      const context = contextOfGraph(graph, bodies);
      const [bank] = context.target.banks;
      let peak = 0;
      for (const block of context.fn.blocks) {
        expect(context.get(liveness).liveIn(block)).toEqual(liveLanes(context, block, block.first));
        expect(context.get(liveness).liveOut(block)).toEqual(liveLanes(context, block, undefined));
        const counts = [];
        context.get(pressure).walkBackwards(block, (_instr, live) => counts.unshift(live[bank.index]));
        expect(counts).toEqual(
          [...block.instructions(), undefined].map((instr) => liveLanes(context, block, instr).length),
        );
        expect(context.get(pressure).peakIn(block, bank)).toBe(Math.max(...counts));
        peak = Math.max(peak, ...counts);
      }
      expect(context.get(pressure).peak(bank)).toBe(peak);
    };
    fc.assert(fc.property(functions, check), { seed: 1, numRuns: 150 });
  });

  it("count a PHI's input only on its own edge", () => {
    const context = contextOf(`bb.0:; %0:word = LI 1; %1:word = LI 2; BR %bb.2
      bb.1:; bb.2:; %2:word = PHI %0, %bb.0, %1, %bb.1; PUT %2; RET`);
    const live = context.get(liveness);
    expect(context.fn.blocks.map((block) => [live.liveIn(block), live.liveOut(block)])).toEqual([
      [[], [0, 1]],
      [[1], [1]],
      [[], []],
    ]);
  });

  it("see through REG_SEQUENCE and IMPLICIT_DEF in SSA form", () => {
    const context = contextOf(`bb.0:; %0:word = LI 1; %1:word = IMPLICIT_DEF
      %2:pair = REG_SEQUENCE %1, %subreg.sub0, %0, %subreg.sub1; PUT2 %2; PUT %0; RET`);
    expect([...context.get(laneTable).values]).toEqual([0, UNDEFINED_VALUE, UNDEFINED_VALUE, 0]);
    expect(context.get(laneTable).nameOf(3)).toBe("%2.sub1");
    expect(context.get(pressure).peak(context.target.banks[0])).toBe(1);
  });

  it("refuse a class or a subregister that the target lacks", () => {
    expect(() => contextOf("bb.0:; %0:wide = LI 1").get(laneTable)).toThrow("%0 has the class wide");
    expect(() => contextOf("bb.0:; PUT %0.sub2:pair").get(laneTable)).toThrow("pair has no subregister sub2");
  });
});

describe("physical liveness", () => {
  it("agrees with a search along every path, through aliases and calls", () => {
    const instruction = fc.constantFrom(
      "$r0 = LI 1",
      "$r4 = LI 1",
      "PUT $r1",
      "PUT $sp",
      "PUT2 $d0",
      "PUT2 $d2",
      "PUT undef $r4",
      "$d0 = WIDEN $r5",
      "CALL csr_CALL, implicit $r0, implicit-def $r0",
    );
    const check = (graph, bodies) => {
      const context = contextOfGraph(graph, bodies);
      const { target } = context;
      for (const unit of [0, 1, 4, 5, 8]) {
        const effectOf = (instr) => {
          const named = instr.operands.filter(
            ({ kind, name }) => kind === "physical" && target.registerUnits(name).includes(unit),
          );
          if (named.some(({ isRead }) => isRead)) return "read";
          return named.some(({ isDef }) => isDef) || target.clobberedUnits(instr).includes(unit) ? "write" : undefined;
        };
        for (const block of context.fn.blocks) {
          const places = [...block.instructions(), undefined];
          expect(places.map((instr) => context.get(physicalLiveness).isLiveBefore(unit, block, instr))).toEqual(
            places.map((instr) => !target.isReserved(unit) && isReadAgain(block, instr, effectOf)),
          );
        }
      }
    };
    fc.assert(fc.property(graphs, fc.array(fc.array(instruction, { maxLength: 4 })), check), { seed: 1, numRuns: 100 });
  });
});

describe("definitions and uses", () => {
  it("are listed in layout order, and tell which registers break SSA form", () => {
    const context = contextOf("bb.0:; %0:word = LI 1; %1:word = ADD %0, %0; %1 = LI 2; undef %2.sub0:pair = LI 3; RET");
    const [first, second] = context.fn.registers;
    expect(
      context
        .get(useDef)
        .usesOf(first)
        .map(({ index }) => index),
    ).toEqual([1, 2]);
    expect(
      context
        .get(useDef)
        .defsOf(second)
        .map(({ instr }) => instr.opcode),
    ).toEqual(["ADD", "LI"]);
    expect(
      context.fn.registers.filter((each) => !context.get(functionTable).isInSsaForm(each)).map(({ name }) => name),
    ).toEqual(["1", "2"]);
  });
});
