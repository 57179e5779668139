import { type PhysicalLiveness, physicalLiveness } from "../analysis/physical-liveness.js";
import type { Block } from "../ir/block.js";
import { type Code, OperandKind } from "../ir/code.js";
import { REGISTER_NAMES } from "../ir/names.js";
import { Op } from "../ir/opcode.js";
import { OperandFlag } from "../ir/operand.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import { memoized } from "../support/memoized.js";
import type { FunctionTable } from "../table/table.js";
import { Trait } from "../table/traits.js";
import { isLandingPad } from "../target/queries.js";
import type { Target } from "../target/target.js";
import { NO_FIXED_UNITS, NO_NUMBERS, StepFlag, type Steps } from "./steps.js";

const BORDER = StepFlag.LeavesBlock | StepFlag.ChangesMask;

/** It is one of the two lists wherever that can be, as it nearly always is. */
function union(a: readonly number[], b: readonly number[]): readonly number[] {
  if (a.length === 0 || a === b) return b;
  const more = without(b, a);
  return more.length === 0 ? a : a.concat(more);
}

function without(units: readonly number[], gone: readonly number[]): readonly number[] {
  let count = 0;
  for (let at = 0; at < units.length; at++) if (!gone.includes(units[at])) count++;
  if (count === 0 || count === units.length) return count === 0 ? NO_NUMBERS : units;
  // An array that grows by `push` gets room for many more.
  const rest = units.slice(0, count);
  for (let at = 0, next = 0; next < count; at++) if (!gone.includes(units[at])) rest[next++] = units[at];
  return rest;
}

/**
 * Fills in which units physical registers take at each step.
 *
 * A value has one home at all the borders that it crosses: the ends of blocks and, in a masked bank, changes of the
 * mask. So a unit that is fixed at any border can be no home, and counts as fixed at all of them. The same goes for
 * one that a call in whole-wave code destroys, since it does so in the threads that sleep too.
 */
export class FixedUnitFinder {
  private readonly target: Target;
  private readonly physical: PhysicalLiveness;
  private readonly table: FunctionTable;
  private readonly code: Code;
  private readonly inBanks = memoized((units: readonly number[]) => units.filter((unit) => this.bankOf(unit) >= 0));
  private readonly inUsedBanks: (units: readonly number[]) => readonly number[];
  /** By the number of a register's name. */
  private readonly named = new Map<number, readonly number[]>();

  private atBorders = NO_NUMBERS;
  /** Of the step in hand. */
  private before = NO_NUMBERS;
  private after = NO_NUMBERS;
  private early = NO_NUMBERS;
  private clobbered = NO_NUMBERS;

  /** @param mayHoldValues - By bank. A call destroys the registers of every bank, and most functions have values in few. */
  constructor(
    context: FunctionContext,
    private readonly steps: Steps,
    mayHoldValues: readonly boolean[],
  ) {
    this.inUsedBanks = memoized((units) => units.filter((unit) => mayHoldValues[this.bankOf(unit)]));
    this.target = context.target;
    this.physical = context.get(physicalLiveness);
    this.table = context.get(functionTable);
    this.code = context.fn.code;
  }

  visit(block: Block, firstStep: number, lastStep: number): void {
    const { traits } = this.table;
    const { previous, opcodes } = this.code;
    const { firsts, lasts, flags, fixed, mostAdded } = this.steps;
    let live: readonly number[] = this.inBanks(this.physical.liveOut(block));
    // The unwinder, not the block, sets the registers that a landing pad starts with.
    if (live.length > 0 && block.successors.some(isLandingPad)) {
      live = NO_NUMBERS;
      for (const next of block.successors)
        if (!isLandingPad(next)) live = union(live, this.inBanks(this.physical.liveIn(next)));
    }
    let known = NO_FIXED_UNITS;
    for (let step = lastStep; step >= firstStep; step--) {
      this.after = live;
      this.before = this.early = this.clobbered = NO_NUMBERS;
      for (let id = lasts[step]; id >= 0; id = id === firsts[step] ? -1 : previous[id])
        if ((traits[id] & (Trait.Fixed | Trait.Debug)) === Trait.Fixed && opcodes[id] !== Op.Bundle)
          live = this.passBack(id, step, live);
      const { after, early, clobbered } = this;
      const before = union(live, this.before);
      const count = before.length + after.length + clobbered.length;
      if (count === 0) continue;
      if (known.before !== before || known.after !== after || known.early !== early || known.clobbered !== clobbered)
        known = { before, after, early, clobbered };
      fixed[step] = known;
      mostAdded[step] += count;
      if (flags[step] & StepFlag.WholeWave) this.addToBorders(after, clobbered, false);
      if (flags[step] & BORDER) this.addToBorders(before, after, (flags[step] & StepFlag.LeavesBlock) !== 0);
    }
  }

  /** Call after the last block. Returns the units that are fixed at borders. */
  closeBorders(): readonly number[] {
    const { flags, fixed, mostAdded, uses, count } = this.steps;
    const all = this.atBorders;
    const masked = this.maskedAmong(all);
    for (let step = 0; step < count && all.length > 0; step++) {
      if (!(flags[step] & BORDER)) continue;
      mostAdded[step] += all.length;
      let { before, after, early, clobbered } = fixed[step];
      // Without a mask, edges can hold moves, so a branch's own operands may use these units. No value outlasts it there.
      if (!this.target.mask && uses[step + 1] > uses[step]) clobbered = union(clobbered, all);
      else {
        before = flags[step] & StepFlag.LeavesBlock ? all : union(before, masked);
        after = flags[step] & StepFlag.LeavesBlock ? all : union(after, masked);
      }
      if (before.length + after.length + clobbered.length > 0) fixed[step] = { before, after, early, clobbered };
    }
    return all;
  }

  private maskedAmong(units: readonly number[]): number[] {
    return units.filter((unit) => this.target.banks[this.bankOf(unit)].masked);
  }

  private bankOf(unit: number): number {
    return this.target.banks.findIndex(({ firstUnit, unitCount }) => unit >= firstUnit && unit < firstUnit + unitCount);
  }

  private addToBorders(some: readonly number[], more: readonly number[], inAllBanks: boolean): void {
    const units = union(some, more);
    if (units.length > 0) this.atBorders = union(this.atBorders, inAllBanks ? units : this.maskedAmong(units));
  }

  private unitsAt(id: number, at: number): readonly number[] {
    const name = this.code.values[at];
    let units = this.named.get(name);
    if (!units) {
      units = this.inBanks(this.physical.unitsOf(REGISTER_NAMES.names[name], this.code.instrAt(id)));
      this.named.set(name, units);
    }
    return units;
  }

  /** Notes what the instruction writes, and returns the units that are live before it. */
  private passBack(id: number, step: number, live: readonly number[]): readonly number[] {
    const { kinds, flags, firstOperands, endOperands } = this.code;
    let written = NO_NUMBERS;
    let read = NO_NUMBERS;
    let hasText = false;
    for (let at = firstOperands[id]; at < endOperands[id]; at++) {
      if (kinds[at] === OperandKind.Text) hasText = true;
      const units = kinds[at] === OperandKind.Physical ? this.unitsAt(id, at) : NO_NUMBERS;
      if (units.length === 0) continue;
      if (!(flags[at] & (OperandFlag.Def | OperandFlag.Undef))) read = union(read, units);
      if (!(flags[at] & OperandFlag.Def)) continue;
      written = union(written, units);
      const isEarly =
        flags[at] & OperandFlag.EarlyClobber || this.table.infos[id]?.earlyClobbers.includes(at - firstOperands[id]);
      if (isEarly) this.early = union(this.early, units);
      if (isEarly || this.steps.flags[step] & StepFlag.Compound) this.before = union(this.before, units);
    }
    const destroyed = hasText ? this.target.clobberedUnits(this.code.instrAt(id)) : NO_NUMBERS;
    this.after = union(this.after, written);
    if (destroyed.length > 0) this.clobbered = union(this.clobbered, this.inUsedBanks(destroyed));
    return union(without(without(live, written), destroyed), read);
  }
}
