import { type Segment, sourceOn } from "./segments.js";
import type { Side } from "./side.js";

/** Where the locations of a function hold a value that may still be read. Each is worked out when first asked for. */
export class LiveRanges {
  private readonly readers = new Map<number, Segment[]>();
  private readonly writers = new Map<number, Set<Segment>>();
  private readonly liveOut = new Map<number, Set<Segment>>();
  private readonly phiReaders = new Map<number, Segment[]>();

  constructor(
    private readonly side: Side,
    segments: readonly Segment[],
  ) {
    const note = (map: Map<number, Segment[]>, location: number, segment: Segment): void => {
      const list = map.get(location);
      if (!list) map.set(location, [segment]);
      else if (list[list.length - 1] !== segment) list.push(segment);
    };
    const write = (location: number, segment: Segment): void => {
      this.writers.set(location, (this.writers.get(location) ?? new Set()).add(segment));
    };
    for (const segment of segments) {
      const { phis } = side.blocks[segment.blocks[side.name].index];
      for (const location of segment.starts[side.name] ? phis.keys() : []) {
        for (const edge of segment.entries) note(this.phiReaders, sourceOn(side, edge, location), edge.from);
      }
      for (const { reads, writes, forgets } of segment.steps[side.name]) {
        for (const location of reads) {
          if (!this.writers.get(location)?.has(segment)) note(this.readers, location, segment);
        }
        for (const location of forgets) write(location, segment);
        for (const location of writes) write(location, segment);
      }
    }
  }

  isLiveAfter(location: number, segment: Segment): boolean {
    let live = this.liveOut.get(location);
    if (!live) {
      live = this.compute(location);
      this.liveOut.set(location, live);
    }
    return live.has(segment);
  }

  private compute(location: number): Set<Segment> {
    const live = new Set(this.phiReaders.get(location));
    const enter = ({ entries }: Segment): void => {
      for (const edge of entries) if (sourceOn(this.side, edge, location) === location) live.add(edge.from);
    };
    for (const segment of this.readers.get(location) ?? []) enter(segment);
    const writers = this.writers.get(location);
    for (const segment of live) if (!writers?.has(segment)) enter(segment);
    return live;
  }
}
