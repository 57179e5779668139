import type { Bank } from "@ssara/mir-ir";
import type { Segments } from "./lifetimes.js";

/** One bit for each unit of a bank at each time. */
export class Timeline {
  private readonly first: number;
  private readonly stride: number;

  constructor(
    private readonly bank: Bank,
    private readonly duration: number,
    private readonly words = new Int32Array(((duration >> 5) + 1) * bank.unitCount),
  ) {
    this.first = bank.firstUnit;
    this.stride = bank.unitCount;
  }

  clone(): Timeline {
    return new Timeline(this.bank, this.duration, this.words.slice());
  }

  markAt(unit: number, time: number): void {
    this.words[(time >> 5) * this.stride + unit - this.first] |= 1 << time;
  }

  /** Takes free segments, or frees taken ones. */
  toggle(unit: number, segments: Segments): void {
    const { words, stride } = this;
    for (let at = 0; at < segments.length; at += 2) {
      const end = segments[at + 1];
      let index = (segments[at] >> 5) * stride + unit - this.first;
      let bits = -1 << segments[at];
      for (let word = segments[at] >> 5; word < end >> 5; word++, index += stride, bits = -1) words[index] ^= bits;
      words[index] ^= bits & (-1 >>> (31 - (end & 31)));
    }
  }

  isFree(unit: number, segments: Segments): boolean {
    for (let at = 0; at < segments.length; at += 2)
      if (this.nextTaken(unit, segments[at], segments[at + 1]) >= 0) return false;
    return true;
  }

  /** The first time from `start` to `end` at which the unit is taken, or -1. */
  nextTaken(unit: number, start: number, end: number): number {
    const { words, stride } = this;
    let index = (start >> 5) * stride + unit - this.first;
    let mask = -1 << start;
    for (let word = start >> 5; word <= end >> 5; word++, index += stride, mask = -1) {
      const bits = words[index] & mask;
      if (bits === 0) continue;
      const time = word * 32 + 31 - Math.clz32(bits & -bits);
      return time <= end ? time : -1;
    }
    return -1;
  }
}
