import type { FunctionReport } from "./model.js";
import { describeHolders, focusOf, tightestBank } from "./phrases.js";

/** One line of the page's overview, which is read without parsing the functions' own data. */
export interface OverviewEntry
  extends Pick<FunctionReport, "name" | "displayName" | "unit" | "target" | "waves" | "cycles" | "memorySpills"> {
  /** What names the function in a URL: its name, with a number after the first of several namesakes. */
  readonly key: string;
  readonly spills: number;
  /** The tightest bank, with what is live where it is shortest and what fits there. */
  readonly bank: string;
  readonly live: number;
  readonly room: number;
  readonly holders: string;
}

export function overviewOf(functions: readonly FunctionReport[]): OverviewEntry[] {
  const namesakes = new Map<string, number>();
  return functions.map((report) => {
    const { name, displayName, unit, target, waves, cycles, memorySpills, totals } = report;
    const ordinal = (namesakes.get(name) ?? 0) + 1;
    namesakes.set(name, ordinal);
    const bank = tightestBank(report);
    const { live, room, holders } = focusOf(bank);
    return {
      ...{
        key: ordinal > 1 ? `${name} ${ordinal}` : name,
        name,
        displayName,
        unit,
        target,
        waves,
        cycles,
        memorySpills,
      },
      spills: totals.reduce((sum, { kind, count }) => sum + (kind === "spill" ? count : 0), 0),
      ...{ bank: bank.name, live, room, holders: describeHolders(holders) },
    };
  });
}
