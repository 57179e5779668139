import { withRoom } from "@ssara/mir-ir/internal";
import { afterEachProof, doubled, MOST_KEPT, scratch } from "./arena.js";

/** A list of integers, as the place in one arena where its length stands before its items. Lists are shared freely. */
export type List = number;

export const EMPTY: List = 0;
/** What a list has past its end. */
export const ABSENT = -1;

const FIRST_ROOM = 32;

let arena: Int32Array = new Int32Array(1);
let used = 1;
afterEachProof(() => {
  used = 1;
  if (arena.length > 4 * MOST_KEPT) arena = new Int32Array(1);
});

/** A list whose items are yet to be set. */
export function newList(length: number): List {
  if (length <= 0) return EMPTY;
  const list = used;
  // One floating-point length would make every later list a boxed number.
  used = (used + length + 1) | 0;
  if (used > arena.length) arena = withRoom(arena, used);
  arena[list] = length;
  return list;
}

export function lengthOf(list: List): number {
  return arena[list];
}

export function itemAt(list: List, at: number): number {
  return at < arena[list] ? arena[list + 1 + at] : ABSENT;
}

/** Only for a list that is not shared yet. */
export function setItem(list: List, at: number, item: number): void {
  arena[list + 1 + at] = item;
}

export function indexOf(list: List, item: number): number {
  for (let at = 0, length = arena[list]; at < length; at++) if (arena[list + 1 + at] === item) return at;
  return ABSENT;
}

export function includes(list: List, item: number): boolean {
  return indexOf(list, item) >= 0;
}

/** Consecutive numbers. */
export function run(first: number, length: number): List {
  const list = newList(length);
  for (let at = 0; at < length; at++) setItem(list, at, first + at);
  return list;
}

export function repeated(item: number, length: number): List {
  const list = newList(length);
  for (let at = 0; at < length; at++) setItem(list, at, item);
  return list;
}

export function slice(list: List, start: number, end: number = arena[list]): List {
  if (start === 0 && end >= arena[list]) return list;
  const length = Math.min(end, arena[list]) - start;
  const part = newList(length);
  for (let at = 0; at < length; at++) setItem(part, at, itemAt(list, start + at));
  return part;
}

export function concat(first: List, second: List): List {
  if (first === EMPTY || second === EMPTY) return first === EMPTY ? second : first;
  const offset = arena[first];
  const both = newList(offset + arena[second]);
  for (let at = 0; at < offset; at++) setItem(both, at, itemAt(first, at));
  for (let at = 0; at < arena[second]; at++) setItem(both, offset + at, itemAt(second, at));
  return both;
}

export function listOf(items: readonly number[]): List {
  const { length } = items;
  const list = newList(length);
  for (let at = 0; at < length; at++) setItem(list, at, items[at]);
  return list;
}

/** For code that seldom runs. */
export function toArray(list: List): number[] {
  const items = new Array<number>(arena[list]);
  for (let at = 0; at < items.length; at++) items[at] = itemAt(list, at);
  return items;
}

/** Gathers the items of one list after another, while other lists are made. */
export class ListBuilder {
  length = 0;
  items: Int32Array = scratch(FIRST_ROOM);

  push(item: number): void {
    if (this.length === this.items.length) this.items = doubled(this.items);
    this.items[this.length++] = item;
  }

  /** Gives the list, and starts the next. */
  finish(): List {
    const { items, length } = this;
    const list = newList(length);
    const all = arena;
    for (let at = 0; at < length; at++) all[list + 1 + at] = items[at];
    this.length = 0;
    return list;
  }
}
