import type { Segment } from "../code/segments.js";
import type { Both, Side } from "../code/side.js";
import { steps, Trait, UNMATCHED } from "../code/step.js";
import { EMPTY, itemAt, ListBuilder, lengthOf } from "../store/lists.js";
import { PairMap } from "../store/pair-map.js";
import { type Claim, claims, MASK_STATE, NO_CLAIM } from "./claims.js";
import { NO_ORDER, Pairings } from "./pairings.js";
import type { Rewinder } from "./rewinder.js";
import { Kind, Mark, NO_VALUE, type Value, values } from "./values.js";

/** Remembers pairs. Most members have only one partner, which is kept in the member's own row. */
class PairSet {
  private readonly others = new PairMap();

  /** Adds a pair, and tells whether it is new. */
  add(member: Value, partner: Value): boolean {
    const first = values.partner[member];
    if (first === partner || (first && this.others.get(member, partner))) return false;
    if (first) this.others.set(member, partner, 1);
    else values.partner[member] = partner;
    return true;
  }

  /** Pairs must leave in the reverse of the order in which they came. */
  remove(member: Value, partner: Value): void {
    if (values.partner[member] === partner) values.partner[member] = NO_VALUE;
    else this.others.set(member, partner, 0);
  }
}

/**
 * Proves claims by reducing them to earlier ones. Two computations agree if their inputs do. A claim that depends on a
 * merge holds if it holds on each way into the merge's segment. A claim that comes up again is taken as proved, which
 * is induction over the rounds of a loop. Where a claim fails below an instruction whose operands may have been
 * commuted, the proof goes back there and tries that.
 */
export class Prover {
  /** The loads that may fault, each followed by an original that it was compared with. */
  readonly pairedLoads: ListBuilder = new ListBuilder();
  private readonly seen = new PairSet();
  private readonly pairings: Pairings;
  /** Of the merges that were asked about, whether nothing but undefined values reaches each. */
  private readonly undefinedMerges = new Map<Value, boolean>();
  private readonly queue = new ListBuilder();
  private undone = 0;

  /** @param budget A wrong claim can grow with each round of a loop. Past this many new terms and retries it fails. */
  constructor(
    private readonly segments: readonly Segment[],
    private readonly rewinder: Rewinder,
    sides: Both<Side>,
    private readonly budget: number,
  ) {
    this.pairings = new Pairings(sides);
  }

  /** Whether it has done all the extra work that it may. Every claim that needs more then fails. */
  get isExhausted(): boolean {
    return this.rewinder.rewritten + this.undone > this.budget;
  }

  /** The nearest claim that `root` rests on and that is false, if any is. */
  refute(root: Claim): Claim {
    const { queue } = this;
    let firstUnneeded = claims.count;
    queue.length = 0;
    queue.push(root);
    for (let at = 0; at < queue.length; at++) {
      if (this.reduce(queue.items[at])) continue;
      // A message may yet speak of the claims that have failed.
      firstUnneeded = claims.count;
      const { refuted, retry } = this.pairings.reconsider(queue.items[at], root);
      if (!retry || this.isExhausted) return refuted;
      at = this.undoFrom(retry, at) - 1;
    }
    claims.count = firstUnneeded;
    return NO_CLAIM;
  }

  /** Whether a claim is true. If it is not, nothing that its proof took as equal stays so. */
  holds(root: Claim): boolean {
    if (!this.refute(root)) return true;
    this.undone += this.queue.length;
    this.undoFrom(root, this.queue.length - 1);
    return false;
  }

  /** Takes back a claim's reduction and all later ones, up to the one at `last`. Returns the claim's position. */
  private undoFrom(claim: Claim, last: number): number {
    const { queue } = this;
    const first = queue.items.lastIndexOf(claim, last);
    for (let at = last; at >= first; at--) {
      const undone = queue.items[at];
      if (claims.member[undone]) this.seen.remove(claims.member[undone], claims.partner[undone]);
      claims.member[undone] = NO_VALUE;
    }
    let end = first + 1;
    while (end < queue.length && claims.parent[queue.items[end]] !== claim) end++;
    queue.length = end;
    if (first > 0) this.undone += last - first;
    return first;
  }

  private enqueue(before: Value, after: Value, parent: Claim): Claim {
    const claim = claims.add(before, after, parent);
    this.queue.push(claim);
    return claim;
  }

  private isNew(claim: Claim, member: Value, partner: Value): boolean {
    if (!this.seen.add(member, partner)) return false;
    claims.member[claim] = member;
    claims.partner[claim] = partner;
    return true;
  }

  private reduce(claim: Claim): boolean {
    const expected = values.plain[claims.before[claim]];
    const found = values.plain[claims.after[claim]];
    const expectedKind = values.kind[expected];
    const foundKind = values.kind[found];
    const areTerms = expectedKind === Kind.Computed ? foundKind === Kind.Computed : values.areOfPeers(expected, found);
    if (areTerms && this.compare(claim, expected, found)) return true;
    if (expected === found || expectedKind === Kind.Undefined || isExcused(expected) || isExcused(found)) return true;
    if (expectedKind !== Kind.Merge)
      return (
        foundKind === Kind.Merge && (!this.isNew(claim, found, expected) || this.carryBack(claim, expected, found))
      );
    // What stands in for nothing may be any term, which would grow with each round of a loop.
    if (foundKind === Kind.Computed && (this.undefinedMerges.get(expected) ?? this.isAlwaysUndefined(expected)))
      return true;
    return !this.isNew(claim, expected, found) || this.carryBack(claim, expected, found);
  }

  private isAlwaysUndefined(root: Value): boolean {
    const { undefinedMerges, rewinder } = this;
    const web = new Set<Value>().add(root);
    for (const merge of web) {
      const segment = rewinder.segmentOf(merge);
      for (let at = 0; at < segment.wayCount; at++) {
        const way = segment.wayAt(at);
        if (values.isMarked(merge, Mark.Masked) && !way.region && !way.carriesThreads) continue;
        const moved = rewinder.inputOf(merge, way);
        const input = values.plain[moved];
        if (values.kind[input] === Kind.Undefined || undefinedMerges.get(input)) continue;
        if (values.kind[input] === Kind.Merge && !undefinedMerges.has(input)) web.add(input);
        else {
          undefinedMerges.set(root, false).set(merge, false);
          return false;
        }
      }
    }
    for (const merge of web) undefinedMerges.set(merge, true);
    return true;
  }

  private compare(parent: Claim, expected: Value, found: Value): boolean {
    const model = values.source[expected];
    const own = values.source[found];
    const order = this.pairings.orderOf(model, own);
    const inputs = values.inputs[model];
    const ownInputs = values.inputs[own];
    const mask = values.inputs[expected];
    const ownMask = values.inputs[found];
    if (order === NO_ORDER || values.place[expected] !== values.place[found]) return false;
    if (lengthOf(ownInputs) < lengthOf(inputs) || lengthOf(ownMask) !== lengthOf(mask)) return false;
    const modelStep = values.step[model];
    const step = values.step[own];
    for (let at = 0; at < lengthOf(mask); at++) {
      const before = itemAt(mask, at);
      const after = itemAt(ownMask, at);
      if (!isSettled(before, after))
        claims.setReaders(this.enqueue(before, after, parent), modelStep, step, MASK_STATE, MASK_STATE);
    }
    if (!this.isNew(parent, own, model)) return true;
    if (steps.has(step, Trait.MayFault) && !((values.marks[own] | values.marks[model]) & Mark.Rewritten)) {
      this.pairedLoads.push(step);
      this.pairedLoads.push(modelStep);
    }
    for (let lane = 0; lane < lengthOf(inputs); lane++) {
      const ownLane = lane < lengthOf(order) ? itemAt(order, lane) : lane;
      const before = itemAt(inputs, lane);
      const after = itemAt(ownInputs, ownLane);
      if (!isSettled(before, after))
        claims.setReaders(this.enqueue(before, after, parent), modelStep, step, lane, ownLane);
    }
    return true;
  }

  private carryBack(parent: Claim, expected: Value, found: Value): boolean {
    const time = Math.max(values.time[expected], values.time[found]);
    if (time % 2 === 1) {
      // One side depends on an effect that ran after the other was settled. Only an undefined original excuses that.
      if (values.time[expected] === time) return false;
      this.enqueue(expected, values.lost(found), parent);
      return true;
    }
    if (this.isExhausted) return false;
    const segment = this.segments[time >> 1];
    const needsThreads = isThreadsOf(expected, segment) || isThreadsOf(found, segment);
    for (let at = 0, count = segment.wayCount; at < count; at++) {
      const way = segment.wayAt(at);
      if (needsThreads && !way.region && !way.carriesThreads) continue;
      const before = this.rewinder.rewind(expected, way);
      const after = this.rewinder.rewind(found, way);
      if (isSettled(before, after)) continue;
      const claim = this.enqueue(before, after, parent);
      claims.segment[claim] = segment.index;
      claims.way[claim] = at;
    }
    return true;
  }
}

function isThreadsOf(value: Value, segment: Segment): boolean {
  return values.isMergeIn(value, segment) && values.isMarked(value, Mark.Masked);
}

/** Whether two values are one, or are already taken as equal. That spares most claims. */
function isSettled(before: Value, after: Value): boolean {
  const { plain, kind, partner, source, place, inputs } = values;
  const expected = plain[before];
  const found = plain[after];
  if (expected === found) return true;
  if ((kind[expected] !== Kind.Computed || kind[found] !== Kind.Computed) && !values.areOfPeers(expected, found))
    return kind[expected] === Kind.Merge && partner[expected] === found;
  const isMaskless = inputs[expected] === EMPTY && inputs[found] === EMPTY;
  return partner[source[found]] === source[expected] && place[expected] === place[found] && isMaskless;
}

/** Whether the value comes from an instruction that is already reported, so that nothing that reads it is. */
function isExcused(plain: Value): boolean {
  let value = plain;
  while (values.kind[value] === Kind.Lost) value = values.plain[values.source[value]];
  return values.kind[value] === Kind.Computed && steps.signature[values.step[values.source[value]]] === UNMATCHED;
}
