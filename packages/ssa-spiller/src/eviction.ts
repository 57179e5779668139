import type { VirtualRegister } from "@ssara/mir-ir";

/** A value that could leave its register. Costs are in memory accesses for each run of the function. */
export interface EvictionCandidate {
  /** The register that it is a lane of. */
  readonly register: VirtualRegister;
  /** The lane. */
  readonly lane: number;
  /** The distance to its next use. */
  readonly distance: number;
  /** What storing it would add: nothing if it is stored already, or can be recomputed. */
  readonly storeCost: number;
  /** What bringing it back here would cost. */
  readonly reloadCost: number;
}

/** Ranks the candidates for eviction: the highest goes first. It must not keep the candidate, which is reused. */
export type EvictionPolicy = (candidate: EvictionCandidate) => number;

/** Belady's rule of the furthest next use, with each distance weighed against what the eviction costs. */
export const furthestForCost: EvictionPolicy = ({ distance, storeCost, reloadCost }) =>
  (distance + 1) / (storeCost + reloadCost);
