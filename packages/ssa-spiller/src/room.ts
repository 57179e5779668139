import {
  type Analysis,
  type Bank,
  blockFrequencies,
  costModel,
  cycleEstimate,
  demandModel,
  type FunctionContext,
  type Loop,
  loopForest,
  type PlacementForecast,
} from "@ssara/mir-ir";

/** In registers, the bounds on the room that is made. Within them it is that of the widest tuple without a place. */
const LEAST_ROOM = 3;
const MOST_ROOM = 16;
/** Room is made only if that should save this share of the function's time, since it cannot be taken back. */
const LEAST_GAIN = 0.005;
/** It is taken to spare this share of the moves. */
const SPARED_SHARE = 3 / 4;

/** How many units of a bank to free by spilling, so that the assigner need not shuffle the rest. Mostly 0. */
export function roomWorthMaking(context: FunctionContext, bank: Bank, placement: Analysis<PlacementForecast>): number {
  // Only where waves hide a reload can it cost less than the moves.
  if (!bank.masked) return 0;
  const { units } = context.target.budget(bank);
  const model = context.get(demandModel);
  const peaks = model.peaks(model.capacity(bank, units));
  const { unitsPerRegister } = bank;
  if (peaks.every((peak) => peak <= Math.max(units.length / 2, units.length - MOST_ROOM * unitsPerRegister))) return 0;
  const { moves, widest } = context.get(placement);
  if (moves[bank.index] === 0) return 0;
  const room = Math.min(Math.max(widest[bank.index], LEAST_ROOM * unitsPerRegister), MOST_ROOM * unitsPerRegister);

  // Each unit takes a store and a reload, and the blocks of one loop mostly have the same values to spare.
  const frequencies = context.get(blockFrequencies);
  const byLoop = new Map<Loop | undefined, number>();
  for (const block of context.fn.blocks) {
    const loop = context.get(loopForest).loopOf(block);
    const excess = peaks[block.index] - (units.length - room);
    byLoop.set(loop, Math.max(byLoop.get(loop) ?? 0, frequencies[block.index] * excess));
  }
  const accesses = (2 * [...byLoop.values()].reduce((a, b) => a + b, 0)) / unitsPerRegister;
  const estimate = context.get(cycleEstimate);
  const cost = accesses * estimate.priceOf(context.get(costModel).reload(bank, 1), accesses);
  const gain = SPARED_SHARE * moves[bank.index] * estimate.movePrice() - cost;
  return accesses > 0 && gain >= LEAST_GAIN * estimate.total ? room : 0;
}
