import { REGISTER_NAMES, StepFlag } from "@ssara/mir-ir/internal";
import { type Job, NONE } from "../job.js";
import { firstEndingFrom, readTime, type Segments } from "./lifetimes.js";

/** A fixed register that holds a copy of a value just for the next instruction to read, as a shift's count does. */
export interface Loan {
  readonly unit: number;
  readonly value: number;
}

/**
 * Finds the loans, by the step of the copy and by that of the reader. The value may be in that very register all along,
 * so those two moments are cut out of its lifetime. No other value can live only then.
 */
export function findLoans(job: Job, lifetimes: readonly (Segments | undefined)[]): Map<number, Loan> {
  const { steps, values, code } = job;
  const { target } = job.context;
  const loans = new Map<number, Loan>();
  for (let copy = 0; copy < steps.count && !target.mask; copy++) {
    const use = steps.uses[copy];
    const reader = copy + 1;
    const unit = steps.defs[copy] > use && steps.widths[use] === 1 ? job.copiedUnit(copy) : NONE;
    if (unit === NONE || steps.flags[reader] & StepFlag.LeavesBlock) continue;
    const value = values[steps.lanes[use]];
    const segments = lifetimes[value];
    const { before, after, early, clobbered } = steps.fixed[reader];
    if (!segments || steps.endsAt(copy, value) || steps.firsts[reader] !== steps.lasts[reader]) continue;
    if (!before.includes(unit) || after.includes(unit) || early.includes(unit) || clobbered.includes(unit)) continue;
    if (steps.lanes.subarray(steps.uses[reader], steps.defs[reader]).some((lane) => values[lane] === value)) continue;
    // The copy must be one that vanishes if the value is there.
    const name = REGISTER_NAMES.names[code.values[code.firstOperands[steps.firsts[copy]]]];
    if (!job.startsOf(use).has(unit) || target.registerName(steps.classOf(use), unit) !== name) continue;
    segments.splice(firstEndingFrom(segments, readTime(reader)) + 1, 0, readTime(copy), readTime(reader) + 1);
    loans.set(copy, { unit, value }).set(reader, { unit, value });
  }
  return loans;
}
