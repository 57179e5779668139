import type { EventTotal, FunctionReport } from "./model.js";
import { figure, titleOf } from "./phrases.js";
import { LEAST_GAIN } from "./tables.js";
import { printable } from "./text.js";

/** What every version of the JSON has of a function, and what only later ones do. */
interface Recorded extends Pick<FunctionReport, "name" | "target" | "unit" | "waves"> {
  readonly totals: readonly Pick<EventTotal, "kind" | "count">[];
  readonly memorySpills?: number;
  readonly cycles?: { readonly total: number };
}

/**
 * What has got worse since an earlier report: fewer waves, more spills to memory, or over 2% more cycles. A function
 * that the earlier report lacks counts if it spills to memory.
 *
 * @param baseline What {@link reportAsJson} gave.
 * @returns A line for each finding, for a terminal. It is empty if nothing is worse.
 * @throws `SyntaxError` if the baseline is not such a report.
 */
export function regressionsSince(baseline: string, functions: readonly FunctionReport[]): string {
  const namesakes = new Map<string, Recorded[]>();
  const keyOf = ({ name, target }: Recorded): string => `${target} ${name}`;
  for (const recorded of parse(baseline)) {
    const list = namesakes.get(keyOf(recorded)) ?? [];
    namesakes.set(keyOf(recorded), list);
    list.push(recorded);
  }
  const lines = functions.flatMap((now) => {
    // Two checkouts have the same file in different folders.
    const likeness = ({ unit = "" }: Recorded): number => commonEnding(unit, now.unit ?? "");
    const candidates = namesakes.get(keyOf(now)) ?? [];
    const before = candidates.reduce((a, b) => (likeness(b) > likeness(a) ? b : a), candidates[0]);
    const title = `${titleOf(now)} (${now.unit ? `${now.unit}, ` : ""}${now.target})`;
    return compare(before, now).map((finding) => `${title}: ${finding}`);
  });
  return printable(lines);
}

function compare(before: Recorded | undefined, now: FunctionReport): string[] {
  if (!before) return now.memorySpills > 0 ? [`it is new, and its spills to memory are ${now.memorySpills}`] : [];
  const findings: string[] = [];
  const note = (what: string, from: number, to: number): unknown =>
    findings.push(`${what} from ${figure(from)} to ${figure(to)}`);
  const spillsOf = ({ totals }: Recorded): number =>
    totals.reduce((sum, { kind, count }) => sum + (kind === "spill" ? count : 0), 0);
  if (before.waves !== undefined && now.waves !== undefined && now.waves < before.waves)
    note("waves fell", before.waves, now.waves);
  if (before.memorySpills === undefined) {
    if (spillsOf(now) > spillsOf(before)) note("spills rose", spillsOf(before), spillsOf(now));
  } else if (now.memorySpills > before.memorySpills)
    note("spills to memory rose", before.memorySpills, now.memorySpills);
  if (before.cycles && now.cycles.total > before.cycles.total * (1 + LEAST_GAIN))
    note("estimated cycles rose", before.cycles.total, now.cycles.total);
  return findings;
}

function commonEnding(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.at(-1 - length) === b.at(-1 - length)) length++;
  return a === b ? Infinity : length;
}

function parse(text: string): Recorded[] {
  const { version, functions } = (JSON.parse(text.replace(/^\uFEFF/, "")) ?? {}) as Record<string, unknown>;
  if (!Array.isArray(functions)) throw new SyntaxError("it has no list of functions");
  if (version !== 1) throw new SyntaxError(`its version is ${JSON.stringify(version)}, not 1`);
  const isOptional = (value: unknown, type: string): boolean => value === undefined || typeof value === type;
  const faulty = (functions as (Recorded | null)[]).findIndex(
    (each) =>
      !(
        typeof each?.name === "string" &&
        typeof each.target === "string" &&
        Array.isArray(each.totals) &&
        each.totals.every((total) => typeof total?.count === "number") &&
        isOptional(each.unit, "string") &&
        [each.waves, each.memorySpills, each.cycles?.total].every((value) => isOptional(value, "number"))
      ),
  );
  if (faulty >= 0) throw new SyntaxError(`its function ${faulty + 1} lacks a field, or has one of the wrong type`);
  return functions;
}
