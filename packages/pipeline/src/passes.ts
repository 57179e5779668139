import { copyPropPass } from "@ssara/copy-prop";
import type { Pass, Scheduler, SsaRepair } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { type RematOptions, recomputation, rematPass } from "@ssara/rematerializer";
import { hideLatencyPass, type LatencyOptions, pressureScheduler } from "@ssara/scheduler";
import { assignPass, chooseBanksPass, chooseFormsPass, wholeWavePass } from "@ssara/ssa-assign";
import { type EvictionPolicy, spillPass } from "@ssara/ssa-spiller";
import { repairSsa } from "@ssara/ssa-updater";
import { chooseOccupancyPass } from "./occupancy/choose.js";

/** What a wave gains is less certain than what clones cost, so they may add only this share to the cycles. */
const MOST_FOR_WAVES = 0.02;

/** Parts to build the standard passes from, in place of the standard ones. Analyses are replaced by {@link PipelineOptions.analyses}. */
export interface PassParts {
  /** Chooses what the spiller evicts. */
  readonly evictionPolicy?: EvictionPolicy;
  /** Restores SSA form. */
  readonly repairSsa?: SsaRepair;
  /** Reorders blocks for `remat`. */
  readonly scheduler?: Scheduler;
}

/** Where a run of the standard passes departs from the usual choices. */
export interface Strategy
  extends Pick<RematOptions, "maxOverhead" | "spillWorth" | "withinTier">,
    Pick<LatencyOptions, "slack"> {
  /** Whether the budget may be lowered for more waves. */
  readonly choosesOccupancy?: boolean;
  readonly recomputes?: boolean;
  /** Whether `remat` may reorder blocks. */
  readonly reorders?: boolean;
  readonly hidesLatency?: boolean;
}

/**
 * The passes of a whole allocation, in order: `choose-occupancy`, `choose-banks`, `whole-wave`, `rebuild-ssa`,
 * `choose-forms`, `remat`, `spill`, `hide-latency`, `assign` and `copy-prop`. The array is the caller's to change.
 *
 * @example
 * ```ts
 * import { readFileSync } from "node:fs";
 * import { allocate, standardPasses } from "@ssara/pipeline";
 *
 * const passes = standardPasses().filter(({ name }) => name !== "hide-latency");
 * console.log(allocate(readFileSync("examples/saxpy.mir", "utf8"), { passes }).mir);
 * ```
 */
export function standardPasses(parts: PassParts = {}): Pass[] {
  return passesFor({}, parts);
}

export function passesFor(strategy: Strategy, parts: PassParts = {}): Pass[] {
  // A register that gains no wave makes nothing faster.
  const { recomputes = true, reorders = true, hidesLatency = true, withinTier = false, spillWorth, slack } = strategy;
  const { maxOverhead = MOST_FOR_WAVES, choosesOccupancy = true } = strategy;
  const repair = parts.repairSsa ?? repairSsa;
  const scheduler = reorders ? (parts.scheduler ?? pressureScheduler) : undefined;
  const fitting = [
    chooseBanksPass(),
    wholeWavePass(),
    rebuildSsaPass({ repairSsa: repair }),
    chooseFormsPass(),
    ...(recomputes ? [rematPass({ maxOverhead, withinTier, spillWorth, scheduler })] : []),
    spillPass({ nextUse, recomputation, repairSsa: repair, evictionPolicy: parts.evictionPolicy }),
  ];
  return [
    ...(choosesOccupancy ? [chooseOccupancyPass(fitting)] : []),
    ...fitting,
    ...(hidesLatency ? [hideLatencyPass({ slack })] : []),
    assignPass(),
    copyPropPass({ trustsLiveness: true }),
  ];
}
