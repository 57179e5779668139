import { type Block, StepFlag, zeros } from "@ssara/mir-ir/internal";
import type { Job, Reload } from "./job.js";
import type { Residents } from "./residents.js";

const NOTHING_SURVIVES = (): boolean => false;

/**
 * Finds the lanes that should come back together with those that a step reads. A slot is only ever accessed whole, so
 * an epilogue that reloaded an accumulator lane by lane would split its accesses in the loop too.
 */
export class Companions {
  /** By web, the frequency of its busiest reload so far, and its value that became live last. */
  private readonly busiest: Float64Array;
  private readonly latest: Int32Array;

  /** @param liveIn - By value, the index of the block in which it is live now. */
  constructor(
    private readonly job: Job,
    private readonly residents: Residents,
    private readonly liveIn: Int32Array,
  ) {
    this.busiest = new Float64Array(job.model.lanes.count);
    this.latest = zeros(job.model.lanes.count);
  }

  enter(block: Block): void {
    const { model } = this.job;
    for (const value of model.liveness.liveIn(block)) this.noteLive(value);
    for (const { value } of model.mergesOf(block)) this.noteLive(value);
  }

  noteLive(value: number): void {
    this.latest[this.job.webs.of(value)] = value;
  }

  /** The values in memory that share an access with one step's reloads in a busier block, if the step has room for them. */
  of(reloads: readonly Reload[]): number[] {
    const { busiest, latest, job } = this;
    const { model, webs, capacity, widestAccess, sleep } = job;
    const { owners, firstLanes } = model.lanes;
    const [{ block, step }] = reloads;
    const frequency = job.frequencies[block.index];
    const found: number[] = [];
    for (const { value } of reloads) {
      const web = webs.of(value);
      const first = web - ((web - firstLanes[owners[web]]) % widestAccess);
      busiest[web] = Math.max(busiest[web], frequency);
      for (let lane = first; busiest[web] > frequency && lane < first + widestAccess; lane++) {
        if (owners[lane] !== owners[web] || busiest[lane] !== busiest[web]) continue;
        const other = latest[lane];
        if (this.liveIn[other] === block.index && !this.residents.has(other) && !found.includes(other))
          found.push(other);
      }
    }
    const isPlain = !(model.steps.flags[step] & ~StepFlag.Copy) && !sleep.isInWaterfall(block);
    return isPlain && found.length > 0 && capacity.demand(step, found.length, NOTHING_SURVIVES) <= job.aim ? found : [];
  }
}
