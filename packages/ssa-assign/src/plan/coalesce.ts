import {
  type Block,
  blockFrequencies,
  divergence,
  NO_NUMBERS,
  Role,
  StepFlag,
  type Steps,
} from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { type Job, NONE } from "../job.js";
import { readTime } from "./lifetimes.js";
import type { Prices } from "./prices.js";
import type { Hint, WebSet } from "./webs.js";

/** Joins values into webs wherever a tuple, a tie or a PHI would otherwise need a move, the most frequent first. */
export class Coalescer {
  private readonly steps: Steps;
  private readonly values: Int32Array;
  private readonly frequencies: Float64Array;
  private readonly hints: Hint[] = [];
  /** Places for the copies that remain, which are reserved once no join can need them: a value, a distance, and two times. */
  private readonly copies: number[] = [];

  /**
   * @param prices By bank index. With them, copies join values too, and no join is made that does not pay.
   * @param isLasting Whether a value lives too long to be joined to brief ones, for a tuple that is built so often.
   */
  constructor(
    private readonly job: Job,
    private readonly set: WebSet,
    private readonly prices: readonly (Prices | undefined)[],
    private readonly isLasting: (value: number, frequency: number) => boolean,
  ) {
    this.steps = job.steps;
    this.values = job.values;
    this.frequencies = job.context.get(blockFrequencies);
  }

  run(): void {
    const { set, frequencies, copies } = this;
    const { context, model } = this.job;
    for (const block of context.fn.blocks) this.addDefinitions(block);
    if (this.job.inFlight.size > 0) this.joinFlights();
    // No move can reach the threads that sleep through a block, so its edges must need none.
    const sleep = context.get(divergence);
    for (const block of context.fn.blocks) if (sleep.isSealed(block)) this.joinEdges(block);
    for (const block of context.fn.blocks.toSorted((a, b) => frequencies[b.index] - frequencies[a.index])) {
      for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++)
        this.joinOperands(step, frequencies[block.index]);
      this.joinEdges(block);
    }
    for (let at = 0; at < copies.length; at += 4) set.reserve(copies[at], copies[at + 1], copies.slice(at + 2, at + 4));
    for (const hint of this.hints) set.addHint(hint);
  }

  private addDefinitions(block: Block): void {
    const { job, set } = this;
    const { model, pools } = job;
    const { uses, defs, lanes, widths } = this.steps;
    for (const { value } of model.mergesOf(block)) {
      if (set.webOf[value]) continue;
      const regClass = job.classOf(value);
      const first = model.lanes.baseOf(model.lanes.registerOf(value));
      set.add(first, regClass.lanes, pools[regClass.bank.index].startsOf(regClass));
    }
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++)
      for (let def = defs[step]; def < uses[step + 1]; def++) set.add(lanes[def], widths[def], job.startsOf(def));
  }

  /** A value in flight must not move, so what passes it on comes before all else, and next the copies that end it. */
  private joinFlights(): void {
    const { set, steps, values } = this;
    const { context, model, inFlight } = this.job;
    const { lanes, widths, ties } = steps;
    const arrivals: [result: number, input: number, size: number][] = [];
    for (const block of context.fn.blocks) {
      for (const { value, inputs } of model.mergesOf(block))
        for (const input of inputs) if (inFlight.has(input)) set.join(value, input, 0, 1);
      for (let step = model.firstStepOf(block); step <= model.lastStepOf(block); step++) {
        for (let use = steps.uses[step]; use < steps.defs[step]; use++) {
          const isCopy = steps.flags[step] & StepFlag.Copy && steps.defs[step] < steps.uses[step + 1];
          const def = isCopy ? steps.defs[step] : ties[use];
          for (let at = 0; def >= 0 && steps.banks[def] === steps.banks[use] && at < widths[use]; at++) {
            const [result, input] = [lanes[def] + at, values[lanes[use] + at]];
            if (inFlight.has(isCopy ? result : input)) set.join(result, input, 0, widths[use]);
            else if (isCopy && input >= 0) arrivals.push([result, input, widths[use]]);
          }
        }
      }
    }
    const webs = new Set([...inFlight].map((value) => set.webOf[value]));
    for (const [result, input, size] of arrivals.filter(([, source]) => webs.has(set.webOf[source])))
      set.join(result, input, 0, size);
  }

  private joinOperands(step: number, weight: number): void {
    const { uses, defs, roles, ties, hosts, flags } = this.steps;
    const { preferredUnits, preferredTies } = this.job.context.target;
    if (flags[step] & StepFlag.Loose) return;
    for (let operand = uses[step]; operand < uses[step + 1]; operand++) {
      if (operand < defs[step] && ties[operand] >= 0) this.joinTie(step, operand, weight);
      else if (roles[operand] === Role.Read && hosts[operand] < 0) this.joinTuple(step, operand, weight);
      if (preferredUnits) this.hintEncoding(operand, weight);
    }
    if (preferredTies && defs[step] + 1 === uses[step + 1]) this.hintTies(step, weight);
    if (flags[step] & StepFlag.Copy) this.joinCopy(step, weight);
  }

  private joinTuple(step: number, use: number, weight: number): void {
    const { job, set, steps, values, isLasting } = this;
    const lane = steps.lanes[use];
    const width = steps.widths[use];
    if (values[lane] === lane) {
      set.constrain(lane, 0, job.startsOf(use));
      return;
    }
    let hasBrief = false;
    for (let at = lane; at < lane + width && !hasBrief; at++)
      hasBrief = values[at] >= 0 && !isLasting(values[at], weight);
    // A value that ends here is less likely to have other tuples to serve.
    let anchor = -1;
    for (let at = width - 1; at >= 0; at--) {
      const value = values[lane + at];
      if (value < 0 || (hasBrief && isLasting(value, weight))) continue;
      if (anchor < 0 || steps.endsAt(step, value) || !steps.endsAt(step, values[lane + anchor])) anchor = at;
    }
    if (anchor < 0 || !set.constrain(values[lane + anchor], anchor, job.startsOf(use))) return;
    const base = values[lane + anchor];
    const size = job.classOf(lane).lanes;
    for (let at = 0; at < width; at++) {
      const value = values[lane + at];
      // An undefined lane needs its place only to keep an early clobber out of it.
      if (value < 0 ? !this.hasEarlyClobber(step) : at === anchor) continue;
      if (value >= 0 && !(hasBrief && isLasting(value, weight)) && set.join(base, value, at - anchor, size)) continue;
      this.copies.push(base, at - anchor, readTime(step), readTime(step));
    }
  }

  private hasEarlyClobber(step: number): boolean {
    const { uses, defs, roles } = this.steps;
    return roles.subarray(defs[step], uses[step + 1]).some((role) => role & Role.Early);
  }

  private joinTie(step: number, use: number, weight: number): void {
    const { lanes, widths, roles, ties } = this.steps;
    const result = lanes[ties[use]];
    this.set.constrain(result, 0, this.job.startsOf(use));
    for (let at = 0; at < widths[use]; at++) {
      const value = roles[use] === Role.Read ? this.values[lanes[use] + at] : NONE;
      if (value >= 0 && this.join(result, value, at, widths[use], weight)) continue;
      this.copies.push(result, at, readTime(step), readTime(step));
      if (value >= 0) this.hintPair(result + at, value, weight);
    }
  }

  private joinEdges(block: Block): void {
    const { frequencies } = this;
    const { model } = this.job;
    const time = readTime(model.lastStepOf(block));
    for (const next of block.successors) {
      const merges = model.mergesOf(next);
      if (merges.length === 0) continue;
      const edge = next.predecessors.indexOf(block);
      const weight = Math.min(frequencies[block.index], frequencies[next.index]);
      for (const { value, inputs } of merges) {
        if (inputs[edge] < 0 || this.join(value, inputs[edge], 0, 1, weight)) continue;
        this.copies.push(value, 0, time, time + 1);
        this.hintPair(value, inputs[edge], weight);
      }
    }
  }

  private joinCopy(step: number, weight: number): void {
    const { uses, defs, lanes, widths, banks } = this.steps;
    const own = uses[step];
    const value = own < uses[step + 1] ? this.values[lanes[own]] : NONE;
    if (value < 0) return;
    const unit = this.job.copiedUnit(step);
    const def = defs[step];
    if (unit !== NONE)
      this.hints.push({ value, partner: NONE, units: [unit], weight: weight * widths[own], isFixed: true });
    else if (def > own && def < uses[step + 1] && banks[def] === banks[own]) {
      if (this.prices[banks[def]] && widths[def] === 1 && this.join(lanes[def], value, 0, 1, weight)) return;
      this.hintPair(lanes[def], value, weight * widths[def]);
    }
  }

  private join(first: number, second: number, distance: number, size: number, weight: number): boolean {
    const { set } = this;
    const prices = this.prices[this.job.banks[first]];
    const a = set.webOf[first];
    const b = set.webOf[second];
    if (!prices || !a || !b) return set.join(first, second, distance, size);
    if (a !== b) {
      if (!prices.favourJoining(a, b, weight) || !set.join(first, second, distance, size)) return false;
      prices.noteJoin(a, b);
    }
    // In case the web is taken apart again.
    this.hintPair(first, second, weight);
    return true;
  }

  private hintPair(first: number, second: number, weight: number): void {
    this.hints.push(
      { value: first, partner: second, units: NO_NUMBERS, weight, isFixed: false },
      { value: second, partner: first, units: NO_NUMBERS, weight, isFixed: false },
    );
  }

  private hintEncoding(operand: number, weight: number): void {
    const { context, code, pools } = this.job;
    const { lanes, banks, owners, indices } = this.steps;
    const value = this.values[lanes[operand]];
    if (value < 0 || pools[banks[operand]].bank.masked) return;
    const units = context.target.preferredUnits?.(code.instrAt(owners[operand]), indices[operand]);
    if (units) this.hints.push({ value, partner: NONE, units, weight: weight * Cost.SHORT_ENCODING, isFixed: false });
  }

  /** A result can take the register of an input that ends here. */
  private hintTies(step: number, weight: number): void {
    const { steps, job } = this;
    const { owners, lanes } = steps;
    const def = steps.defs[step];
    const indices = job.context.target.preferredTies?.(job.code.instrAt(owners[def]));
    for (let use = steps.uses[step]; indices && use < def; use++) {
      const value = this.values[lanes[use]];
      if (owners[use] === owners[def] && indices.includes(steps.indices[use]) && steps.endsAt(step, value))
        this.hintPair(lanes[def], value, weight * Cost.SHARED_REGISTER);
    }
  }
}
