import type { Bank } from "../target/registers.js";
import type { Step, StepOperand } from "./step.js";

/** From this many lanes on, an operand's alignment can leave gaps. */
const LEAST_TUPLE = 3;

/** What a definition shares with the uses that it covers. */
interface Overlap {
  readonly units: number;
  readonly padding: number;
  /** The units and the padding, but of tuples alone. */
  readonly tupleUnits: number;
}

/** The units that one bank may use, and what each step needs of them. {@link DemandModel.capacity} makes one. */
export class Capacity {
  /** How many units there are. */
  readonly size: number;
  /** How many of them can hold values at the border of a block. */
  readonly sizeAtBorders: number;
  private readonly isOpen: Uint8Array;
  private readonly seen: Uint8Array;
  private readonly counted: Int32Array;
  private readonly stranded = new Map<number, number>();
  private stamp = 0;

  /** @internal */
  constructor(
    /** The bank. */
    readonly bank: Bank,
    units: readonly number[],
    fixedAtBorders: readonly number[],
    private readonly values: Int32Array,
    private readonly isWholeBudget: boolean,
  ) {
    this.size = units.length;
    this.isOpen = new Uint8Array(bank.firstUnit + bank.unitCount);
    this.seen = new Uint8Array(this.isOpen.length);
    this.counted = new Int32Array(values.length);
    for (const unit of units) this.isOpen[unit] = 1;
    this.sizeAtBorders = this.size - this.countOpen(fixedAtBorders);
  }

  /**
   * How many units a step needs. If that is within {@link Capacity.size}, moves can as a rule make room for it, since
   * the values that it does not name can go anywhere, one by one. Only classes of few registers may take more.
   *
   * @param survivors How many values of the bank are in registers both before and after the step.
   * @param survives Whether a value that the step reads is one of them.
   */
  demand(step: Step, survivors: number, survives: (value: number) => boolean): number {
    const estimate = this.estimate(step, survivors, survives);
    if (estimate <= this.size || !this.isWholeBudget) return estimate;
    // With nothing left to spill, it is for the search in assignment to say whether the operands fit.
    const fits = survivors > 0 ? this.fitsWithoutGaps(step, survivors, survives) : this.leastFor(step) <= this.size;
    return fits ? this.size : estimate;
  }

  /**
   * A step with one operand, as a spill or a reload is, leaves no gap that another value could not fill. So a count
   * tells whether it fits, and no spill helps an operand whose class has no register left.
   */
  private fitsWithoutGaps(step: Step, survivors: number, survives: (value: number) => boolean): boolean {
    const [only, second] = [...step.uses, ...step.defs].filter(({ regClass }) => regClass.bank === this.bank);
    if (!only || second || step.leavesBlock || step.changesMask || this.countOpen(step.clobbered) > 0) return false;
    const { lane, regClass, operand } = only;
    const read = new Set(operand.isRead && !step.isLoose ? this.values.subarray(lane, lane + regClass.lanes) : []);
    const seated = [...read].filter((value) => value >= 0 && survives(value)).length;
    return survivors - seated + regClass.lanes + this.countOpen(step.fixedBefore, step.fixedAfter) <= this.size;
  }

  /** The units that no placement of the step's own operands can do without. */
  private leastFor({ uses, defs, fixedBefore, fixedAfter }: Step): number {
    const read = new Set<number>();
    const inTies: number[] = [];
    for (const { regClass, lane, operand, tied } of uses) {
      if (regClass.bank !== this.bank || !operand.isRead) continue;
      for (const value of this.values.subarray(lane, lane + regClass.lanes)) {
        if (value >= 0) read.add(value);
        if (value >= 0 && tied) inTies.push(value);
      }
    }
    // A value that is tied to two results must be in the register of each.
    let before = read.size + inTies.length - new Set(inTies).size + this.countOpen(fixedBefore);
    let after = this.countOpen(fixedAfter);
    for (const { regClass, isEarly, tied } of defs) {
      if (regClass.bank !== this.bank) continue;
      after += regClass.lanes;
      if (isEarly && !tied) before += regClass.lanes;
    }
    return Math.max(before, after);
  }

  private estimate(step: Step, survivors: number, survives: (value: number) => boolean): number {
    const { bank, values, counted } = this;
    const { uses, defs } = step;
    // Where threads go to sleep, values stay at home, and an operand may need a copy.
    const isPinned = bank.masked && (step.changesMask || step.leavesBlock);
    const stamp = ++this.stamp;
    let operands = 0;
    let padding = 0;
    let seated = 0;
    let reusable = 0;
    let tupleUnits = 0;
    let tuple: StepOperand | undefined;
    for (let at = 0; at < uses.length && !step.isLoose; at++) {
      const use = uses[at];
      if (use.regClass.bank !== bank || use.host || use.tied || !use.operand.isRead) continue;
      operands += use.regClass.lanes;
      if (use.regClass.lanes >= LEAST_TUPLE) {
        tuple = use;
        padding += paddingOf(use);
        tupleUnits += use.regClass.lanes + paddingOf(use);
      }
      for (let lane = use.lane, end = lane + use.regClass.lanes; lane < end; lane++) {
        const value = values[lane];
        if (isPinned || value < 0 || counted[value] === stamp || !survives(value)) reusable++;
        else {
          counted[value] = stamp;
          seated++;
        }
      }
    }
    let written = 0;
    let shared = 0;
    let wide: StepOperand | undefined;
    for (let at = 0; at < defs.length; at++) {
      const def = defs[at];
      if (def.regClass.bank !== bank) continue;
      written += def.regClass.lanes;
      if (def.regClass.lanes >= LEAST_TUPLE) {
        tuple = def;
        padding += paddingOf(def);
        tupleUnits += def.regClass.lanes + paddingOf(def);
      }
      if (def.tied || def.isEarly) continue;
      if (def.regClass.lanes === 1) shared++;
      else wide ??= def;
    }
    const overlap = wide && this.overlapWith(wide, step, survives);
    operands += written - (overlap ? overlap.units : Math.min(shared, reusable));
    if (overlap) padding -= overlap.padding;
    let demand = operands + Math.max(survivors - seated, padding);
    if (tuple && tupleUnits - (overlap?.tupleUnits ?? 0) > this.size - this.strandedBy(tuple))
      demand = Math.max(demand, this.size + 1);
    if (step.fixedBefore.length + step.fixedAfter.length + step.clobbered.length === 0) return demand;
    const fixed = this.countOpen(step.fixedBefore, step.fixedAfter) - this.unitsSharedWithFixed(step, reusable);
    if (step.clobbered.length === 0) return demand + fixed;
    const lost = this.countOpen(step.fixedBefore, step.fixedAfter, step.clobbered);
    return Math.max(demand + fixed, survivors + lost + written - this.writtenToClobbered(step));
  }

  /** A call's results can go to the units that it destroys, where they take no room from the values that outlast it. */
  private writtenToClobbered({ defs, clobbered, fixedAfter, leavesBlock }: Step): number {
    // A branch's results need homes, and those lie outside the units that are fixed at borders.
    if (leavesBlock && this.sizeAtBorders < this.size) return 0;
    const taken = new Set(fixedAfter);
    let units = 0;
    for (const { regClass } of defs) {
      if (regClass.bank !== this.bank) continue;
      const unitsFrom = (start: number): number[] => Array.from({ length: regClass.lanes }, (_, at) => start + at);
      const isSpare = (unit: number): boolean =>
        this.isOpen[unit] === 1 && !taken.has(unit) && clobbered.includes(unit);
      const start = regClass.firstUnits.find((first) => unitsFrom(first).every(isSpare));
      if (start === undefined) continue;
      for (const unit of unitsFrom(start)) taken.add(unit);
      units += regClass.lanes;
    }
    return units;
  }

  /** A wide definition can only cover uses that end whole, laid side by side from its start. */
  private overlapWith(def: StepOperand, step: Step, survives: (value: number) => boolean): Overlap {
    const room = def.regClass.lanes;
    const overlap = { units: 0, padding: 0, tupleUnits: 0 };
    let end = 0;
    for (const use of step.uses) {
      if (use.regClass.bank !== this.bank || use.host || use.tied || !use.operand.isRead) continue;
      const { lanes } = use.regClass;
      const start = Math.ceil(end / strideOf(use)) * strideOf(use);
      let ends = start < room;
      for (let lane = use.lane; lane < use.lane + lanes; lane++)
        ends &&= this.values[lane] < 0 || !survives(this.values[lane]);
      if (!ends) continue;
      end = start + lanes;
      overlap.units += Math.min(end, room) - start;
      // Of two tuples that overlap, only the one that ends later leaves a gap.
      const padding = paddingOf(end > room ? def : use);
      overlap.padding += padding;
      if (lanes >= LEAST_TUPLE && room >= LEAST_TUPLE) overlap.tupleUnits += Math.min(end, room) - start + padding;
    }
    return overlap;
  }

  /** How many units no register of a tuple's class can take, such as an odd one at the end. */
  private strandedBy(tuple: StepOperand): number {
    const stride = strideOf(tuple);
    let stranded = this.stranded.get(stride);
    if (stranded === undefined) {
      stranded = this.size;
      for (let unit = this.bank.firstUnit; unit + stride <= this.isOpen.length; unit += stride)
        if (!this.isOpen.subarray(unit, unit + stride).includes(0)) stranded -= stride;
      this.stranded.set(stride, stranded);
    }
    return stranded;
  }

  /** A copy to or from a physical register can leave its value where it is. */
  private unitsSharedWithFixed(step: Step, reusable: number): number {
    if (step.first?.opcode !== "COPY" || step.first !== step.last || step.uses.length + step.defs.length !== 1)
      return 0;
    const { regClass, operand } = step.uses[0] ?? step.defs[0];
    const [from, to] = operand.isDef ? [step.fixedBefore, step.fixedAfter] : [step.fixedAfter, step.fixedBefore];
    const units = from.filter((unit) => this.isOpen[unit] && !to.includes(unit));
    const fits =
      regClass.bank === this.bank &&
      units.length === regClass.lanes &&
      regClass.firstUnits.includes(Math.min(...units));
    return fits && (operand.isDef || reusable === regClass.lanes) ? units.length : 0;
  }

  private countOpen(...lists: (readonly number[])[]): number {
    const { isOpen, seen } = this;
    let count = 0;
    for (const units of lists) {
      for (const unit of units) {
        if (unit >= isOpen.length || !isOpen[unit] || seen[unit]) continue;
        seen[unit] = 1;
        count++;
      }
    }
    for (const units of lists) for (const unit of units) if (unit < seen.length) seen[unit] = 0;
    return count;
  }
}

function strideOf({ regClass: { firstUnits } }: StepOperand): number {
  return firstUnits.length > 1 ? firstUnits[1] - firstUnits[0] : 1;
}

/** The gap that alignment leaves after an operand. Other values can fill it, but other tuples cannot. */
function paddingOf(operand: StepOperand): number {
  const { lanes } = operand.regClass;
  return lanes < LEAST_TUPLE ? 0 : (strideOf(operand) - (lanes % strideOf(operand))) % strideOf(operand);
}
