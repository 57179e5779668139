import { type Block, blockFrequencies, type DualIssue, zeros } from "@ssara/mir-ir/internal";
import { type Job, NONE } from "../job.js";

/** An instruction looks for its partner among so many before it that could have one. Each takes a bit of a word. */
const WINDOW = 16;

/** A wish that the numbers of two values' registers differ modulo a period. */
export interface Repulsion {
  readonly value: number;
  readonly partner: number;
  readonly period: number;
  /** How often it matters. */
  readonly weight: number;
}

interface Candidate {
  /** How many candidates come before it. */
  readonly number: number;
  readonly form: DualIssue;
  /** By port. */
  readonly values: readonly number[];
}

/** Pairs instructions that could issue together, and lists what that needs of their registers, from both sides. */
export function pairForDualIssue(job: Job): Repulsion[] {
  if (!job.context.target.dualIssueOf) return [];
  const pairing = new Pairing(job);
  const frequencies = job.context.get(blockFrequencies);
  for (const block of job.context.fn.blocks) pairing.visit(block, frequencies[block.index]);
  return pairing.repulsions;
}

class Pairing {
  readonly repulsions: Repulsion[] = [];
  private count = 0;
  /** By value, the candidates that it depends on: bit 0 is the last one at its definition, bit 1 the one before. */
  private readonly ancestors: Int32Array;
  /** By value, how many candidates there had been at its definition. */
  private readonly counts: Int32Array;

  constructor(private readonly job: Job) {
    this.ancestors = zeros(job.values.length);
    this.counts = zeros(job.values.length);
  }

  visit(block: Block, weight: number): void {
    const { model, steps } = this.job;
    const open: Candidate[] = [];
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++) {
      let ancestors = this.ancestorsOf(step);
      const candidate = this.candidateAt(step);
      if (candidate) {
        while (open.length > 0 && this.count - open[0].number > WINDOW) open.shift();
        const at = open.findIndex(
          (other) => !((ancestors >> (this.count - 1 - other.number)) & 1) && mayPair(other, candidate),
        );
        if (at < 0) open.push(candidate);
        else this.keepApart(open.splice(at, 1)[0], candidate, weight);
        ancestors = (ancestors << 1) | 1;
        this.count++;
      }
      for (let def = steps.defs[step]; def < steps.uses[step + 1]; def++) {
        this.ancestors.fill(ancestors, steps.lanes[def], steps.lanes[def] + steps.widths[def]);
        this.counts.fill(this.count, steps.lanes[def], steps.lanes[def] + steps.widths[def]);
      }
    }
  }

  private ancestorsOf(step: number): number {
    const { steps, values } = this.job;
    let ancestors = 0;
    for (let use = steps.uses[step]; use < steps.defs[step]; use++) {
      for (let lane = steps.lanes[use]; lane < steps.lanes[use] + steps.widths[use]; lane++) {
        const age = values[lane] < 0 ? WINDOW : this.count - this.counts[values[lane]];
        if (age < WINDOW) ancestors |= this.ancestors[values[lane]] << age;
      }
    }
    return ancestors;
  }

  private candidateAt(step: number): Candidate | undefined {
    const { context, steps, values } = this.job;
    const instr = steps.firsts[step] === steps.lasts[step] ? this.job.firstOf(step) : undefined;
    const form = instr && context.target.dualIssueOf?.(instr);
    if (!form) return undefined;
    const valueAt = (index: number): number => {
      for (let at = steps.uses[step]; at < steps.uses[step + 1]; at++)
        if (steps.indices[at] === index) return values[steps.lanes[at]];
      return NONE;
    };
    return { number: this.count, form, values: form.operands.map(valueAt) };
  }

  private keepApart(first: Candidate, second: Candidate, weight: number): void {
    for (const [port, period] of first.form.periods.entries()) {
      const [a, b] = [first.values[port], second.values[port]];
      if (a < 0 || b < 0) continue;
      this.repulsions.push({ value: a, partner: b, period, weight }, { value: b, partner: a, period, weight });
    }
  }
}

function mayPair(first: Candidate, second: Candidate): boolean {
  return (
    (first.form.mayLead || second.form.mayLead) &&
    first.values.every((value, port) => value < 0 || value !== second.values[port])
  );
}
