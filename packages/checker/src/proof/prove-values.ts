import type { Target } from "@ssara/mir-ir";
import type { ErrorList } from "../check-error.js";
import type { Segment } from "../code/segments.js";
import type { Both, Side } from "../code/side.js";
import { steps, Trait } from "../code/step.js";
import { checkEarlyLoads } from "../early-loads.js";
import { scratch } from "../store/arena.js";
import { itemAt, type List, lengthOf, listOf } from "../store/lists.js";
import { MaskBits } from "../waves/mask-bits.js";
import { findSleeps } from "../waves/sleeps.js";
import { IdleThreads, markWholeWaveSteps } from "../waves/whole-wave.js";
import { type Claim, claims, NO_CLAIM } from "./claims.js";
import { claimEffects } from "./effect-claims.js";
import { Explainer } from "./explain.js";
import { Frontiers } from "./frontiers.js";
import { Interpreter } from "./interpreter.js";
import { Prover } from "./prover.js";
import { claimQuads } from "./quad-claims.js";
import { Rewinder } from "./rewinder.js";

/** The terms that a proof may write anew: a floor, and so many more for each instruction. */
const LEAST_REWRITES = 100_000;
const REWRITES_PER_STEP = 20;

/** Shows that each pair of effects reads equal values, or reports where it may not. */
export function proveValues(sides: Both<Side>, segments: readonly Segment[], target: Target, errors: ErrorList): void {
  markWholeWaveSteps(sides.before, segments);
  markWholeWaveSteps(sides.after, segments);
  const sleepers = segments.some((segment) => steps.has(segment.lastStep("before"), Trait.SwitchesThreads))
    ? findSleeps(segments, new MaskBits(sides.before, segments, target))
    : [];
  const stepCount = segments.reduce((count, segment) => count + lengthOf(segment.steps.after), 0);
  const guarded = findReservedResults(sides.before, segments);
  const entering = scratch(sides.before.machine.count);
  const frontiers = new Frontiers(segments);
  const interpret = (side: Side): Interpreter =>
    new Interpreter(side, frontiers, new IdleThreads(side, segments, target), guarded, entering);
  const interpreters = { before: interpret(sides.before), after: interpret(sides.after) };

  const firstClaim = claims.count;
  const peers = claimEffects(segments, interpreters, guarded);
  if (sleepers.length > 0) claimQuads(segments, sleepers, interpreters, target);
  const budget = LEAST_REWRITES + REWRITES_PER_STEP * stepCount;
  const prover = new Prover(segments, new Rewinder(segments, interpreters), sides, budget);
  let explainer: Explainer | undefined;
  const goesOnAfter = (claim: Claim): boolean => {
    const refuted = errors.isFull ? NO_CLAIM : prover.refute(claim);
    if (!refuted) return !errors.isFull;
    explainer ??= new Explainer(sides, interpreters.after, segments, errors);
    explainer.report(refuted, prover.isExhausted);
    return !prover.isExhausted;
  };
  for (let claim = firstClaim, end = claims.count; claim < end; claim++) if (!goesOnAfter(claim)) return;
  for (const claim of peers.unproved(prover)) if (!goesOnAfter(claim)) return;
  checkEarlyLoads(segments, prover.pairedLoads.finish(), errors);
}

/** The guarded locations that the original's moves and computations write. */
function findReservedResults({ machine }: Side, segments: readonly Segment[]): List {
  const guarded = new Set<number>();
  for (const segment of segments) {
    const code = segment.steps.before;
    for (let at = 0; at < lengthOf(code); at++) {
      const step = itemAt(code, at);
      if (steps.has(step, Trait.Effect)) continue;
      const writes = steps.writes[step];
      for (let lane = 0; lane < lengthOf(writes); lane++)
        if (machine.isGuarded(itemAt(writes, lane))) guarded.add(itemAt(writes, lane));
    }
  }
  return listOf([...guarded]);
}
