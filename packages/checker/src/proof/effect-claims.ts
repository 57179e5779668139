import type { Segment } from "../code/segments.js";
import type { Both } from "../code/side.js";
import { NO_STEP, type Step, steps, Trait } from "../code/step.js";
import { scratch } from "../store/arena.js";
import { EMPTY, itemAt, type List, lengthOf, setItem, toArray } from "../store/lists.js";
import { claims, NO_CLAIM, RESERVED_STATE } from "./claims.js";
import type { Interpreter } from "./interpreter.js";
import { claimInputs, Peers } from "./peers.js";
import { NO_VALUE, values } from "./values.js";

/**
 * Runs both functions in step, and adds the claims that must hold for their effects to be the same.
 *
 * @param guarded The reserved locations that the original's moves and computations write.
 */
export function claimEffects(segments: readonly Segment[], interpreters: Both<Interpreter>, guarded: List): Peers {
  const runner = new PairRunner(interpreters, guarded);
  for (const segment of segments) runner.run(segment);
  return runner.peers;
}

class PairRunner {
  readonly peers = new Peers();
  /** By physical location, 1 if it is among the guarded ones. */
  private readonly isWatched: Int32Array;
  /** Reserved registers are read unseen, so they must agree at every effect. These steps have written them since the last. */
  private readonly unsettled = new Map<number, { before: Step; after: Step }>();
  /** By the original's effect, once either function has run it: the inputs that it had there, and the first of its results. */
  private readonly firstInputs = scratch(steps.count);
  private readonly firstResults = scratch(steps.count);

  constructor(
    private readonly interpreters: Both<Interpreter>,
    private readonly guarded: List,
  ) {
    this.isWatched = scratch(interpreters.before.side.machine.count);
    for (const location of toArray(guarded)) this.isWatched[location] = 1;
  }

  run(segment: Segment): void {
    const { before, after } = this.interpreters;
    const code = segment.steps;
    before.enter(segment);
    after.enter(segment);
    for (let original = 0, own = 0; ; original++, own++) {
      original = this.runToEffect(before, code.before, original);
      own = this.runToEffect(after, code.after, own);
      if (this.unsettled.size > 0) this.settle();
      if (original === lengthOf(code.before)) break;
      const model = itemAt(code.before, original);
      const step = itemAt(code.after, own);
      this.runEffect(segment, before, model, model);
      this.runEffect(segment, after, step, steps.partner[step]);
    }
    before.leave();
    after.leave();
  }

  private runToEffect(interpreter: Interpreter, code: List, start: number): number {
    let at = start;
    for (; at < lengthOf(code); at++) {
      const step = itemAt(code, at);
      if (steps.has(step, Trait.Effect)) break;
      interpreter.run(step);
      if (this.guarded !== EMPTY) this.noteReservedWrites(step, interpreter.side.name);
    }
    return at;
  }

  private noteReservedWrites(step: Step, side: keyof Both<Step>): void {
    const { isWatched, unsettled } = this;
    const writes = steps.writes[step];
    for (let at = 0; at < lengthOf(writes); at++) {
      const location = itemAt(writes, at);
      if (location >= isWatched.length || !isWatched[location]) continue;
      const writers = unsettled.get(location) ?? { before: NO_STEP, after: NO_STEP };
      writers[side] = step;
      unsettled.set(location, writers);
    }
  }

  private settle(): void {
    const { before, after } = this.interpreters;
    for (const [location, writers] of this.unsettled) {
      const step = writers.after || writers.before;
      const claim = claims.add(before.read(location), after.read(location), NO_CLAIM);
      claims.setReaders(claim, writers.before || step, step, RESERVED_STATE, RESERVED_STATE);
    }
    this.unsettled.clear();
  }

  /** Effects may pass each other, so either function can be the first to run a pair. */
  private runEffect(segment: Segment, interpreter: Interpreter, step: Step, model: Step): void {
    const { firstInputs, firstResults } = this;
    const inputs = interpreter.readAll(steps.reads[step], step);
    const resultCount = lengthOf(steps.writes[model]);
    if (step === model && !segment.hasThreads) this.dropMasked(model, inputs);
    if (!firstResults[model] || steps.peers[model]) {
      const source = steps.peers[model] ? this.peers.add(step, model, inputs) : NO_VALUE;
      firstInputs[model] = inputs;
      firstResults[model] = values.count;
      for (let lane = 0; lane < resultCount; lane++) values.result(model, lane, segment, source);
    } else if (step === model) compare(model, inputs, firstInputs[model]);
    else compare(model, firstInputs[model], inputs);
    interpreter.forget(step);
    for (let lane = 0; lane < resultCount; lane++)
      interpreter.write(itemAt(steps.writes[step], lane), firstResults[model] + lane);
  }

  /** Where no thread is on, an effect reads no masked register. */
  private dropMasked(model: Step, inputs: List): void {
    const { locations } = this.interpreters.before.side;
    const reads = steps.reads[model];
    for (let lane = 0; lane < lengthOf(reads); lane++)
      if (locations.isMasked(itemAt(reads, lane))) setItem(inputs, lane, values.undefinedBy());
  }
}

function compare(model: Step, expected: List, found: List): void {
  let lane = 0;
  while (lane < lengthOf(expected) && itemAt(expected, lane) === values.plain[itemAt(found, lane)]) lane++;
  if (lane < lengthOf(expected))
    claimInputs(values.computation(model, expected, 0), values.computation(steps.partner[model], found, 0));
}
