import { type Block, blockOrder, loopForest, Role, zeros } from "@ssara/mir-ir/internal";
import type { Job } from "./job.js";
import type { LoopPlans } from "./loop-plans.js";

/**
 * The chance that having a value in a register between two blocks saves a reload: that it is read before registers
 * run so short that it would have to leave anyway. Next uses alone cannot tell a use on a cold path from one that is
 * sure to come, nor a rare call on the way from one that is always made.
 */
export class Outlook {
  /** By value, its chance at the place that was last looked from. */
  readonly chances: Float32Array;
  /** Those at each block's top: of its live values, and then of its PHI lanes. */
  private readonly atTops: Float32Array;
  private readonly starts: Int32Array;

  constructor(
    private readonly job: Job,
    private readonly plans: LoopPlans,
  ) {
    const { context, model } = job;
    const { blocks } = context.get(blockOrder);
    this.chances = new Float32Array(model.lanes.count);
    this.starts = zeros(blocks.length);
    let size = 0;
    for (const block of blocks) {
      this.starts[block.index] = size;
      size += model.liveness.liveIn(block).length + model.mergesOf(block).length;
    }
    this.atTops = new Float32Array(size);
    for (let at = blocks.length - 1; at > 0; at--) this.solve(blocks[at]);
  }

  lookFromTop(block: Block): void {
    const { model } = this.job;
    const live = model.liveness.liveIn(block);
    let at = this.starts[block.index];
    for (let index = 0; index < live.length; index++) this.chances[live[index]] = this.atTops[at++];
    for (const { value } of model.mergesOf(block)) this.chances[value] = this.atTops[at++];
  }

  lookFromEnd(block: Block): void {
    const { model, edges } = this.job;
    const live = model.liveness.liveOut(block);
    for (let at = 0; at < live.length; at++) this.chances[live[at]] = 0;
    for (let at = 0; at < block.successors.length; at++)
      this.addEdge(block, block.successors[at], edges.shareOf(block, at));
  }

  /** What a header has in registers is reloaded on the way back to it, whether the loop reads it or not. */
  private addEdge(from: Block, to: Block, share: number): void {
    const { context, model, webs } = this.job;
    const { chances, atTops } = this;
    const isBack = context.get(loopForest).isBackEdge(from, to);
    const leftOut = isBack ? this.plans.at(to)?.leftOut : undefined;
    const live = model.liveness.liveIn(to);
    const merges = model.mergesOf(to);
    const edge = merges.length > 0 ? to.predecessors.indexOf(from) : -1;
    const start = this.starts[to.index];
    for (let at = 0; at < live.length + merges.length; at++) {
      const value = at < live.length ? live[at] : merges[at - live.length].inputs[edge];
      if (value < 0 || (leftOut?.size && leftOut.has(webs.of(value)))) continue;
      chances[value] = Math.min(1, chances[value] + (isBack ? share : share * atTops[start + at]));
    }
  }

  private solve(block: Block): void {
    const { model, webs } = this.job;
    const { chances } = this;
    const live = model.liveness.liveIn(block);
    const merges = model.mergesOf(block);
    const plan = this.plans.at(block);
    const valueAt = (at: number): number => (at < live.length ? live[at] : merges[at - live.length].value);
    const count = live.length + merges.length;
    if (plan) {
      const kept = plan.passing > 0 ? 1 - plan.surplus / plan.passing : 1;
      for (let at = 0; at < count; at++) chances[valueAt(at)] = 0;
      this.addExits(block, kept);
      for (let at = 0; at < count; at++) {
        const web = webs.of(valueAt(at));
        if (plan.used.has(web) || plan.leftOut.has(web)) chances[valueAt(at)] = Number(plan.used.has(web));
      }
    } else this.passUp(block);
    for (let at = 0; at < count; at++) this.atTops[this.starts[block.index] + at] = chances[valueAt(at)];
  }

  /** A value that passes through a loop has the chance that it has on the most frequent way out. */
  private addExits(header: Block, share: number): void {
    const { context, edges, frequencies } = this.job;
    const forest = context.get(loopForest);
    const loop = forest.loopOf(header);
    let [most, exit] = [0, [header, header]];
    for (const from of loop?.blocks ?? []) {
      for (let at = 0; loop && at < from.successors.length; at++) {
        const frequency = frequencies[from.index] * edges.shareOf(from, at);
        if (frequency > most && !forest.contains(loop, from.successors[at]))
          [most, exit] = [frequency, [from, from.successors[at]]];
      }
    }
    this.addEdge(exit[0], exit[1], share);
  }

  /** From the block's end to its top. At its most crowded step, each value has the same chance to stay. */
  private passUp(block: Block): void {
    const { model, capacity, peaks, aim } = this.job;
    const { chances } = this;
    const { uses, defs, lanes, widths, roles } = model.steps;
    const { values } = model.lanes;
    this.lookFromEnd(block);
    const peakStep = this.plans.peakSteps[block.index];
    const crowd = Math.max(1, model.liveBefore(peakStep + 1, capacity.bank));
    const stays = peakStep === 0 ? 1 : Math.max(0, 1 - (peaks[block.index] - aim) / crowd);
    const leaving = model.liveness.liveOut(block);
    for (let at = 0; stays < 1 && at < leaving.length; at++) chances[leaving[at]] *= stays;
    for (let step = model.lastStepOf(block), first = model.firstStepOf(block); step >= first; step--) {
      // Of two values, the one that is read sooner stays.
      const chance = step > peakStep ? Math.sqrt(stays) : 1;
      for (let use = uses[step]; use < defs[step]; use++)
        for (let lane = lanes[use]; roles[use] & Role.Read && lane < lanes[use] + widths[use]; lane++)
          if (values[lane] >= 0) chances[values[lane]] = chance;
    }
  }
}
