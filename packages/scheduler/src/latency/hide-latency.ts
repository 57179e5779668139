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
  demandModel,
  type EffectOrder,
  type FunctionContext,
  functionTable,
  heldPass,
  type Instruction,
  occupancyChoice,
  type Pass,
  pressure,
  Trait,
  wavesMayPay,
} from "@ssara/mir-ir/internal";
import { GraphBuilder } from "../build-graph.js";
import { applyOrder, rearrange } from "../rearrange.js";
import { drawAhead } from "./draw-ahead.js";
import { retime } from "./retime.js";
import { timeGraph } from "./timed-graph.js";

/** The default of {@link LatencyOptions.slack}. */
const SLACK = 0.1;
/**
 * The share of a bank that stays free where a tuple is defined, since it would otherwise find a place only through moves.
 * A lone wave keeps none: it pays in full for each stall, and many of its moves fall into one.
 */
const TUPLE_ROOM = 0.05;
/** Where waves may be worth nothing, the assigner gives one up sooner than move a tuple. */
const ROOM_WITHOUT_MOVES = 0.1;
/** A shorter block is left to the compiler's own later scheduler, which has no trouble with it. */
const LEAST_INSTRUCTIONS = 12;
/** A block keeps its order unless a new one saves this share of the function's time. */
const LEAST_GAIN = 0.002;

/** Settings for {@link hideLatencyPass}. */
export interface LatencyOptions {
  /**
   * The share of a bank that only instructions which are nearly due may fill. In a full bank, tuples find places only
   * through moves. 0.1 by default.
   */
  readonly slack?: number;
}

/**
 * The pass `hide-latency`: reorders the blocks in which a wave stalls, within the registers that its occupancy leaves.
 * It needs a target that has `effectOrder`, and a function in SSA form that fits its budget. It leaves others alone.
 */
export function hideLatencyPass({ slack = SLACK }: LatencyOptions = {}): Pass {
  if (!(slack >= 0 && slack <= 1)) throw new RangeError(`slack must be from 0 to 1, not ${slack}`);
  return heldPass("hide-latency", (context) => {
    const { effectOrder, lateLoads } = context.target;
    // A program that counts its own loads has chosen their places.
    if (effectOrder && !lateLoads && context.get(functionTable).lanes.isSsa) hideLatency(context, effectOrder, slack);
  });
}

function hideLatency(context: FunctionContext, effectOrder: EffectOrder, slack: number): void {
  const { banks } = context.target;
  const open = context.fn.blocks.filter((block) => isOpen(context, effectOrder, block));
  if (open.length === 0) return;
  const estimate = context.get(cycleEstimate);
  const leastGain = LEAST_GAIN * estimate.total;
  const stalling = open.filter((block) => estimate.worthOf(estimate.stallsIn(block)) >= leastGain);
  if (stalling.length === 0) return;
  const { tiers, waves, allowances } = context.get(occupancyChoice);
  if (allowances.some(({ shortfall }) => shortfall > 0)) return;
  const usable = allowances.map(({ bank, units, least }) =>
    effectOrder.ownsRegisters && least > 0 ? units : tiers.unitsWithin(bank, least),
  );
  const ample = usable.map(({ length }) => Math.floor(length * (1 - slack)));
  // Scalar registers have short-lived fixed uses, which pressure does not show.
  const allowed = banks.map(({ index, masked }) => (masked ? usable[index].length : ample[index]));
  const tupleRoom = usable.map(({ length }, bank) => {
    const mayLoseWave = !wavesMayPay(context.target) && length < context.target.budget(banks[bank]).units.length;
    return waves > 1 ? Math.floor(length * (mayLoseWave ? ROOM_WITHOUT_MOVES : TUPLE_ROOM)) : 0;
  });
  const hasHalves = banks.some(({ unitsPerRegister }) => unitsPerRegister > 1);
  const frequencies = context.get(blockFrequencies);
  const { tracker } = context.get(pressure);
  const builder = new GraphBuilder(context, tracker, effectOrder);
  const formerOrders = new Map<Block, Instruction[]>();
  const undoSteps: (() => void)[] = [];
  let drawn = 0;
  tracker.followEdits();
  for (const block of stalling) {
    const stalls = estimate.stallsIn(block);
    drawn += drawAhead(context, tracker, builder.kinds, block, stalls / frequencies[block.index], ample, undoSteps);
    tracker.update();
    const graph = timeGraph(context, builder.build(block, undefined, false), tupleRoom);
    const worthOfCycle = (frequencies[block.index] * estimate.worthOf(stalls)) / stalls;
    const order = retime(graph, { allowed, ample, hasHalves, leastGain: leastGain / worthOfCycle });
    if (!order) continue;
    const former = block.instructions();
    formerOrders.set(block, former);
    undoSteps.push(() => restore(effectOrder, block, former));
    applyOrder(block, graph, order);
  }
  tracker.stopFollowing();
  if (undoSteps.length === 0) return;
  for (const block of formerOrders.keys()) pin(context, effectOrder, block);
  // The demand has the last word. The assigner needs it next, so it is computed twice only in the rare case that it objects.
  const overfull = overfullBlocks(context, usable);
  for (const block of overfull) {
    const former = formerOrders.get(block);
    if (former) restore(effectOrder, block, former);
    formerOrders.delete(block);
  }
  if (drawn > 0 && overfull.length > 0 && overfullBlocks(context, usable).length > 0) {
    for (const undo of undoSteps.reverse()) undo();
    return;
  }
  if (drawn > 0) context.count("drawn-ahead", drawn);
  if (formerOrders.size > 0) context.count("retimed-blocks", formerOrders.size);
}

/** The blocks whose demand is now more than these units, by bank, can meet. Pressure leaves out fixed registers and copies. */
function overfullBlocks(context: FunctionContext, usable: readonly (readonly number[])[]): Block[] {
  context.invalidate();
  const demand = context.get(demandModel);
  const peaks = context.target.banks.map((bank) => demand.peaks(demand.capacity(bank, usable[bank.index])));
  return context.fn.blocks.filter(({ index }) => usable.some(({ length }, bank) => peaks[bank][index] > length));
}

function restore(effectOrder: EffectOrder, block: Block, instrs: readonly Instruction[]): void {
  for (const instr of block.instructions()) if (effectOrder.isPin(instr)) instr.remove();
  rearrange(block, instrs, undefined);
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
function pin(context: FunctionContext, effectOrder: EffectOrder, block: Block): void {
  const { traits, infos } = context.get(functionTable);
  let previous: Instruction | undefined;
  let followsPinned = false;
  for (let instr = block.first; instr && !infos[instr.id]?.isTerminator; instr = instr.next) {
    if (traits[instr.id] & (Trait.Phi | Trait.Debug | Trait.Alias)) continue;
    const isPinned = effectOrder.needsPins(instr);
    if (previous && (followsPinned || isPinned) && !instr.bundled) block.insert(effectOrder.pin(), previous.next);
    previous = instr;
    followsPinned = isPinned;
  }
}
