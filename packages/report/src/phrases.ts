// The words that the terminal and the page share.
import type { BankReport, EventTotal, FunctionReport, Holder, Place } from "./model.js";

export const NOUNS = { spill: "spill", reload: "reload", recompute: "recomputation", move: "move" } as const;
export const MEMORY = "memory";
const CALLABLE_COPY = "__clang_ocl_kern_imp_";

/** A summary names this many holders, and adds up the rest. */
export const NAMED_HOLDERS = 6;

export function counted(count: number, noun: string): string {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function figure(value: number): string {
  if (value >= 10) return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ",");
  return String(Number(value < 1 ? value.toPrecision(2) : value.toFixed(1)));
}

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

export function withoutFolder(location: string): string {
  return location.replace(/.*[\\/]/, "");
}

export function titleOf({ name, displayName }: Pick<FunctionReport, "name" | "displayName">): string {
  return displayName ?? (isCallableCopy(name) ? `${name.slice(CALLABLE_COPY.length)}, as a callable function` : name);
}

/** clang compiles each OpenCL kernel a second time, for other kernels to call, which few do. */
export function isCallableCopy(name: string): boolean {
  return name.startsWith(CALLABLE_COPY);
}

export function describePlace({ block, line, source, calledFrom }: Place): string {
  const brief = (location: string): string => withoutFolder(location).replace(/(:\d+):\d+$/, "$1");
  if (!source) return `bb.${block}${line > 0 ? `, MIR line ${line}` : ""}`;
  return calledFrom ? `${brief(calledFrom)} (in ${brief(source)})` : brief(source);
}

/** The bank to look at first: one that spills to memory, or else at all, or costs a wave, or else is the fullest. */
export function tightestBank({ banks, totals, goals }: FunctionReport): BankReport {
  const spentOn = ({ name }: BankReport, isCounted: (total: EventTotal) => boolean): number =>
    totals.reduce((sum, total) => sum + (total.bank === name && isCounted(total) ? total.cycles + 1 : 0), 0);
  const ranks = (bank: BankReport): number[] => [
    spentOn(bank, ({ inMemory }) => inMemory > 0),
    spentOn(bank, ({ kind }) => kind === "spill"),
    goals[0]?.fall[bank.name] ? bank.peak : 0,
    bank.peak / Math.max(1, bank.tiers.find(({ registers }) => registers >= bank.used)?.registers ?? bank.available),
  ];
  const compare = (a: number[], b: number[]): number => b.map((rank, at) => rank - a[at]).find(Boolean) ?? 0;
  return banks.toSorted((a, b) => compare(ranks(a), ranks(b)))[0];
}

/** The tightest bank, then the others that spill or stand in the way of the next wave. */
export function tightBanks(report: FunctionReport): BankReport[] {
  const first = tightestBank(report);
  const others = report.banks.filter((bank) => bank !== first && (bank.cause ?? report.goals[0]?.fall[bank.name]));
  return [first, ...others].filter((bank) => bank?.peak > 0);
}

/** The place at which a bank is shortest of registers. */
export interface Focus {
  readonly at: Place;
  readonly live: number;
  readonly room: number;
  readonly holders: readonly Holder[];
  /** Such as `156 vgprs at the peak, attention.cl:74`. */
  readonly title: string;
}

export function focusOf({ name, cause, call, peak, peakAt, available, holders }: BankReport): Focus {
  if (cause === "calls" && call) {
    const title = `${counted(call.live, name)} across the call at ${describePlace(call.at)}`;
    return { at: call.at, live: call.live, room: call.surviving, holders: call.holders, title };
  }
  const title = `${counted(peak, name)} at the peak, ${describePlace(peakAt)}`;
  return { at: peakAt, live: peak, room: available, holders, title };
}

/** Such as `result 64, queries 32, others 7`. */
export function describeHolders(holders: readonly Holder[]): string {
  const rest = holders.slice(NAMED_HOLDERS).reduce((sum, { registers }) => sum + registers, 0);
  const named = holders.slice(0, NAMED_HOLDERS).map((holder) => `${holderName(holder)} ${figure(holder.registers)}`);
  return [...named, ...(rest > 0 ? [`others ${figure(rest)}`] : [])].join(", ");
}

/** A line's number would run into the figure that follows it. */
export function holderName({ kind, name }: Pick<Holder, "kind" | "name">): string {
  return kind === "line" ? `[${name}]` : name;
}

export function describeUse({ name, peak, used, limit, reason }: BankReport): string {
  return `${name}: peak ${peak}, uses ${used} of ${limit} (${reason})`;
}

/** The answer to "why does this spill?", for each bank that does, the tightest first. */
export function describeSpilling(report: FunctionReport): string[] {
  const first = tightestBank(report);
  return report.banks
    .filter(({ cause }) => cause)
    .sort((a, b) => Number(b === first) - Number(a === first))
    .map((bank) => [...causesOf(bank), whereSpillsGo(report, bank)].join(" "));
}

function causesOf({ name, cause, call, peak, peakAt, available }: BankReport): string[] {
  const crowd = `${counted(peak, name)} are live at ${describePlace(peakAt)}`;
  if (cause === "constraints")
    return [
      `${crowd}, and an instruction's results, ties, alignment or fixed registers need more than the ${available} available.`,
    ];
  const causes = peak > available ? [`${crowd}, ${peak - available} more than the ${available} available.`] : [];
  if (!call) return causes;
  const where = `the call${call.callee ? ` of ${call.callee}` : ""} at ${describePlace(call.at)}`;
  const survivors = call.surviving === 0 ? "none survives" : `only ${call.surviving} survive`;
  const sentence = `${counted(call.live, name)} must live across ${where}, and ${survivors} it.`;
  return cause === "calls" ? [sentence, ...causes] : [...causes, sentence];
}

function whereSpillsGo({ events }: FunctionReport, { name }: BankReport): string {
  const places = new Set(events.filter(({ kind, bank }) => kind === "spill" && bank === name).map((e) => e.keptIn));
  const others = [...places].filter((place) => place && place !== MEMORY).map((place) => `${place}s`);
  if (others.length === 0) return "The excess goes to memory.";
  return `The excess is kept in ${others.join(" and ")}, and ${places.has(MEMORY) ? "the rest" : "none"} goes to memory.`;
}

/** Such as `70 vgpr spills, 12 of them to memory`. */
export function describeTotal({ kind, bank, count, inMemory }: EventTotal): string {
  const things = counted(count, `${bank} ${NOUNS[kind]}`);
  if (kind !== "spill" && kind !== "reload") return things;
  const share = inMemory === count ? "" : inMemory === 0 ? ", none" : `, ${figure(inMemory)} of them`;
  return `${things}${share} ${kind === "spill" ? "to" : "from"} memory`;
}

/** What the figures leave out. */
export function caveatsOf({ hasCalls, listing, language }: FunctionReport): string[] {
  const lacksText = listing.sources.length > 0 && !listing.outline.some(({ text }) => text);
  const forLines = language === "triton" ? "Unset TRITON_DISABLE_LINE_INFO" : "Compile with -g";
  return [
    ...(hasCalls ? ["The registers and cycles of the functions that it calls are not counted."] : []),
    ...(listing.sources.length === 0 ? [`${forLines} to see variables and source lines.`] : []),
    ...(lacksText ? ["Its source was not found, or has changed since it was compiled."] : []),
  ];
}

/** Such as `a, b and c`. */
export function listed(things: readonly (string | number)[], conjunction = "and"): string {
  return things.length < 2 ? things.join() : `${things.slice(0, -1).join(", ")} ${conjunction} ${things.at(-1)}`;
}
