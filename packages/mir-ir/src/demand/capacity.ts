import { indexInSorted, zeros } from "../support/arrays.js";
import { memoized } from "../support/memoized.js";
import type { Bank } from "../target/registers.js";
import { TuplePlaces } from "./places.js";
import { NO_FIXED_UNITS, NO_NUMBERS, Role, StepFlag, type Steps } from "./steps.js";

/** The units that one bank may use, and what each step needs of them. {@link DemandModel.capacity} makes one. */
export class Capacity {
  /** How many units there are. */
  readonly size: number;
  /** How many of them can hold values at the border of a block. */
  readonly sizeAtBorders: number;
  private readonly isOpen: Int32Array;
  private readonly places: TuplePlaces;
  /** By unit and by value, the stamp of the last count that met it. */
  private readonly seen: Int32Array;
  private counted: Int32Array | undefined = undefined;
  private stamp = 0;
  /** A function's calls share a few long lists of what they destroy. */
  private readonly openAmong = memoized((units: readonly number[]) => units.filter((unit) => this.isOpen[unit]));

  /** @internal */
  constructor(
    private readonly steps: Steps,
    /** The bank. */
    readonly bank: Bank,
    /** The units. */
    readonly units: readonly number[],
    fixedAtBorders: readonly number[],
    private readonly values: Int32Array,
    private readonly isWholeBudget: boolean,
  ) {
    this.size = units.length;
    this.isOpen = zeros(bank.firstUnit + bank.unitCount);
    this.seen = zeros(this.isOpen.length);
    for (let at = 0; at < units.length; at++) this.isOpen[units[at]] = 1;
    this.places = new TuplePlaces(steps, bank, this.isOpen, values);
    this.sizeAtBorders = this.size - this.countOpen(fixedAtBorders, NO_NUMBERS);
  }

  /** False if the step surely needs no more than `limit` units when `live` values are in registers before it. */
  mayExceed(step: number, live: number, limit: number): boolean {
    return live + this.steps.mostAdded[step] > limit || !this.places.areAmple(step);
  }

  /**
   * How many units a step needs, or more than {@link Capacity.size} if its tuples find no registers among them. If it
   * is within that, moves can make room for the step, since the values that it does not name can go anywhere, one by
   * one. Only classes of few registers may take more.
   *
   * @param survivors How many values of the bank are in registers both before and after the step.
   * @param survives Whether a value that the step reads is one of them.
   * @param folded The uses that read from memory, and so need no register.
   */
  demand(step: number, survivors: number, survives: (value: number) => boolean, folded = NO_NUMBERS): number {
    const { roles } = this.steps;
    // For the length of the count they are as good as undefined.
    for (let at = 0; at < folded.length; at++) roles[folded[at]] ^= Role.Read;
    const demand = this.count(step, survivors, survives);
    for (let at = 0; at < folded.length; at++) roles[folded[at]] ^= Role.Read;
    return demand;
  }

  private count(step: number, survivors: number, survives: (value: number) => boolean): number {
    const { bank, values, size, places, steps } = this;
    const { lanes, widths, banks } = steps;
    this.counted ??= zeros(values.length);
    const { counted } = this;
    const flags = steps.flags[step];
    // Where threads go to sleep, values stay at home, and an operand may need a copy.
    const isPinned = bank.masked && (flags & (StepFlag.ChangesMask | StepFlag.LeavesBlock)) !== 0;
    const stamp = ++this.stamp;
    let operands = 0;
    let seated = 0;
    let reusable = 0;
    for (let use = steps.uses[step]; use < steps.defs[step] && !(flags & StepFlag.Loose); use++) {
      if (banks[use] !== bank.index || !steps.standsAlone(use)) continue;
      operands++;
      for (let lane = lanes[use], end = lane + widths[use]; lane < end; lane++) {
        const value = values[lane];
        if (isPinned || value < 0 || counted[value] === stamp || !survives(value)) reusable++;
        else {
          counted[value] = stamp;
          seated++;
        }
      }
    }
    let written = 0;
    let narrow = 0;
    let wide = -1;
    for (let def = steps.defs[step]; def < steps.uses[step + 1]; def++) {
      if (banks[def] !== bank.index) continue;
      operands++;
      written += widths[def];
      if (steps.ties[def] >= 0 || steps.roles[def] & Role.Early) continue;
      if (widths[def] === 1) narrow++;
      else if (wide < 0) wide = def;
    }
    const shared = places.overlap(wide, step, survives) + (wide < 0 ? Math.min(narrow, reusable) : 0);
    let demand = Math.max(survivors, seated) + reusable + written - shared;
    let staysPut = 0;
    const fixed = steps.fixed[step];
    if (fixed !== NO_FIXED_UNITS) {
      staysPut = this.unitsSharedWithFixed(step, reusable);
      demand += this.countOpen(fixed.before, fixed.after) - staysPut;
      if (fixed.clobbered.length > 0) demand = Math.max(demand, survivors + this.unitsLostAt(step, written));
    }
    // No spill finds a place for a lone operand, but more units may.
    const isPlaced = staysPut > 0 || places.areAmple(step) || (operands < 2 && this.isWholeBudget);
    if (demand <= size && (isPlaced || places.placesAll(step))) return demand;
    // An input that ends must never raise the demand, so the result may also lie apart from it.
    if (wide >= 0 && demand + shared <= size) {
      places.overlap(-1, step, survives);
      if (places.placesAll(step)) return demand + shared;
    }
    // With nothing left to spill, it is for the search in assignment to say whether the operands fit.
    const isBare = survivors === 0 || (survivors === seated && written === 0 && fixed.clobbered.length === 0);
    return this.isWholeBudget && isBare && this.leastFor(step, survivors) <= size ? size : Math.max(demand, size + 1);
  }

  /** The units that no placement of the step's own operands can do without, if so many of its inputs live on. */
  private leastFor(step: number, survivors: number): number {
    const { lanes, widths, banks, roles, ties, uses, fixed } = this.steps;
    const read = new Set<number>();
    const inTies: number[] = [];
    let before = this.countOpen(fixed[step].before, NO_NUMBERS);
    let after = survivors + this.countOpen(fixed[step].after, NO_NUMBERS);
    for (let operand = uses[step]; operand < uses[step + 1]; operand++) {
      if (banks[operand] !== this.bank.index) continue;
      if (roles[operand] & Role.Def) after += widths[operand];
      if (roles[operand] & Role.Early && ties[operand] < 0) before += widths[operand];
      for (let lane = lanes[operand]; roles[operand] & Role.Read && lane < lanes[operand] + widths[operand]; lane++) {
        if (this.values[lane] >= 0) read.add(this.values[lane]);
        if (this.values[lane] >= 0 && ties[operand] >= 0) inTies.push(this.values[lane]);
      }
    }
    // A value that is tied to two results must be in the register of each.
    return Math.max(before + read.size + inTies.length - new Set(inTies).size, after);
  }

  /** The units that are not there for values that outlast a call. Its results can go to those that it destroys. */
  private unitsLostAt(step: number, written: number): number {
    const { steps } = this;
    const { before, after, clobbered } = steps.fixed[step];
    const destroyed = this.openAmong(clobbered);
    let lost = this.countOpen(before, after) + this.countUnseen(destroyed) + written;
    // A branch's results need homes, and those lie outside the units that are fixed at borders.
    if (written === 0 || (steps.flags[step] & StepFlag.LeavesBlock && this.sizeAtBorders < this.size)) return lost;
    const spare = new Set(destroyed.filter((unit) => !after.includes(unit)));
    for (let def = steps.defs[step]; def < steps.uses[step + 1]; def++) {
      const unitsFrom = (start: number): number[] => Array.from({ length: steps.widths[def] }, (_, at) => start + at);
      const start = steps.classOf(def).firstUnits.find((first) => unitsFrom(first).every((unit) => spare.has(unit)));
      if (start === undefined) continue;
      for (const unit of unitsFrom(start)) spare.delete(unit);
      lost -= steps.widths[def];
    }
    return lost;
  }

  /** A copy to or from a physical register can leave its value where it is. */
  private unitsSharedWithFixed(step: number, reusable: number): number {
    const { steps } = this;
    const operand = steps.uses[step];
    if (!(steps.flags[step] & StepFlag.Copy) || steps.uses[step + 1] !== operand + 1) return 0;
    const isUse = steps.defs[step] > operand;
    if (steps.banks[operand] !== this.bank.index || (isUse && reusable !== steps.widths[operand])) return 0;
    const { before, after } = steps.fixed[step];
    const own = isUse ? after : before;
    const others = isUse ? before : after;
    let count = 0;
    let lowest = this.isOpen.length;
    for (let at = 0; at < own.length; at++) {
      if (own[at] >= this.isOpen.length || !this.isOpen[own[at]] || others.includes(own[at])) continue;
      count++;
      lowest = Math.min(lowest, own[at]);
    }
    return count === steps.widths[operand] && indexInSorted(steps.classOf(operand).firstUnits, lowest) >= 0 ? count : 0;
  }

  private countOpen(units: readonly number[], others: readonly number[]): number {
    this.stamp++;
    return this.countUnseen(units) + this.countUnseen(others);
  }

  /** Goes on with the last count. */
  private countUnseen(units: readonly number[]): number {
    const { isOpen, seen, stamp } = this;
    let count = 0;
    for (let at = 0; at < units.length; at++) {
      const unit = units[at];
      if (unit >= isOpen.length || !isOpen[unit] || seen[unit] === stamp) continue;
      seen[unit] = stamp;
      count++;
    }
    return count;
  }
}
