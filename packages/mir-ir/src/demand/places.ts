import { indexInSorted, zeros } from "../support/arrays.js";
import type { Bank } from "../target/registers.js";
import { Role, StepFlag, type Steps } from "./steps.js";

/** Looks for registers for the tuples of one step at a time. Single lanes fill any gap, so only tuples can lack one. */
export class TuplePlaces {
  /** The most open units that follow one another. */
  private readonly longestRun: number = 0;
  /** By unit, the number of the last search in which it was taken. */
  private readonly takenIn: Int32Array;
  private search = 0;
  /** The wide result that covers uses, or -1, and by use of its step the offset there, or -1. */
  private cover = -1;
  private readonly offsets: number[] = [];
  /** The units that it spans together with those. */
  private extent = 0;

  constructor(
    private readonly steps: Steps,
    private readonly bank: Bank,
    private readonly isOpen: Int32Array,
    private readonly values: Int32Array,
  ) {
    this.takenIn = zeros(isOpen.length);
    for (let unit = bank.firstUnit, run = 0; unit < isOpen.length; unit++) {
      run = isOpen[unit] ? run + 1 : 0;
      this.longestRun = Math.max(this.longestRun, run);
    }
  }

  /** Whether the tuples would fit between the fixed registers, wherever those were and however alignment fell. */
  areAmple(step: number): boolean {
    const lanes = this.steps.tupleLanes[step];
    if (lanes === 0) return true;
    const { before, after } = this.steps.fixed[step];
    return (2 * lanes + 1) * (before.length + after.length + 1) <= this.longestRun;
  }

  /** Lays the uses that end whole side by side under a wide result, unless that is -1. Returns the units that they share. */
  overlap(def: number, step: number, survives: (value: number) => boolean): number {
    const { values, offsets, steps } = this;
    const { lanes, widths, banks } = steps;
    this.cover = def;
    if (def < 0) return 0;
    const room = widths[def];
    const origin = steps.classOf(def).firstUnits[0];
    let shared = 0;
    let end = 0;
    for (let use = steps.uses[step], at = 0; use < steps.defs[step]; use++, at++) {
      const { firstUnits } = steps.classOf(use);
      offsets[at] = -1;
      let ends = end < room && banks[use] === this.bank.index && steps.standsAlone(use);
      for (let lane = lanes[use]; ends && lane < lanes[use] + widths[use]; lane++)
        ends = values[lane] < 0 || !survives(values[lane]);
      let next = 0;
      while (ends && next < firstUnits.length && firstUnits[next] < origin + end) next++;
      if (!ends || next === firstUnits.length || firstUnits[next] >= origin + room) continue;
      offsets[at] = firstUnits[next] - origin;
      end = offsets[at] + widths[use];
      shared += Math.min(end, room) - offsets[at];
    }
    this.extent = Math.max(end, room);
    return shared;
  }

  /** Whether each tuple finds a register beside the fixed ones, the widest first, with the last overlap. */
  placesAll(step: number): boolean {
    const { cover, takenIn, steps } = this;
    const { before, after } = steps.fixed[step];
    const search = ++this.search;
    for (const unit of [...before, ...after]) if (unit < takenIn.length) takenIn[unit] = search;
    const first = steps.uses[step];
    const tuples: number[] = [];
    for (let operand = first; operand < steps.uses[step + 1]; operand++) {
      const isCovered = cover >= 0 && this.offsets[operand - first] >= 0;
      const isApart = steps.standsAlone(operand) && !isCovered && !(steps.flags[step] & StepFlag.Loose);
      if (steps.banks[operand] === this.bank.index && (isApart || steps.roles[operand] & Role.Def))
        tuples.push(operand);
    }
    const widthOf = (operand: number): number => (operand === cover ? this.extent : steps.widths[operand]);
    const isDef = (operand: number): number => steps.roles[operand] & Role.Def;
    return tuples
      .sort((a, b) => widthOf(b) - widthOf(a) || isDef(b) - isDef(a))
      .every((tuple) => widthOf(tuple) === 1 || this.take(step, tuple, widthOf(tuple)));
  }

  private take(step: number, tuple: number, width: number): boolean {
    const { isOpen, takenIn, search, offsets, steps } = this;
    for (const first of steps.classOf(tuple).firstUnits) {
      let end = first;
      while (end < first + width && isOpen[end] && takenIn[end] !== search) end++;
      let fits = end === first + width;
      for (let use = steps.uses[step], at = 0; fits && tuple === this.cover && use < steps.defs[step]; use++, at++)
        if (offsets[at] >= 0 && steps.widths[use] > 1)
          fits = indexInSorted(steps.classOf(use).firstUnits, first + offsets[at]) >= 0;
      if (!fits) continue;
      takenIn.fill(search, first, end);
      return true;
    }
    return false;
  }
}
