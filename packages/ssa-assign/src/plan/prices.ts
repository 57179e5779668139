import {
  blockFrequencies,
  blockOrder,
  dominators,
  NO_FIXED_UNITS,
  NO_NUMBERS,
  prologueBlock,
} from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { type Job, NONE } from "../job.js";
import type { UnitPool } from "../units.js";
import { readTime, type Segments } from "./lifetimes.js";
import type { Web } from "./webs.js";

/** What it costs to be in each unit of a pool at some moments. */
class Tolls {
  /** What most webs pay. */
  readonly none: readonly number[];
  /** Rows of sums by rank: first zeros, and then those up to each moment that has a toll. */
  private readonly sums: number[];
  /** By time, where the row of the tolls before it starts. It is filled up to the latest toll. */
  private readonly rowsBefore: number[] = [0];

  constructor(private readonly width: number) {
    // Halves make V8 keep all these lists as doubles from the start.
    this.sums = new Array(width).fill(0.5).fill(0);
    this.none = this.sums.slice();
  }

  /** Times must not fall. */
  add(rank: number, time: number, toll: number): void {
    const { sums, rowsBefore, width } = this;
    if (rowsBefore.length <= time + 1) {
      const last = sums.length - width;
      while (rowsBefore.length <= time) rowsBefore.push(last);
      rowsBefore.push(sums.length);
      for (let at = 0; at < width; at++) sums.push(sums[last + at]);
    }
    sums[sums.length - width + rank] += toll;
  }

  /** By rank. */
  during(segments: Segments): readonly number[] {
    const { sums, rowsBefore, width } = this;
    const latest = rowsBefore.length - 1;
    let tolls: number[] | undefined;
    for (let at = 0; at < segments.length; at += 2) {
      const from = rowsBefore[Math.min(latest, segments[at])];
      const to = rowsBefore[Math.min(latest, segments[at + 1] + 1)];
      if (from === to) continue;
      tolls ??= this.none.slice();
      for (let rank = 0; rank < width; rank++) tolls[rank] += sums[to + rank] - sums[from + rank];
    }
    return tolls ?? this.none;
  }
}

/**
 * What each unit costs a web on a machine with few registers, in moves by frequency. A unit that a call destroys or that
 * a fixed register takes is not ruled out: the scan moves the value aside for that time and back. If the call is rare,
 * that beats a copy on the hot path, and leaves the callee-saved units to the values that cross frequent calls.
 */
export class Prices {
  /** By rank, what the first use of a callee-saved unit costs, where the calls do not need it in any case. */
  readonly firstUses: number[];
  private readonly tolls: Tolls;
  /** By value, the ranks of the units that it is copied to or from, and how often. */
  private readonly wishes = new Map<number, [rank: number, weight: number][]>();

  private readonly sorted: Float64Array;

  constructor(
    private readonly job: Job,
    private readonly pool: UnitPool,
  ) {
    const { context, model, steps } = job;
    const { calleeSaved = NO_NUMBERS } = context.target.budget(pool.bank);
    const frequencies = context.get(blockFrequencies);
    const prologue = context.get(prologueBlock);
    const frameToll = Cost.SAVE_AND_RESTORE * frequencies[0];
    this.tolls = new Tolls(pool.units.length);
    this.sorted = new Float64Array(pool.units.length);
    let mostCrossing = 0;
    for (const block of context.get(blockOrder).blocks) {
      const frequency = frequencies[block.index];
      const toll = Cost.ASIDE_AND_BACK * frequency;
      // A path that needs no frame should not get one for the sake of a saved register.
      const unsaved =
        prologue.index === 0 || context.get(dominators).dominates(prologue, block) ? NO_NUMBERS : calleeSaved;
      if (block.predecessors.length > 0)
        this.charge(model.fixedAtBorders, readTime(model.firstStepOf(block) - 1), toll);
      for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++) {
        const fixed = steps.fixed[step];
        if (fixed === NO_FIXED_UNITS && unsaved === NO_NUMBERS) continue;
        const time = readTime(step);
        this.charge(fixed.before, time, toll);
        this.charge(unsaved, time, frameToll);
        this.noteWish(step, frequency);
        this.charge(unsaved, time + 1, frameToll);
        this.charge(fixed.after, time + 1, toll);
        this.charge(fixed.clobbered, time + 1, toll);
        if (fixed.clobbered.length > 0) mostCrossing = Math.max(mostCrossing, model.liveBefore(step + 1, pool.bank));
      }
    }
    this.firstUses = pool.units.map((unit) =>
      calleeSaved.includes(unit, mostCrossing) ? Cost.SAVE_AND_RESTORE * frequencies[prologue.index] : 0,
    );
  }

  /** By the rank in the pool of the web's lowest unit. */
  of(web: Web): readonly number[] {
    if (web.lanes.length > 1) return this.ofTuple(web);
    if (web.prices) return web.prices;
    const tolls = this.tolls.during(web.lanes[0]);
    const wishes = this.wishes.get(web.value);
    const prices = wishes && tolls.slice();
    // Once for the copy that it saves, and once for the toll by which it warns other values off.
    if (prices) for (const [rank, weight] of wishes) prices[rank] -= (1 + Cost.WISHED_FOR) * weight;
    web.prices = prices ?? tolls;
    return web.prices;
  }

  /** What a web loses if it gets a middling unit and not its best. */
  regretOf(web: Web): number {
    const { sorted } = this;
    const prices = this.of(web);
    if (prices === this.tolls.none) return 0;
    sorted.set(prices);
    return sorted.sort()[sorted.length >> 1] - sorted[0];
  }

  /** Whether one unit for both webs costs no more than one for each and the moves between them. */
  favourJoining(first: Web, second: Web, moves: number): boolean {
    if (first.lanes.length + second.lanes.length > 2) return true;
    const a = this.of(first);
    const b = this.of(second);
    let leastOfA = Infinity;
    let leastOfB = Infinity;
    let leastOfBoth = Infinity;
    for (let rank = 0; rank < a.length; rank++) {
      leastOfA = Math.min(leastOfA, a[rank]);
      leastOfB = Math.min(leastOfB, b[rank]);
      leastOfBoth = Math.min(leastOfBoth, a[rank] + b[rank]);
    }
    return leastOfBoth <= leastOfA + leastOfB + moves;
  }

  /** Call it when two webs have become one, which is either of them. */
  noteJoin(first: Web, second: Web): void {
    if (first.lanes.length + second.lanes.length > 2) return;
    const { none } = this.tolls;
    const a = this.of(first);
    const b = this.of(second);
    first.prices = second.prices = a === none ? b : b === none ? a : a.map((price, rank) => price + b[rank]);
  }

  private ofTuple({ lanes }: Web): readonly number[] {
    const { units, ranks } = this.pool;
    const tolls = lanes.map((segments) => this.tolls.during(segments));
    if (tolls.every((byRank) => byRank === this.tolls.none)) return this.tolls.none;
    return units.map((lowest) => tolls.reduce((sum, byRank, at) => sum + (byRank[ranks[lowest + at]] ?? 0), 0));
  }

  private charge(units: readonly number[], time: number, toll: number): void {
    const { ranks } = this.pool;
    for (let at = 0; at < units.length; at++) if (ranks[units[at]] >= 0) this.tolls.add(ranks[units[at]], time, toll);
  }

  private noteWish(step: number, frequency: number): void {
    const { steps, values } = this.job;
    const unit = this.job.copiedUnit(step);
    const own = steps.uses[step];
    const rank = unit === NONE || steps.banks[own] !== this.pool.bank.index ? NONE : this.pool.ranks[unit];
    const value = rank === NONE ? NONE : values[steps.lanes[own]];
    if (value < 0) return;
    if (!this.wishes.get(value)?.push([rank, frequency])) this.wishes.set(value, [[rank, frequency]]);
    this.tolls.add(rank, readTime(step) + (own === steps.defs[step] ? 1 : 0), Cost.WISHED_FOR * frequency);
  }
}
