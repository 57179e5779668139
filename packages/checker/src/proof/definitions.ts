import type { Segment } from "../code/segments.js";
import type { Side } from "../code/side.js";
import { NONE } from "../code/step.js";
import { mergeTime, type Value } from "./values.js";

const NO_WRITE = -1;

/** A segment in which a location gets a new value: at its start, by its steps, or both. */
interface Site {
  readonly segment: Segment;
  readonly merges: boolean;
  /** The number of the segment's write, or {@link NO_WRITE}. */
  readonly write: number;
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
  /** By write, of which there is one for each segment and each location that it writes. */
  private readonly locations: number[] = [];
  private readonly writers: Segment[] = [];
  private readonly values: Value[] = [];
  /** Each location's writes form a chain, from the last to the first. */
  private readonly lastWrites: Int32Array;
  private readonly earlierWrites: number[] = [];
  private readonly phiSites = new Map<number, Segment[]>();
  private readonly sites: (Site[] | undefined)[];
  /** By segment index, the last location that was found to merge there, and the last write that was found there. */
  private readonly mergeMarks: Int32Array;
  private readonly writeMarks: Int32Array;

  /** @param isRead By location, whether anything may read it. The others are not recorded. */
  constructor(
    private readonly side: Side,
    private readonly frontiers: Frontiers,
    isRead: Uint8Array,
    private readonly initial: (location: number) => Value,
  ) {
    const { segments } = frontiers;
    const { count } = side.locations;
    const { locations, writers, earlierWrites } = this;
    const lastWrites = new Int32Array(count).fill(NO_WRITE);
    this.lastWrites = lastWrites;
    this.sites = new Array(count).fill(undefined);
    this.mergeMarks = new Int32Array(segments.length).fill(-1);
    this.writeMarks = new Int32Array(segments.length).fill(NO_WRITE);
    for (const segment of segments) {
      const first = locations.length;
      const note = (written: readonly number[]): void => {
        for (let at = 0; at < written.length; at++) {
          const location = written[at];
          if (lastWrites[location] >= first || !isRead[location]) continue;
          earlierWrites.push(lastWrites[location]);
          lastWrites[location] = locations.push(location) - 1;
          writers.push(segment);
        }
      };
      const steps = segment.steps[side.name];
      for (let at = 0; at < steps.length; at++) {
        const { writes, forgets } = steps[at];
        if (forgets.length > 0) note(forgets);
        note(writes);
      }
      if (!segment.starts[side.name]) continue;
      for (const location of side.blocks[segment.blocks[side.name].index].phis.keys()) {
        this.phiSites.set(location, [...(this.phiSites.get(location) ?? []), segment]);
      }
    }
  }

  /** Records what a segment leaves in the locations that it writes. Segments must come in order. */
  record(segment: Segment, byLocation: readonly Value[]): void {
    const { locations, writers, values } = this;
    for (let write = values.length; write < writers.length && writers[write] === segment; write++)
      values.push(byLocation[locations[write]]);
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
    return site?.segment === segment && site.write !== NO_WRITE;
  }

  private leftBy(site: Site | undefined, location: number): Value {
    if (!site) return this.initial(location);
    return site.write === NO_WRITE ? this.mergeAt(site, location) : this.values[site.write];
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
    let low = -1;
    for (let high = sites.length - 1; low < high; ) {
      const middle = (low + high + 1) >> 1;
      if (sites[middle].segment.preorder <= segment.preorder) low = middle;
      else high = middle - 1;
    }
    let site: Site | undefined = low < 0 ? undefined : sites[low];
    while (site && !site.segment.dominates(segment)) site = site.parent;
    return site;
  }

  private placeSites(location: number): Site[] {
    const { mergeMarks, writeMarks, frontiers } = this;
    const isMasked = this.side.locations.isMasked(location);
    const segments: Segment[] = [];
    for (let write = this.lastWrites[location]; write !== NO_WRITE; write = this.earlierWrites[write]) {
      segments.push(this.writers[write]);
      writeMarks[this.writers[write].index] = write;
    }
    const writeIn = ({ index }: Segment): number =>
      writeMarks[index] !== NO_WRITE && this.locations[writeMarks[index]] === location ? writeMarks[index] : NO_WRITE;
    const mergeIn = (joins: readonly Segment[]): void => {
      for (let at = 0; at < joins.length; at++) {
        const join = joins[at];
        if (mergeMarks[join.index] === location) continue;
        mergeMarks[join.index] = location;
        if (writeIn(join) === NO_WRITE) segments.push(join);
      }
    };
    mergeIn(this.phiSites.get(location) ?? NONE);
    for (let at = 0; at < segments.length; at++) {
      mergeIn(frontiers.ofWave[segments[at].index]);
      if (isMasked) mergeIn(frontiers.ofSleepers[segments[at].index]);
    }
    if (segments.length > 1) segments.sort((a, b) => a.preorder - b.preorder);
    let parent: Site | undefined;
    const sites = segments.map((segment): Site => {
      while (parent && !parent.segment.dominates(segment)) parent = parent.parent;
      parent = {
        segment,
        merges: mergeMarks[segment.index] === location,
        write: writeIn(segment),
        parent,
        merge: undefined,
      };
      return parent;
    });
    this.sites[location] = sites;
    return sites;
  }
}
