import { zeros } from "@ssara/mir-ir/internal";
import type { UnitPool } from "../units.js";
import type { Segments } from "./lifetimes.js";

/** One bit for each unit of a pool at each time. */
export class Timeline {
  private readonly first: number;
  private readonly stride: number;

  constructor(
    private readonly pool: UnitPool,
    private readonly duration: number,
    private readonly words: Int32Array = zeros(((duration >> 5) + 1) * Math.max(0, pool.highest + 1 - pool.lowest)),
  ) {
    this.first = pool.lowest;
    this.stride = pool.highest + 1 - pool.lowest;
  }

  clone(): Timeline {
    return new Timeline(this.pool, this.duration, this.words.slice());
  }

  markAt(unit: number, time: number): void {
    this.words[(time >> 5) * this.stride + unit - this.first] |= 1 << time;
  }

  /** Takes the free segments, or frees the taken ones, of each of the units from `unit` on. */
  toggle(unit: number, lanes: readonly Segments[]): void {
    const { words, stride } = this;
    for (let lane = 0; lane < lanes.length; lane++) {
      const segments = lanes[lane];
      for (let at = 0; at < segments.length; at += 2) {
        const end = segments[at + 1];
        let index = (segments[at] >> 5) * stride + unit + lane - this.first;
        let bits = -1 << segments[at];
        for (let word = segments[at] >> 5; word < end >> 5; word++, index += stride, bits = -1) words[index] ^= bits;
        words[index] ^= bits & (-1 >>> (31 - (end & 31)));
      }
    }
  }

  /** Whether each of the units from `unit` on is free during its entry in `lanes`. */
  areFree(unit: number, lanes: readonly Segments[]): boolean {
    for (let lane = 0, count = lanes.length; lane < count; lane++) {
      const segments = lanes[lane];
      for (let at = 0, end = segments.length; at < end; at += 2)
        if (this.nextTaken(unit + lane, segments[at], segments[at + 1]) >= 0) return false;
    }
    return true;
  }

  /**
   * The first position in `origins`, from `from` on, at which `lanes` may be free `low` units up. Or -1. It looks only at
   * one word at each end of the first segment, which rules out nearly all that are taken.
   */
  firstLikely(origins: readonly number[], from: number, low: number, lanes: readonly Segments[]): number {
    const { words, stride } = this;
    const probed = lanes[0];
    const start = probed.length > 0 ? probed[0] : 0;
    const end = probed.length > 0 ? probed[1] : 0;
    const untilEnd = probed.length > 0 ? (-1 >>> (31 - (end & 31))) | 0 : 0;
    const isShort = start >> 5 === end >> 5;
    const head = (start >> 5) * stride + low - this.first;
    const headBits = isShort ? (-1 << start) & untilEnd : -1 << start;
    const tail = (end >> 5) * stride + low - this.first;
    const tailBits = isShort ? headBits : untilEnd;
    for (let at = from; at < origins.length; at++) {
      const origin = origins[at];
      if (!(words[head + origin] & headBits || words[tail + origin] & tailBits)) return at;
    }
    return -1;
  }

  /** The first time at which one of the units from `unit` on is taken during its entry in `lanes`. There must be one. */
  firstClash(unit: number, lanes: readonly Segments[]): number {
    let first = this.duration;
    for (let lane = 0; lane < lanes.length; lane++) {
      const segments = lanes[lane];
      for (let at = 0; at < segments.length && segments[at] < first; at += 2) {
        const time = this.nextTaken(unit + lane, segments[at], Math.min(first, segments[at + 1]));
        if (time >= 0) first = time;
      }
    }
    return first;
  }

  /** The first time from `start` to `end` at which the unit is taken, or -1. */
  nextTaken(unit: number, start: number, end: number): number {
    const time = start + this.runFrom(unit, start, end + 1 - start, false);
    return time <= end ? time : -1;
  }

  /** For how many ticks from `start` on the unit stays taken, or free, up to `most`. */
  runFrom(unit: number, start: number, most: number, isTaken: boolean): number {
    const { words, stride } = this;
    const lastWord = Math.min(start + most - 1, this.duration) >> 5;
    let index = (start >> 5) * stride + unit - this.first;
    for (let word = start >> 5, mask = -1 << start; word <= lastWord; word++, index += stride, mask = -1) {
      const bits = (isTaken ? ~words[index] : words[index]) & mask;
      if (bits !== 0) return Math.min(most, word * 32 + 31 - Math.clz32(bits & -bits) - start);
    }
    return most;
  }

  /** For how many ticks before `end` the unit has been free, up to `most`. */
  freeBefore(unit: number, end: number, most: number): number {
    const { words, stride } = this;
    const firstWord = Math.max(0, end - most) >> 5;
    let index = (end >> 5) * stride + unit - this.first;
    for (let word = end >> 5, mask = ~(-1 << end); word >= firstWord; word--, index -= stride, mask = -1) {
      const bits = words[index] & mask;
      if (bits !== 0) return Math.min(most, end - 1 - (word * 32 + 31 - Math.clz32(bits)));
    }
    return most;
  }
}
