import type { Bank, Target } from "@ssara/mir-ir";
import type { NextWave, Tier } from "../model.js";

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

export function tiersOf({ occupancy }: Target, bank: Bank, used: readonly number[]): Tier[] {
  if (!occupancy) return [];
  const tiers: Tier[] = [];
  for (let waves = occupancy.waves(used.with(bank.index, 0)); waves > 0; waves--) {
    const registers = occupancy.registersFor(bank, waves, used);
    if (registers > (tiers.at(-1)?.registers ?? 0)) tiers.push({ waves, registers });
  }
  return tiers;
}
