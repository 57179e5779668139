import { type Bank, type FunctionContext, headroomOf, type PressureTracker, type Target } from "@ssara/mir-ir";

/** Turns the budgets and the occupancy tiers into pressures to aim for, in units. */
export class Goals {
  private readonly target: Target;
  /** By bank index, the units that the spiller would leave free. */
  private readonly headrooms: readonly number[];

  constructor(
    context: FunctionContext,
    private readonly tracker: PressureTracker,
  ) {
    this.target = context.target;
    this.headrooms = context.target.banks.map((bank) => headroomOf(context, bank));
  }

  /** The most that fit without a spill. */
  budgetOf(bank: Bank): number {
    return this.target.budget(bank).units.length - this.headroomOf(bank) - this.takenFrom(bank);
  }

  /** The waves at the present pressures, but with `peak` in this bank. */
  wavesWith(bank: Bank, peak: number): number {
    return this.target.occupancy?.waves(this.registersWith(bank, peak)) ?? 1;
  }

  /** The highest pressure of the bank that allows more waves than `peak` does. 0 if none does. */
  nextTier(bank: Bank, peak: number): number {
    return this.allowing(bank, this.wavesWith(bank, peak) + 1);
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
    const registers = this.target.occupancy?.registersFor(bank, waves, this.registersWith(emptied, 0)) ?? 0;
    return Math.max(0, registers * bank.unitsPerRegister - this.headroomOf(bank) - this.takenFrom(bank));
  }

  private registersWith(changed: Bank, peak: number): number[] {
    return this.target.banks.map((bank) => {
      const units = bank === changed ? peak : this.tracker.peak(bank.index);
      return units === 0
        ? 0
        : Math.ceil((units + this.headroomOf(bank) + this.takenFrom(bank)) / bank.unitsPerRegister);
    });
  }

  private headroomOf(bank: Bank): number {
    return this.headrooms[bank.index];
  }

  /** A scalar bank that is over its budget spills into a masked one, and takes at least a register of it. */
  private takenFrom(bank: Bank): number {
    const spills = (other: Bank): boolean =>
      !other.masked && this.tracker.peak(other.index) > this.target.budget(other).units.length;
    return bank.masked && this.target.banks.some(spills) ? bank.unitsPerRegister : 0;
  }
}
