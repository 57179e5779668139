import type { Instruction } from "@ssara/mir-ir";
import type { ErrorList } from "../check-error.js";
import type { Segment, Way } from "../code/segments.js";
import type { Both, Side } from "../code/side.js";
import { NO_STEP, type Step, steps, Trait } from "../code/step.js";
import { toArray } from "../store/lists.js";
import { type Claim, claims, MASK_STATE, NO_SEGMENT, RESERVED_STATE } from "./claims.js";
import { describeValue, describeWay, partAt, quoteStep } from "./describe.js";
import type { Interpreter } from "./interpreter.js";
import { Kind, values } from "./values.js";

/** How many steps of a value's history a message shows, from each end. */
const HISTORY_ENDS = 3;

function findsLostValue(claim: Claim): boolean {
  return values.plainKind(claims.after[claim]) === Kind.Lost;
}

/** Turns refuted claims into errors, one for each instruction at fault. */
export class Explainer {
  private readonly reported = new Set<Instruction>();
  private readonly twins = new Map<Step, Step>();
  private readonly places = new Map<Step, Segment>();

  constructor(
    private readonly sides: Both<Side>,
    private readonly interpreter: Interpreter,
    private readonly segments: readonly Segment[],
    private readonly errors: ErrorList,
  ) {
    for (const segment of segments) this.survey(segment);
  }

  report(refuted: Claim, isGivenUp: boolean): void {
    const { sides, segments } = this;
    const chain = this.blame(refuted);
    const [read] = chain;
    const reader = claims.reader[read];
    if (!reader || this.reported.has(steps.instrOf(reader))) return;
    this.reported.add(steps.instrOf(reader));
    const last = chain[chain.length - 1];
    const original = partAt(sides.before, claims.model[read], "reads", claims.lane[read]);
    const wanted = describeValue(claims.before[last], sides.before, segments);
    const expected = original ? `${original.name}, which is ${wanted}` : wanted;
    const off = claims.segment[read] === NO_SEGMENT ? NO_STEP : segments[claims.segment[read]].lastStep("after");
    const cause = off
      ? `it also reads the threads that ${quoteStep(off)} switches off, and they have missed every write since`
      : this.causeOf(chain, refuted);
    const isLate = findsLostValue(refuted) && !findsLostValue(last);
    const found = describeValue(isLate ? values.lost(claims.after[last]) : claims.after[last], sides.after, segments);
    const details = { expected, found, origin: this.historyOf(chain), ...(cause && { cause }) };
    const ending = isGivenUp ? "; the proof grew without end here, so nothing further was checked" : "";
    this.errors.add("value", steps.instrOf(reader), this.reasonOf(reader, claims.ownLane[read]) + ending, details);
  }

  /** The way along which a claim's parent was carried back, if it was. */
  private wayOf(claim: Claim): Way | undefined {
    if (claims.reader[claim] || claims.segment[claim] === NO_SEGMENT) return undefined;
    return this.segments[claims.segment[claim]].wayAt(claims.way[claim]);
  }

  private historyOf(chain: readonly Claim[]): string[] {
    const history: string[] = [];
    for (const claim of chain) {
      const way = this.wayOf(claim);
      const passage = way && describeWay(way);
      if (passage) history.push(passage);
      for (let value = claims.after[claim]; values.kind[value] === Kind.Moved; value = values.source[value])
        history.push(quoteStep(values.step[value]));
    }
    const hidden = history.length - 2 * HISTORY_ENDS;
    if (hidden > 1) history.splice(HISTORY_ENDS, hidden, `${hidden} more copies and edges`);
    return history;
  }

  /**
   * The claims from the read that is to blame down to where its values differ. The proof goes on into any two
   * computations with one opcode, so the fault is where it first left a pair that are plainly the same instruction.
   */
  private blame(refuted: Claim): Claim[] {
    const chain: Claim[] = [];
    for (let claim = refuted; claim; claim = claims.parent[claim]) chain.push(claim);
    chain.reverse();
    let start = 0;
    let end = chain.length;
    let mover: number | undefined;
    for (let at = 1; at < end; at++) {
      const reader = claims.reader[chain[at]];
      if (!reader) continue;
      const twin = this.twins.get(reader);
      if (steps.signature[reader] < 0 || (twin && twin !== claims.model[chain[at]])) end = at;
      else start = at;
      if (start === at && this.hasMovedReader(chain[at])) mover = at;
    }
    // A value of the wrong time is the fault of the instruction that left its time, not of those that made the value.
    return mover !== undefined && findsLostValue(refuted) ? chain.slice(mover, mover + 1) : chain.slice(start, end);
  }

  private hasMovedReader(claim: Claim): boolean {
    return this.places.get(claims.model[claim]) !== this.places.get(claims.reader[claim]);
  }

  /** The instruction that stands in the wrong place, if one does, and why that is wrong. */
  private causeOf(chain: readonly Claim[], refuted: Claim): string | undefined {
    const model = claims.model[chain[0]];
    const moved =
      this.hasMovedReader(chain[0]) &&
      `this instruction has moved: the original has ${quoteStep(model)} in bb.${steps.instrOf(model).block?.number}`;
    if (moved && findsLostValue(refuted)) {
      return `${moved}. A thread that is switched off in between needs the input as it was then, but the wave goes on and changes it`;
    }
    for (const claim of chain.toReversed()) {
      const missed = this.missedWrite(claim);
      if (missed)
        return `${quoteStep(missed)} runs while some threads that need its result are switched off, and does nothing for them`;
    }
    return moved || undefined;
  }

  /** A move or recomputation that the threads of a claim sleep through, though it makes their value or lies on their way. */
  private missedWrite(claim: Claim): Step {
    const way = this.wayOf(claim);
    const merge = values.plain[claims.after[claims.parent[claim]]];
    if (!way?.region || values.kind[merge] !== Kind.Merge) return NO_STEP;
    const value = this.interpreter.inputOf(values.place[merge], way.to.entries[0]);
    const kind = values.kind[value];
    if (kind !== Kind.Moved && kind !== Kind.Computed) return NO_STEP;
    const step = values.step[kind === Kind.Moved ? value : values.source[value]];
    const segment = this.places.get(step);
    if (!segment || !way.region.has(segment) || this.twins.has(step)) return NO_STEP;
    const makesValue = values.plain[value] === values.plain[claims.before[claim]];
    return makesValue || way.route.some(({ from }) => from === segment) ? step : NO_STEP;
  }

  /** Notes a segment's steps, and pairs its computations by rank, for each signature that both functions have equally often. */
  private survey(segment: Segment): void {
    const groups = new Map<number, Both<Step[]>>();
    for (const side of ["before", "after"] as const) {
      for (const step of toArray(segment.steps[side])) {
        this.places.set(step, segment);
        if (side === "after" && steps.peers[step]) this.twins.set(step, steps.partner[step]);
        if (!steps.has(step, Trait.Compute)) continue;
        const group = groups.get(steps.signature[step]) ?? { before: [], after: [] };
        groups.set(steps.signature[step], group);
        group[side].push(step);
      }
    }
    for (const { before, after } of groups.values()) {
      for (let at = 0; at < after.length && before.length === after.length; at++) this.twins.set(after[at], before[at]);
    }
  }

  private reasonOf(step: Step, lane: number): string {
    if (lane === RESERVED_STATE) return "a reserved register does not get the value that the original gives it";
    if (lane === MASK_STATE) return "the result depends on the execution mask, which is not the original's here";
    const { name = "an input", isIdle = false } = partAt(this.sides.after, step, "reads", lane) ?? {};
    return `${name} may hold the wrong value${isIdle ? " in threads that only whole-wave code switches on" : ""}`;
  }
}
