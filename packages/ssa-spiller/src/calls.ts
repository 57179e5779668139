/**
 * Weighs the callee-saved registers. The first use of each costs a save and a restore whenever the function sets up its
 * frame. If the values that it would hold cross only rare calls, spilling them around those is cheaper.
 */
import {
  type Bank,
  type Block,
  blockFrequencies,
  type DemandModel,
  dominators,
  type FunctionContext,
  SparseSet,
  StepFlag,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";

/** A store in the prologue and a load in the epilogue. */
const SAVE_AND_RESTORE = 2;
/** A gain that equals the price counts, however it was rounded. */
const ROUNDING = 2 ** -20;
/** The moves by which a value outlives the frame, if a saved register holds it there. */
const THERE_AND_BACK = 2;
/** A store or a load counts this much where it takes the place of a copy from or to a fixed register. */
const IN_PLACE_OF_COPY = 0.5;
const NOTHING_SURVIVES = (): boolean => false;

/** A call that some values of a bank outlast. */
interface Call {
  readonly frequency: number;
  readonly clobbered: readonly number[];
  readonly values: number[];
}

/** How a function uses a bank that has callee-saved registers. */
export interface Saves {
  /** The units that are not worth saving. */
  readonly spared: readonly number[];
  /**
   * The values that enter the paths that need a frame, and outlast a call there. Under a new name they can move to a
   * callee-saved register on those paths alone.
   */
  readonly entering: readonly VirtualRegister[];
}

export function savesOf(context: FunctionContext, model: DemandModel, bank: Bank, prologue: Block): Saves {
  const { fn, target } = context;
  const { lanes } = model;
  const frequencies = context.get(blockFrequencies);
  const { units, calleeSaved = [] } = target.budget(bank);
  const calls = callsIn(context, model, bank);
  // A register that a call destroys is saved in any case.
  const clobbered = new Set([...new Set(calls.map((call) => call.clobbered))].flat());
  const dear = calleeSaved.filter((unit) => !clobbered.has(unit));
  const free = units.length - dear.length;
  const keptForFree = units.filter((unit) => !clobbered.has(unit)).length - dear.length;
  const gains = dear.map(() => 0);
  const crossings = new Map<number, number>();
  for (const { frequency, values } of calls)
    for (const value of values) crossings.set(value, (crossings.get(value) ?? 0) + frequency);
  if (crossings.size > 0) {
    // At each call, the values that would lose most take the first registers.
    const losses = lossesOf(context, model, crossings, prologue);
    for (const { frequency, values } of calls) {
      values.sort((a, b) => losses[b] - losses[a]);
      for (let at = 0; at < dear.length && keptForFree + at < values.length; at++)
        gains[at] += frequency * losses[values[keptForFree + at]];
    }
  }
  for (const block of fn.blocks) {
    const excess = Math.min(dear.length, model.mostLiveIn(block, bank) - free);
    for (let at = 0; at < excess; at++) gains[at] += SAVE_AND_RESTORE * frequencies[block.index];
  }
  const price = (1 - ROUNDING) * SAVE_AND_RESTORE * frequencies[prologue.index];
  // One saved register takes the place of the padding that keeps the stack aligned at calls.
  const count = Math.max(gains[0] > 0 ? 1 : 0, 1 + gains.findLastIndex((gain) => gain >= price));
  const spared = gains[count] > 0 || (count === 0 && crossings.size > keptForFree) ? dear.slice(count) : [];
  const atPrologue = [...model.liveness.liveIn(prologue), ...model.mergesOf(prologue).map(({ value }) => value)];
  const entering = (prologue.index > 0 ? atPrologue : [])
    .filter((value) => crossings.has(value) && lanes.sizeOf(lanes.registerOf(value)) === 1)
    .map((value) => lanes.registerOf(value));
  const fewer = units.filter((unit) => !spared.includes(unit));
  return { spared: spared.length > 0 && operandsFit(context, model, bank, fewer) ? spared : [], entering };
}

function callsIn(context: FunctionContext, model: DemandModel, bank: Bank): Call[] {
  const { steps, lanes } = model;
  const frequencies = context.get(blockFrequencies);
  const calls: Call[] = [];
  const live = new SparseSet();
  for (const block of context.fn.blocks) {
    const last = model.lastStepOf(block);
    let first = model.firstStepOf(block);
    while (first <= last && steps.fixed[first].clobbered.length === 0) first++;
    if (first > last) continue;
    live.reset(lanes.count);
    for (const value of model.liveness.liveOut(block)) if (lanes.banks[value] === bank.index) live.add(value);
    for (let step = last; step >= first; step--) {
      for (let def = steps.defs[step]; def < steps.uses[step + 1]; def++)
        for (let lane = 0; lane < steps.widths[def]; lane++) live.delete(steps.lanes[def] + lane);
      const { clobbered } = steps.fixed[step];
      if (clobbered.length > 0 && live.size > 0) {
        const values = new Array<number>(live.size);
        for (let at = 0; at < live.size; at++) values[at] = live.at(at);
        calls.push({ frequency: frequencies[block.index], clobbered, values });
      }
      for (let at = steps.ends[step]; at < steps.ends[step + 1]; at++) {
        const value = steps.ended[at];
        if (lanes.banks[value] === bank.index && !steps.defines(step, value)) live.add(value);
      }
    }
  }
  return calls;
}

/**
 * By value, what it loses in memory for each call that it outlasts.
 *
 * @param crossings - By value, how often it outlasts one.
 */
function lossesOf(
  context: FunctionContext,
  model: DemandModel,
  crossings: ReadonlyMap<number, number>,
  prologue: Block,
): Float64Array {
  const { steps, lanes } = model;
  const frequencies = context.get(blockFrequencies);
  const tree = context.get(dominators);
  const weightOf = (step: number): number =>
    steps.flags[step] & StepFlag.Copy && steps.uses[step + 1] === steps.uses[step] + 1 ? IN_PLACE_OF_COPY : 1;
  const losses = new Float64Array(lanes.count);
  const outliving = new Set<number>();
  for (const block of context.fn.blocks) {
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++)
      for (let use = steps.uses[step]; use < steps.defs[step]; use++)
        if (lanes.values[steps.lanes[use]] >= 0)
          losses[lanes.values[steps.lanes[use]]] += frequencies[block.index] * weightOf(step);
    for (const { inputs } of model.mergesOf(block))
      for (let edge = 0; edge < inputs.length; edge++)
        if (inputs[edge] >= 0) losses[inputs[edge]] += frequencies[block.predecessors[edge].index];
    if (
      prologue.index > 0 &&
      tree.dominates(prologue, block) &&
      block.successors.some((to) => !tree.dominates(prologue, to))
    )
      for (const value of model.liveness.liveOut(block)) outliving.add(value);
  }
  for (const [value, crossed] of crossings) {
    const definition = lanes.definitionOf(lanes.registerOf(value));
    const stores = frequencies[definition?.block?.index ?? 0] * weightOf(steps.byInstruction[definition?.id ?? 0]);
    const moves = outliving.has(value) ? THERE_AND_BACK * frequencies[prologue.index] : 0;
    losses[value] = Math.max(0, Math.min(crossed, stores) + Math.min(crossed, losses[value]) - moves) / crossed;
  }
  return losses;
}

/** Whether each step's own operands fit in these units. */
function operandsFit({ fn }: FunctionContext, model: DemandModel, bank: Bank, units: readonly number[]): boolean {
  const capacity = model.capacity(bank, units);
  const peaks = model.peaks(capacity);
  return fn.blocks.every((block) => {
    for (
      let step = model.firstStepOf(block);
      peaks[block.index] > units.length && step <= model.lastStepOf(block);
      step++
    )
      if (capacity.demand(step, 0, NOTHING_SURVIVES) > units.length) return false;
    return true;
  });
}
