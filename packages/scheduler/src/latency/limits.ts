import { type Bank, demandModel, type EffectOrder, type FunctionContext } from "@ssara/mir-ir";
import { loadOf, type ScheduleGraph } from "../graph.js";
import { ascending } from "../lists.js";

/** From this many lanes on, a tuple finds a free run in a nearly full bank only by moving other values. */
const LONG_TUPLE = 8;

/** The pressures, by bank, up to which a block's instructions may go ahead of their turn. */
export interface Limits {
  /** Loads and stores, which gain most. */
  readonly ofAccesses: readonly number[];
  readonly ofOthers: readonly number[];
  /** By node, how many more units than its results must be free. */
  readonly margins: Int32Array;
}

/** By bank, then by block, the most units that are needed when the function has `allowed` of each bank. */
export function demandPeaks(context: FunctionContext, allowed: readonly number[]): Int32Array[] {
  const isLimited = dependsOnUnits(context);
  return context.target.banks.map((bank) => peaksWithin(context, bank, isLimited ? allowed[bank.index] : undefined));
}

/** A call's demand counts the units that it destroys, and a function that leaves the highest ones unused has fewer of those. */
function dependsOnUnits(context: FunctionContext): boolean {
  if (!context.target.occupancy) return false;
  const model = context.get(demandModel);
  return context.fn.blocks.some((block) => model.stepsOf(block).some(({ clobbered }) => clobbered.length > 0));
}

/** By block, the demand in the lowest `count` units of the budget, or in all. */
function peaksWithin(context: FunctionContext, bank: Bank, count?: number): Int32Array {
  const model = context.get(demandModel);
  const { units } = context.target.budget(bank);
  const isAll = count === undefined || count >= units.length;
  return model.peaks(model.capacity(bank, isAll ? units : units.toSorted((a, b) => a - b).slice(0, count)));
}

/** By bank, the fewest units that the function fits. */
function leastUnits(context: FunctionContext): number[] {
  const isLimited = dependsOnUnits(context);
  return context.target.banks.map((bank) => {
    const demand = (count?: number): number => peaksWithin(context, bank, count).reduce((a, b) => Math.max(a, b), 0);
    let high = demand();
    for (let low = 0; isLimited && low < high; ) {
      const middle = (low + high) >> 1;
      if (demand(middle) <= middle) high = middle;
      else low = middle + 1;
    }
    return high;
  });
}

/** By bank, how many units the function can have without losing a wave. */
export function allowances(context: FunctionContext, { ownsRegisters }: EffectOrder): number[] {
  const { target } = context;
  const { banks, occupancy } = target;
  const needed = leastUnits(context);
  if (!occupancy || !ownsRegisters) return needed;
  // Reserved registers count against the waves too.
  const reserved = banks.map((bank) => {
    const { limit, units } = target.budget(bank);
    return Math.max(0, limit - Math.floor(units.length / bank.unitsPerRegister));
  });
  const used = banks.map(({ index, unitsPerRegister }) =>
    needed[index] === 0 ? 0 : Math.ceil(needed[index] / unitsPerRegister) + reserved[index],
  );
  const waves = occupancy.waves(used);
  return banks.map((bank) => {
    const { index, unitsPerRegister } = bank;
    if (needed[index] === 0) return 0;
    // Banks may share one file, so what this one takes is no longer there for the next.
    const { wished = Infinity } = target.budget(bank);
    used[index] = Math.max(used[index], Math.min(wished, occupancy.registersFor(bank, waves, used)));
    const units = Math.min(target.budget(bank).units.length, (used[index] - reserved[index]) * unitsPerRegister);
    return Math.max(needed[index], units);
  });
}

/**
 * @param less - By bank, how many units to take off the limits.
 * @param share - How much the block may take of the units that it has to spare.
 */
export function limitsFor(
  graph: ScheduleGraph,
  allowed: readonly number[],
  less: readonly number[],
  slack: number,
  share: number,
): Limits {
  const { peaks } = loadOf(graph, ascending(graph.size));
  const ofAccesses = allowed.map(
    (units, bank) => peaks[bank] + Math.floor(share * Math.max(0, units - peaks[bank])) - less[bank],
  );
  const ofOthers = [...ofAccesses];
  const margins = new Int32Array(graph.size);
  for (let node = 0; node < graph.size; node++) {
    const { starts, items } = graph.writes;
    const lanes = starts[node + 1] - starts[node];
    // An accumulator takes the place of the one that it reads.
    if (lanes < LONG_TUPLE || lanesEndedBy(graph, node) >= lanes) continue;
    const bank = graph.banks[items[starts[node]]];
    margins[node] = lanes;
    ofOthers[bank] = Math.min(ofAccesses[bank], Math.floor(allowed[bank] * (1 - slack)));
  }
  return { ofAccesses, ofOthers, margins };
}

function lanesEndedBy({ reads, readers, outlives }: ScheduleGraph, node: number): number {
  let ended = 0;
  for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
    const value = reads.items[at];
    if (!outlives[value] && readers.items[readers.starts[value + 1] - 1] === node) ended++;
  }
  return ended;
}
