import { allocateFunction } from "@ssara/pipeline";
import { describe, expect, it } from "vitest";
import { build } from "./build.js";
import { CHUNKS, span } from "./hardware.js";
import { randomSource } from "./random-source.js";
import { shrinkSource } from "./shrink.js";
import { faultInDescribed, faultInRunning, machineFor } from "./trial.js";

const SIZE = 16;
const sources = (first, count) => span(first, count).map((seed) => randomSource(seed, SIZE));
const runsOf = ({ blocks }) =>
  blocks.flatMap(({ body, exits }) => [...body, ...exits]).filter(({ kind }) => kind === "run");

describe("programs for random machines", () => {
  it.each([
    ["standard", 1, 120],
    ["rebuild-ssa,spill,assign", 121, 40],
  ])("run as before and are proved right after %s", (passes, first, count) => {
    const faults = sources(first, count).map((source, at) => [first + at, faultInDescribed(source, passes)]);
    expect(faults.filter(([, fault]) => fault)).toEqual([]);
  });

  it.each([
    ["a split edge turns others of an irreducible loop back", 20220, 18],
    ["a fixed result waits for its copy in a full bank", 40166, 18],
    ["a copy of a tuple needs more room than its reload", 41013, 18],
    ["a safepoint's arguments fill the bank", 106285, 180],
    ["one input is tied to two results", 108250, 18],
    ["a constant tuple is recomputed beside another operand", 13265, 48],
    ["a clone has a second result in a bank that arguments fill", 3005410, 180],
    ["a variable's PHI is in memory and never loaded", 3005370, 48],
    ["a tuple is stored while a fixed result waits for its copy", 115350, 48],
    ["a tuple of a sparse class is stored beside another value", 116490, 48],
    ["an operand's own class is as large as its instruction's only by a reserved register", 227490, 48],
    ["an input that came through another class's move is commuted", 269835, 48],
    ["a branch reads a tuple of a sparse class whose lanes feed PHIs", 780580, 48],
    ["a branch and its successor both reload one lane of a tuple", 941395, 48],
  ])("are allocated when %s", (_, seed, size) => {
    expect(faultInDescribed(randomSource(seed, size))).toBeUndefined();
  });

  it.each([
    [
      "a branch with a result",
      (source) => runsOf(source).some(({ operation: { kind }, defs }) => kind === "branch" && defs.length > 0),
    ],
    [
      "a branch to the entry",
      ({ blocks, parameters }) =>
        parameters.length > 0 && blocks.some(({ exits, next }) => next !== undefined && exits[0]?.destination === 0),
    ],
    [
      "a call that destroys the bank of its result",
      (source) =>
        runsOf(source).some(({ operation: { defs, clobbers } }) =>
          defs[0]?.bank.open.every((each) => clobbers.includes(each)),
        ),
    ],
    ["a fixed operand", (source) => runsOf(source).some(({ operation }) => operation.fixedUses.size > 0)],
    ["arguments on the stack", (source) => runsOf(source).some(({ operation }) => operation.stacked?.length > 0)],
    ["a safepoint", (source) => runsOf(source).some(({ rest }) => rest.length > 4)],
    ["a narrow copy", ({ hardware }) => hardware.moves.some(({ role, to }) => role === "copy" && to.chunks < CHUNKS)],
  ])("include %s", (_, has) => {
    expect(sources(1, 120).filter(has).length).toBeGreaterThan(10);
  });

  it("shrink to what the failure needs", () => {
    const calls = (source) => runsOf(source).filter(({ operation }) => operation.kind === "call");
    const source = sources(1, 120).find((each) => calls(each).length > 2);
    const smallest = shrinkSource(source, (each) => calls(each).length > 0);
    expect(smallest.blocks.flatMap(({ body }) => body)).toEqual(calls(smallest));
    expect(calls(smallest)).toHaveLength(1);
  });
});

describe("the interpreters", () => {
  const allocated = sources(1, 40).map((source) => {
    const machine = machineFor(source.hardware);
    const { fn, target } = build(machine, source);
    allocateFunction(fn, { target: () => target });
    return { source, fn, code: machine.read(fn) };
  });
  const moveOf = ({ moves }, { opcode }) => moves.find(({ name }) => name === opcode);
  const narrowed = (hardware, line) => {
    const move = moveOf(hardware, line);
    const narrow = hardware.moves.find(
      ({ role, to }) => role === move?.role && to.bank === move.to.bank && to.chunks < move.to.chunks,
    );
    if (!narrow || move.to.lanes > 1 || move.to !== move.from) return line;
    const rename = (name) => narrow.to.members.get([...move.to.members].find(([, each]) => each === name)?.[0]) ?? name;
    return { opcode: narrow.name, defs: line.defs.map(rename), uses: line.uses.map(rename) };
  };

  it.each([
    ["lost spills", (hardware, line) => (moveOf(hardware, line)?.role === "spill" ? [] : line)],
    ["lost copies", (hardware, line) => (moveOf(hardware, line)?.role === "copy" ? [] : line)],
    ["moves that are too narrow", narrowed],
  ])("see %s", (_, damage) => {
    const seen = allocated.filter(({ source, fn, code }) => {
      const damaged = [...code].map(([block, lines]) => [
        block,
        lines.flatMap((line) => damage(source.hardware, line)),
      ]);
      return faultInRunning(source, fn, new Map(damaged))?.startsWith("ran wrongly");
    });
    expect(seen.length).toBeGreaterThan(5);
  });
});
