import { physicalLiveness } from "../analysis/physical-liveness.js";
import type { Block } from "../ir/block.js";
import { isRegister, OperandFlag } from "../ir/operand.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import { memoized } from "../support/memoized.js";
import { Trait } from "../table/traits.js";
import { isLandingPad } from "../target/queries.js";
import { NO_NUMBERS, type Step } from "./step.js";

function union(a: readonly number[], b: readonly number[]): readonly number[] {
  if (b.length === 0 || a.length === 0) return b.length === 0 ? a : b;
  return [...new Set([...a, ...b])];
}

/**
 * Fills in which units physical registers take at each step.
 *
 * A value has one home at all the borders that it crosses: the ends of blocks and, in a masked bank, changes of the
 * mask. So a unit that is fixed at any border can be no home, and counts as fixed at all of them. The same goes for
 * one that a call in whole-wave code destroys, since it does so in the threads that sleep too.
 *
 * @returns Those units.
 */
export function markFixedUnits(
  context: FunctionContext,
  stepsOf: (block: Block) => readonly Step[],
): readonly number[] {
  const { fn, target } = context;
  const physical = context.get(physicalLiveness);
  const { traits, lanes } = context.get(functionTable);
  const bankOf = new Int8Array(target.unitCount).fill(-1);
  for (const bank of target.banks) bankOf.fill(bank.index, bank.firstUnit, bank.firstUnit + bank.unitCount);
  const inBanks = new Map<string, readonly number[]>();
  const isInBank = (unit: number): boolean => bankOf[unit] >= 0;
  const isMasked = (unit: number): boolean => target.banks[bankOf[unit]].masked;
  // A call destroys the registers of every bank, and most functions have values in few.
  const isUsed = target.banks.map(
    (bank) => target.mask !== undefined || lanes.classes.some((each) => each?.bank === bank),
  );
  const inUsedBanks = memoized((units: readonly number[]) =>
    units.filter((unit) => isInBank(unit) && isUsed[bankOf[unit]]),
  );
  const borders: Step[] = [];
  const atBorders = new Set<number>();

  for (const block of fn.blocks) {
    // The unwinder, not the block, sets the registers that a landing pad starts with.
    const leaving = block.successors.some(isLandingPad)
      ? [...new Set(block.successors.flatMap((next) => (isLandingPad(next) ? [] : physical.liveIn(next))))]
      : physical.liveOut(block);
    let live: readonly number[] = leaving.filter(isInBank);
    const steps = stepsOf(block);
    for (let at = steps.length - 1; at >= 0; at--) {
      const step = steps[at];
      const endsInJump = step.leavesBlock && step.first?.next === step.last && !step.last?.operands.some(isRegister);
      const isCompound = step.first !== step.last && !endsInJump;
      let early = NO_NUMBERS;
      step.fixedAfter = live;
      for (let instr = step.last; instr && step.first; instr = instr === step.first ? undefined : instr.previous) {
        if (!(traits[instr.id] & Trait.Fixed) || instr.isDebug || instr.opcode === "BUNDLE") continue;
        let written = NO_NUMBERS;
        let read = NO_NUMBERS;
        let clobbered = NO_NUMBERS;
        const { operands } = instr;
        for (let index = 0; index < operands.length; index++) {
          const operand = operands[index];
          if (operand.kind === "text") clobbered = target.clobberedUnits(instr);
          if (operand.kind !== "physical") continue;
          let units = inBanks.get(operand.name);
          if (!units) {
            units = physical.unitsOf(operand.name, instr).filter(isInBank);
            inBanks.set(operand.name, units);
          }
          if (operand.isRead) read = union(read, units);
          if (operand.isDef) written = union(written, units);
          if (operand.isDef && isCompound) early = union(early, units);
          if (operand.has(OperandFlag.EarlyClobber)) step.fixedEarly = union(step.fixedEarly, units);
        }
        if (written.length + clobbered.length > 0) {
          step.fixedAfter = union(step.fixedAfter, written);
          step.clobbered = union(step.clobbered, inUsedBanks(clobbered));
          live = live.filter((unit) => !written.includes(unit) && !clobbered.includes(unit));
        }
        live = union(live, read);
      }
      step.fixedBefore = union(live, union(early, step.fixedEarly));
      step.mostAdded += step.fixedBefore.length + step.fixedAfter.length + step.clobbered.length;
      if (step.isWholeWave)
        for (const unit of [...step.fixedAfter, ...step.clobbered]) if (isMasked(unit)) atBorders.add(unit);
      if (!step.leavesBlock && !step.changesMask) continue;
      borders.push(step);
      for (const unit of union(step.fixedBefore, step.fixedAfter))
        if (step.leavesBlock || isMasked(unit)) atBorders.add(unit);
    }
  }

  const all = [...atBorders];
  const masked = all.filter(isMasked);
  for (const step of borders) {
    step.mostAdded += all.length;
    // Without a mask, edges can hold moves, so a branch's own operands may use these units. No value outlasts it there.
    if (!target.mask && step.uses.length + step.defs.length > 0) {
      step.clobbered = union(step.clobbered, all);
      continue;
    }
    step.fixedBefore = step.leavesBlock ? all : union(step.fixedBefore, masked);
    step.fixedAfter = step.leavesBlock ? all : union(step.fixedAfter, masked);
  }
  return all;
}
