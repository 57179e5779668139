import {
  type Bank,
  type FunctionContext,
  headroomOf,
  type PressureTracker,
  type Target,
  Tiers,
  wavesMayPay,
} from "@ssara/mir-ir/internal";

/** Turns the budgets and the occupancy tiers into pressures to aim for, in units. */
export class Goals {
  private readonly target: Target;
  private readonly tiers: Tiers;
  /** By bank index, the units that the spiller would leave free. */
  private readonly headrooms: readonly number[];

  constructor(
    context: FunctionContext,
    private readonly tracker: PressureTracker,
  ) {
    this.target = context.target;
    this.tiers = new Tiers(context.target);
    this.headrooms = context.target.banks.map((bank) => headroomOf(context, bank));
  }

  /** The most that fit without a spill. */
  budgetOf(bank: Bank): number {
    return this.target.budget(bank).units.length - this.marginOf(bank);
  }

  /** The waves at the present pressures, but with `peak` in this bank. */
  wavesWith(bank: Bank, peak: number): number {
    return this.tiers.wavesWith(this.registersWith(bank, peak));
  }

  /** The highest pressure of the bank that allows more waves than `peak` does. 0 if none does. */
  nextTier(bank: Bank, peak: number): number {
    return wavesMayPay(this.target) ? this.allowing(bank, this.wavesWith(bank, peak) + 1) : 0;
  }

  /** By bank, what it may rise to while `lowered` falls: as far as costs no spill, nor a wave that could be had. */
  capsFor(lowered: Bank): number[] {
    return this.target.banks.map((bank) => {
      const peak = this.tracker.peak(bank.index);
      if (bank.masked || !this.target.occupancy) return peak;
      const waves = this.wavesWith(lowered, this.tracker.peak(lowered.index) / 2);
      return Math.max(peak, Math.min(this.budgetOf(bank), this.allowing(bank, waves, lowered)));
    });
  }

  /** The highest pressure of the bank that allows as many waves as `peak` does. */
  topOfTier(bank: Bank, peak: number): number {
    return Math.max(peak, this.allowing(bank, this.wavesWith(bank, peak)));
  }

  private allowing(bank: Bank, waves: number, emptied = bank): number {
    const { tiers } = this;
    const registers = tiers.registersFor(bank, waves, this.registersWith(emptied, 0));
    return registers === 0 ? 0 : Math.max(0, tiers.unitsWithin(bank, registers).length - this.marginOf(bank));
  }

  private registersWith(changed: Bank, peak: number): number[] {
    return this.target.banks.map((bank) => {
      const units = bank === changed ? peak : this.tracker.peak(bank.index);
      return units === 0 ? 0 : this.tiers.registersHolding(bank, units + this.marginOf(bank));
    });
  }

  /** The headroom. Besides, a scalar bank that is over its budget spills into a masked one, and takes a register of it. */
  private marginOf(bank: Bank): number {
    const spills = (other: Bank): boolean =>
      !other.masked && this.tracker.peak(other.index) > this.target.budget(other).units.length;
    return this.headrooms[bank.index] + (bank.masked && this.target.banks.some(spills) ? bank.unitsPerRegister : 0);
  }
}
