import { NO_FIXED_UNITS, registersUpTo } from "@ssara/mir-ir/internal";
import type { Job } from "../job.js";
import type { UnitPool } from "../units.js";
import { readTime } from "./lifetimes.js";
import type { Prices } from "./prices.js";
import { Timeline } from "./timeline.js";
import { NOWHERE, type Web, type WebSet } from "./webs.js";

/** A gap of so many ticks before or after a web is as good as an empty unit. */
const LONGEST_GAP = 512;

/** The webs of one bank while they are being placed. Each web's `origin` says where it is. */
export class Layout {
  /** With prices, only other webs keep a web from a place, so this lacks the fixed registers. */
  readonly timeline: Timeline;
  /** The most registers that a placed web has reached. */
  registers = 0;
  /** Whether a tuple takes the free place where it leaves the shortest gaps in time, rather than the first. */
  fitsClosely = false;
  /** By rank, for the web in hand. */
  private readonly costs: number[];

  /**
   * @param limit Units above this many registers are not counted.
   * @param goal Units up to this many registers cost nothing.
   */
  constructor(
    private readonly job: Job,
    readonly set: WebSet,
    readonly pool: UnitPool,
    readonly prices: Prices | undefined,
    private readonly limit: number,
    private readonly goal: number,
  ) {
    this.timeline = prices ? new Timeline(pool, readTime(job.steps.count)) : this.fixedOnly();
    this.costs = prices ? prices.firstUses.slice() : [];
  }

  fixedOnly(): Timeline {
    return this.markFixed(new Timeline(this.pool, readTime(this.job.steps.count)));
  }

  /** Takes the units that physical registers and calls do. */
  markFixed(timeline: Timeline): Timeline {
    const { context, model, steps } = this.job;
    const { ranks } = this.pool;
    const mark = (units: readonly number[], time: number): void => {
      for (let at = 0; at < units.length; at++) if (ranks[units[at]] >= 0) timeline.markAt(units[at], time);
    };
    for (const block of context.fn.blocks)
      if (block.predecessors.length > 0) mark(model.fixedAtBorders, readTime(model.firstStepOf(block) - 1));
    for (let step = 0; step < steps.count; step++) {
      const fixed = steps.fixed[step];
      if (fixed === NO_FIXED_UNITS) continue;
      mark(fixed.before, readTime(step));
      mark(fixed.after, readTime(step) + 1);
      mark(fixed.clobbered, readTime(step) + 1);
    }
    return timeline;
  }

  /** The best free place, else NOWHERE. */
  find(web: Web): number {
    if (this.prices) return this.findCheapest(web, this.prices);
    const hinted = web.hints ? this.findHinted(web, false) : NOWHERE;
    if (hinted !== NOWHERE) return hinted;
    const { timeline } = this;
    const { low, lanes } = web;
    const { units } = web.origins;
    const fitsClosely = this.fitsClosely && lanes.length > this.pool.bank.unitsPerRegister;
    let best = NOWHERE;
    let least = Infinity;
    for (
      let at = timeline.firstLikely(units, 0, low, lanes);
      at >= 0;
      at = timeline.firstLikely(units, at + 1, low, lanes)
    ) {
      let gaps = 0;
      for (let lane = 0; fitsClosely && lane < lanes.length && gaps < least; lane++) {
        const own = lanes[lane];
        if (own.length === 0) continue;
        gaps += timeline.freeBefore(units[at] + low + lane, own[0], LONGEST_GAP);
        if (gaps < least) gaps += timeline.runFrom(units[at] + low + lane, own[own.length - 1] + 1, LONGEST_GAP, false);
      }
      // A life is often far longer than the gaps around it, so it is looked at last.
      if (gaps >= least || !timeline.areFree(units[at] + low, lanes)) continue;
      if (gaps === 0) return units[at];
      best = units[at];
      least = gaps;
    }
    return best;
  }

  /** The first free place that a hint asks for, else NOWHERE. */
  findHinted(web: Web, isFixedOnly: boolean): number {
    const { set } = this;
    for (const { value, partner, units, isFixed } of web.hints ?? []) {
      if (isFixedOnly && !isFixed) continue;
      for (const unit of units) if (this.isFree(web, unit - set.offsets[value])) return unit - set.offsets[value];
      const origin = partner < 0 ? NOWHERE : set.unitOf(partner) - set.offsets[value];
      if (this.countAt(web, origin) <= Math.max(this.goal, this.registers) && this.isFree(web, origin)) return origin;
    }
    return NOWHERE;
  }

  /** Moves the web to a free place, or with NOWHERE to none. */
  put(web: Web, origin: number): void {
    if (web.origin !== NOWHERE) this.timeline.toggle(web.origin + web.low, web.lanes);
    web.origin = origin;
    if (origin === NOWHERE) return;
    this.timeline.toggle(origin + web.low, web.lanes);
    this.registers = Math.max(this.registers, this.countAt(web, origin));
    for (let at = 0; this.prices && at < web.lanes.length; at++)
      this.prices.firstUses[this.pool.ranks[origin + web.low + at]] = 0;
  }

  private isFree(web: Web, origin: number): boolean {
    return web.origins.has(origin) && this.timeline.areFree(origin + web.low, web.lanes);
  }

  /** How many registers the function uses if the web is there. */
  private countAt(web: Web, origin: number): number {
    const count = registersUpTo(this.pool.bank, origin + web.low + web.lanes.length - 1);
    return count > this.limit ? 0 : count;
  }

  private findCheapest(web: Web, prices: Prices): number {
    const { set, costs } = this;
    const { ranks } = this.pool;
    const own = prices.of(web);
    for (let rank = 0; rank < own.length; rank++) costs[rank] = own[rank];
    const favour = (value: number, unit: number, weight: number): void => {
      const origin = unit - set.offsets[value];
      if (web.origins.has(origin)) costs[ranks[origin + web.low]] -= weight;
    };
    for (const { value, partner, units, weight, isFixed } of web.hints ?? []) {
      if (partner >= 0 && set.webOf[partner] !== web) favour(value, set.unitOf(partner), weight);
      // The prices of a single register already count its copies to and from fixed ones.
      if (!isFixed || web.lanes.length > 1) for (const unit of units) favour(value, unit, weight);
    }
    let best = NOWHERE;
    let least = Infinity;
    for (const origin of web.origins.units) {
      const lowest = origin + web.low;
      let cost = costs[ranks[lowest]];
      for (let at = 0; at < web.lanes.length; at++) cost += prices.firstUses[ranks[lowest + at]];
      if (!(cost < least) || !this.timeline.areFree(lowest, web.lanes)) continue;
      best = origin;
      least = cost;
    }
    return best;
  }
}
