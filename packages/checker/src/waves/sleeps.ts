import { type Edge, Region, type Segment, type Sleep, withItem } from "../code/segments.js";
import type { Facts } from "./facts.js";
import type { MaskBits } from "./mask-bits.js";

/** Threads with one history: those that are on, or those that went off at one place. */
class Group {
  readonly entering = new Map<Segment, Facts>();
  /** The segments whose last instruction may switch them on. */
  readonly wakers = new Set<Segment>();
  /** The first segments of the bodies that they were carried past. */
  readonly skipped = new Set<Segment>();
}

/** The threads that go off at the end of `from`, whether or not they wake. */
export type Sleepers = Pick<Sleep, "from" | "region">;

/** What a thread that is off knows on each edge out of the body of an `if`, which cannot wake it. */
type Passage = ReadonlyMap<Edge, Facts>;

/** Spreads facts along edges until they settle, in sweeps. To turn back at once would walk a loop again for each edge that leads back. */
class Spread {
  private readonly pending = new Map<number, Set<Group>>();
  /** The next segment of this sweep, the last that it needs to reach, and the first of the next sweep. */
  private position = Number.POSITIVE_INFINITY;
  private last = -1;
  private restart = Number.POSITIVE_INFINITY;

  constructor(
    private readonly segments: readonly Segment[],
    private readonly bits: MaskBits,
    private readonly passages: ReadonlyMap<Segment, Passage>,
  ) {}

  send(group: Group, edge: Edge, facts: Facts): void {
    const known = group.entering.get(edge.to);
    const met = this.bits.meet(known, this.bits.cross(edge, facts));
    if (met === known) return;
    group.entering.set(edge.to, met);
    const { index } = edge.to;
    this.pending.set(index, (this.pending.get(index) ?? new Set()).add(group));
    if (index < this.position) this.restart = Math.min(this.restart, index);
    this.last = Math.max(this.last, index);
  }

  /** @param visit Hears what a group knows on an edge, and whether it is on there. It returns false to stop. */
  settle(awake: Group | undefined, visit: (group: Group, edge: Edge, facts: Facts, isOn: boolean) => boolean): boolean {
    while (this.pending.size > 0) {
      if (this.position > this.last) [this.position, this.restart] = [this.restart, Number.POSITIVE_INFINITY];
      const segment = this.segments[this.position++];
      const groups = this.pending.get(segment.index) ?? [];
      this.pending.delete(segment.index);
      for (const group of groups) {
        const entering = group.entering.get(segment) as Facts;
        const passage = group === awake ? undefined : this.passages.get(segment);
        if (passage && this.bits.passesBy(segment, entering)) {
          group.skipped.add(segment);
          for (const [edge, facts] of passage)
            if (!visit(group, edge, this.bits.join(entering, facts), false)) return false;
          continue;
        }
        const leaving = this.bits.run(segment, entering);
        const on = this.bits.assuming(true, leaving);
        const off = this.bits.assuming(false, leaving);
        for (const edge of segment.exits) {
          if (off !== undefined && !visit(group, edge, off, false)) return false;
          if (on !== undefined && !edge.isIdle && !visit(group, edge, on, true)) return false;
        }
      }
    }
    return true;
  }
}

/** Sums up each body once, inner ones first, so that the sleepers of all the regions around it need not walk it. */
function findPassages(segments: readonly Segment[], bits: MaskBits): Map<Segment, Passage> {
  const passages = new Map<Segment, Passage>();
  for (const body of segments.toReversed()) {
    const [entry, other] = body.entries;
    if (!entry || other || entry.isIdle || !entry.from.exits.some(({ isIdle }) => isIdle)) continue;
    const passage = new Map<Edge, Facts>();
    const spread = new Spread(segments, bits, passages);
    spread.send(new Group(), entry, bits.initial(false));
    const staysOff = spread.settle(undefined, (group, edge, facts, isOn) => {
      if (body.dominates(edge.to)) spread.send(group, edge, facts);
      else passage.set(edge, bits.meet(passage.get(edge), facts));
      return !isOn;
    });
    if (staysOff) passages.set(body, passage);
  }
  return passages;
}

/** The way of a wave that has no thread on, or failing that the shortest, from a segment to the edge after `waker`. */
function routeOf(from: Segment, waker: Segment): Edge[] {
  for (const staysIdle of [true, false]) {
    const reachedBy = new Map<Segment, Edge>([[from.exits[0].to, from.exits[0]]]);
    for (const { exits } of reachedBy.keys()) {
      if (reachedBy.has(waker)) break;
      const idle = staysIdle ? exits.filter(({ isIdle }) => isIdle) : [];
      for (const edge of idle.length > 0 ? idle : exits) if (!reachedBy.has(edge.to)) reachedBy.set(edge.to, edge);
    }
    if (!reachedBy.has(waker)) continue;
    const route = [waker.exits[0]];
    for (let edge = reachedBy.get(waker); edge; edge = edge === from.exits[0] ? undefined : reachedBy.get(edge.from)) {
      route.push(edge);
    }
    return route.reverse();
  }
  return [];
}

/**
 * Finds where threads can be on, and for each place where one can go off, where it can wake. It runs the mask
 * arithmetic of the original for a single thread, so it takes no shape of control flow for granted: whatever it
 * cannot tell, it allows.
 */
export function findSleeps(segments: readonly Segment[], bits: MaskBits): Sleepers[] {
  const spread = new Spread(segments, bits, findPassages(segments, bits));
  const awake = new Group();
  const sleepers = new Map<Segment, Group>();
  const sleepersOf = (segment: Segment): Group => {
    const group = sleepers.get(segment) ?? new Group();
    sleepers.set(segment, group);
    return group;
  };

  for (const { exits } of segments) for (const edge of exits) edge.carriesThreads = false;
  const [entry] = segments[0].exits;
  entry.carriesThreads = true;
  spread.send(awake, entry, bits.initial(true));
  spread.send(sleepersOf(segments[0]), entry, bits.initial(false));
  spread.settle(awake, (group, edge, facts, isOn) => {
    if (isOn && group === awake) edge.carriesThreads = true;
    else if (isOn) group.wakers.add(edge.from);
    spread.send(isOn ? awake : group === awake ? sleepersOf(edge.from) : group, edge, facts);
    return true;
  });

  for (const segment of segments) segment.hasThreads = awake.entering.has(segment);
  return Array.from(sleepers, ([from, group]) => {
    const region = new Region(new Set(group.entering.keys()), [...group.skipped]);
    const isHelper = bits.switchesHelpersOff(from);
    for (const waker of group.wakers) {
      const { to } = waker.exits[0];
      const route = routeOf(from, waker);
      to.wakes = withItem(to.wakes, { from, to, region, route, isHelper });
    }
    return { from, region };
  });
}
