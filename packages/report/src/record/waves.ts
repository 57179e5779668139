import type { Bank, FunctionContext, Target } from "@ssara/mir-ir";
import type { BankReport, FunctionReport, LaunchReport, NextWave, ReportedBound, Tier, WaveGoal } from "../model.js";
import { counted, describePlace } from "../phrases.js";
import { placeOf } from "../queries.js";
import type { Snapshot } from "./snapshot.js";

const PEAK_FITS = "alignment, ties and fixed registers need more than the peak, or moves that cost more than it gains";
const CHOSEN = "ssara expects them to gain more than they cost";

/** The fewest registers of a bank that a function uses however low its peak is. */
interface Floor extends Pick<LaunchReport["bound"], "cause" | "reason"> {
  readonly registers: number;
}

/** A function that is called, with the registers that it and its own callees use, by bank index. */
export interface Callee {
  readonly name: string;
  readonly used: readonly number[];
}

/**
 * What bounds the occupancy, and how far it is to each higher one. None is promised that the launch may not allow.
 *
 * @param reports By bank index.
 */
export function occupancyOf(
  context: FunctionContext,
  snapshot: Snapshot,
  reports: readonly BankReport[],
  callees: readonly Callee[],
): Pick<FunctionReport, "waves" | "nextWave" | "goals" | "launch"> {
  const { target } = context;
  const { banks, occupancy } = target;
  if (!occupancy) return { goals: [] };
  const used = reports.map((report) => report.used);
  const waves = occupancy.waves(used);
  const { launch } = occupancy;
  const called = boundOfCallees(target, callees);
  const most = launch?.dynamicLds === "unknown" ? waves : (called?.waves ?? occupancy.waves(used.map(() => 0)));
  const floors = banks.map((bank) => floorOf(target, snapshot, bank));
  const floorAbove = (wanted: number): Floor | undefined =>
    floors.find(({ registers }, index) => registers > occupancy.registersFor(banks[index], wanted, []));
  const goals: WaveGoal[] = [];
  let obstacle: LaunchReport["bound"] | undefined;
  for (let wanted = waves + 1; wanted <= most; wanted++) {
    if (launch && !launch.tiers.includes(wanted)) continue;
    const floor = floorAbove(wanted);
    const goal = goalFor(target, snapshot, wanted, reports);
    if (!floor && Object.keys(goal.fall).length > 0) goals.push(goal);
    else if (goals.length === 0) obstacle ??= floor ?? { cause: "constraints", reason: PEAK_FITS };
  }
  const nextWave = most > waves && !floorAbove(waves + 1) ? nextWaveOf(target, used) : undefined;
  if (!launch) return { waves, nextWave, goals };
  const { groupSize, staticLds, dynamicLds, tiers } = launch;
  const [bound, floor, ceiling] = [launch.boundAt(used), launch.floor, launch.ceiling].map(
    ({ bank: _, ...rest }) => rest,
  );
  const { cause, reason } = obstacle ?? bound;
  const chosen = context.counts.get("chosen-waves");
  return {
    waves,
    nextWave,
    goals,
    launch: {
      ...{ groupSize, staticLds, dynamicLds, tiers, bound: { cause, reason }, ceiling: called ?? ceiling },
      floor: chosen ? { waves: chosen, cause: "choice", reason: CHOSEN } : floor,
    },
  };
}

/** A kernel is launched with the registers of its greediest callee. */
function boundOfCallees({ occupancy }: Target, callees: readonly Callee[]): ReportedBound | undefined {
  const bounds = callees.flatMap(({ name, used }) => {
    const bound = occupancy?.launch?.boundAt(used);
    if (bound?.cause !== "registers") return [];
    const reason = `its callee ${name}, whose ${bound.reason} allow ${counted(bound.waves, "wave")}`;
    return { waves: bound.waves, cause: "calls" as const, reason };
  });
  return bounds.sort((a, b) => a.waves - b.waves)[0];
}

function floorOf(target: Target, { listing, calls, named }: Snapshot, bank: Bank): Floor {
  const units = unitsBelow(target, bank, target.budget(bank).limit);
  const registersUpTo = (unit: number): number => Math.floor((unit - bank.firstUnit) / bank.unitsPerRegister) + 1;
  const fixed = registersUpTo(units.findLast((unit) => named.has(unit)) ?? bank.firstUnit - 1);
  let floor: Floor = {
    registers: fixed,
    cause: calls.length > 0 ? "calls" : "constraints",
    reason: `${calls.length > 0 ? "the calling convention" : "the code itself"} names ${bank.name}s up to number ${fixed - 1}`,
  };
  for (const { row, clobbered, across } of calls) {
    const lost = new Set(clobbered);
    const live = Math.ceil(across[bank.name]);
    const last = units
      .filter((unit) => !lost.has(unit))
      .slice(0, live * bank.unitsPerRegister)
      .at(-1);
    if (last === undefined || registersUpTo(last) <= floor.registers) continue;
    const place = describePlace(placeOf(listing, row));
    const reason = `the call at ${place} has ${counted(live, bank.name)} live across it, in registers that the callee saves, up to number ${registersUpTo(last) - 1}`;
    floor = { registers: registersUpTo(last), cause: "calls", reason };
  }
  return floor;
}

/** The units of the budget among a bank's first registers, ascending. */
function unitsBelow(target: Target, bank: Bank, registers: number): number[] {
  const end = bank.firstUnit + Math.min(registers, bank.numberedRegisters ?? Infinity) * bank.unitsPerRegister;
  return target
    .budget(bank)
    .units.filter((unit) => unit < end)
    .sort((a, b) => a - b);
}

function nextWaveOf({ banks, occupancy }: Target, used: readonly number[]): NextWave | undefined {
  if (!occupancy) return undefined;
  const kept = used.map(() => 0);
  const wanted = occupancy.waves(used) + 1;
  // Several banks may be in the way at once, or share one file, so each in turn keeps what it can.
  for (const bank of banks) kept[bank.index] = Math.min(used[bank.index], occupancy.registersFor(bank, wanted, kept));
  const excess = banks.map(({ name, index }): [string, number] => [name, used[index] - kept[index]]);
  return { waves: occupancy.waves(kept), excess: Object.fromEntries(excess.filter(([, count]) => count > 0)) };
}

/**
 * How far the peaks must fall for an occupancy. What the allocation uses says little of that: a function that spills uses
 * its whole budget, and one that does not is free to use its whole tier.
 */
function goalFor(target: Target, { listing }: Snapshot, waves: number, reports: readonly BankReport[]): WaveGoal {
  const allowedIn = (bank: Bank, count: number, others: readonly number[]): number =>
    target.occupancy?.registersFor(bank, count, others) ?? 0;
  const roomIn = (bank: Bank, others: readonly number[] = []): number =>
    Math.floor(unitsBelow(target, bank, allowedIn(bank, waves, others)).length / bank.unitsPerRegister);
  const fall: Record<string, number> = {};
  let together: string[] | undefined;
  for (const bank of target.banks) {
    const { name, peak } = reports[bank.index];
    // Scalars that spill are not in the way, as long as the tier leaves their budget whole.
    if (together?.includes(name) || (!bank.masked && allowedIn(bank, waves, []) >= allowedIn(bank, 1, []))) continue;
    let excess = peak - roomIn(bank);
    const partner = target.banks.find((each) => each.name === bank.overflow && each.masked === bank.masked);
    const filled = target.banks.map((each) => (each === bank ? allowedIn(bank, waves, []) : 0));
    if (partner && reports[partner.index].peak > 0 && roomIn(partner, filled) < roomIn(partner)) {
      const [own, other] = [listing.pressure[name], listing.pressure[partner.name]];
      const sum = own.reduce((most, live, row) => Math.max(most, live + other[row]), 0);
      excess = Math.max(excess, sum - roomIn(bank) - roomIn(partner, filled));
      together = [name, partner.name];
    }
    if (excess > 0) fall[name] = excess;
  }
  return { waves, fall, together };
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
