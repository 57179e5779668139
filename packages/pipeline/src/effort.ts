import {
  type Analysis,
  cycleEstimate,
  FunctionContext,
  FunctionError,
  type MachineFunction,
  type Pass,
  type Target,
} from "@ssara/mir-ir";
import type { Strategy } from "./passes.js";

/** The highest {@link PipelineOptions.effort}. */
export const MAX_EFFORT = 3;

/** The changes to the usual strategy that are tried, each from an effort on. */
const CHANGES: readonly (readonly [effort: number, change: Strategy])[] = [
  [2, { choosesOccupancy: false }],
  [2, { spillWorth: 1 / 4 }],
  [2, { slack: 0.25 }],
  [2, { slack: 0 }],
  [2, { hidesLatency: false }],
  [2, { reorders: false }],
  [3, { recomputes: false }],
  [3, { spillWorth: 4 }],
  [3, { spillWorth: 0 }],
  [3, { withinTier: true }],
  [3, { maxOverhead: 0 }],
  [3, { maxOverhead: 0.08 }],
];

/** What {@link cheapestPasses} needs to try a strategy. */
export interface Trial {
  readonly targetFor: (fn: MachineFunction) => Target;
  readonly analyses: readonly Analysis<unknown>[] | undefined;
  readonly passesOf: (strategy: Strategy) => Pass[];
}

/**
 * The passes that give a function the fewest estimated cycles. Each change is tried on a copy of the function, on top
 * of those that have paid so far.
 */
export function cheapestPasses(fn: MachineFunction, effort: number, trial: Trial): Pass[] {
  const { passesOf } = trial;
  const cyclesWith = (strategy: Strategy): number => {
    const copy = fn.clone();
    const context = new FunctionContext(copy, trial.targetFor(copy), { analyses: trial.analyses });
    try {
      for (const pass of passesOf(strategy)) context.run(pass);
    } catch (error) {
      // If no strategy fits the budget, the run on the function itself reports why.
      if (error instanceof FunctionError) return Infinity;
      throw error;
    }
    return context.get(cycleEstimate).total;
  };
  const changes = CHANGES.filter(([least]) => effort >= least);
  let best = { strategy: {}, cycles: changes.length > 0 ? cyclesWith({}) : 0 };
  for (const [, change] of changes) {
    const strategy = { ...best.strategy, ...change };
    const cycles = cyclesWith(strategy);
    if (cycles < best.cycles) best = { strategy, cycles };
  }
  return passesOf(best.strategy);
}
