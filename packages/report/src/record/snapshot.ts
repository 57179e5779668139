import {
  blockFrequencies,
  type FunctionContext,
  type Instruction,
  type Loop,
  loopForest,
  printInstruction,
} from "@ssara/mir-ir";
import type { InputListing, ListedBlock, ListedLoop, ListedValue, Listing, SourceLine } from "../listing.js";
import { blockAt, registersByRow } from "../queries.js";
import { type DebugInfo, frameAt, type Location, positionOf } from "../source/debug-info.js";
import { declarationOf } from "../source/declaration.js";
import { outlineOf, textOf } from "../source/outline.js";
import { addressesIn, type StoredOperands } from "./addresses.js";
import { type Call, callsIn } from "./calls.js";
import { Flow } from "./flow.js";
import { holdersOf } from "./holders.js";
import { livesOf } from "./lifetimes.js";
import { Statements } from "./statements.js";

/** A function as it was before allocation. */
export interface Snapshot {
  readonly listing: InputListing;
  /** The row of each instruction that is not a debug one. */
  readonly rows: ReadonlyMap<Instruction, number>;
  /** By lane, the values that it holds in the course of the function, in the order in which they begin. */
  readonly valuesOfLane: readonly (readonly ListedValue[] | undefined)[];
  readonly calls: readonly Call[];
  readonly flow: Flow;
  /** See {@link namedUnits}. */
  readonly named: ReadonlySet<number>;
  readonly declaration: string | undefined;
  /** By row, whether the listing shows the instruction's own place in the source, and not a neighbour's. */
  readonly isLocated: readonly boolean[];
}

export function takeSnapshot(context: FunctionContext, debugInfo: DebugInfo, stored?: StoredOperands): Snapshot {
  const { fn, target } = context;
  const forest = context.get(loopForest);
  const frequencies = context.get(blockFrequencies);
  const loopIndices = new Map<Loop | undefined, number>(forest.loops.map((loop, index) => [loop, index]));
  const rows = new Map<Instruction, number>();
  const instructions: (Instruction | undefined)[] = [];
  const text: string[] = [];
  const blocks = fn.blocks.map((block): ListedBlock => {
    const start = instructions.push(undefined) - 1;
    text.push(`bb.${block.number}${block.label}:`);
    for (const instr of block.instructions().filter(({ isDebug }) => !isDebug)) {
      rows.set(instr, instructions.push(instr) - 1);
      text.push(briefly(instr));
    }
    return {
      number: block.number,
      start,
      end: text.length,
      phis: block.phis().length,
      successors: block.successors.map(({ index }) => index),
      predecessors: block.predecessors.map(({ index }) => index),
      loop: loopIndices.get(forest.loopOf(block)) ?? -1,
      depth: forest.depthOf(block),
      weight: frequencies[block.index],
    };
  });
  const own = instructions.map((instr) => instr && debugInfo.locationOf(instr));
  const nearest = nearestLocations(own, blocks);
  // The branch back to the top bears the location of the loop's own statement.
  const loops = forest.loops.map(({ header, parent }): ListedLoop => {
    const latch = header.predecessors.findLast((from) => forest.isBackEdge(from, header)) ?? header;
    const branch = blocks[latch.index].end - 1;
    const row = own[branch] ? branch : blocks[header.index].start;
    return { row, header: header.index, parent: loopIndices.get(parent) ?? -1 };
  });

  const lives = livesOf(context, blocks, rows, (debug) => debugInfo.variableOf(debug));
  const flow = new Flow(lives, instructions);
  const holderOf = holdersOf(context, {
    flow,
    addresses: addressesIn(context, flow, stored),
    statements: new Statements(target, flow, {
      own,
      nearest,
      loops: loops.map(({ row, header }) => ({ row, top: blocks[header].start })),
    }),
    weightAt: (row) => blockAt({ blocks }, row).weight,
  });
  const holders = [...new Map([...holderOf.values()].map((holder) => [holder.name, holder])).values()];
  const holderIndices = new Map(holders.map(({ name }, index) => [name, index]));
  const valuesOfLane: ListedValue[][] = [];
  const values = lives.map((life): ListedValue => {
    const { firstLane, laneCount, ...rest } = life;
    const value = { ...rest, holder: holderIndices.get(holderOf.get(life)?.name ?? "") ?? 0 };
    for (let lane = firstLane; lane < firstLane + laneCount; lane++) {
      valuesOfLane[lane] ??= [];
      valuesOfLane[lane].push(value);
    }
    return value;
  });
  for (const list of valuesOfLane) list?.sort((a, b) => a.live[0] - b.live[0]);

  const pressure: Record<string, number[]> = {};
  for (const { name } of target.banks) {
    const inBank = values.filter(({ bank }) => bank === name);
    pressure[name] = registersByRow(inBank, text.length).map(Math.ceil);
  }
  const lines = instructions.map((instr) => instr?.line ?? 0);
  const outermost = own.find(Boolean);
  const routine = outermost && frameAt(outermost, 0).line.routine;
  const declaration = routine && !routine.file.name.endsWith(".py") ? declarationOf(routine) : undefined;
  const listing = { text, lines, ...listSources(nearest), blocks, loops, values, holders, pressure };
  return {
    listing,
    rows,
    valuesOfLane,
    calls: callsIn(context, flow, pressure),
    flow,
    named: namedUnits(context),
    declaration,
    isLocated: own.map(Boolean),
  };
}

/** Gives each row without a location the nearest one in its block, or else the nearest in the function. */
function nearestLocations(own: readonly (Location | undefined)[], blocks: readonly ListedBlock[]): typeof own {
  const filled = [...own];
  const fill = (start: number, end: number): void => {
    let previous = -Infinity;
    for (let row = start; row <= end; row++) {
      if (row < end && !filled[row]) continue;
      const next = row < end ? row : Infinity;
      for (let gap = Math.max(start, previous + 1); gap < row; gap++)
        filled[gap] = filled[gap - previous < next - gap ? previous : next];
      previous = row;
    }
  };
  for (const { start, end } of blocks) fill(start, end);
  fill(0, own.length);
  return filled;
}

function listSources(
  locations: readonly (Location | undefined)[],
): Pick<Listing, "sources" | "sourceOf" | "outline" | "outlineOf"> {
  const distinct = [...new Set(locations)].filter((location) => location !== undefined);
  const indices = new Map<Location | undefined, number>(distinct.map((location, index) => [location, index]));
  const { rows, rowOf } = outlineOf(distinct.map(({ line }) => line));
  const sources = distinct.map(
    (location): SourceLine => ({
      location: positionOf(location),
      text: textOf(location.line)?.trim(),
      calledFrom: location.caller && positionOf(frameAt(location, 0)),
    }),
  );
  return {
    sources,
    sourceOf: locations.map((location) => indices.get(location) ?? -1),
    outline: rows,
    outlineOf: distinct.map(({ line }) => rowOf.get(line) ?? 0),
  };
}

/** The units of the physical registers that the code names. */
export function namedUnits({ fn, target }: FunctionContext): Set<number> {
  const names = new Set<string>();
  for (const instr of fn.blocks.flatMap((block) => block.instructions()))
    for (const operand of instr.isDebug ? [] : instr.operands) if (operand.kind === "physical") names.add(operand.name);
  return new Set([...names].flatMap((name) => target.registerUnits(name) ?? []));
}

/** An instruction without its memory operands and metadata. */
export function briefly(instr: Instruction): string {
  const bare = instr.clone();
  bare.memory = bare.annotations = "";
  return printInstruction(bare);
}
