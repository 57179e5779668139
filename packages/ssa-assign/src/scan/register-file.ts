import { registersUpTo, zeros } from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { type Job, NONE } from "../job.js";
import { overlap, type Segments } from "../plan/lifetimes.js";
import type { Plan } from "../plan/plan.js";
import type { UnitPool } from "../units.js";

/** A value, and the unit that it is to be in. */
export type Placement = readonly [unit: number, value: number];

/** What it costs if a value in flight starts anywhere but in its planned place, from which nothing will displace it. */
const STRAY_FLIGHT_COST = 100;
/** How far ahead a value looks for clashes with the plan. Beyond it, one clash is as good as another. */
const HORIZON = 4096;

/** Which value each unit holds at the current point of the scan. */
export class RegisterFile {
  /** By unit, the live value that it is the place of. */
  readonly holders: Int32Array;
  /** By unit, the value whose bits are in it: its holder's, or those of a copy that nothing has overwritten. */
  readonly contents: Int32Array;
  /** By value, its unit, or the last that it had. */
  readonly locations: Int32Array;
  /** By value, the unit that it has at every border. */
  readonly homes: Int32Array;
  /** By unit, the lifetimes of the values in flight that the plan puts there. */
  private readonly flightsIn = new Map<number, Segments[]>();

  /** By value, the last step that has been seen to end it. */
  private readonly endings: Int32Array;
  private step = NONE;

  constructor(
    private readonly job: Job,
    readonly plan: Plan,
  ) {
    const unitCount = Math.max(...job.pools.map(({ bank }) => bank.firstUnit + bank.unitCount));
    this.holders = zeros(unitCount).fill(NONE);
    this.contents = zeros(unitCount).fill(NONE);
    this.locations = zeros(plan.units.length).fill(NONE);
    this.homes = zeros(plan.units.length).fill(NONE);
    this.endings = zeros(plan.units.length);
    for (const value of job.inFlight) {
      const unit = plan.units[value];
      if (!this.flightsIn.has(unit)) this.flightsIn.set(unit, []);
      this.flightsIn.get(unit)?.push(plan.lifetimes[value] ?? []);
    }
  }

  clear({ lowest, highest }: UnitPool): void {
    this.holders.fill(NONE, lowest, highest + 1);
    this.contents.fill(NONE, lowest, highest + 1);
  }

  /** Makes it the current step. */
  reach(step: number): void {
    const { ends, ended } = this.job.steps;
    this.step = step;
    for (let at = ends[step]; at < ends[step + 1]; at++) this.endings[ended[at]] = step;
  }

  /** Whether it is a value that the current step is the last to need. */
  ends(value: number): boolean {
    return value >= 0 && this.endings[value] === this.step;
  }

  /** Runs `attempt` as if the current step were the last to need these values too. */
  asIfEnding<Result>(values: readonly number[], attempt: () => Result): Result {
    for (const value of values) this.endings[value] = this.step;
    const result = attempt();
    for (const value of values) this.endings[value] = 0;
    return result;
  }

  isHeld(value: number): boolean {
    return value >= 0 && this.locations[value] !== NONE && this.holders[this.locations[value]] === value;
  }

  /** Whether it is a value that is live both before and after the current step. */
  survives(value: number): boolean {
    return this.isHeld(value) && this.endings[value] !== this.step;
  }

  put(unit: number, value: number): void {
    this.holders[unit] = this.contents[unit] = value;
    this.locations[value] = unit;
  }

  release(value: number): void {
    if (this.isHeld(value)) this.holders[this.locations[value]] = NONE;
  }

  /** Forgets the stale copies in a pool. */
  forgetCopies({ units }: UnitPool): void {
    for (let at = 0; at < units.length; at++) this.contents[units[at]] = this.holders[units[at]];
  }

  /** The live values of a pool. */
  valuesIn({ units }: UnitPool): number[] {
    const values: number[] = [];
    for (const unit of units) if (this.holders[unit] !== NONE) values.push(this.holders[unit]);
    return values;
  }

  /** The unit that the value should be in: its home, or its place in the plan. */
  intendedFor(value: number): number {
    return this.homes[value] === NONE ? this.plan.units[value] : this.homes[value];
  }

  /** Whether the unit, as this value's home, would push a value in flight out of its planned place. */
  wouldDisplaceFlight(unit: number, value: number): boolean {
    if (this.flightsIn.size === 0 || unit === this.plan.units[value]) return false;
    return this.flightsIn.get(unit)?.some((life) => overlap(life, this.plan.lifetimes[value] ?? [])) ?? false;
  }

  /** The moves that are likely to follow if the value sits in this unit from `time` on. */
  costOf(pool: UnitPool, unit: number, value: number, time: number): number {
    const intended = this.intendedFor(value);
    if (unit === intended) return 0;
    if (intended !== NONE && this.flightsIn.size > 0 && this.job.inFlight.has(value)) return STRAY_FLIGHT_COST;
    const { lifetimes, timelines, registers } = this.plan;
    const life = lifetimes[value];
    const end = Math.min(time + HORIZON, Math.max(time, life ? life[life.length - 1] : time));
    const clash = timelines[pool.bank.index]?.nextTaken(unit, time, end) ?? NONE;
    const lateness = (clash - time) / (end - time + 1);
    const clashCost = clash < 0 ? 0 : Cost.CLASH_NOW - (Cost.CLASH_NOW - Cost.CLASH_AT_END) * lateness;
    const isGrowth = pool.bank.masked && registersUpTo(pool.bank, unit) > registers[pool.bank.index];
    return (intended === NONE ? 0 : Cost.AWAY) + clashCost + (isGrowth ? Cost.GROWTH : 0);
  }

  /** The best of the units that `isOpen` accepts, counting the move that gets the value there. */
  bestUnit(pool: UnitPool, value: number, time: number, isOpen: (unit: number) => boolean): number {
    let best = NONE;
    let bestCost = Infinity;
    for (const unit of pool.units) {
      if (!isOpen(unit)) continue;
      const cost = this.costOf(pool, unit, value, time) + (this.contents[unit] === value ? 0 : 1);
      if (cost >= bestCost) continue;
      best = unit;
      bestCost = cost;
    }
    return best;
  }
}
