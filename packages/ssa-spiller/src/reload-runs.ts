import { costModel } from "@ssara/mir-ir";
import type { Job } from "./job.js";

/** Reloads that are at most this many steps apart form a run. */
const LONGEST_GAP = 8;
/** A run gets one free lane for this many that it has reloaded, which bounds the spills that this adds. */
const LANES_PER_FREE = 4;
/** It gets at most this share of the bank. */
const MOST_FREE = 1 / 24;

/**
 * In a full bank, a reload can start only when the one before it has been used, so a run of them takes a whole latency
 * for each. This keeps a few registers free during such a run, with which `hide-latency` can start several at once.
 */
export class ReloadRuns {
  private readonly mostFree: number;
  private lanes = 0;
  private lastStep = 0;

  constructor({ context, capacity }: Job) {
    const costs = context.get(costModel);
    const isSlow = costs.pipes[costs.reload(capacity.bank, 1).pipe].waitCycles !== undefined;
    this.mostFree = isSlow && context.target.effectOrder ? Math.floor(MOST_FREE * capacity.size) : 0;
  }

  /** How many units to leave free at a step that reloads so many. */
  freeAt(step: number, reloaded: number): number {
    if (step - this.lastStep > LONGEST_GAP) this.lanes = 0;
    if (reloaded === 0) return 0;
    const free = Math.min(this.mostFree, Math.floor(this.lanes / LANES_PER_FREE));
    this.lanes += reloaded;
    this.lastStep = step;
    return free;
  }
}
