import { NO_ENTRIES, withRoom } from "./arrays.js";

/** A set of small integers, after Briggs and Torczon. Adding, deleting, testing and clearing take constant time. */
export class SparseSet {
  /** How many members it has. */
  size = 0;
  private members = NO_ENTRIES;
  /** By number, its place in `members`, if it is a member. */
  private places = NO_ENTRIES;

  /** Empties the set, and makes it ready for numbers below `limit`. */
  reset(limit: number): void {
    this.size = 0;
    this.members = withRoom(this.members, limit);
    this.places = withRoom(this.places, limit);
  }

  /** Makes it hold these distinct numbers, which are all below `limit`. */
  assign(numbers: readonly number[], limit: number): void {
    this.reset(limit);
    const { members, places } = this;
    for (let at = 0; at < numbers.length; at++) {
      members[at] = numbers[at];
      places[numbers[at]] = at;
    }
    this.size = numbers.length;
  }

  /** Whether the number is a member. One at or above the limit is not. */
  has(number: number): boolean {
    if (number >= this.places.length) return false;
    const place = this.places[number];
    return place < this.size && this.members[place] === number;
  }

  /** Adds a number, and tells whether it is new. */
  add(number: number): boolean {
    if (this.has(number)) return false;
    if (number >= this.places.length) {
      this.members = withRoom(this.members, number + 1);
      this.places = withRoom(this.places, number + 1);
    }
    this.places[number] = this.size;
    this.members[this.size++] = number;
    return true;
  }

  /** Removes a number, and tells whether it was a member. The last member takes its place. */
  delete(number: number): boolean {
    if (!this.has(number)) return false;
    const last = this.members[--this.size];
    this.members[this.places[number]] = last;
    this.places[last] = this.places[number];
    return true;
  }

  /** A member's place. Members are numbered from 0 as they are added, and only a deletion moves one. */
  placeOf(member: number): number {
    return this.places[member];
  }

  /** The member at a place below {@link SparseSet.size}. */
  at(place: number): number {
    return this.members[place];
  }
}
