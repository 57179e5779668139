// "Cheapest to do without": a choice among the candidates that adds up to what must go.
import type { BankReport, Candidate, FunctionReport } from "./model.js";
import { counted, figure, focusOf, holderName, percent, tightestBank } from "./phrases.js";
import { LEAST_GAIN, type Table } from "./tables.js";

/** The largest cuts get a row each, and the others share one. */
const OWN_ROWS = 5;
const LEAST_SHARE = 1 / 20;
const NAMED_IN_A_ROW = 3;

/** Some of a holder's registers, or all those of several small holders. */
export interface Cut {
  readonly label: string;
  /** The name of the holder, if there is only one. */
  readonly holder?: string;
  /** Some of their names, if there are several. */
  readonly members?: string;
  readonly registers: number;
  /** How many are live. */
  readonly held: number;
  readonly unread: number | undefined;
  readonly saving: number;
}

/** The registers that must go for the bank not to spill, or else for the next wave. */
export function whatMustGo({ goals }: FunctionReport, bank: BankReport): number {
  const { live, room } = focusOf(bank);
  return bank.cause ? Math.max(1, live - room) : Math.min(live, goals[0]?.fall[bank.name] ?? 0);
}

/** What the bank's spills, reloads and recomputations take. */
export function cyclesOfSpilling({ totals }: FunctionReport, { name }: BankReport): number {
  return totals.reduce((sum, { bank, kind, cycles }) => sum + (bank === name && kind !== "move" ? cycles : 0), 0);
}

/** Takes the cheapest registers until there are enough. The largest cut comes first. */
export function cutsOf(report: FunctionReport): Cut[] {
  const { candidates } = report;
  const wanted = candidates.length > 0 ? whatMustGo(report, tightestBank(report)) : 0;
  const byHolder = new Map<string, Cut>();
  let left = wanted;
  for (const candidate of candidates) {
    if (left <= 0) break;
    const cut = cutFrom(candidate, Math.min(left, candidate.registers), wanted);
    left -= cut.registers;
    const held = candidates.reduce((sum, { name, registers }) => sum + (name === cut.holder ? registers : 0), 0);
    const earlier = byHolder.get(candidate.name);
    byHolder.set(candidate.name, { ...cut, ...(earlier && sumOf([earlier, cut])), held });
  }
  const cuts = [...byHolder.values()].sort((a, b) => b.registers - a.registers || b.held - a.held);
  // A large array stays in sight, however little of it must go.
  const small = cuts
    .toSorted((a, b) => b.held - a.held)
    .filter(({ held }, rank) => rank >= OWN_ROWS || held < wanted * LEAST_SHARE);
  if (small.length < 2) return cuts;
  const named = small.slice(0, NAMED_IN_A_ROW).map(({ label }) => label);
  const members = `${named.join(", ")}${small.length > named.length ? " and more" : ""}`;
  return [
    ...cuts.filter((cut) => !small.includes(cut)),
    { label: `${small.length} smaller ones`, members, ...sumOf(small) },
  ];
}

function cutFrom(candidate: Candidate, registers: number, wanted: number): Cut {
  const { name, registers: held, isReadInLoop, saving } = candidate;
  const unread = isReadInLoop === undefined ? undefined : isReadInLoop ? 0 : registers;
  const label = holderName(candidate);
  return { label, holder: name, registers, held, unread, saving: (saving * registers) / Math.min(held, wanted) };
}

function sumOf(cuts: readonly Cut[]): Omit<Cut, "label" | "holder"> {
  const sum = (key: "registers" | "held" | "unread" | "saving"): number =>
    cuts.reduce((total, cut) => total + (cut[key] ?? 0), 0);
  const unread = cuts[0].unread === undefined ? undefined : sum("unread");
  return { registers: sum("registers"), held: sum("held"), unread, saving: sum("saving") };
}

function describeReading({ registers, unread }: Cut): string {
  if (unread === undefined) return "";
  return unread === 0 ? "read in the loop" : `${unread < registers ? `${figure(unread)} ` : ""}never read in the loop`;
}

/** {@link cutsOf}, and their sum. */
export function candidatesTable(report: FunctionReport): Table {
  const cuts = cutsOf(report);
  if (cuts.length === 0) return { title: "", columns: [], rows: [], notes: [] };
  const bank = tightestBank(report);
  const { registers, saving } = sumOf(cuts);
  const aim = bank.cause ? `no ${bank.name} to spill` : counted(report.goals[0].waves, "wave");
  const { total } = report.cycles;
  const lost = bank.cause ? cyclesOfSpilling(report, bank) : 0;
  const ifGone = lost - saving > LEAST_GAIN * total ? ` Without that, up to ${percent(lost, total)} are saved.` : "";
  return {
    title: `Cheapest to do without, for ${aim}`,
    columns: ["", ` ${bank.name}s`, " of", " cycles saved", ""],
    rows: [
      ...cuts.map((cut) => [
        cut.label,
        ...[cut.registers, cut.held, cut.saving].map(figure),
        cut.members ?? describeReading(cut),
      ]),
      ["together", figure(registers), "", figure(saving), `${percent(saving, total)} of the cycles`],
    ],
    notes: [`The cycles allow for fetching each again where it is read.${ifGone}`],
  };
}
