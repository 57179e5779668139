import type { RegClass } from "@ssara/mir-ir";
import type { UnitPool } from "../units.js";
import { addSegments, overlap, type Segments } from "./lifetimes.js";

/** The origin of a web without a place. It is far enough from any unit to stay so under any offset. */
export const NOWHERE = -1_000_000;

/** An operand of this class starts at this offset of the web. */
interface Constraint {
  readonly regClass: RegClass;
  readonly offset: number;
}

/** A wish that a value be in a given unit, or in that of another value. */
export interface Hint {
  readonly value: number;
  readonly partner: number;
  readonly unit: number;
  readonly weight: number;
}

/** Values at fixed offsets from one another: if they are placed so, the tuples, ties and PHIs among them need no move. */
export class Web {
  readonly values: number[];
  /** The offset of `lanes[0]`. */
  low = 0;
  /** When each of its units is taken. */
  readonly lanes: Segments[];
  constraints: Constraint[];
  hints: Hint[] | undefined = undefined;
  isAbsorbed = false;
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
  /** Scratch for those that sort and search. */
  weight = 0;
  seenAt = 0;

  constructor(regClass: RegClass, firstValue: number, firstLane: Segments) {
    this.values = [firstValue];
    this.lanes = [firstLane];
    this.constraints = [{ regClass, offset: 0 }];
  }
}

/** Webs grow only to the size of a tuple that needs them, or to this many registers: a longer one fits nowhere. */
const FREE_GROWTH = 4;

/** The webs of one bank. */
export class WebSet {
  readonly all: Web[] = [];
  private readonly origins = new Map<RegClass | string, readonly number[]>();

  /** By value, its web. */
  readonly webOf: (Web | undefined)[];
  /** By value, its offset there. */
  readonly offsets: Int32Array;

  constructor(
    readonly pool: UnitPool,
    readonly lifetimes: readonly (Segments | undefined)[],
  ) {
    this.webOf = new Array(lifetimes.length).fill(undefined);
    this.offsets = new Int32Array(lifetimes.length);
  }

  /** Starts a web with the lanes of one definition. */
  add(firstValue: number, regClass: RegClass): Web {
    const web = new Web(regClass, firstValue, this.lifetimes[firstValue]?.slice() ?? []);
    this.webOf[firstValue] = web;
    for (let lane = 1; lane < regClass.lanes; lane++) {
      web.values.push(firstValue + lane);
      web.lanes.push(this.lifetimes[firstValue + lane]?.slice() ?? []);
      this.webOf[firstValue + lane] = web;
      this.offsets[firstValue + lane] = lane;
    }
    this.all.push(web);
    return web;
  }

  /** The units that offset 0 may be in, the cheapest first. */
  originsFor(constraints: readonly Constraint[]): readonly number[] {
    const { regClass, offset } = constraints[0];
    if (constraints.length === 1 && offset === 0) return this.pool.startsOf(regClass);
    const key = constraints.map((each) => each.regClass.name + (each.offset < 0 ? "" : "+") + each.offset).join();
    let origins = this.origins.get(key);
    if (!origins) {
      const starts = this.pool.startsOf(regClass).map((start) => start - offset);
      origins = starts.filter((origin) =>
        constraints.every((each) => this.pool.allows(each.regClass, origin + each.offset)),
      );
      this.origins.set(key, origins);
    }
    return origins;
  }

  /** Asks that `value` be lane `lane` of a register of this class, if its web can be placed so. */
  constrain(value: number, lane: number, regClass: RegClass): boolean {
    const web = this.webOf[value];
    const offset = this.offsets[value] - lane;
    if (!web || has(web.constraints, regClass, offset)) return web !== undefined;
    const constraints = [...web.constraints, { regClass, offset }];
    if (this.originsFor(constraints).length === 0) return false;
    web.constraints = constraints;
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
    if (span > Math.max(a.lanes.length, b.lanes.length, size, FREE_GROWTH * this.pool.bank.unitsPerRegister))
      return false;
    return a.values.length >= b.values.length ? this.absorb(a, b, shift) : this.absorb(b, a, -shift);
  }

  private absorb(web: Web, other: Web, shift: number): boolean {
    for (let at = 0; at < other.lanes.length; at++) {
      const segments = web.lanes[other.low + at + shift - web.low];
      if (segments && overlap(segments, other.lanes[at])) return false;
    }
    let { constraints } = web;
    for (const { regClass, offset } of other.constraints) {
      if (!has(constraints, regClass, offset + shift))
        constraints = [...constraints, { regClass, offset: offset + shift }];
    }
    if (constraints !== web.constraints && this.originsFor(constraints).length === 0) return false;
    web.constraints = constraints;
    for (let at = 0; at < other.lanes.length; at++) addSegments(laneAt(web, other.low + at + shift), other.lanes[at]);
    for (const value of other.values) {
      web.values.push(value);
      this.webOf[value] = web;
      this.offsets[value] += shift;
    }
    other.isAbsorbed = true;
    return true;
  }

  /** Keeps the unit `distance` above `value` free for a copy during `segments`, if the web does not use it then. */
  reserve(value: number, distance: number, segments: Segments): void {
    const web = this.webOf[value];
    const lane = web && laneAt(web, this.offsets[value] + distance);
    if (lane && !overlap(lane, segments)) addSegments(lane, segments);
  }
}

function has(constraints: readonly Constraint[], regClass: RegClass, offset: number): boolean {
  for (let at = 0; at < constraints.length; at++)
    if (constraints[at].regClass === regClass && constraints[at].offset === offset) return true;
  return false;
}

function laneAt(web: Web, offset: number): Segments {
  for (; offset < web.low; web.low--) web.lanes.unshift([]);
  while (offset >= web.low + web.lanes.length) web.lanes.push([]);
  return web.lanes[offset - web.low];
}
