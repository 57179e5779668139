import type { Segment } from "../code/segments.js";
import type { Side } from "../code/side.js";
import { UNMATCHED } from "../code/step.js";
import { type Claim, MASK_STATE } from "./claims.js";
import { Pairings } from "./pairings.js";
import type { Rewinder } from "./rewinder.js";
import { type Computed, lost, type Merge, type Plain, plain, type Value } from "./values.js";

interface Member {
  partner: object | undefined;
}

/** Remembers pairs. Most members have only one partner, which is kept in the member itself. */
class PairSet {
  private readonly others = new Map<Member, Set<object>>();

  /** Adds a pair, and tells whether it is new. */
  add(member: Member, partner: object): boolean {
    if (member.partner === partner) return false;
    if (!member.partner) {
      member.partner = partner;
      return true;
    }
    const known = this.others.get(member) ?? new Set();
    this.others.set(member, known);
    return known.size < known.add(partner).size;
  }

  /** Pairs must leave in the reverse of the order in which they came. */
  remove(member: Member, partner: object): void {
    if (member.partner === partner) member.partner = undefined;
    else this.others.get(member)?.delete(partner);
  }
}

/**
 * Proves claims by reducing them to earlier ones. Two computations agree if their inputs do. A claim that depends on a
 * merge holds if it holds on each way into the merge's segment. A claim that comes up again is taken as proved, which
 * is induction over the rounds of a loop. Where a claim fails below an instruction whose operands may have been
 * commuted, the proof goes back there and tries that.
 */
export class Prover {
  private readonly seen = new PairSet();
  private readonly pairings: Pairings;
  /** Of the merges that were asked about, whether nothing but undefined values reaches each. */
  private readonly undefinedMerges = new Map<Merge, boolean>();
  private queue: Claim[] = [];
  private undone = 0;

  /** @param budget A wrong claim can grow with each round of a loop. Past this many new terms and retries it fails. */
  constructor(
    private readonly segments: readonly Segment[],
    private readonly rewinder: Rewinder,
    after: Side,
    private readonly budget: number,
  ) {
    this.pairings = new Pairings(after);
  }

  /** Whether it has done all the extra work that it may. Every claim that needs more then fails. */
  get isExhausted(): boolean {
    return this.rewinder.rewritten + this.undone > this.budget;
  }

  /** The nearest claim that `root` rests on and that is false, if any is. */
  refute(root: Claim): Claim | undefined {
    const queue = [root];
    this.queue = queue;
    for (let at = 0; at < queue.length; at++) {
      if (this.reduce(queue[at])) continue;
      const { refuted, retry } = this.pairings.reconsider(queue[at], root);
      if (!retry || this.isExhausted) return refuted;
      at = this.undoFrom(retry, at) - 1;
    }
    return undefined;
  }

  /** Takes back a claim's reduction and all later ones, up to the one at `last`. Returns the claim's position. */
  private undoFrom(claim: Claim, last: number): number {
    const { queue } = this;
    const first = queue.lastIndexOf(claim, last);
    for (let at = last; at >= first; at--) {
      const { assumed } = queue[at];
      if (assumed) this.seen.remove(assumed[0], assumed[1]);
      queue[at].assumed = undefined;
    }
    let end = first + 1;
    while (end < queue.length && queue[end].parent !== claim) end++;
    queue.length = end;
    if (first > 0) this.undone += last - first;
    return first;
  }

  private isNew(claim: Claim, member: Member, partner: object): boolean {
    if (this.seen.add(member, partner)) claim.assumed = [member, partner];
    return claim.assumed !== undefined;
  }

  private reduce(claim: Claim): boolean {
    const expected = plain(claim.before);
    const found = plain(claim.after);
    if (expected === found || expected.kind === "undefined" || isExcused(expected) || isExcused(found)) return true;
    // What stands in for nothing may be any term, which would grow with each round of a loop.
    if (expected.kind === "merge" && found.kind === "computed" && this.isAlwaysUndefined(expected)) return true;
    if (expected.kind === "merge") return !this.isNew(claim, expected, found) || this.carryBack(claim, expected, found);
    if (found.kind === "merge") return !this.isNew(claim, found, expected) || this.carryBack(claim, expected, found);
    return expected.kind === "computed" && found.kind === "computed" && this.compare(claim, expected, found);
  }

  private isAlwaysUndefined(root: Merge): boolean {
    const { undefinedMerges } = this;
    const web = new Set(undefinedMerges.has(root) ? [] : [root]);
    for (const merge of web) {
      for (const way of [...merge.segment.entries, ...merge.segment.wakes]) {
        if (merge.isMasked && "carriesThreads" in way && !way.carriesThreads) continue;
        const input = plain(this.rewinder.rewind(merge, way));
        if (input.kind === "undefined" || (input.kind === "merge" && undefinedMerges.get(input))) continue;
        if (input.kind === "merge" && !undefinedMerges.has(input)) web.add(input);
        else {
          undefinedMerges.set(root, false).set(merge, false);
          return false;
        }
      }
    }
    for (const merge of web) undefinedMerges.set(merge, true);
    return undefinedMerges.get(root) === true;
  }

  private compare(parent: Claim, expected: Computed, found: Computed): boolean {
    const [model, own] = [expected.computation, found.computation];
    const order = this.pairings.orderOf(model, own);
    if (!order || expected.lane !== found.lane) return false;
    if (own.inputs.length < model.inputs.length || found.mask.length !== expected.mask.length) return false;
    const steps = { before: model.step, after: own.step };
    const require = (before: Value, after: Value, lane: number, ownLane: number): void => {
      if (plain(before) === plain(after)) return;
      this.queue.push({ before, after, parent, reader: { steps, lane, ownLane }, way: undefined, assumed: undefined });
    };
    for (let at = 0; at < expected.mask.length; at++)
      require(expected.mask[at], found.mask[at], MASK_STATE, MASK_STATE);
    if (!this.isNew(parent, own, model)) return true;
    for (let lane = 0; lane < model.inputs.length; lane++)
      require(model.inputs[lane], own.inputs[order[lane] ?? lane], lane, order[lane] ?? lane);
    return true;
  }

  private carryBack(parent: Claim, expected: Plain, found: Plain): boolean {
    const time = Math.max(expected.time, found.time);
    if (time % 2 === 1) {
      // One side depends on an effect that ran after the other was settled. Only an undefined original excuses that.
      if (expected.time === time) return false;
      this.queue.push({
        before: expected,
        after: lost(found),
        parent,
        reader: undefined,
        way: undefined,
        assumed: undefined,
      });
      return true;
    }
    if (this.isExhausted) return false;
    const segment = this.segments[time / 2];
    const isThreads = (value: Plain): value is Merge =>
      value.kind === "merge" && value.segment === segment && value.isMasked;
    const needsThreads = isThreads(expected) || isThreads(found);
    for (const way of [...segment.entries, ...segment.wakes]) {
      if (needsThreads && "carriesThreads" in way && !way.carriesThreads) continue;
      const before = this.rewinder.rewind(expected, way);
      const after = this.rewinder.rewind(found, way);
      if (plain(before) !== plain(after))
        this.queue.push({ before, after, parent, reader: undefined, way, assumed: undefined });
    }
    return true;
  }
}

/** Whether the value comes from an instruction that is already reported, so that nothing that reads it is. */
function isExcused(value: Plain): boolean {
  if (value.kind === "lost") return isExcused(plain(value.was));
  return value.kind === "computed" && value.computation.step.signature === UNMATCHED;
}
