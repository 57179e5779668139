import type { Segment } from "../code/segments.js";
import type { Side } from "../code/side.js";
import { mergeTime, type Value } from "./values.js";

/** A segment in which a location gets a new value: at its start, by its steps, or both. */
interface Site {
  readonly segment: Segment;
  readonly merges: boolean;
  readonly writes: boolean;
  /** The nearest site that dominates it. */
  parent: Site | undefined;
  merge: Value | undefined;
}

/** For each segment, where a definition in it meets others. */
export class Frontiers {
  /** By segment index: its dominance frontier. */
  readonly ofWave: Segment[][];
  /** By segment index: where threads that sleep through it wake. */
  readonly ofSleepers: Segment[][];

  constructor(readonly segments: readonly Segment[]) {
    this.ofWave = segments.map(() => []);
    this.ofSleepers = segments.map(() => []);
    for (const segment of segments) {
      for (const { from } of segment.entries) {
        for (let at: Segment | undefined = from; at && at !== segment.dominator; at = at.dominator) {
          if (this.ofWave[at.index].at(-1) === segment) break;
          this.ofWave[at.index].push(segment);
        }
      }
      for (const { region } of segment.wakes) {
        for (const { index } of region.outline)
          if (this.ofSleepers[index].at(-1) !== segment) this.ofSleepers[index].push(segment);
      }
    }
  }
}

/**
 * SSA form for the locations of one function, built for each location when it is first read across a segment's
 * border. A masked location also merges where threads wake, if it was written while they slept.
 */
export class Definitions {
  /** By location: the segments that write it, in order, and the last value that each gave it. */
  private readonly writers: (Segment[] | undefined)[];
  private readonly written: (Value[] | undefined)[];
  private readonly phiSites = new Map<number, Segment[]>();
  private readonly sites: (Site[] | undefined)[];
  /** By segment index, the last location that was found to merge there, or to be written there. */
  private readonly mergeMarks: Int32Array;
  private readonly writeMarks: Int32Array;

  /** @param isRead By location, whether anything reads it. The others are not recorded. */
  constructor(
    private readonly side: Side,
    private readonly frontiers: Frontiers,
    isRead: Uint8Array,
    private readonly initial: (location: number) => Value,
  ) {
    const { segments } = frontiers;
    const { count } = side.locations;
    this.writers = new Array(count).fill(undefined);
    this.written = new Array(count).fill(undefined);
    this.sites = new Array(count).fill(undefined);
    this.mergeMarks = new Int32Array(segments.length).fill(-1);
    this.writeMarks = new Int32Array(segments.length).fill(-1);
    for (const segment of segments) {
      for (const { writes, forgets } of segment.steps[side.name]) {
        for (const location of forgets) if (isRead[location]) this.noteWriter(location, segment);
        for (const location of writes) if (isRead[location]) this.noteWriter(location, segment);
      }
      if (!segment.starts[side.name]) continue;
      for (const location of side.blocks[segment.blocks[side.name].index].phis.keys()) {
        this.phiSites.set(location, [...(this.phiSites.get(location) ?? []), segment]);
      }
    }
  }

  /** Records what a segment leaves in a location that it writes. Segments must come in order. */
  record(location: number, value: Value): void {
    const values = this.written[location];
    if (values) values.push(value);
    else this.written[location] = [value];
  }

  atStart(location: number, segment: Segment): Value {
    let site = this.nearestSite(location, segment);
    if (site?.segment === segment) {
      if (site.merges) return this.mergeAt(site, location);
      site = site.parent;
    }
    return this.leftBy(site, location);
  }

  atEnd(location: number, segment: Segment): Value {
    return this.leftBy(this.nearestSite(location, segment), location);
  }

  /** Whether a step of the segment writes the location. */
  isWrittenIn(location: number, segment: Segment): boolean {
    const site = this.nearestSite(location, segment);
    return site?.segment === segment && site.writes;
  }

  private noteWriter(location: number, segment: Segment): void {
    const writers = this.writers[location];
    if (!writers) this.writers[location] = [segment];
    else if (writers[writers.length - 1] !== segment) writers.push(segment);
  }

  private leftBy(site: Site | undefined, location: number): Value {
    if (!site) return this.initial(location);
    if (!site.writes) return this.mergeAt(site, location);
    const writers = this.writers[location] ?? [];
    const at = lastAtMost(writers.length, (middle) => writers[middle].index <= site.segment.index);
    return (this.written[location] ?? [])[at];
  }

  private mergeAt(site: Site, location: number): Value {
    const { segment } = site;
    const { name, locations } = this.side;
    const isMasked = locations.isMasked(location);
    site.merge ??= {
      kind: "merge",
      time: mergeTime(segment),
      side: name,
      segment,
      location,
      isMasked,
      partner: undefined,
    };
    return site.merge;
  }

  private nearestSite(location: number, segment: Segment): Site | undefined {
    const sites = this.sites[location] ?? this.placeSites(location);
    const at = lastAtMost(sites.length, (middle) => sites[middle].segment.preorder <= segment.preorder);
    let site: Site | undefined = at < 0 ? undefined : sites[at];
    while (site && !site.segment.dominates(segment)) site = site.parent;
    return site;
  }

  private placeSites(location: number): Site[] {
    const { mergeMarks, writeMarks, frontiers } = this;
    const isMasked = this.side.locations.isMasked(location);
    const segments = [...(this.writers[location] ?? [])];
    for (const { index } of segments) writeMarks[index] = location;
    const mergeIn = (joins: readonly Segment[]): void => {
      for (const join of joins) {
        if (mergeMarks[join.index] === location) continue;
        mergeMarks[join.index] = location;
        if (writeMarks[join.index] !== location) segments.push(join);
      }
    };
    mergeIn(this.phiSites.get(location) ?? []);
    for (let at = 0; at < segments.length; at++) {
      mergeIn(frontiers.ofWave[segments[at].index]);
      if (isMasked) mergeIn(frontiers.ofSleepers[segments[at].index]);
    }
    const sites: Site[] = [];
    for (const segment of segments.sort((a, b) => a.preorder - b.preorder)) {
      let parent = sites.at(-1);
      while (parent && !parent.segment.dominates(segment)) parent = parent.parent;
      const [merges, writes] = [mergeMarks[segment.index] === location, writeMarks[segment.index] === location];
      sites.push({ segment, merges, writes, parent, merge: undefined });
    }
    this.sites[location] = sites;
    return sites;
  }
}

/** The last position below `length` for which a test holds, given that it holds for all earlier ones. Else -1. */
function lastAtMost(length: number, holds: (position: number) => boolean): number {
  let low = -1;
  for (let high = length - 1; low < high; ) {
    const middle = (low + high + 1) >> 1;
    if (holds(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
