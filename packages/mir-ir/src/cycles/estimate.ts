import { blockOrder } from "../analysis/block-order.js";
import { blockFrequencies } from "../analysis/frequency.js";
import { type Loop, loopForest } from "../analysis/loops.js";
import { pressure } from "../analysis/pressure.js";
import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { type Analysis, type FunctionContext, functionTable } from "../pass/context.js";
import type { CostModel, Timing } from "../target/costs.js";
import { costModel } from "./cost-model.js";
import { marginalCycles } from "./prices.js";
import { registersInUse } from "./registers-in-use.js";
import { type CycleShares, type InstructionCycles, Shares, sumOf } from "./shares.js";
import { Wave } from "./wave.js";

/** How long a function takes, by its {@link costModel}. The shares are the processor's time for each wave. */
export interface CycleEstimate extends CycleShares {
  /** How many waves share the processor. */
  readonly waves: number;
  /** The cycles of a wave that has the processor to itself. */
  readonly alone: number;
  /** By index in {@link CostModel.pipes}, the cycles for which a wave holds the pipe. */
  readonly busy: readonly number[];
  /** The name of the most loaded pipe. */
  readonly bottleneck: string;
  /** The cycles of `alone` that a better order of the block could save at most. */
  stallsIn(block: Block): number;
  /** By how much `total` falls if `alone` does by so many cycles. */
  worthOf(stalls: number): number;
  /** What `total` would be with another number of waves, and if `alone` fell by `saved` cycles. */
  totalWith(waves: number, saved?: number): number;
  /** What one more run of an instruction would add to `total`, if `added` such runs have been added before. */
  priceOf(timing: Timing, added?: number): number;
  /** What one more copy of a register would add with so many waves. It is never 0. */
  movePrice(waves?: number): number;
  /** The part of one block. */
  ofBlock(block: Block): CycleShares;
  /** The part of a loop, with the loops in it. */
  ofLoop(loop: Loop): CycleShares;
  /** The part of one instruction, unless it becomes no machine code. */
  ofInstruction(instr: Instruction): InstructionCycles | undefined;
}

/**
 * An estimate of the function's cycles, before or after allocation. One wave issues the instructions in order, and
 * waits for results and for busy pipes. Blocks count by {@link blockFrequencies}. Callees are not counted.
 */
export const cycleEstimate: Analysis<CycleEstimate> = {
  name: "cycle-estimate",
  compute: (context) => estimateCycles(context, context.get(costModel)),
};

/**
 * The function's {@link cycleEstimate} under other costs. It is computed anew on each call.
 *
 * @example
 * ```ts
 * import { costModel, estimateCycles, type FunctionContext, withMemoryLatency } from "@ssara/mir-ir";
 *
 * export function cyclesWithSlowMemory(context: FunctionContext): number {
 *   return estimateCycles(context, withMemoryLatency(context.get(costModel), 2)).total;
 * }
 * ```
 */
export function estimateCycles(context: FunctionContext, costs: CostModel): CycleEstimate {
  const frequencies = context.get(blockFrequencies);
  const wave = runWave(context, costs);
  const { firsts, timings, waits, queued } = wave;
  const busy = costs.pipes.map(() => 0);
  const stalls = new Float64Array(frequencies.length);
  let alone = 0;
  for (let block = 0; block < frequencies.length; block++) {
    const frequency = frequencies[block];
    for (let at = firsts[block]; at < firsts[block + 1]; at++) {
      const timing = timings[at];
      alone += frequency * (timing.issue + waits[at] + queued[at]);
      stalls[block] += frequency * (waits[at] + queued[at]);
      busy[timing.pipe] += frequency * timing.busy;
    }
  }
  const most = Math.max(...busy);
  const pipe = busy.indexOf(most);
  alone = Math.max(alone, most);
  const waves = wavesOf(context);
  const totalFor = (ofOne: number, count: number): number => costs.overlap?.(ofOne, most, count) ?? ofOne;
  const total = totalFor(alone, waves);
  // Passes ask only for the totals, and the shares take longer than all the rest.
  let known: Shares | undefined;
  const shares = (): Shares => {
    known ??= new Shares(context.target, wave, frequencies, pipe, total - most);
    return known;
  };
  const figures: Omit<CycleEstimate, keyof CycleShares> = {
    waves,
    alone,
    busy,
    bottleneck: costs.pipes[pipe].name,
    stallsIn: ({ index }) => stalls[index],
    worthOf: (saved) => total - totalFor(Math.max(most, alone - saved), waves),
    totalWith: (count, saved = 0) => totalFor(Math.max(most, alone - saved), count),
    priceOf: (timing, added = 0) => marginalCycles(costs, { alone, busy, waves }, timing, added),
    movePrice(count = waves) {
      const { banks } = context.target;
      const bank = banks.find(({ masked }) => masked) ?? banks[0];
      return marginalCycles(costs, { alone, busy, waves: count }, costs.copy(bank, bank, 1), 0) || 1;
    },
    ofBlock: ({ index }) => shares().blocks[index],
    ofLoop: (loop) => sumOf(loop.blocks.map(({ index }) => shares().blocks[index])),
    ofInstruction: (instr) => shares().instructions.get(instr),
  };
  return Object.assign(new LazyShares(total, shares), figures);
}

/** A class, since V8 puts an object literal's getters among the old objects, where they keep the whole function alive. */
class LazyShares implements CycleShares {
  constructor(
    readonly total: number,
    private readonly shares: () => Shares,
  ) {}

  get work(): number {
    return this.shares().whole.work;
  }

  get spills(): number {
    return this.shares().whole.spills;
  }

  get copies(): number {
    return this.shares().whole.copies;
  }

  get waits(): number {
    return this.shares().whole.waits;
  }
}

/** Each block runs after its most frequent predecessor. Loops run twice, so that their headers follow their latches. */
function runWave(context: FunctionContext, costs: CostModel): Wave {
  const { blocks, position } = context.get(blockOrder);
  const frequencies = context.get(blockFrequencies);
  const forest = context.get(loopForest);
  const wave = new Wave(context, costs);
  const run = (block: Block): void => {
    let from: Block | undefined;
    for (const each of block.predecessors) {
      if (!wave.hasRun(each)) continue;
      const lead = from
        ? frequencies[each.index] - frequencies[from.index] || position[each.index] - position[from.index]
        : 1;
      if (lead > 0) from = each;
    }
    wave.run(block, from);
  };
  for (const block of blocks) run(block);
  for (const block of blocks) if (forest.loopOf(block)) run(block);
  return wave;
}

/** Virtual registers are taken to need as many registers as their peak pressure, within the budget. */
function wavesOf(context: FunctionContext): number {
  const { target } = context;
  if (!target.occupancy) return 1;
  const isVirtual = context.get(functionTable).rows.heads.some((row) => row >= 0);
  const used = registersInUse(context, isVirtual);
  for (const bank of isVirtual ? target.banks : []) {
    const units = Math.min(context.get(pressure).peak(bank), target.budget(bank).units.length);
    used[bank.index] = Math.max(used[bank.index], Math.ceil(units / bank.unitsPerRegister));
  }
  return Math.max(1, target.occupancy.waves(used));
}
