// The small tables that the terminal and the page share.
import type { BudgetReport, Cycles, FunctionReport, LoopReport } from "./model.js";
import {
  describePlace,
  describeReading,
  figure,
  holderName,
  isCallableCopy,
  percent,
  tightestBank,
} from "./phrases.js";

/** A smaller gain is within the error of the estimate. */
export const LEAST_GAIN = 0.02;
const LISTED_LOOPS = 5;
const LISTED_CANDIDATES = 5;

export interface Table {
  readonly title: string;
  /** A column whose name starts with a space holds figures, and is aligned to the right. */
  readonly columns: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

/** The cycles that allocation added. */
export function overheadOf({ spills, copies, recomputations }: Cycles): number {
  return spills + copies + recomputations;
}

/** The order of an overview: the most cycles lost to allocation first. */
export function costliestFirst(a: Pick<FunctionReport, "name" | "cycles">, b: typeof a): number {
  const copiesLast = Number(isCallableCopy(a.name)) - Number(isCallableCopy(b.name));
  return copiesLast || overheadOf(b.cycles) - overheadOf(a.cycles) || b.cycles.total - a.cycles.total;
}

export function hottestLoops({ loops }: FunctionReport): LoopReport[] {
  return loops.toSorted((a, b) => b.cycles.total - a.cycles.total).slice(0, LISTED_LOOPS);
}

/** The whole function, then {@link hottestLoops}. */
export function cyclesTable(report: FunctionReport): Table {
  const row = (name: string, cycles: Cycles, round: string): string[] => [
    name,
    figure(cycles.total),
    round,
    ...[cycles.spills, cycles.copies, cycles.recomputations, cycles.waits].map((part) => percent(part, cycles.total)),
  ];
  const loops = hottestLoops(report).map(({ at, cycles, rounds }) =>
    row(`loop at ${describePlace(at)}`, cycles, figure(cycles.total / rounds)),
  );
  return {
    title: "Estimated cycles",
    columns: ["", " cycles", " a round", " spills", " copies", " recomputing", " waits"],
    rows: [row("whole function", report.cycles, ""), ...loops],
  };
}

/** The budget that is clearly faster than the present one, if there is one. Of equals, the one that spills least. */
export function betterBudget({ budgets, cycles }: FunctionReport): BudgetReport | undefined {
  const [best] = budgets.toSorted((a, b) => a.cycles - b.cycles || a.spills - b.spills);
  return best?.attribute && best.cycles < cycles.total * (1 - LEAST_GAIN) ? best : undefined;
}

export function describeProposal(report: FunctionReport): string[] {
  const best = betterBudget(report);
  if (!best) return [];
  const gain = percent(report.cycles.total - best.cycles, report.cycles.total);
  return [`Write ${best.attribute} in place of the present budget, to save about ${gain} of the cycles.`];
}

export function budgetsTable(report: FunctionReport): Table {
  const { budgets } = report;
  const differs = (name: string): boolean => new Set(budgets.map(({ limits }) => limits[name])).size > 1;
  const banks = report.banks
    .map(({ name }) => name)
    .filter((name) => differs(name) || name === tightestBank(report).name);
  return {
    title: "Budgets to ask for",
    columns: [" waves", ...banks.map((name) => ` ${name}s`), " spills", " to memory", " cycles", "write"],
    rows: budgets.map(({ waves, limits, spills, memorySpills, cycles, attribute }) => [
      ...[waves, ...banks.map((name) => limits[name] ?? 0), spills, memorySpills, cycles].map(figure),
      attribute ?? "(as it is now)",
    ]),
  };
}

export function candidatesTable({ candidates }: FunctionReport): Table {
  return {
    title: "Cheapest to do without",
    columns: ["", ` ${candidates[0]?.bank}s`, " cycles saved", ""],
    // Those that would save nothing come last.
    rows: candidates
      .filter(({ saving }) => saving > 0)
      .slice(0, LISTED_CANDIDATES)
      .map((each) => [holderName(each), figure(each.registers), figure(each.saving), describeReading(each)]),
  };
}
