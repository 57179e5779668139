import { zeros } from "@ssara/mir-ir/internal";
import type { Origins } from "../units.js";
import { addSegments, overlap, type Segments } from "./lifetimes.js";

/** The origin of a web without a place. It is far enough from any unit to stay so under any offset. */
export const NOWHERE = -1_000_000;

/** Webs grow only to the size of a tuple that needs them, or to this many registers: a longer one fits nowhere. */
const FREE_GROWTH = 4;
const NEVER: Segments = [];

/** A wish that a value be in the unit of another value, or else in one of some units. */
export interface Hint {
  readonly value: number;
  readonly partner: number;
  readonly units: readonly number[];
  /** The moves that meeting it saves, by frequency. */
  readonly weight: number;
  /** Whether a copy joins the value to that very unit, as it does an argument or a result. */
  readonly isFixed: boolean;
}

/** Values at fixed offsets from one another: if they are placed so, the tuples, ties and PHIs among them need no move. */
export class Web {
  /** The offset of `lanes[0]`. */
  low = 0;
  /** Whether `lanes` are still the values' own lifetimes, which must be copied before they change. */
  sharesLanes = true;
  hints: Hint[] | undefined = undefined;
  /** How many values it has. 0 once another web has taken them. */
  size: number;
  /** The unit at offset 0, once placed. */
  origin = NOWHERE;
  start = 0;
  end = 0;
  /** Whether it crosses the border of a block. */
  isGlobal = false;
  /** Whether a load writes one of its values late, so that it must have a place. */
  hasFlight = false;
  /** About how many moves follow if it gets no place. */
  cost = 0;
  /** What each unit costs it, by rank in the pool, once {@link Prices} has been asked. */
  prices: readonly number[] | undefined = undefined;
  /** Scratch for those that sort and search. */
  weight = 0;
  seenAt = 0;

  constructor(
    /** Its values form a ring through {@link WebSet.nextValues}, and this is one of them. */
    readonly value: number,
    /** When each of its units is taken. */
    readonly lanes: Segments[],
    public origins: Origins,
  ) {
    this.size = lanes.length;
  }

  laneAt(offset: number): Segments {
    return offset >= this.low && offset < this.low + this.lanes.length ? this.lanes[offset - this.low] : NEVER;
  }
}

/** The webs of all banks. */
export class WebSet {
  readonly all: Web[] = [];
  /** By value, its web. */
  readonly webOf: (Web | undefined)[];
  /** By value, its offset there. */
  readonly offsets: Int32Array;
  private readonly nextValues: Int32Array;

  constructor(readonly lifetimes: readonly (Segments | undefined)[]) {
    this.webOf = new Array(lifetimes.length).fill(undefined);
    this.offsets = zeros(lifetimes.length);
    this.nextValues = zeros(lifetimes.length);
  }

  /** Starts a web with the lanes of one definition. */
  add(first: number, width: number, origins: Origins): Web {
    const lanes = [this.lifetimes[first] ?? NEVER];
    for (let lane = 1; lane < width; lane++) lanes.push(this.lifetimes[first + lane] ?? NEVER);
    const web = new Web(first, lanes, origins);
    for (let lane = 0; lane < width; lane++) {
      this.webOf[first + lane] = web;
      this.offsets[first + lane] = lane;
      this.nextValues[first + lane] = lane + 1 < width ? first + lane + 1 : first;
    }
    this.all.push(web);
    return web;
  }

  valuesOf({ value, size }: Web): number[] {
    const values = [value];
    while (values.length < size) values.push(this.nextValues[values[values.length - 1]]);
    return values;
  }

  /** The unit of a value whose web has a place. Otherwise it is near {@link NOWHERE}. */
  unitOf(value: number): number {
    return (this.webOf[value]?.origin ?? NOWHERE) + this.offsets[value];
  }

  /** Asks that `value` be lane `lane` of a register with one of these starts, if its web can be placed so. */
  constrain(value: number, lane: number, starts: Origins): boolean {
    const web = this.webOf[value];
    if (!web) return false;
    const origins = web.origins.within(starts, this.offsets[value] - lane);
    if (origins.units.length === 0) return false;
    web.origins = origins;
    return true;
  }

  /** Tries to fix `second` at `distance` units above `first`, for the sake of a tuple of `size` lanes. */
  join(first: number, second: number, distance: number, size: number): boolean {
    const a = this.webOf[first];
    const b = this.webOf[second];
    const shift = this.offsets[first] + distance - this.offsets[second];
    if (!a || !b) return false;
    if (a === b) return shift === 0;
    const span = Math.max(a.low + a.lanes.length, b.low + shift + b.lanes.length) - Math.min(a.low, b.low + shift);
    if (span > Math.max(a.lanes.length, b.lanes.length, size, FREE_GROWTH * a.origins.pool.bank.unitsPerRegister))
      return false;
    return a.size >= b.size ? this.absorb(a, b, shift) : this.absorb(b, a, -shift);
  }

  /** Keeps the unit `distance` above `value` free for a copy during `segments`, if the web does not use it then. */
  reserve(value: number, distance: number, segments: Segments): void {
    const web = this.webOf[value];
    const offset = this.offsets[value] + distance;
    if (web && !overlap(web.laneAt(offset), segments)) this.occupy(web, offset, segments);
  }

  /** Gives each value of a web of single lanes a web of its own again, with its hints. */
  dissolve(web: Web, startsOf: (value: number) => Origins): Web[] {
    const parts = this.valuesOf(web).map((value) => this.add(value, 1, startsOf(value)));
    web.size = 0;
    for (const hint of web.hints ?? []) this.addHint(hint);
    return parts;
  }

  addHint(hint: Hint): void {
    const web = this.webOf[hint.value];
    if (web?.hints) web.hints.push(hint);
    else if (web) web.hints = [hint];
  }

  private absorb(web: Web, other: Web, shift: number): boolean {
    const { nextValues } = this;
    for (let at = 0; at < other.lanes.length; at++)
      if (overlap(web.laneAt(other.low + at + shift), other.lanes[at])) return false;
    const origins = web.origins.within(other.origins, shift);
    if (origins !== web.origins && origins.units.length === 0) return false;
    web.origins = origins;
    for (let at = 0; at < other.lanes.length; at++) this.occupy(web, other.low + at + shift, other.lanes[at]);
    for (let value = other.value, left = other.size; left > 0; value = nextValues[value], left--) {
      this.webOf[value] = web;
      this.offsets[value] += shift;
    }
    const second = nextValues[web.value];
    nextValues[web.value] = nextValues[other.value];
    nextValues[other.value] = second;
    web.size += other.size;
    other.size = 0;
    return true;
  }

  private occupy(web: Web, offset: number, segments: Segments): void {
    const { lanes } = web;
    for (let at = 0; web.sharesLanes && at < lanes.length; at++) lanes[at] = lanes[at].slice();
    web.sharesLanes = false;
    for (; offset < web.low; web.low--) lanes.unshift([]);
    while (offset >= web.low + lanes.length) lanes.push([]);
    addSegments(lanes[offset - web.low], segments);
  }
}
