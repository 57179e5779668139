import { blockFrequencies, demandModel } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { repairSsa } from "@ssara/ssa-updater";
import { describe, expect, it } from "vitest";
import { contextOf } from "../../mir-ir/src/testing/machine.js";
import { decide } from "./decide.js";
import { jobFor, roundFor } from "./job.js";

/** What the walk decides with three registers. `;` separates the lines of the body. */
function decided(body: string, frequencies?: number[]) {
  const context = contextOf(body);
  if (frequencies) context.get(blockFrequencies).set(frequencies);
  const model = context.get(demandModel);
  const round = roundFor(context, model, { nextUse, repairSsa }, context.fn.blocks[0]);
  const { reloads, memoryMerges, evictedAt } = decide(
    jobFor(round, model.capacity(context.target.banks[0], [0, 1, 2])),
  );
  const name = (value: number) => model.lanes.nameOf(value);
  return {
    reloads: reloads.map(
      ({ value, block, successor }) =>
        `${name(value)} in ${block.number}${successor ? ` for ${successor.number}` : ""}`,
    ),
    evicted: [...evictedAt].map(
      ([value, { block, step }]) => `${name(value)} ${step ? "in" : "after"} ${block.number}`,
    ),
    inMemory: [...memoryMerges].map(name),
  };
}

const def = (...names: string[]) => names.map((name) => `%${name}:word = LI 0`).join(";");
const use = (...names: string[]) => names.map((name) => `PUT %${name}`).join(";");
/** Takes as many registers at once as it has names. */
const burst = (...names: string[]) => `${def(...names)}; ${use(...names)}`;

describe("the entry set of a join", () => {
  const triangle = `bb.0:; ${def("a")}; BR %bb.2; bb.1:; ${burst("x", "y", "z")}; bb.2:; ${use("a")}; RET`;

  it("has a value that only a rare predecessor lacks, and that one reloads it", () => {
    expect(decided(triangle, [1, 0.25, 1]).reloads).toEqual(["%a in 1 for 2"]);
  });

  it("lacks a value that a frequent predecessor lacks, and the others let it go", () => {
    expect(decided(triangle, [1, 0.75, 1]).reloads).toEqual(["%a in 2"]);
  });

  it("has all that its predecessors have, and nothing that none has", () => {
    const body = `bb.0:; ${def("a", "b")}; ${burst("x", "y")}; BR %bb.2; bb.1:; bb.2:; ${use("a", "b")}; RET`;
    expect(decided(body)).toMatchObject({ evicted: ["%b in 0"], reloads: ["%b in 2"] });
  });

  it("has a PHI that one predecessor brings in a register, but not one that none does", () => {
    const body = (first: string) =>
      `bb.0:; ${def("a")}; ${first}; BR %bb.2; bb.1:; ${def("b")}; ${burst("x", "y", "z")};
       bb.2:; %p:word = PHI %a, %bb.0, %b, %bb.1; ${use("p")}; RET`;
    expect(decided(body(burst("u")))).toMatchObject({ inMemory: [], reloads: ["%b in 1 for 2"] });
    expect(decided(body(burst("u", "v", "w")))).toMatchObject({ inMemory: ["%p"], reloads: ["%p in 2"] });
  });
});

describe("the entry set of a loop", () => {
  it("has what the loop reads, which is reloaded before it", () => {
    const body = `bb.0:; ${def("a")}; ${burst("x", "y", "z")}; bb.1:; ${use("a")}; BR %bb.1; bb.2:; RET`;
    expect(decided(body).reloads).toEqual(["%a in 0 for 1"]);
  });

  it("keeps the values that pass through as far as there is room, the nearest first", () => {
    const body = `bb.0:; ${def("far", "near")}; bb.1:; ${burst("x", "y")}; BR %bb.1; bb.2:; ${use("near", "far")}; RET`;
    expect(decided(body)).toMatchObject({ evicted: ["%far after 0"], reloads: ["%far in 2"] });
  });

  it("is restored at the latch", () => {
    const body = `bb.0:; ${def("a")}; bb.1:; ${use("a")}; ${burst("x", "y", "z")}; ${use("a")}; ${burst("u", "v", "w")};
      ${burst("q")}; BR %bb.1; bb.2:; RET`;
    expect(decided(body).reloads).toEqual(["%a in 1", "%a in 1 for 1"]);
  });

  it("lacks a value that every round would evict, and so reload in any case", () => {
    const body = `bb.0:; ${def("a")}; bb.1:; ${use("a")}; ${burst("x", "y", "z")}; BR %bb.1; bb.2:; RET`;
    expect(decided(body)).toMatchObject({ evicted: ["%a after 0"], reloads: ["%a in 1"] });
  });

  const withBranch = `bb.0:; ${def("a")}; bb.1:; ${use("a")}; BR %bb.3; bb.2:; ${burst("x", "y", "z")}; bb.3:; BR %bb.1; bb.4:; RET`;

  it("has a value that only a rare block evicts, and that block reloads it", () => {
    expect(decided(withBranch, [1, 8, 0.125, 8, 1]).reloads).toEqual(["%a in 2 for 3"]);
  });
});

it("of two values that are as far away, one that is stored already leaves first", () => {
  const body = `bb.0:; ${def("a", "b")}; ${burst("x", "y")}; ${use("a", "b")}; ${burst("u", "v")}; %c:word = ADD %a, %b; RET`;
  expect(decided(body)).toMatchObject({ evicted: ["%b in 0"], reloads: ["%b in 0", "%b in 0"] });
});

it("a value that only a cold path reads leaves before a further one that is sure to be read", () => {
  const body = `bb.0:; successors: %bb.1(0x00100000), %bb.2(0x7ff00000); ${def("hot", "cold")}; ${burst("x", "y")}; BR %bb.2;
    bb.1:; ${use("cold")}; bb.2:; ${burst("u")}; ${burst("v")}; ${use("hot")}; RET`;
  expect(decided(body).reloads).toEqual(["%cold in 1"]);
});
