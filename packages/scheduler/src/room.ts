import { zeros } from "@ssara/mir-ir/internal";
import { loadOf, type ScheduleGraph } from "./graph.js";
import { lengthsOf, positionsIn } from "./lists.js";
import { RangeMax } from "./range-max.js";

/** A value with more readers is taken to stay live until one is left, which spares looking for the last of them. */
const MOST_READERS = 32;

/**
 * Tells which nodes may go ahead of their turn while a block is ordered from the top. A node may if all that are left,
 * in the order `base`, would still fit the limits. So there is always a way on: the first node that is left.
 */
export class Room {
  /** By node, its place in the base order. */
  readonly places: Int32Array;
  /** The first place whose node is not placed yet. */
  front = 0;
  private readonly isPlaced: Int32Array;
  /** By value, how many of its readers are left, and the place up to which the profiles count it. */
  private readonly unread: Int32Array;
  private readonly ends: Int32Array;
  /** By bank, what each node that is left needs. */
  private readonly profiles: readonly RangeMax[];
  /** By bank, the present pressure, and what the node in hand would add to it. */
  private readonly live: Int32Array;
  private readonly growth: Int32Array;

  constructor(
    private readonly graph: ScheduleGraph,
    private readonly base: Int32Array,
    private readonly margins?: readonly Int32Array[],
  ) {
    const { size, reads, readers, outlives, entry } = graph;
    this.places = positionsIn(base);
    this.isPlaced = zeros(size);
    this.unread = lengthsOf(readers, outlives.length);
    this.ends = zeros(outlives.length);
    for (let place = 0; place < size; place++)
      for (let at = reads.starts[base[place]]; at < reads.starts[base[place] + 1]; at++)
        this.ends[reads.items[at]] = place;
    this.profiles = loadOf(graph, base, margins).profiles.map((profile) => new RangeMax(profile));
    this.live = entry.slice();
    this.growth = zeros(entry.length);
  }

  /** The first node in the base order that is not placed yet. */
  get next(): number {
    return this.base[this.front];
  }

  has(node: number): boolean {
    return this.isPlaced[node] === 1;
  }

  /** Whether the node may come next, under limits by bank. */
  admits(node: number, limits: readonly number[], hardLimits = limits): boolean {
    const { growth, profiles, front, live } = this;
    const place = this.places[node];
    if (place === front) return true;
    this.measure(node);
    for (let bank = 0; bank < limits.length; bank++) {
      const margin = this.margins ? this.margins[bank][node] : 0;
      if (margin > 0 && live[bank] + margin > hardLimits[bank]) return false;
      if (growth[bank] <= 0) continue;
      const most = limits[bank] - growth[bank];
      if (live[bank] > most || (profiles[bank].greatestOfAll > most && profiles[bank].max(front, place - 1) > most))
        return false;
    }
    return true;
  }

  place(node: number): void {
    const { growth, profiles, front, live, unread, ends, isPlaced, base, margins } = this;
    const { reads, banks, widths, outlives } = this.graph;
    const place = this.places[node];
    this.measure(node);
    isPlaced[node] = 1;
    for (let bank = 0; bank < growth.length; bank++) {
      live[bank] += growth[bank];
      if (place === front) continue;
      profiles[bank].add(front, place, growth[bank]);
      if (margins) profiles[bank].add(place, place, -margins[bank][node]);
    }
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      const left = --unread[value];
      if (outlives[value] || place === front) continue;
      const end = left === 0 ? place : ends[value] === place ? this.lastReadOf(value) : ends[value];
      profiles[banks[value]].add(end + 1, ends[value], -widths[value]);
      ends[value] = end;
    }
    while (this.front < base.length && isPlaced[base[this.front]]) this.front++;
  }

  private lastReadOf(value: number): number {
    const { starts, items } = this.graph.readers;
    if (starts[value + 1] - starts[value] > MOST_READERS) return this.ends[value];
    let last = 0;
    for (let at = starts[value]; at < starts[value + 1]; at++)
      if (!this.isPlaced[items[at]]) last = Math.max(last, this.places[items[at]]);
    return last;
  }

  private measure(node: number): void {
    const { growth, unread } = this;
    const { reads, writes, banks, widths, outlives } = this.graph;
    for (let bank = 0; bank < growth.length; bank++) growth[bank] = 0;
    for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++)
      growth[banks[writes.items[at]]] += widths[writes.items[at]];
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      if (unread[value] === 1 && !outlives[value]) growth[banks[value]] -= widths[value];
    }
  }
}
