import { doubled, scratch } from "./arena.js";

const FIRST_SLOTS = 128;
/** Two keys and a value. */
const SLOT_SIZE = 3;
/** Odd numbers with well mixed bits. */
enum Mixer {
  First = 0x1e3779b1,
  Both = 0x25ebca6b,
}

/** A hash table from pairs of 32-bit integers to integers. The first of a pair must be positive. */
export class PairMap {
  private slots = scratch(SLOT_SIZE * FIRST_SLOTS);
  private slotCount = FIRST_SLOTS;
  private size = 0;

  /** The value, or 0 if none was set. */
  get(first: number, second: number): number {
    return this.slots[this.find(first, second) + 2];
  }

  set(first: number, second: number, value: number): void {
    const { slots } = this;
    const at = this.find(first, second);
    if (slots[at] === 0) this.size++;
    slots[at] = first;
    slots[at + 1] = second;
    slots[at + 2] = value;
    if (2 * this.size > this.slotCount) this.grow();
  }

  private find(first: number, second: number): number {
    const { slots } = this;
    const last = this.slotCount - 1;
    const hash = Math.imul(Math.imul(first, Mixer.First) + second, Mixer.Both);
    for (let slot = hash >>> Math.clz32(last); ; slot = (slot + 1) & last) {
      const at = SLOT_SIZE * slot;
      if (slots[at] === 0 || (slots[at] === first && slots[at + 1] === second)) return at;
    }
  }

  private grow(): void {
    const old = this.slots;
    this.slotCount *= 4;
    this.slots = scratch(SLOT_SIZE * this.slotCount);
    this.size = 0;
    for (let at = 0; at < old.length; at += SLOT_SIZE) if (old[at] !== 0) this.set(old[at], old[at + 1], old[at + 2]);
  }
}

/** The sequence that all others extend. */
export const NO_TOKENS = 1;

/** Numbers sequences of 32-bit integers, so that two have one number exactly if they are equal. */
export class Sequences {
  /** The extensions that others have pushed out of `recent`. */
  private readonly extensions = new PairMap();
  private last = NO_TOKENS;
  /** By sequence, the token that it was last extended by, and then the result. Most are always extended alike. */
  private recent = scratch(2 * FIRST_SLOTS);

  extend(sequence: number, token: number): number {
    const { recent } = this;
    const known = recent[2 * sequence + 1];
    return known !== 0 && recent[2 * sequence] === token ? known : this.find(sequence, token);
  }

  private find(sequence: number, token: number): number {
    const isFirst = this.recent[2 * sequence + 1] === 0;
    if (!isFirst) this.extensions.set(sequence, this.recent[2 * sequence], this.recent[2 * sequence + 1]);
    const extension = (isFirst ? 0 : this.extensions.get(sequence, token)) || ++this.last;
    if (2 * this.last >= this.recent.length) this.recent = doubled(this.recent);
    this.recent[2 * sequence] = token;
    this.recent[2 * sequence + 1] = extension;
    return extension;
  }
}
