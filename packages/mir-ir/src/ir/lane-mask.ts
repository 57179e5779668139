import type { LaneRange } from "../target/registers.js";

/** A set of one register's lanes: bit `i` is lane `i`. A register has at most 64. */
export type LaneMask = bigint;

/** The mask of a run of lanes. */
export function laneMaskOf({ first, count }: LaneRange): LaneMask {
  return ((1n << BigInt(count)) - 1n) << BigInt(first);
}

/** The longest runs of lanes in a mask, lowest first. */
export function laneRangesOf(mask: LaneMask): LaneRange[] {
  const bits = [...BigInt.asUintN(64, mask).toString(2)].reverse().join("");
  return [...bits.matchAll(/1+/g)].map((run) => ({ first: run.index, count: run[0].length }));
}
