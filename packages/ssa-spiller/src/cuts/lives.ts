import {
  type Block,
  blockFrequencies,
  blockOrder,
  type Capacity,
  type DemandModel,
  type FunctionContext,
  type Step,
  zeros,
} from "@ssara/mir-ir/internal";
import type { Webs } from "../webs.js";
import { Gaps, NO_GAP } from "./gaps.js";

/** A gap that ends at a use. */
export interface Approach {
  readonly gap: number;
  readonly block: number;
  readonly step: Step;
  readonly value: number;
  /** Whether it starts at the definition, so that giving it up takes a store too. */
  readonly isFirst: boolean;
  /** What a reload for the use costs, once the web has entered the auction. */
  reload: number;
}

/** A web's life in one block. */
export class Stay {
  /** The values that are live at the top and at the end. If they differ, the block defines the second. */
  entering = -1;
  leaving = -1;
  /** The gaps that are just the top and just the end. */
  top = NO_GAP;
  end = NO_GAP;
  /** From the top to the first use. */
  head: Approach | undefined = undefined;
  /** The gap from the last use or the definition, or else from the top, to the end. */
  tail = NO_GAP;

  constructor(readonly block: number) {}
}

/** Where a PHI web, or a value that is in none, lives. */
export class Life {
  readonly stays: Stay[] = [];
  /** The gaps between two mentions in one block. */
  readonly approaches: Approach[] = [];
  isContested = false;

  constructor(readonly value: number) {}
}

enum Mention {
  Top = 0,
  Definition = 1,
  Use = 2,
}

const NOTHING_SURVIVES = (): boolean => false;

/** The points at which a bank has more live values than registers, and the lives that pass them. */
export class Lives {
  readonly gaps = new Gaps();
  private readonly all: Life[] = [];
  private readonly byWeb: (Life | undefined)[];
  /** By value: the first point after its last mention, what that was, and the number of the last step that read it. */
  private readonly since: Int32Array;
  private readonly lastMention: Int32Array;
  private readonly readAt: Int32Array;
  /** The values of the bank that the step in hand reads, and that step. */
  private readonly read: number[] = [];
  private step: Step | undefined = undefined;
  private readonly outlives = (value: number): boolean => !this.step?.ends.includes(value);

  /** @param headroom - How many units are to stay free. */
  constructor(
    context: FunctionContext,
    private readonly model: DemandModel,
    private readonly capacity: Capacity,
    private readonly headroom: number,
    private readonly webs: Webs,
  ) {
    const { count } = model.lanes;
    this.byWeb = new Array(count).fill(undefined);
    [this.since, this.lastMention, this.readAt] = [zeros(count), zeros(count), zeros(count)];
    const frequencies = context.get(blockFrequencies);
    for (const block of context.get(blockOrder).blocks) {
      let live = this.enter(block);
      for (const step of model.stepsOf(block)) live = this.pass(block.index, step, live);
      this.leave(block, live);
      this.gaps.closeBlock(frequencies[block.index]);
    }
  }

  get contested(): Life[] {
    return this.all.filter(({ isContested }) => isContested);
  }

  private isOurs(value: number): boolean {
    return value >= 0 && this.model.lanes.banks[value] === this.capacity.bank.index;
  }

  private enter(block: Block): number {
    const { model, gaps } = this;
    const passing = model.liveness.liveIn(block);
    const merges = model.mergesOf(block);
    const live = model.liveAtTopOf(block, this.capacity.bank);
    const top = gaps.points;
    gaps.addPoint(live, this.capacity.sizeAtBorders - this.headroom);
    for (let at = 0; at < passing.length + merges.length; at++) {
      const value = at < passing.length ? passing[at] : merges[at - passing.length].value;
      if (!this.isOurs(value)) continue;
      const stay = this.stayOf(value, block.index);
      stay.entering = value;
      stay.top = this.gapOf(value, top);
      this.since[value] = gaps.points;
      this.lastMention[value] = Mention.Top;
    }
    return live;
  }

  /** Returns how many values are live afterwards. */
  private pass(block: number, step: Step, before: number): number {
    const { gaps, since, lastMention, read } = this;
    const { values } = this.model.lanes;
    const { uses, defs, ends } = step;
    let count = 0;
    for (let at = 0; at < uses.length; at++) {
      const { lane: first, operand, regClass } = uses[at];
      for (let lane = first; operand.isRead && lane < first + regClass.lanes; lane++) {
        const value = values[lane];
        if (!this.isOurs(value) || this.readAt[value] === step.number) continue;
        this.readAt[value] = step.number;
        read[count++] = value;
        if (lastMention[value] === Mention.Top || since[value] < gaps.points) this.approach(block, step, value);
        lastMention[value] = Mention.Use;
      }
    }
    const point = gaps.points;
    if (!step.leavesBlock && this.capacity.mayExceed(step.number, before, this.capacity.size - this.headroom))
      this.addStep(step, count, before);
    // What a call reads must outlast it like any other value.
    for (let at = 0; at < count; at++) since[read[at]] = step.clobbered.length > 0 ? point : gaps.points;
    let live = before;
    for (let at = 0; at < defs.length; at++) {
      const { lane, regClass } = defs[at];
      for (let value = lane; this.isOurs(lane) && value < lane + regClass.lanes; value++, live++) {
        since[value] = gaps.points;
        lastMention[value] = Mention.Definition;
      }
    }
    for (let at = 0; at < ends.length; at++) if (this.isOurs(ends[at])) live--;
    return live;
  }

  private approach(block: number, step: Step, value: number): void {
    const gap = this.gapOf(value, this.since[value]);
    const approach = {
      gap,
      block,
      step,
      value,
      isFirst: this.lastMention[value] === Mention.Definition,
      reload: Number.NaN,
    };
    if (this.lastMention[value] === Mention.Top) this.stayOf(value, block).head = approach;
    else this.lifeOf(value).approaches.push(approach);
  }

  private addStep(step: Step, readCount: number, live: number): void {
    const { capacity } = this;
    this.step = step;
    let staying = 0;
    for (let at = 0; at < readCount; at++) if (this.outlives(this.read[at])) staying++;
    const seated = step.clobbered.length > 0 ? 0 : staying;
    const demand = capacity.demand(step.number, seated, seated > 0 ? this.outlives : NOTHING_SURVIVES);
    this.gaps.addPoint(live - readCount + staying - seated, capacity.size - this.headroom - demand);
  }

  private leave(block: Block, live: number): void {
    const { model, capacity, gaps } = this;
    const steps = model.stepsOf(block);
    const last = gaps.points;
    const roomAtEnd = capacity.size - capacity.demand(steps[steps.length - 1].number, 0, NOTHING_SURVIVES);
    gaps.addPoint(live, Math.min(capacity.sizeAtBorders, roomAtEnd) - this.headroom);
    const leaving = model.liveness.liveOut(block);
    for (let at = 0; at < leaving.length; at++) {
      const value = leaving[at];
      if (!this.isOurs(value)) continue;
      const stay = this.stayOf(value, block.index);
      stay.leaving = value;
      stay.tail = this.gapOf(value, this.since[value], last);
      stay.end = this.gapOf(value, last);
    }
  }

  private gapOf(value: number, from: number, to = this.gaps.points): number {
    if (from === to) return NO_GAP;
    this.lifeOf(value).isContested = true;
    return this.gaps.add(from, to);
  }

  private stayOf(value: number, block: number): Stay {
    const { stays } = this.lifeOf(value);
    if (stays.length === 0 || stays[stays.length - 1].block !== block) stays.push(new Stay(block));
    return stays[stays.length - 1];
  }

  private lifeOf(value: number): Life {
    const web = this.webs.of(value);
    let life = this.byWeb[web];
    if (!life) {
      life = this.byWeb[web] = new Life(web);
      this.all.push(life);
    }
    return life;
  }
}
