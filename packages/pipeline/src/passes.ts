import { copyPropPass } from "@ssara/copy-prop";
import type { Pass, Scheduler, SsaRepair } from "@ssara/mir-ir";
import { nextUse } from "@ssara/next-use";
import { rebuildSsaPass } from "@ssara/rebuild-ssa";
import { recomputation, rematPass } from "@ssara/rematerializer";
import { pressureScheduler } from "@ssara/scheduler";
import { assignPass, chooseBanksPass, wholeWavePass } from "@ssara/ssa-assign";
import { type EvictionPolicy, spillPass } from "@ssara/ssa-spiller";
import { repairSsa } from "@ssara/ssa-updater";

/** Parts to build the standard passes from, in place of the standard ones. Analyses are replaced by {@link PipelineOptions.analyses}. */
export interface PassParts {
  /** Chooses what the spiller evicts. */
  readonly evictionPolicy?: EvictionPolicy;
  /** Restores SSA form. */
  readonly repairSsa?: SsaRepair;
  /** Reorders blocks for `remat`. */
  readonly scheduler?: Scheduler;
}

/**
 * The passes of a whole allocation, in order: `choose-banks`, `whole-wave`, `rebuild-ssa`, `remat`, `spill`, `assign`
 * and `copy-prop`. The array is the caller's to change.
 */
export function standardPasses(parts: PassParts = {}): Pass[] {
  const repair = parts.repairSsa ?? repairSsa;
  return [
    chooseBanksPass(),
    wholeWavePass(),
    rebuildSsaPass({ repairSsa: repair }),
    rematPass({ scheduler: parts.scheduler ?? pressureScheduler }),
    spillPass({ nextUse, recomputation, repairSsa: repair, evictionPolicy: parts.evictionPolicy }),
    assignPass(),
    copyPropPass({ trustsLiveness: true }),
  ];
}
