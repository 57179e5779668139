import {
  type Bank,
  type Block,
  blockFrequencies,
  type DemandModel,
  demandModel,
  type FunctionContext,
  type Instruction,
  Op,
  prologueBlock,
} from "@ssara/mir-ir/internal";
import { crossingsIn } from "./crossings.js";

/** A store in the prologue and a load in the epilogue. */
const SAVE_AND_RESTORE = 2;
/** A store or a load counts this much where it takes the place of a copy from or to a fixed register. */
const IN_PLACE_OF_COPY = 0.5;

/** A value that outlasts calls. */
interface Crosser {
  readonly value: number;
  /** The numbers of those calls. */
  readonly calls: number[];
  /** How often it crosses one, and how often it is read. */
  frequency: number;
  reads: number;
}

/**
 * The units of a bank's budget that are worth using. The first use of a callee-saved one costs a save and a restore each
 * time that the function sets up its frame. If the values that it would hold cross only rare calls, spilling them is cheaper.
 */
export function worthwhileUnits(context: FunctionContext, bank: Bank): readonly number[] {
  const { units, calleeSaved = [] } = context.target.budget(bank);
  const model = context.get(demandModel);
  if (calleeSaved.length === 0 || !model.hasValuesIn(bank)) return units;
  const frequencies = context.get(blockFrequencies);
  const price = SAVE_AND_RESTORE * frequencies[context.get(prologueBlock).index];
  const gains = gainsAtCalls(context, model, bank, calleeSaved.length);
  const free = units.length - calleeSaved.length;
  for (const block of context.fn.blocks) {
    const excess = Math.min(gains.length, model.mostLiveIn(block, bank) - free);
    for (let at = 0; at < excess; at++) gains[at] += SAVE_AND_RESTORE * frequencies[block.index];
  }
  // One saved register takes the place of the padding that keeps the stack aligned at calls.
  const count = Math.max(gains[0] > 0 ? 1 : 0, 1 + gains.findLastIndex((gain) => gain >= price));
  if (gains.slice(count).every((gain) => gain === 0)) return units;
  const fewer = units.filter((unit) => calleeSaved.indexOf(unit) < count);
  const capacity = model.capacity(bank, fewer);
  const peaks = model.peaks(capacity);
  const fits = (block: Block): boolean =>
    peaks[block.index] <= fewer.length ||
    model.stepsOf(block).every((step) => capacity.demand(step.number, 0, () => false) <= fewer.length);
  return context.fn.blocks.every(fits) ? fewer : units;
}

/** What each further callee-saved register saves. The dearest values take the first that is free at all their calls. */
function gainsAtCalls(context: FunctionContext, model: DemandModel, bank: Bank, count: number): number[] {
  const frequencies = context.get(blockFrequencies);
  const crossers: Crosser[] = [];
  const byValue = new Array<Crosser | undefined>(model.lanes.count + 1).fill(undefined);
  let callCount = 0;
  const read = (value: number, frequency: number): void => {
    const crosser = byValue[value < 0 ? model.lanes.count : value];
    if (crosser) crosser.reads += frequency;
  };
  for (const block of context.fn.blocks) {
    const frequency = frequencies[block.index];
    for (const { values } of crossingsIn(model, bank, block)) {
      for (const value of values) {
        const crosser = byValue[value] ?? { value, calls: [], frequency: 0, reads: 0 };
        if (crosser.calls.length === 0) crossers.push(crosser);
        byValue[value] = crosser;
        crosser.calls.push(callCount);
        crosser.frequency += frequency;
      }
      callCount++;
    }
  }
  for (const block of crossers.length > 0 ? context.fn.blocks : []) {
    for (const { uses, first } of model.stepsOf(block)) {
      const weight = uses.length > 0 ? frequencies[block.index] * weightOf(first) : 0;
      for (let at = 0; at < uses.length; at++) read(model.lanes.values[uses[at].lane], weight);
    }
    for (const { inputs } of model.mergesOf(block))
      for (let edge = 0; edge < inputs.length; edge++) read(inputs[edge], frequencies[block.predecessors[edge].index]);
  }
  const costs = crossers.map(({ value, calls, frequency, reads }) => {
    const definition = model.lanes.definitionOf(model.lanes.registerOf(value));
    const stores = frequencies[definition?.block?.index ?? 0] * weightOf(definition);
    return { calls, cost: Math.min(frequency, stores) + Math.min(frequency, reads) };
  });
  const gains = new Array<number>(count).fill(0);
  const isTaken = new Uint8Array(callCount * count);
  for (const { calls, cost } of costs.sort((a, b) => b.cost - a.cost)) {
    const layer = gains.findIndex((_, at) => !calls.some((call) => isTaken[call * count + at]));
    if (layer < 0) continue;
    gains[layer] += cost;
    for (const call of calls) isTaken[call * count + layer] = 1;
  }
  return gains;
}

function weightOf(instr: Instruction | undefined): number {
  return instr?.opcodeId === Op.Copy && instr.operands.some(({ kind }) => kind === "physical") ? IN_PLACE_OF_COPY : 1;
}
