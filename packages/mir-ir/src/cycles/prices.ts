import type { CostModel, Timing } from "../target/costs.js";

/** The share of a new load's latency that stays exposed. Loads overlap with each other and with other work. */
const EXPOSED_LATENCY = 1 / 64;
/** A pipe with a share `r` of the bottleneck's load counts for `r` to this power, since queues form before it is full. */
const CONTENTION = 6;
/** However well it is hidden, an instruction costs this share of its issue time, for the fetch and the cache that it takes. */
const LEAST_SHARE = 1 / 16;
/** Slopes are taken over this share of the function's time. */
const STEP = 1 / 1024;

interface Load {
  readonly alone: number;
  readonly busy: readonly number[];
  readonly waves: number;
}

/** The slope of a function's time in the runs of one kind of instruction, after `added` of them. */
export function marginalCycles(costs: CostModel, load: Load, timing: Timing, added: number): number {
  const { overlap, pipes } = costs;
  const isLoad = pipes[timing.pipe].waitCycles !== undefined;
  const ofOne = timing.issue + (isLoad ? EXPOSED_LATENCY * timing.latency : 0);
  const inPipe = load.busy[timing.pipe] + added * timing.busy;
  const most = Math.max(inPipe, ...load.busy);
  if (!overlap || most === 0) return Math.max(ofOne, timing.busy);
  const step = STEP * most;
  const alone = Math.max(load.alone + added * ofOne, most + step);
  const slope = (newAlone: number, newBusy: number): number =>
    (overlap(newAlone, newBusy, load.waves) - overlap(alone, most, load.waves)) / step;
  const ofPipe = slope(alone, most + step) * (inPipe / most) ** CONTENTION * timing.busy;
  return Math.max(LEAST_SHARE * ofOne, slope(alone + step, most) * ofOne + ofPipe);
}
