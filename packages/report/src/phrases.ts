import type { BankReport, FunctionReport, Place } from "./model.js";

export const NOUNS = { spill: "spill", reload: "reload", recompute: "recomputation", move: "move" } as const;

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function figure(value: number): string {
  return String(value < 10 ? Math.round(value * 100) / 100 : Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function withoutFolder(location: string): string {
  return location.replace(/.*[\\/]/, "");
}

export function describePlace({ block, line, source }: Place): string {
  return source ? `${withoutFolder(source)} (bb.${block})` : `bb.${block}${line > 0 ? `, line ${line}` : ""}`;
}

/** The answer to "what must go to gain a wave?". */
export function describeNextWave({ waves, nextWave }: FunctionReport): string {
  if (waves === undefined) return "This machine has no occupancy.";
  if (!nextWave)
    return "Fewer registers would gain no wave: the hardware, LDS, work-group size or an attribute sets the bound.";
  const cuts = Object.entries(nextWave.excess).map(([bank, count]) => counted(count, bank));
  return `${cuts.join(" and ")} must go to reach ${counted(nextWave.waves, "wave")}.`;
}

export function spillingBanks({ banks, totals }: FunctionReport): BankReport[] {
  return banks.filter(({ name }) => totals.some(({ kind, bank }) => kind === "spill" && bank === name));
}

/** The answer to "why does this spill?", one sentence for each bank that does. */
export function describeSpilling(report: FunctionReport): string[] {
  return spillingBanks(report).map(({ name, peak, peakAt, available }) =>
    peak > available
      ? `${counted(peak, name)} are live at ${describePlace(peakAt)}, ${peak - available} more than the ${available} available.`
      : `The peak of ${counted(peak, name)} fits the ${available} available, but calls, fixed registers or operand constraints leave fewer.`,
  );
}

/** The bank to look at first: one that spills, or else one that costs a wave, or else the fullest. */
export function tightestBank(report: FunctionReport): BankReport {
  const fullness = ({ peak, available }: BankReport): number => peak / Math.max(available, 1);
  const costly = report.banks.filter(({ name }) => report.nextWave?.excess[name]);
  // Banks come in the order of spilling, so the last one spills to memory.
  return spillingBanks(report).at(-1) ?? costly.at(-1) ?? report.banks.toSorted((a, b) => fullness(b) - fullness(a))[0];
}
