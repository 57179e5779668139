/**
 * Lowers the peak register pressure of a function in SSA form, to avoid spills and to fit more waves.
 *
 *     %1 = ADD %0, 4                loop:
 *   loop:                             ... %0 ...
 *     ... %0 ...            =>      exit:
 *   exit:                             %2 = ADD %0, 4
 *     STORE %1                        STORE %2
 *
 * It works on one block at a time, with the cheapest remedy first: sinking values past the peak at no cost,
 * reordering the block, and last recomputing at a cost. Then it rolls back to the state that was most worth its
 * cost, and gives each reordered block as much of its old order back as the new peak allows.
 */
import {
  crowdedRegisters,
  type FunctionContext,
  functionTable,
  heldPass,
  Ladder,
  type Pass,
  pressure,
  type Rung,
  type Scheduler,
  Trait,
} from "@ssara/mir-ir/internal";
import { Costs } from "./pass/costs.js";
import { fitBudget } from "./pass/fit-budget.js";
import { Descent } from "./pass/gain-waves.js";
import { Lowering } from "./pass/lowering.js";

/** Waves that save less than this share of the cycles are not worth the search. */
const LEAST_GAIN = 0.005;
/** The default of {@link RematOptions.maxOverhead}. */
const MAX_OVERHEAD = 0.04;

/** Settings for {@link rematPass}. */
export interface RematOptions {
  /**
   * The most cycles to add for the sake of occupancy, as a share of the function's. 0.04 by default. With 0, it only
   * adds instructions in place of spills.
   */
  readonly maxOverhead?: number;
  /** Whether to keep a lower peak that saves no spill and gains no wave, if it is nearly free. True by default. */
  readonly withinTier?: boolean;
  /** How many times its estimated cost a spill counts for, when clones are weighed against it. 1 by default. */
  readonly spillWorth?: number;
  /** Reorders blocks, as `pressureScheduler` of `@ssara/scheduler` does. Without it, the pass only sinks and recomputes. */
  readonly scheduler?: Scheduler;
}

/** The pass `remat`: lowers peak pressure by sinking, reordering and recomputing. It leaves non-SSA functions alone. */
export function rematPass({
  maxOverhead = MAX_OVERHEAD,
  withinTier = true,
  spillWorth = 1,
  scheduler,
}: RematOptions = {}): Pass {
  if (!(maxOverhead >= 0)) throw new RangeError(`maxOverhead must be 0 or more, not ${maxOverhead}`);
  if (!(spillWorth >= 0)) throw new RangeError(`spillWorth must be 0 or more, not ${spillWorth}`);
  return heldPass("remat", (context) => {
    if (!context.get(functionTable).lanes.isSsa) return;
    const { banks } = context.target;
    const { tracker } = context.get(pressure);
    const peaks = (): number[] => banks.map(({ index }) => tracker.peak(index));
    const ladder = new Ladder(context, peaks());
    const overfull = banks.filter(({ index }) => tracker.peak(index) > Math.max(0, ladder.room[index]));
    const trimmed = banks.filter((bank) => withinTier && bank.masked && !overfull.includes(bank));
    let waves = ladder.wavesAt(peaks());
    const top = ladder.above(waves, peaks()).at(-1)?.waves ?? waves;
    const mayBuy = top > waves || trimmed.length > 0 || overfull.some(({ masked }) => masked);
    const costs = mayBuy ? new Costs(context) : undefined;
    const climbs = costs && top > waves && (withinTier || costs.mostGainOf(waves, top) >= LEAST_GAIN);
    if ((overfull.length + trimmed.length === 0 && !climbs) || context.get(crowdedRegisters).length > 0) return;

    const lowering = new Lowering(context, tracker, scheduler, costs);
    // While one bank falls, a scalar one may rise as far as costs no wave. Masked ones may share a file.
    const mayRise = (at: number): boolean => !banks[at].masked && context.target.occupancy !== undefined;
    const limits = (): number[] =>
      ladder.pressuresFor(waves, peaks()).map((most, at) => Math.max(tracker.peak(at), mayRise(at) ? most : 0));
    for (const bank of overfull)
      fitBudget(lowering, bank, limits().with(bank.index, ladder.room[bank.index]), costs, spillWorth);
    if (costs && (climbs || trimmed.length > 0)) {
      waves = ladder.wavesAt(peaks());
      const descent = new Descent(lowering, costs, maxOverhead);
      const rung = descent.climb(waves, climbs ? rungsAbove(ladder, waves, peaks()) : []);
      let reached = rung?.pressures ?? limits();
      for (const { index } of trimmed) reached = descent.trim(index, reached);
      descent.settle(reached, waves, rung?.waves ?? waves);
    }
    tracker.stopFollowing();
    report(context, lowering);
  });
}

/** A bank that is over its budget will be spilled to that, so only rungs that leave it its whole budget count. */
function rungsAbove(ladder: Ladder, waves: number, peaks: readonly number[]): Rung[] {
  const { room } = ladder;
  return ladder
    .above(waves, peaks)
    .map((rung) => ({
      ...rung,
      pressures: rung.pressures.map((most, at) => (most >= room[at] ? Math.max(most, peaks[at]) : most)),
    }))
    .filter(({ pressures }) => peaks.every((peak, at) => peak <= Math.max(room[at], pressures[at])));
}

function report(context: FunctionContext, { clones, scheduler }: Lowering): void {
  const { traits } = context.get(functionTable);
  if (scheduler?.changedBlocks) context.count("reordered-blocks", scheduler.changedBlocks);
  for (const [{ definitions, origin }, reason] of clones) {
    const [instr] = definitions;
    if (!instr.block || !origin || traits[instr.id] & Trait.Naming) continue;
    context.count("rematerialized");
    context.remark?.({ kind: "recompute", instr, value: `%${origin.register.name}`, reason });
  }
}
