import type { Edge, Segment } from "../code/segments.js";
import type { Facts, MaskBits } from "./mask-bits.js";

/** The threads that are on, or those that went off at the end of one segment. */
interface Group {
  readonly entering: Map<Segment, Facts>;
  /** The segments whose last instruction may switch them on. */
  readonly wakers: Set<Segment>;
}

/** The way of a wave that has no thread on, or failing that the shortest, from a segment to the edge after `waker`. */
function routeOf(from: Segment, waker: Segment, group: Group): Edge[] {
  for (const staysIdle of [true, false]) {
    const reachedBy = new Map<Segment, Edge>([[from.exits[0].to, from.exits[0]]]);
    for (const { exits } of reachedBy.keys()) {
      if (reachedBy.has(waker)) break;
      const idle = staysIdle ? exits.filter(({ isIdle }) => isIdle) : [];
      for (const edge of idle.length > 0 ? idle : exits) {
        if (group.entering.has(edge.to) && !reachedBy.has(edge.to)) reachedBy.set(edge.to, edge);
      }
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
export function findSleeps(segments: readonly Segment[], bits: MaskBits): void {
  const createGroup = (): Group => ({ entering: new Map(), wakers: new Set() });
  const awake = createGroup();
  const sleepers = new Map<Segment, Group>();
  const pending = segments.map(() => new Set<Group>());
  let earliest = 0;

  const send = (group: Group, edge: Edge, facts: Facts): void => {
    const crossed = bits.cross(edge, facts);
    const known = group.entering.get(edge.to);
    if (!known) group.entering.set(edge.to, crossed);
    else if (!bits.meet(known, crossed)) return;
    pending[edge.to.index].add(group);
    earliest = Math.min(earliest, edge.to.index);
  };
  const sleepersOf = (segment: Segment): Group => {
    const group = sleepers.get(segment) ?? createGroup();
    sleepers.set(segment, group);
    return group;
  };

  for (const { exits } of segments) for (const edge of exits) edge.carriesThreads = false;
  const [entry] = segments[0].exits;
  entry.carriesThreads = true;
  send(awake, entry, bits.initial(true));
  send(sleepersOf(segments[0]), entry, bits.initial(false));

  while (earliest < segments.length) {
    const segment = segments[earliest++];
    const groups = [...pending[segment.index]];
    pending[segment.index].clear();
    for (const group of groups) {
      const { on, off } = bits.run(segment, group.entering.get(segment) ?? new Map());
      for (const edge of segment.exits) {
        if (off) send(group === awake ? sleepersOf(segment) : group, edge, off);
        if (!on || edge.isIdle) continue;
        send(awake, edge, on);
        if (group === awake) edge.carriesThreads = true;
        else group.wakers.add(segment);
      }
    }
  }

  for (const segment of segments) segment.hasThreads = awake.entering.has(segment);
  for (const [from, group] of sleepers) {
    const region = new Set(group.wakers.size > 0 ? group.entering.keys() : []);
    for (const waker of group.wakers) {
      const { to } = waker.exits[0];
      to.wakes.push({ from, to, region, route: routeOf(from, waker, group) });
    }
  }
}
