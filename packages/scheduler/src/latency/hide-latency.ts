/**
 * Spends spare registers on speed: it moves loads away from their readers, and fills the time in which a matrix
 * instruction runs with other work.
 *
 *     %1 = MFMA %a, %b, %0          %1 = MFMA %a, %b, %0
 *     %2 = MFMA %c, %d, %1          %3 = LOAD %p
 *     %3 = LOAD %p            =>    %4 = MUL %x, %y
 *     %4 = MUL %x, %y               %2 = MFMA %c, %d, %1
 *     %5 = ADD %3, %4               %5 = ADD %3, %4
 *
 * It runs after spilling, so reloads move too, and it takes only registers that cost no wave.
 */
import {
  type Block,
  blockFrequencies,
  cycleEstimate,
  type EffectOrder,
  type FunctionContext,
  functionTable,
  type Instruction,
  type Pass,
  PressureTracker,
  Trait,
  trackedPass,
} from "@ssara/mir-ir";
import { GraphBuilder } from "../build-graph.js";
import { applyOrder, rearrange } from "../rearrange.js";
import { allowances, demandPeaks, limitsFor } from "./limits.js";
import { retime } from "./retime.js";

/** The default of {@link LatencyOptions.slack}. */
const SLACK = 0.1;
/** A block keeps its order unless a new one saves this share of the function's time. */
const LEAST_GAIN = 0.005;
/** A shorter block is left to the compiler's own later scheduler, which has no trouble with it. */
const LEAST_INSTRUCTIONS = 48;
/** How often a block is ordered, with lower limits each time, before it keeps its old order. */
const MOST_ROUNDS = 3;

/** Settings for {@link hideLatencyPass}. */
export interface LatencyOptions {
  /**
   * The share of a bank that only loads may fill in a block that defines long tuples. In a full bank, those find places
   * only through moves. 0.1 by default.
   */
  readonly slack?: number;
}

/**
 * The pass `hide-latency`: reorders the blocks in which a wave stalls, within the registers that its occupancy leaves.
 * It needs a target that has `effectOrder`, and a function in SSA form that fits its budget. It leaves others alone.
 */
export function hideLatencyPass({ slack = SLACK }: LatencyOptions = {}): Pass {
  if (!(slack >= 0 && slack <= 1)) throw new RangeError(`slack must be from 0 to 1, not ${slack}`);
  return trackedPass("hide-latency", (context) => {
    const { effectOrder, lateLoads } = context.target;
    // A program that counts its own loads has chosen their places.
    if (!effectOrder || lateLoads || !context.get(functionTable).lanes.isSsa) return;
    const retimed = retimeBlocks(context, effectOrder, slack);
    for (const block of retimed) pinOrder(context, effectOrder, block);
    if (retimed.length > 0) context.count("retimed-blocks", retimed.length);
  });
}

/** Gives blocks faster orders, and returns those that got one. */
function retimeBlocks(context: FunctionContext, effectOrder: EffectOrder, slack: number): Block[] {
  const open = context.fn.blocks.filter((block) => isOpen(context, effectOrder, block));
  if (open.length === 0) return [];
  const estimate = context.get(cycleEstimate);
  const isWorthwhile = (saved: number): boolean => estimate.worthOf(saved) >= LEAST_GAIN * estimate.total;
  const stalling = open.filter((block) => isWorthwhile(estimate.stallsIn(block)));
  if (stalling.length === 0) return [];

  const allowed = allowances(context, effectOrder);
  const frequencies = context.get(blockFrequencies);
  const retimed: Block[] = [];
  /** The blocks still to order, each with the units, by bank, to take off its limits. */
  let pending = new Map(stalling.map((block) => [block, allowed.map(() => 0)]));
  for (let round = 0; round < MOST_ROUNDS && pending.size > 0; round++) {
    const builder = new GraphBuilder(context, new PressureTracker(context), effectOrder);
    const changes: { block: Block; less: number[]; former: Instruction[] }[] = [];
    for (const [block, less] of pending) {
      const { graph, order, saved } = retime(context, builder, block, (each) => limitsFor(each, allowed, less, slack));
      if (!isWorthwhile(frequencies[block.index] * saved)) continue;
      changes.push({ block, less, former: block.instructions() });
      applyOrder(block, graph, order);
    }
    if (changes.length === 0) break;
    // Pressure leaves out what ties, early clobbers and alignment take, so the demand has the last word.
    context.invalidate();
    const peaks = demandPeaks(context);
    pending = new Map();
    for (const { block, less, former } of changes) {
      const excess = allowed.map((units, bank) => Math.max(0, peaks[bank][block.index] - units));
      if (excess.every((units) => units === 0)) retimed.push(block);
      else {
        rearrange(block, former, undefined);
        pending.set(
          block,
          excess.map((units, bank) => units + 2 * less[bank]),
        );
      }
    }
    if (pending.size > 0) context.invalidate();
  }
  return retimed;
}

/** Whether the block's order is ours to choose. */
function isOpen(context: FunctionContext, effectOrder: EffectOrder, block: Block): boolean {
  const { traits } = context.get(functionTable);
  let count = 0;
  for (let instr = block.first; instr; instr = instr.next) {
    if (traits[instr.id] & Trait.WholeWave || effectOrder.directsOrder(instr)) return false;
    if (!(traits[instr.id] & (Trait.Phi | Trait.Debug | Trait.Alias))) count++;
  }
  return count >= LEAST_INSTRUCTIONS;
}

/** Puts a pin on each side of the instructions that need them. */
function pinOrder(context: FunctionContext, effectOrder: EffectOrder, block: Block): void {
  const { traits, infos } = context.get(functionTable);
  let previous: Instruction | undefined;
  for (const instr of block.instructions()) {
    if (infos[instr.id]?.isTerminator) break;
    if (traits[instr.id] & (Trait.Phi | Trait.Debug | Trait.Alias)) continue;
    const isPinned = previous && (effectOrder.needsPins(previous) || effectOrder.needsPins(instr));
    if (isPinned && !instr.bundled) block.insert(effectOrder.pin(), previous?.next);
    previous = instr;
  }
}
