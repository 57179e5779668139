import type { Segment } from "../code/segments.js";
import { scratch } from "../store/arena.js";
import { type Chains, links } from "../store/chains.js";
import { type List, toArray } from "../store/lists.js";

const UNMARKED = -1;

/** Tells where a fact about a location can still matter. Dropping facts early is safe, only less exact. */
export class Horizons {
  /** By location, the last segment that names it. */
  private readonly lastMentions: Int32Array;
  /** By location, that segment or the end of a loop that starts between its first mention and its last. */
  private readonly ends: Int32Array;
  /** By segment, the first that can be reached from it. A loop's last segment may stand behind all that follows the loop. */
  private readonly earliest: Int32Array;

  /**
   * @param touchers By location, the indices of the segments that name it.
   * @param lasting The locations that matter everywhere.
   */
  constructor(segments: readonly Segment[], touchers: Chains, isRelevant: Int32Array, lasting: List) {
    const loopEnds = scratch(segments.length);
    for (const { index, entries } of segments)
      for (let at = 0; at < entries.length; at++) loopEnds[index] = Math.max(loopEnds[index], entries[at].from.index);
    const nextHeader = scratch(segments.length + 1, segments.length);
    for (let at = segments.length - 1; at >= 0; at--) nextHeader[at] = loopEnds[at] >= at ? at : nextHeader[at + 1];
    this.lastMentions = scratch(isRelevant.length);
    this.ends = scratch(isRelevant.length);
    for (let location = 0; location < isRelevant.length; location++) {
      if (!isRelevant[location] || !touchers.heads[location]) continue;
      let first = segments.length;
      let last = 0;
      for (let link = touchers.heads[location]; link; link = links.next[link]) {
        first = Math.min(first, links.items[link]);
        last = Math.max(last, links.items[link]);
      }
      this.lastMentions[location] = last;
      for (let at = nextHeader[first + 1]; at <= last; at = nextHeader[at + 1]) last = Math.max(last, loopEnds[at]);
      this.ends[location] = last;
    }
    for (const location of toArray(lasting)) this.ends[location] = this.lastMentions[location] = segments.length;
    this.earliest = findEarliest(segments);
  }

  mattersIn({ index }: Segment, location: number): boolean {
    return index <= this.ends[location] && this.earliest[index] <= this.lastMentions[location];
  }
}

function findEarliest(segments: readonly Segment[]): Int32Array {
  const earliest = scratch(segments.length, UNMARKED);
  const open: Segment[] = [];
  for (const goal of segments) {
    for (let next: Segment | undefined = goal; next; next = open.pop()) {
      if (earliest[next.index] !== UNMARKED) continue;
      earliest[next.index] = goal.index;
      for (const { from } of next.entries) open.push(from);
    }
  }
  return earliest;
}
