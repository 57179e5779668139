import {
  type Block,
  blockFrequencies,
  type DemandModel,
  divergence,
  type FunctionContext,
  type Step,
  type StepOperand,
} from "@ssara/mir-ir";
import { readTime } from "./lifetimes.js";
import type { Hint, WebSet } from "./webs.js";

/** A shorter encoding is worth this much of a move. */
const ENCODING_WEIGHT = 0.25;
/** Of the two conditions for a shorter encoding, a shared register is the one less often met by chance. */
const TIE_WEIGHT = 0.3;

/** Joins values into webs wherever a tuple, a tie or a PHI would otherwise need a move, the most frequent first. */
export class Coalescer {
  private readonly frequencies: Float64Array;
  private readonly hints: Hint[] = [];
  /** Places for the copies that remain, which are reserved once no join can need them. */
  private readonly copies: { value: number; distance: number; start: number; end: number }[] = [];

  /** @param sets By bank index. */
  constructor(
    private readonly context: FunctionContext,
    private readonly model: DemandModel,
    private readonly sets: readonly WebSet[],
  ) {
    this.frequencies = context.get(blockFrequencies);
  }

  run(): void {
    const { context, model, frequencies } = this;
    const { lanes } = model;
    for (const block of context.fn.blocks) {
      for (const {
        operands: [result],
      } of block.phis()) {
        if (result.kind !== "virtual") continue;
        const regClass = lanes.classOf(result.register);
        this.sets[regClass.bank.index].add(lanes.baseOf(result.register), regClass);
      }
      for (const { defs } of model.stepsOf(block)) {
        for (let at = 0; at < defs.length; at++)
          this.sets[defs[at].regClass.bank.index].add(defs[at].lane, defs[at].regClass);
      }
    }
    // No move can reach the threads that sleep through a block, so its edges must need none.
    const sleep = context.get(divergence);
    for (const block of context.fn.blocks) if (sleep.isSealed(block)) this.joinEdges(block);
    for (const block of context.fn.blocks.toSorted((a, b) => frequencies[b.index] - frequencies[a.index])) {
      for (const step of model.stepsOf(block)) this.joinStep(step, frequencies[block.index]);
      this.joinEdges(block);
    }
    for (const { value, distance, start, end } of this.copies) this.setOf(value).reserve(value, distance, [start, end]);
    for (const hint of this.hints.sort((a, b) => b.weight - a.weight)) {
      const web = this.setOf(hint.value).webOf[hint.value];
      if (web?.hints) web.hints.push(hint);
      else if (web) web.hints = [hint];
    }
  }

  private setOf(value: number): WebSet {
    return this.sets[this.model.lanes.banks[value]];
  }

  private joinStep(step: Step, weight: number): void {
    const { uses, defs } = step;
    for (let at = 0; at < uses.length && !step.isLoose; at++) {
      const use = uses[at];
      if (use.tied) this.joinTie(step, use, use.tied, weight);
      else if (use.operand.isRead && !use.host) this.joinTuple(step, use);
      this.hintEncoding(use, weight);
    }
    for (let at = 0; at < defs.length; at++) this.hintEncoding(defs[at], weight);
    if (this.context.target.preferredTies && defs.length === 1) this.hintTies(step, weight);
    if (step.first?.opcode === "COPY" && step.first === step.last) this.hintCopy(step, weight);
  }

  private joinTuple(step: Step, { lane, regClass, operand }: StepOperand): void {
    const { lanes } = this.model;
    const { values } = lanes;
    const set = this.sets[regClass.bank.index];
    if (values[lane] === lane) {
      set.constrain(lane, 0, regClass);
      return;
    }
    // A value that ends here is less likely to have other tuples to serve.
    let anchor = -1;
    for (let at = regClass.lanes - 1; at >= 0; at--) {
      if (
        values[lane + at] >= 0 &&
        (anchor < 0 || step.ends.includes(values[lane + at]) || !step.ends.includes(values[lane + anchor]))
      )
        anchor = at;
    }
    if (anchor < 0 || !set.constrain(values[lane + anchor], anchor, regClass)) return;
    const base = values[lane + anchor];
    for (let at = 0; at < regClass.lanes; at++) {
      const value = values[lane + at];
      if (at === anchor || value < 0 || set.join(base, value, at - anchor, lanes.sizeOf(operand.register))) continue;
      this.copies.push({ value: base, distance: at - anchor, start: readTime(step), end: readTime(step) });
    }
  }

  private joinTie(step: Step, use: StepOperand, def: StepOperand, weight: number): void {
    const { values } = this.model.lanes;
    const set = this.sets[def.regClass.bank.index];
    set.constrain(def.lane, 0, use.regClass);
    for (let at = 0; at < def.regClass.lanes; at++) {
      const value = use.operand.isRead ? values[use.lane + at] : -1;
      if (value >= 0 && set.join(def.lane, value, at, def.regClass.lanes)) continue;
      this.copies.push({ value: def.lane, distance: at, start: readTime(step), end: readTime(step) });
      if (value >= 0) this.hintPair(def.lane + at, value, weight);
    }
  }

  private joinEdges(block: Block): void {
    const { model, frequencies } = this;
    const steps = model.stepsOf(block);
    const time = readTime(steps[steps.length - 1]);
    for (const next of block.successors) {
      const edge = model.mergesOf(next).length > 0 ? next.predecessors.indexOf(block) : -1;
      for (const { value, inputs } of model.mergesOf(next)) {
        if (inputs[edge] < 0 || this.setOf(value).join(value, inputs[edge], 0, 1)) continue;
        this.copies.push({ value, distance: 0, start: time, end: time + 1 });
        this.hintPair(value, inputs[edge], Math.min(frequencies[block.index], frequencies[next.index]));
      }
    }
  }

  private hintPair(first: number, second: number, weight: number): void {
    this.hints.push(
      { value: first, partner: second, unit: -1, weight },
      { value: second, partner: first, unit: -1, weight },
    );
  }

  private hintEncoding({ instr, index, lane, regClass }: StepOperand, weight: number): void {
    if (regClass.bank.masked) return;
    const value = this.model.lanes.values[lane];
    const units = value < 0 ? undefined : this.context.target.preferredUnits?.(instr, index);
    if (units)
      for (const unit of units) this.hints.push({ value, partner: -1, unit, weight: weight * ENCODING_WEIGHT });
  }

  /** A result can take the register of an input that ends here. */
  private hintTies({ uses, defs: [def], ends }: Step, weight: number): void {
    const indices = this.context.target.preferredTies?.(def.instr);
    for (const { instr, index, lane } of indices ? uses : []) {
      const value = this.model.lanes.values[lane];
      if (instr === def.instr && indices?.includes(index) && ends.includes(value))
        this.hintPair(def.lane, value, weight * TIE_WEIGHT);
    }
  }

  private hintCopy({ first, uses: [use], defs: [def] }: Step, weight: number): void {
    const { values } = this.model.lanes;
    const own = def ?? use;
    const other = first?.operands[def ? 1 : 0];
    if (!own || values[own.lane] < 0) return;
    if (other?.kind === "physical") {
      const unit = this.context.target.registerUnits(other.name)?.[0];
      if (unit !== undefined) this.hints.push({ value: values[own.lane], partner: -1, unit, weight });
    } else if (use && def && use.regClass.bank === def.regClass.bank && values[use.lane] >= 0) {
      this.hintPair(def.lane, values[use.lane], weight * def.regClass.lanes);
    }
  }
}
