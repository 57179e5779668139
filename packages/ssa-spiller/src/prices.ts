import { type Capacity, costModel, type FunctionContext, headroomOf, type Timing } from "@ssara/mir-ir/internal";

/** The share of an instruction's latency that other work does not hide. */
const EXPOSED_LATENCY = 1 / 16;
/** During a run of slow reloads, up to this share of the bank stays free. */
const MOST_FREE_FOR_RELOADS = 1 / 24;
/** In a full bank each aligned tuple needs moves, so one that has them keeps this share free, up to so many registers. */
const ROOM_FOR_TUPLES = 1 / 12;
const AMPLE_ROOM = 3;
/** With demand of so many times the bank, reloads bound the speed and hide the moves, so only this share stays free. */
const FAR_OVER = 1.5;
const ROOM_WHEN_FAR_OVER = 1 / 64;
/** Half of a matrix operand leaves a gap that is of no use to the next, and half of a scalar pair cannot be recomputed. */
const ACCESSES_PER_EVICTION = 2;
/** More than one access must not take more than this share of the bank away. */
const LARGEST_EVICTION = 1 / 12;
/** A GPU reloads a scalar with its vector ALU, which is mostly the busiest pipe, and recomputes one beside that. */
const SCALAR_RECOMPUTE_PRICE = 1 / 4;

/** What the target's cost model says of spilling one bank. */
export interface Prices {
  /** What running a cheap instruction again costs, in reloads. */
  readonly recomputePrice: number;
  /** The most lanes that one instruction reloads. */
  readonly widestAccess: number;
  /** The most lanes of a tuple that leave together. */
  readonly widestEviction: number;
  /** How many units may stay free so that `hide-latency` can start several reloads at once. */
  readonly freeForReloads: number;
  /** The demand to stay within, where the operands alone do not need more. */
  readonly aim: number;
}

/** @param peaks - By block index, the demand if nothing were spilled. */
export function pricesOf(context: FunctionContext, { bank, size }: Capacity, peaks: Int32Array): Prices {
  const { target } = context;
  const costs = context.get(costModel);
  const reload = costs.reload(bank, 1);
  const cyclesOf = ({ issue, latency }: Timing): number => issue + EXPOSED_LATENCY * latency;
  const isOneAccess = (lanes: number): boolean =>
    target.plainClass(bank, lanes) !== undefined && costs.reload(bank, lanes).issue === reload.issue;
  let widestAccess = bank.unitsPerRegister;
  while (2 * widestAccess <= size && isOneAccess(2 * widestAccess)) widestAccess *= 2;
  const isSlow = costs.pipes[reload.pipe].waitCycles !== undefined && target.effectOrder !== undefined;
  const least = headroomOf(context, bank);
  const share = peaks.some((peak) => peak > FAR_OVER * size) ? ROOM_WHEN_FAR_OVER : ROOM_FOR_TUPLES;
  const ample = Math.min(AMPLE_ROOM * bank.unitsPerRegister, Math.floor(share * size));
  const wide = ACCESSES_PER_EVICTION * widestAccess;
  return {
    aim: size - (least > 0 ? Math.max(least, ample) : 0),
    recomputePrice: Math.min(
      target.mask && !bank.masked ? SCALAR_RECOMPUTE_PRICE : 1,
      cyclesOf(costs.copy(bank, bank, 1)) / cyclesOf(reload) || 1,
    ),
    widestAccess,
    widestEviction: !bank.masked || wide <= LARGEST_EVICTION * size ? wide : widestAccess,
    freeForReloads: isSlow ? Math.floor(MOST_FREE_FOR_RELOADS * size) : 0,
  };
}
