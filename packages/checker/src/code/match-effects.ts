import {
  type Block,
  type Instruction,
  isRegister,
  OperandFlag,
  type PhysicalOperand,
  type RegisterOperand,
  type Target,
} from "@ssara/mir-ir";
import { type ErrorList, quote } from "../check-error.js";
import type { Both, Side } from "./side.js";
import { isExplicit, Step } from "./step.js";

const ORDERED_ACCESS = /\b(volatile|monotonic|acquire|release|acq_rel|seq_cst)\b/;

/** Pairs the effects of the two functions, block by block and in order. */
export class EffectMatcher {
  private readonly isRead: Uint8Array;

  constructor(
    private readonly sides: Both<Side>,
    private readonly target: Target,
    private readonly errors: ErrorList,
  ) {
    const { locations, blocks } = sides.before;
    this.isRead = new Uint8Array(locations.count);
    for (const { phis, steps } of blocks) {
      for (const { reads } of steps) for (const location of reads) if (location >= 0) this.isRead[location] = 1;
      for (const { sources } of phis.values()) {
        for (const location of sources.values()) if (location >= 0) this.isRead[location] = 1;
      }
    }
  }

  /**
   * Leaves both blocks with the same effects, each pair with its reads and writes in one order. A harmless effect
   * that the allocator removed becomes a computation like no other, so its results can never be matched.
   */
  match(before: Block, after: Block): boolean {
    const { steps } = this.sides.before.blocks[before.index];
    const candidates = this.sides.after.blocks[after.index].steps.filter(({ kind }) => kind === "effect");
    let missing = steps.filter(({ kind }) => kind === "effect").length - candidates.length;
    let matched = 0;
    for (let at = 0; at < steps.length; at++) {
      const step = steps[at];
      if (step.kind !== "effect") continue;
      const candidate: Step | undefined = candidates[matched];
      const fits = candidate?.signature === step.signature;
      if (missing > 0 && this.isHarmless(step) && (!fits || this.isUnused(step))) {
        steps[at] = this.sides.before.decoder.bind(new Step("compute", step.instr), [...step.inputs, ...step.outputs]);
        missing--;
      } else if (candidate && fits) {
        if (!step.restores && !this.bindLike(candidate, step)) return false;
        matched++;
      } else {
        const reason = candidate
          ? "the original does something else here"
          : "an instruction of the original is missing";
        const found = candidate ? quote(candidate.instr) : "the end of the block";
        this.errors.add("structure", candidate?.instr ?? after, reason, { expected: quote(step.instr), found });
        return false;
      }
    }
    if (matched === candidates.length) return true;
    const reason = "this instruction is not in the original, and is no copy, spill, reload or recomputation";
    this.errors.add("structure", candidates[matched].instr, reason);
    return false;
  }

  private isHarmless({ instr, maskEffect, writes }: Step): boolean {
    const info = this.target.opcode(instr.opcode);
    if (!info || info.mayStore || info.hasSideEffects || info.isCall || info.isTerminator || maskEffect) return false;
    if (writes.length === 0 || instr.opcode.startsWith("INLINEASM")) return false;
    return !ORDERED_ACCESS.test(instr.memory);
  }

  private isUnused({ instr, outputs }: Step): boolean {
    const { locations } = this.sides.before;
    return outputs.every(
      (output) => output.has(OperandFlag.Dead) || !locations.of(output, instr).some((lane) => this.isRead[lane]),
    );
  }

  private bindLike(step: Step, model: Step): boolean {
    const { before, after } = this.sides;
    const operands: RegisterOperand[] = [];
    for (const operand of before.decoder.operandsOf(model.instr)) {
      const own = this.counterpartOf(operand, model.instr, step.instr);
      const isAlike =
        own?.isDef === operand.isDef &&
        after.locations.of(own, step.instr).length === before.locations.of(operand, model.instr).length;
      if (!own || !isAlike) {
        const name = operand.kind === "physical" ? `$${operand.name}` : `%${operand.register.name}`;
        const details = { expected: quote(model.instr) };
        this.errors.add("structure", step.instr, `nothing stands for the original's implicit operand ${name}`, details);
        return false;
      }
      operands.push(own);
    }
    after.decoder.bind(step, operands, model.instr);
    return true;
  }

  private counterpartOf(operand: RegisterOperand, model: Instruction, instr: Instruction): RegisterOperand | undefined {
    if (operand.kind === "physical" && !isExplicit(operand)) return this.mentions(instr, operand) ? operand : undefined;
    const own = instr.operands[model.operands.indexOf(operand)];
    return own && isRegister(own) ? own : undefined;
  }

  /** An implicit physical register is fixed by the machine or a calling convention. A larger one may stand for it. */
  private mentions(instr: Instruction, { name, isDef }: PhysicalOperand): boolean {
    return instr.operands.some((operand) => {
      if (operand.kind !== "physical" || operand.isDef !== isDef) return false;
      if (operand.name === name) return true;
      const units = this.target.registerUnits(operand.name) ?? [];
      return this.target.registerUnits(name)?.every((unit) => units.includes(unit));
    });
  }
}
