import { MinHeap } from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { type Job, NONE } from "../job.js";
import type { Origins } from "../units.js";
import type { Layout } from "./layout.js";
import { overlap, partFrom, type Segments } from "./lifetimes.js";
import type { SplitPrices } from "./split-prices.js";
import type { Timeline } from "./timeline.js";
import { NOWHERE, type Web } from "./webs.js";

/** How many ticks ahead a place is compared with its neighbours. */
const HORIZON = 400;
/** What a tick counts for by which a neighbour lives longer, and one for which the place itself stays empty afterwards. */
const OUTLIVED = 0.2;
const LEFT_EMPTY = 0.2;
/** Enough of those ticks to outweigh a move. */
const TICKS_PER_MOVE = 4000;

/** A value's unit from a step on, or from its definition if the step is NONE. */
export interface Relocation {
  readonly step: number;
  readonly value: number;
  readonly unit: number;
}

/** Some lanes of a web, from some time on. */
interface Piece {
  values: readonly number[];
  /** The web's offset of `lanes[0]`. */
  readonly low: number;
  readonly lanes: Segments[];
  /** Where offset `base` may be. */
  readonly origins: Origins;
  readonly base: number;
  readonly start: number;
  /** The unit of `lanes[0]`. */
  unit: number;
}

/**
 * Places webs of one block each in the order of their starts, and splits live ranges where no place is free. A tuple
 * moves the fewest others out of its way, and what is left of those finds a place like any other web. Values that end
 * together are put side by side, so that they leave one gap.
 */
export class Splitter {
  /** Later ones override earlier ones. */
  readonly relocations: Relocation[] = [];
  /** The moves that it takes, by frequency. */
  cost = 0;
  readonly timeline: Timeline;
  private readonly others: Timeline;
  private readonly pieces: Piece[] = [];
  private readonly waiting = new MinHeap();
  /** By unit, the pieces that may still be there. */
  private readonly occupants: Piece[][];

  /** @param webs Any places that they have in the layout are ignored. */
  constructor(
    private readonly job: Job,
    private readonly layout: Layout,
    webs: readonly Web[],
    private readonly prices: SplitPrices,
  ) {
    this.others = layout.timeline.clone();
    this.occupants = Array.from({ length: layout.pool.highest + 1 }, () => []);
    for (const web of webs) {
      const { low, lanes, origins, origin, start } = web;
      if (origin !== NOWHERE) this.others.toggle(origin + low, lanes);
      this.add({ values: layout.set.valuesOf(web), low, lanes: lanes.slice(), origins, base: 0, start, unit: NONE });
    }
    this.timeline = this.others.clone();
  }

  /** Gives up once it costs `enough`. */
  run(enough: number): this {
    while (this.waiting.size > 0 && this.cost < enough) this.place(this.pieces[this.waiting.pop()]);
    return this;
  }

  private add(piece: Piece): void {
    // The widest go first among those of one time.
    this.waiting.push(this.pieces.push(piece) - 1, piece.start + 1 / (piece.lanes.length + 1));
  }

  private place(piece: Piece): void {
    const isTuple = piece.lanes.length > this.layout.pool.bank.unitsPerRegister;
    let unit = this.bestUnit(piece, (at) =>
      this.timeline.areFree(at, piece.lanes) ? this.misfitAt(piece, at) : Infinity,
    );
    if (unit === NONE && isTuple) unit = this.makeRoom(piece);
    if (unit === NONE) unit = this.shorten(piece);
    const { lifetimes, offsets } = this.layout.set;
    for (const value of piece.values) {
      const life = lifetimes[value];
      if (!life) continue;
      const step = life[0] < piece.start ? piece.start >> 1 : NONE;
      this.relocations.push({ step, value, unit: unit === NONE ? NONE : unit + offsets[value] - piece.low });
      const moves =
        unit === NONE
          ? Cost.UNPLACED_LANE
          : step === NONE
            ? 0
            : 1 + this.prices.stallAt(value, piece.start) / piece.lanes.length;
      this.cost += this.prices.frequencyAt(piece.start) * moves;
    }
    if (unit === NONE) return;
    piece.unit = unit;
    this.timeline.toggle(unit, piece.lanes);
    for (let lane = 0; lane < piece.lanes.length; lane++) this.occupants[unit + lane].push(piece);
  }

  private bestUnit({ origins, low, base }: Piece, scoreOf: (unit: number) => number): number {
    let best = NONE;
    let least = Infinity;
    for (const origin of origins.units) {
      const score = scoreOf(origin + low - base);
      if (score >= least) continue;
      best = origin + low - base;
      least = score;
    }
    return best;
  }

  /** How far its end is from those of its neighbours there, and from the next use of the place. */
  private misfitAt({ lanes, start }: Piece, unit: number): number {
    const { timeline } = this;
    const { ranks } = this.layout.pool;
    let misfit = 0;
    for (let side = 0; side < 2; side++) {
      const own = lanes[side * (lanes.length - 1)];
      const end = (own.length > 0 ? own[own.length - 1] : start) + 1;
      const neighbour = side === 0 ? unit - 1 : unit + lanes.length;
      const from = own.length > 0 ? own[0] : start;
      const free =
        ranks[neighbour] >= 0 ? from + timeline.runFrom(neighbour, from, end - from + HORIZON, true) : end + HORIZON;
      misfit += free >= end ? OUTLIVED * (free - end) : end - free;
    }
    for (let lane = 0; lane < lanes.length; lane++) {
      const own = lanes[lane];
      if (own.length > 0)
        misfit += (LEFT_EMPTY * timeline.runFrom(unit + lane, own[own.length - 1] + 1, HORIZON, false)) / lanes.length;
    }
    return misfit;
  }

  /** Moves others away before the piece's first step, from the place where that takes the fewest moves. */
  private makeRoom(piece: Piece): number {
    const time = piece.start & ~1;
    let fewest = Infinity;
    const unit = this.bestUnit(piece, (at) => {
      if (!this.others.areFree(at, piece.lanes)) return Infinity;
      const seen: Piece[] = [];
      let moves = 0;
      for (let lane = 0; lane < piece.lanes.length && moves <= fewest; lane++) {
        for (const other of this.blockersOf(piece, at, lane)) {
          if (other.start >= time) return Infinity;
          const isApart = this.comesApart(other, time);
          if (isApart) moves++;
          if (seen.includes(other)) continue;
          seen.push(other);
          if (!isApart) moves += Cost.MOVED_TUPLE_LANE * other.lanes.length;
          moves += other.values.reduce((most, value) => Math.max(most, this.prices.stallAt(value, time)), 0);
        }
      }
      fewest = Math.min(fewest, moves);
      return moves > fewest ? Infinity : moves + this.misfitAt(piece, at) / TICKS_PER_MOVE;
    });
    for (let lane = 0; unit !== NONE && lane < piece.lanes.length; lane++) {
      for (const other of this.blockersOf(piece, unit, lane)) {
        this.timeline.toggle(other.unit, other.lanes);
        this.cut(other, time, unit + lane - other.unit);
        this.timeline.toggle(other.unit, other.lanes);
      }
    }
    return unit;
  }

  private blockersOf({ lanes, start }: Piece, unit: number, lane: number): Piece[] {
    const occupants = this.occupants[unit + lane];
    const laneOf = (other: Piece): Segments => other.lanes[unit + lane - other.unit];
    while (occupants.length > 0 && (laneOf(occupants[0]).at(-1) ?? 0) < start - 1) occupants.shift();
    return occupants.filter((other) => overlap(laneOf(other), lanes[lane]));
  }

  /** Cuts the piece down to what fits in the place that stays free for longest, and returns that. */
  private shorten(piece: Piece): number {
    const lastsUntil = (unit: number): number => this.timeline.firstClash(unit, piece.lanes) & ~1;
    const unit = this.bestUnit(piece, (at) => (lastsUntil(at) > piece.start ? -lastsUntil(at) : Infinity));
    if (unit === NONE) return NONE;
    const time = lastsUntil(unit);
    const { values } = piece;
    for (let lane = 0; lane < piece.lanes.length; lane++) this.cut(piece, time, lane);
    piece.values = values.filter((value) => (this.layout.set.lifetimes[value]?.[0] ?? time) < time);
    return unit;
  }

  /** Whether its registers can each go their own way from then on. */
  private comesApart({ values, lanes, low, origins }: Piece, time: number): boolean {
    const { unitsPerRegister } = origins.pool.bank;
    if (lanes.length <= unitsPerRegister) return true;
    return (
      low % unitsPerRegister === 0 &&
      lanes.length % unitsPerRegister === 0 &&
      values.every((value) => !this.prices.isInTupleFrom(value, time))
    );
  }

  /** Makes a new piece of a lane's life from `time` on, together with the lanes that must stay beside it. */
  private cut(piece: Piece, time: number, lane: number): void {
    const { set, pool } = this.layout;
    const width = pool.bank.unitsPerRegister;
    const single =
      piece.lanes.length > width &&
      this.comesApart(piece, time) &&
      this.job.context.target.plainClass(pool.bank, width);
    const first = single ? lane - (lane % width) : 0;
    const lanes = piece.lanes
      .slice(first, single ? first + width : undefined)
      .map((segments) => partFrom(segments, time, Infinity));
    const start = Math.min(...lanes.map((segments) => segments[0] ?? Infinity));
    if (start === Infinity) return;
    const low = piece.low + first;
    const isCut = (value: number): boolean =>
      set.offsets[value] >= low &&
      set.offsets[value] < low + lanes.length &&
      (set.lifetimes[value]?.at(-1) ?? 0) >= time;
    const origins = single ? pool.startsOf(single) : piece.origins;
    this.add({
      values: piece.values.filter(isCut),
      low,
      lanes,
      origins,
      base: single ? low : piece.base,
      start,
      unit: NONE,
    });
    piece.values = piece.values.filter((value) => !isCut(value));
    for (let at = first; at < first + lanes.length; at++) piece.lanes[at] = partFrom(piece.lanes[at], 0, time - 1);
  }
}
