import { budgetsTable, describeProposal } from "./budgets.js";
import { candidatesTable } from "./cuts.js";
import { describeGoals, describeOccupancy, describeWaves } from "./goals.js";
import type { FunctionReport } from "./model.js";
import {
  caveatsOf,
  counted,
  describeHolders,
  describeSpilling,
  describeTotal,
  describeUse,
  figure,
  focusOf,
  holderName,
  isCallableCopy,
  NAMED_HOLDERS,
  tightBanks,
  titleOf,
} from "./phrases.js";
import { costliestFirst, cyclesTable, type Table } from "./tables.js";

const LISTED_GOALS = 3;

/** A summary of each function for a terminal, the one that loses most cycles to allocation first. */
export function reportAsText(functions: readonly FunctionReport[]): string {
  // Without a call in the file, nothing runs clang's copy of a kernel.
  const hasCalls = functions.some((report) => report.hasCalls);
  return functions
    .toSorted(costliestFirst)
    .map((report) => printable(summarize(report).slice(0, isCallableCopy(report.name) && !hasCalls ? 1 : undefined)))
    .join("\n");
}

/** Names and source lines come from the input, and must not steer the terminal. */
export function printable(lines: readonly string[]): string {
  return lines.map((line) => `${line.replaceAll("\t", " ").replace(/\p{Cc}/gu, "\uFFFD")}\n`).join("");
}

function summarize(report: FunctionReport): string[] {
  const { unit, target, instructions, waves, banks, totals } = report;
  const lines = [
    ...tightBanks(report)
      .map(focusOf)
      .flatMap(({ title, holders }) => [
        `${title}: ${describeHolders(holders)}`,
        ...holders
          .slice(0, NAMED_HOLDERS)
          .flatMap((holder) => (holder.text ? `  ${holderName(holder)} ${holder.text}` : [])),
      ]),
    ...describeSpilling(report).map((why) => `It spills: ${why}`),
    ...describeOccupancy(report),
    ...describeGoals(report, LISTED_GOALS),
    ...describeProposal(report),
    ...banks.filter(({ peak, used }) => peak + used > 0).map(describeUse),
    ...totals.map((total) => `${describeTotal(total)}: ${figure(total.cycles)} cycles`),
    ...laidOut(cyclesTable(report)),
    ...laidOut(budgetsTable(report)),
    ...laidOut(candidatesTable(report)),
    ...caveatsOf(report),
  ];
  const facts = [counted(instructions, "instruction"), ...(waves === undefined ? [] : [describeWaves(report, waves)])];
  return [
    `${titleOf(report)} (${unit ? `${unit}, ` : ""}${target}): ${facts.join(", ")}`,
    ...lines.map((line) => `  ${line}`),
  ];
}

function laidOut({ title, columns, rows, notes }: Table): string[] {
  if (rows.length === 0) return [];
  const all = [columns.map((name) => name.trim()), ...rows];
  const widths = columns.map((_, at) => Math.max(...all.map((cells) => cells[at].length)));
  const pad = (cell: string, at: number): string =>
    columns[at].startsWith(" ") ? cell.padStart(widths[at]) : cell.padEnd(widths[at]);
  return [
    `${title}:`,
    ...all.map((cells) => `  ${cells.map(pad).join("  ")}`.trimEnd()),
    ...notes.map((note) => `  ${note}`),
  ];
}
