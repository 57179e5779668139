import type { Bank, Target } from "@ssara/mir-ir";
import type { BankReport, NextWave, Tier, WaveGoal } from "../model.js";

/** @param used The registers in use, by bank index. */
export function nextWaveOf({ banks, occupancy }: Target, used: readonly number[]): NextWave | undefined {
  const kept = used.map(() => 0);
  if (!occupancy || occupancy.waves(kept) <= occupancy.waves(used)) return undefined;
  const wanted = occupancy.waves(used) + 1;
  // Several banks may be in the way at once, or share one file, so each in turn keeps what it can.
  for (const bank of banks) kept[bank.index] = Math.min(used[bank.index], occupancy.registersFor(bank, wanted, kept));
  const excess = banks.map(({ name, index }): [string, number] => [name, used[index] - kept[index]]);
  return { waves: occupancy.waves(kept), excess: Object.fromEntries(excess.filter(([, count]) => count > 0)) };
}

/**
 * How far the peaks must fall for each higher occupancy. What the allocation uses says little of that: a function that
 * spills uses its whole budget, however far above it the peak is.
 *
 * @param reports By bank index.
 */
export function goalsOf({ banks, occupancy }: Target, reports: readonly BankReport[]): WaveGoal[] {
  if (!occupancy) return [];
  const used = reports.map((report) => report.used);
  const isOverflow = (bank: Bank): boolean =>
    banks.some(({ overflow, index }) => overflow === bank.name && reports[index].cause !== undefined);
  // Once nothing spills, a bank needs no registers for another's excess.
  const needs = banks.map((bank) => {
    const { peak, available } = reports[bank.index];
    return isOverflow(bank) ? peak : Math.max(Math.min(peak, available), used[bank.index]);
  });
  const goals: WaveGoal[] = [];
  const most = occupancy.waves(used.map(() => 0));
  for (let wanted = occupancy.waves(used) + 1; wanted <= most; ) {
    const kept = used.map(() => 0);
    for (const bank of banks)
      kept[bank.index] = Math.min(needs[bank.index], occupancy.registersFor(bank, wanted, kept));
    const falls = banks.map(({ name, index, overflow }): [string, number] => {
      const { peak, cause } = reports[index];
      const isInTheWay = kept[index] < needs[index] || (overflow !== undefined && cause !== undefined);
      // Fixed registers and alignment can hold the count above a tier that the peak already fits.
      return [name, !isInTheWay ? 0 : peak > kept[index] ? peak - kept[index] : needs[index] - kept[index]];
    });
    const waves = Math.max(wanted, occupancy.waves(kept));
    const cuts = falls.filter(([, count]) => count > 0);
    // Where calls or constraints cause the spills, it may be those alone that cost the wave.
    if (cuts.length > 0) goals.push({ waves, fall: Object.fromEntries(cuts) });
    wanted = waves + 1;
  }
  return goals;
}

export function tiersOf({ occupancy }: Target, bank: Bank, used: readonly number[]): Tier[] {
  if (!occupancy) return [];
  const tiers: Tier[] = [];
  for (let waves = occupancy.waves(used.with(bank.index, 0)); waves > 0; waves--) {
    const registers = occupancy.registersFor(bank, waves, used);
    if (registers > (tiers.at(-1)?.registers ?? 0)) tiers.push({ waves, registers });
  }
  return tiers;
}
