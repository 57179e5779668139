import { betterBudget, budgetsTable, describeProposal } from "../src/budgets.js";
import { candidatesTable, cutsOf, whatMustGo } from "../src/cuts.js";
import { describeGoals, describeOccupancy, describeWaves } from "../src/goals.js";
import type { FunctionReport } from "../src/model.js";
import { caveatsOf, counted, describeSpilling, describeTotal, focusOf, percent, tightestBank } from "../src/phrases.js";
import { cyclesTable, hottestLoops, overheadOf, type Table } from "../src/tables.js";
import type { Cursor } from "./cursor.js";
import { button, element, panel } from "./dom.js";

const LISTED_GOALS = 4;

/** The answers to the questions that bring people here: why it spills, what must go, and what is at stake. */
export function answers(report: FunctionReport): HTMLElement {
  const { waves, totals, cycles } = report;
  const card = (title: string, headline: string, sentences: readonly string[]): HTMLElement =>
    element(
      "section",
      { class: "card" },
      element("h2", {}, title),
      element("strong", {}, headline),
      ...sentences.map((sentence) => element("p", {}, sentence)),
    );
  const spills = totals.filter(({ kind }) => kind === "spill").map(describeTotal);
  const goals = describeGoals(report, LISTED_GOALS);
  const bank = tightestBank(report);
  const first = whatMustGo(report, bank);
  const lost = `${percent(overheadOf(cycles), cycles.total)} go to spills, copies and recomputation.`;
  return element(
    "div",
    { class: "cards" },
    spills.length > 0
      ? card("Why it spills", spills.join("; "), describeSpilling(report))
      : card("Spills", "None", ["Every value stays in a register, or is computed again."]),
    waves === undefined ? "" : card("Occupancy", describeWaves(report, waves), describeOccupancy(report)),
    goals.length > 0 ? card("What must go", first > 0 ? counted(first, bank.name) : "", goals) : "",
    card("What it is worth", `About ${counted(cycles.total, "cycle")}`, [
      lost,
      ...describeProposal(report),
      ...caveatsOf(report),
    ]),
  );
}

/** The cycles of the loops, the other budgets, and the values to do without. */
export function worth(report: FunctionReport, cursor: Cursor): HTMLElement {
  const { budgets, candidates } = report;
  const loops = hottestLoops(report);
  const { row } = focusOf(tightestBank(report)).at;
  const toLoop = (index: number): (() => void) | undefined =>
    index > 0 ? () => cursor.visit({ row: loops[index - 1].at.row }) : undefined;
  const cuts = cutsOf(report);
  const toCandidate = (index: number): (() => void) | undefined =>
    cuts[index] &&
    ((): void => cursor.visit({ row, bank: candidates[0].bank, choice: cursor.choiceNamed(cuts[index].holder) }));
  const best = betterBudget(report);
  return element(
    "div",
    { class: "tables" },
    budgets.length > 0 ? table(budgetsTable(report), undefined, best && budgets.indexOf(best)) : "",
    cuts.length > 0 ? table(candidatesTable(report), toCandidate) : "",
    table(cyclesTable(report), toLoop),
  );
}

/** @param actionOf What a click on a row's first cell does. */
function table(
  { title, columns, rows, notes }: Table,
  actionOf?: (row: number) => (() => void) | undefined,
  best = -1,
): HTMLElement {
  const classOf = (at: number): Record<string, string> => ({ class: columns[at].startsWith(" ") ? "figure" : "" });
  const head = element("tr", {}, ...columns.map((name, at) => element("th", classOf(at), name.trim())));
  const body = rows.map((cells, index) => {
    const action = actionOf?.(index);
    const made = cells.map((text, at) =>
      element("td", classOf(at), at === 0 && action ? button(text, action, { class: "link" }) : text),
    );
    return element("tr", { class: index === best ? "best" : "" }, ...made);
  });
  const made = panel(title, [], element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
  made.append(...notes.map((note) => element("p", { class: "hint note" }, note)));
  made.classList.add("scrolls");
  return made;
}
