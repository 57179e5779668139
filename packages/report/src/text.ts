import type { FunctionReport } from "./model.js";
import { counted, describeNextWave, describePlace, describeSpilling, figure, NOUNS, tightestBank } from "./phrases.js";
import { liveValuesAt } from "./queries.js";
import { placeOf } from "./record/events.js";

/** How many of the values at the peak the summary names. */
const NAMED_VALUES = 3;

/** A few lines for each function, for a terminal. */
export function reportAsText(functions: readonly FunctionReport[]): string {
  // Names come from the input, and must not steer the terminal.
  const printable = (line: string): string => `${line.replace(/\p{Cc}/gu, "\uFFFD")}\n`;
  return functions.map((report) => summarize(report).map(printable).join("")).join("\n");
}

function summarize(report: FunctionReport): string[] {
  const { name, target, instructions, waves, banks, totals } = report;
  const occupancy = waves === undefined ? "" : `, ${counted(waves, "wave")}`;
  const lines = [
    ...banks
      .filter(({ peak, used }) => peak + used > 0)
      .map((bank) => `${bank.name}: peak ${bank.peak}, uses ${bank.used} of ${bank.limit} (${bank.reason})`),
    ...totals.map(
      ({ kind, bank, count, cost }) => `${counted(count, `${bank} ${NOUNS[kind]}`)}, weighted ${figure(cost)}`,
    ),
    ...describeSpilling(report).map((why) => `It spills: ${why}`),
    ...(waves === undefined ? [] : [describeNextWave(report)]),
    ...(report.hasCalls ? ["The registers of the functions that it calls are not counted."] : []),
    ...(report.nextWave || describeSpilling(report).length > 0 ? idleValues(report) : []),
  ];
  return [
    `${name} (${target}): ${counted(instructions, "instruction")}${occupancy}`,
    ...lines.map((line) => `  ${line}`),
  ];
}

function idleValues(report: FunctionReport): string[] {
  const { listing } = report;
  const { name, peakAt } = tightestBank(report);
  const values = liveValuesAt(listing, peakAt.row, name).slice(0, NAMED_VALUES);
  const lines = values.map(({ value, definition, nextUse }) => {
    const from = definition === undefined ? "" : `, from ${describePlace(placeOf(listing, definition))}`;
    const until = nextUse ? `, next used in ${counted(nextUse.distance, "instruction")}` : "";
    return `  ${value.name}${value.variable ? ` (${value.variable})` : ""}: ${counted(value.registers, name)}${from}${until}`;
  });
  return lines.length > 0 ? [`Longest unused at the ${name} peak, ${describePlace(peakAt)}:`, ...lines] : [];
}
