import { type DemandModel, demandModel } from "../demand/model.js";
import type { Analysis, FunctionContext } from "../pass/context.js";
import type { Bank } from "../target/registers.js";
import { registersUpTo, Tiers } from "./tiers.js";

/** What a function may use of one bank. */
export interface Allowance {
  /** The bank. */
  readonly bank: Bank;
  /** The units that cost no wave, the cheapest first. */
  readonly units: readonly number[];
  /** The fewest registers that its demand and the registers that it names allow. */
  readonly least: number;
  /** How many units more than the budget has it needs. If any, it has not been spilled. */
  readonly shortfall: number;
}

/** The occupancy that a function in SSA form is allocated for. */
export interface OccupancyChoice {
  /** The registers that each occupancy allows. */
  readonly tiers: Tiers;
  /** The waves that are chosen. */
  readonly waves: number;
  /** By {@link Bank.index}. */
  readonly allowances: readonly Allowance[];
}

/**
 * The best occupancy that the function's demand fits, with all of its registers, since within a tier one costs
 * nothing. A pass that stays within those keeps the occupancy, and no later pass gives it up.
 */
export const occupancyChoice: Analysis<OccupancyChoice> = {
  name: "occupancy-choice",
  compute(context) {
    const { target } = context;
    const model = context.get(demandModel);
    const tiers = new Tiers(target);
    const { named, hasCalls } = survey(context, model, tiers);
    const excessIn = (bank: Bank, units: readonly number[]): number =>
      model.peaks(model.capacity(bank, units)).reduce((a, b) => Math.max(a, b), 0) - units.length;
    const excesses = target.banks.map((bank) => excessIn(bank, target.budget(bank).units));
    const least = target.banks.map((bank) => {
      const excess = excesses[bank.index];
      let low = named[bank.index];
      if (!hasCalls || !target.occupancy || excess > 0)
        return Math.max(low, tiers.registersHolding(bank, target.budget(bank).units.length + excess));
      // Only some registers outlast a call, so the count alone does not tell how many are needed.
      for (let high = tiers.limitOf(bank); low < high; ) {
        const middle = (low + high) >> 1;
        if (excessIn(bank, tiers.unitsWithin(bank, middle)) <= 0) high = middle;
        else low = middle + 1;
      }
      return low;
    });
    for (;;) {
      const waves = tiers.wavesWith(least);
      // No more than the author asked for, if that suffices.
      const registers = tiers.shareOut(waves, least).map((most, bank) => {
        const { wished = Infinity } = target.budget(target.banks[bank]);
        return Math.max(least[bank], least[bank] > wished ? most : Math.min(most, wished));
      });
      const allowances = target.banks.map((bank) => ({
        bank,
        units: tiers.unitsWithin(bank, registers[bank.index]),
        least: least[bank.index],
        shortfall: Math.max(0, excesses[bank.index]),
      }));
      // Long tuples may find no room among fewer units, though there are enough.
      const cramped = allowances.find(
        ({ bank, units }) => units.length < target.budget(bank).units.length && excessIn(bank, units) > 0,
      );
      if (!cramped) return { tiers, waves, allowances };
      least[cramped.bank.index] = registers[cramped.bank.index] + 1;
    }
  },
};

/** By bank, how many registers the function uses in any case, because its code names the highest of them. */
function survey(context: FunctionContext, model: DemandModel, tiers: Tiers): { named: number[]; hasCalls: boolean } {
  const { target } = context;
  const isNamed: boolean[] = new Array(target.unitCount).fill(false);
  let hasCalls = false;
  for (let step = 0; step < model.steps.count; step++) {
    const { before, after, clobbered } = model.steps.fixed[step];
    for (let at = 0; at < before.length; at++) isNamed[before[at]] = true;
    for (let at = 0; at < after.length; at++) isNamed[after[at]] = true;
    hasCalls ||= clobbered.length > 0;
  }
  const named = target.banks.map((bank) => {
    let most = 0;
    for (const unit of target.budget(bank).units) {
      const count = isNamed[unit] ? registersUpTo(bank, unit) : 0;
      if (count > most && count <= tiers.limitOf(bank)) most = count;
    }
    return most;
  });
  return { named, hasCalls };
}
