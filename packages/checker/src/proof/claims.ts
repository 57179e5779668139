import type { Edge, Segment, Sleep } from "../code/segments.js";
import type { Both } from "../code/side.js";
import { NONE, type Step } from "../code/step.js";
import type { Interpreter } from "./interpreter.js";
import { compute, plain, type Result, resultOf, resultTime, undefinedBy, type Value } from "./values.js";

/** In {@link Reader.lane}: the claim is about a reserved register, or about the execution mask. */
export const RESERVED_STATE = -1;
export const MASK_STATE = -2;

/** One lane that a pair of instructions reads. */
export interface Reader {
  readonly steps: Both<Step>;
  /** The position in the original's {@link Step.reads}, and in those of the allocated step. */
  readonly lane: number;
  readonly ownLane: number;
}

/** That the allocated function has the original's value, unless that is undefined. */
export interface Claim extends Both<Value> {
  /** The claim that this one helps to prove. */
  readonly parent: Claim | undefined;
  /** The instructions that read the values, if it is about their inputs. */
  readonly reader: Reader | undefined;
  /** The way along which the parent was carried back, if it was. */
  readonly way: Edge | Sleep | undefined;
  /** The pair that the prover first took as equal for its sake. */
  assumed: [member: { partner: object | undefined }, partner: object] | undefined;
}

/** Runs both functions in step, and collects what must hold for their effects to be the same. */
export function collectClaims(
  segments: readonly Segment[],
  { before, after }: Both<Interpreter>,
  guarded: ReadonlySet<number>,
): Claim[] {
  const claims: Claim[] = [];
  const claim = (expected: Value, found: Value, reader: Reader | undefined): void => {
    claims.push({ before: expected, after: found, parent: undefined, reader, way: undefined, assumed: undefined });
  };

  /** Reserved registers are read unseen, so they must agree at every effect. These were written since the last. */
  const unsettled = new Map<number, Partial<Both<Step>>>();
  const settle = (): void => {
    for (const [location, writers] of unsettled) {
      const step = writers.after ?? writers.before;
      if (!step) continue;
      const steps = { before: writers.before ?? step, after: step };
      claim(before.read(location), after.read(location), { steps, lane: RESERVED_STATE, ownLane: RESERVED_STATE });
    }
    unsettled.clear();
  };

  const runToEffect = (interpreter: Interpreter, steps: readonly Step[], start: number): number => {
    let at = start;
    for (; at < steps.length && steps[at].kind !== "effect"; at++) {
      const step = steps[at];
      interpreter.run(step);
      for (const location of step.writes) {
        if (guarded.has(location))
          unsettled.set(location, { ...unsettled.get(location), [interpreter.side.name]: step });
      }
    }
    return at;
  };

  const runEffect = (segment: Segment, steps: Both<Step>): void => {
    const [expected, found] = [before.inputsOf(steps.before), after.inputsOf(steps.after)];
    steps.before.reads.forEach((location, lane) => {
      if (!segment.hasThreads && before.side.locations.isMasked(location)) expected[lane] = undefinedBy(undefined);
    });
    if (expected.some((value, lane) => value !== plain(found[lane])))
      claim(
        resultOf(compute(steps.before, expected), 0, NONE),
        resultOf(compute(steps.after, found), 0, NONE),
        undefined,
      );
    before.forget(steps.before);
    after.forget(steps.after);
    steps.before.writes.forEach((location, lane) => {
      const result: Result = { kind: "result", time: resultTime(segment), steps, lane };
      before.write(location, result);
      after.write(steps.after.writes[lane], result);
    });
  };

  for (const segment of segments) {
    const { steps } = segment;
    before.enter(segment);
    after.enter(segment);
    for (let original = 0, own = 0; ; original++, own++) {
      original = runToEffect(before, steps.before, original);
      own = runToEffect(after, steps.after, own);
      if (unsettled.size > 0) settle();
      if (original === steps.before.length) break;
      runEffect(segment, { before: steps.before[original], after: steps.after[own] });
    }
    before.leave();
    after.leave();
  }
  return claims;
}
