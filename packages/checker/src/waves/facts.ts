import { scratch } from "../store/arena.js";
import { itemAt, type List, ListBuilder, lengthOf } from "../store/lists.js";
import type { Bit } from "./mask-formulas.js";

/** What is known of a thread's bit in the masks that locations are parts of: a list of each location, then its fact. */
export type Facts = List;

/** A fact keeps, beside the bit, which part of a mask its location holds. A constant fits every part. */
const PART_BITS = 4;
export const ANY_PART = (1 << PART_BITS) - 1;
export const NO_FACT = -1;

export const factOf = (bit: Bit, part: number): number => (bit << PART_BITS) + part;
export const bitOf = (fact: number): Bit => fact >> PART_BITS;
export const partOf = (fact: number): number => fact & ANY_PART;
export const isConstant = (bit: Bit): boolean => bit < 2;

/** What some facts say of one location. */
export function factAbout(facts: Facts, location: number): number {
  for (let at = 0; at < lengthOf(facts); at += 2) if (itemAt(facts, at) === location) return itemAt(facts, at + 1);
  return NO_FACT;
}

function commonTo(fact: number, other: number): number {
  if (other === NO_FACT || bitOf(other) !== bitOf(fact)) return NO_FACT;
  if (other === fact || partOf(other) === ANY_PART) return fact;
  return partOf(fact) === ANY_PART ? other : NO_FACT;
}

/** One set of {@link Facts} at a time, spread out by location to be read and changed. */
export class FactSheet {
  private readonly facts: Int32Array;
  /** The locations that have had a fact since the last load, and by location whether it is one. */
  private readonly listed = new ListBuilder();
  private readonly isListed: Int32Array;
  private readonly builder = new ListBuilder();
  /** The facts that were last loaded or saved, unless they have changed since. */
  private saved: Facts | undefined = undefined;

  constructor(locationCount: number) {
    this.facts = scratch(locationCount, NO_FACT);
    this.isListed = scratch(locationCount);
  }

  load(facts: Facts): void {
    if (facts === this.saved) return;
    const { listed } = this;
    for (let at = 0; at < listed.length; at++) {
      this.facts[listed.items[at]] = NO_FACT;
      this.isListed[listed.items[at]] = 0;
    }
    listed.length = 0;
    this.add(facts);
    this.saved = facts;
  }

  /** Puts these over those that it has. */
  add(facts: Facts): void {
    for (let at = 0; at < lengthOf(facts); at += 2) this.set(itemAt(facts, at), itemAt(facts, at + 1));
  }

  get(location: number): number {
    return location < 0 ? NO_FACT : this.facts[location];
  }

  set(location: number, fact: number): void {
    if (this.facts[location] === fact) return;
    this.facts[location] = fact;
    this.saved = undefined;
    if (!this.isListed[location]) this.listed.push(location);
    this.isListed[location] = 1;
  }

  /** Gives each part of a mask the bit. */
  setBit(locations: List, bit: Bit, fitsAnyPart = false): void {
    for (let part = 0; part < lengthOf(locations); part++)
      this.set(itemAt(locations, part), factOf(bit, fitsAnyPart ? ANY_PART : part));
  }

  /** What the sheet confirms of other facts: the same list if that is all of them. */
  confirm(known: Facts): Facts {
    const { builder } = this;
    let first = 0;
    while (
      first < lengthOf(known) &&
      commonTo(itemAt(known, first + 1), this.get(itemAt(known, first))) === itemAt(known, first + 1)
    )
      first += 2;
    if (first === lengthOf(known)) return known;
    for (let at = 0; at < lengthOf(known); at += 2) {
      const common = commonTo(itemAt(known, at + 1), this.get(itemAt(known, at)));
      if (common === NO_FACT) continue;
      builder.push(itemAt(known, at));
      builder.push(common);
    }
    return builder.finish();
  }

  /** The list that was loaded, if nothing has changed. */
  save(): Facts {
    if (this.saved !== undefined) return this.saved;
    const { listed, builder } = this;
    for (let at = 0; at < listed.length; at++) {
      const location = listed.items[at];
      if (this.facts[location] === NO_FACT) continue;
      builder.push(location);
      builder.push(this.facts[location]);
    }
    this.saved = builder.finish();
    return this.saved;
  }
}
