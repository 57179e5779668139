// The small tables that the terminal and the page share.
import type { Cycles, FunctionReport, LoopReport } from "./model.js";
import { describePlace, figure, isCallableCopy, percent } from "./phrases.js";

/** A smaller gain is within the error of the estimate. */
export const LEAST_GAIN = 0.02;
const LISTED_LOOPS = 5;

export interface Table {
  readonly title: string;
  /** A column whose name starts with a space holds figures, and is aligned to the right. */
  readonly columns: readonly string[];
  readonly rows: readonly (readonly string[])[];
  /** Sentences that go below it. */
  readonly notes: readonly string[];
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
  const row = (name: string, cycles: Cycles, rounds?: number): string[] => [
    name,
    figure(cycles.total),
    ...(rounds === undefined ? ["", ""] : [figure(rounds), figure(cycles.total / rounds)]),
    ...[cycles.spills, cycles.copies, cycles.recomputations, cycles.waits].map((part) => percent(part, cycles.total)),
  ];
  const loops = hottestLoops(report);
  return {
    title: "Estimated cycles",
    columns: ["", " cycles", " rounds", " a round", " spills", " copies", " recomputing", " waits"],
    rows: [
      row("whole function", report.cycles),
      ...loops.map(({ at, cycles, rounds }) => row(`loop at ${describePlace(at)}`, cycles, rounds)),
    ],
    notes: loops.some(({ rounds }) => rounds < 1)
      ? ["These are for an average run. A loop with less than one round is behind branches that are rarely taken."]
      : [],
  };
}
