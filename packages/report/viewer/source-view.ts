import type { FunctionReport } from "../src/model.js";
import { figure, withoutFolder } from "../src/phrases.js";
import { ownLineAbove } from "../src/queries.js";
import { banksInUse, type CodeView, mentionsOf, pressureCell, tagsByIndex } from "./code-cells.js";
import type { Cursor } from "./cursor.js";
import { element } from "./dom.js";
import { Grid } from "./grid.js";

/** Deeper inlining is indented no further. */
const DEEPEST_INDENT = 8;

/** The source, with inlined code under its call. A line's figures take in those of the lines under it. */
export function sourceView(report: FunctionReport, cursor: Cursor): CodeView {
  const { listing } = report;
  const { outline } = listing;
  const banks = banksInUse(report);
  const lineOf = (row: number): number => listing.outlineOf[listing.sourceOf[row]];
  const peaks = Object.fromEntries(report.banks.map(({ name }) => [name, peakRows(report, name, lineOf)]));
  const cycles = outline.map(() => 0);
  for (const [row, spent] of listing.cycles.entries()) cycles[lineOf(row)] += spent;
  for (let line = outline.length - 1; line >= 0; line--)
    if (outline[line].parent >= 0) cycles[outline[line].parent] += cycles[line];
  const tagsAt = tagsByIndex(report, lineOf);

  const textOf = (index: number): HTMLElement => {
    const { file, line, text, depth, routine } = outline[index];
    const place = `${withoutFolder(file)}:${line}`;
    if (depth === 0) return element("code", {}, text || (peaks[cursor.bank][index] < 0 ? "" : place));
    const margin = (/^\s*/.exec(ownLineAbove(outline, index).text)?.[0].length ?? 0) + 2;
    const style = `padding-left:${margin + 2 * Math.min(depth - 1, DEEPEST_INDENT)}ch`;
    return element("code", { style }, element("span", { class: "hint" }, `${routine}, ${place}  `), text.trim());
  };
  let mentions = new Set<number>();
  /** The row that the selected line stands for. A call stands for the peak in the lines under it. */
  let shownRow = -1;
  let selected = 0;
  const grid = new Grid({
    name: "code",
    label: "Source",
    columns: ["line", ...banks.map(({ name }) => name), "cycles", "source"],
    cellsOf: (index) => [
      outline[index].depth === 0 ? String(outline[index].line) : "",
      ...banks.map((bank) => {
        const row = peaks[bank.name][index];
        return row < 0 ? "" : pressureCell(bank, listing.pressure[bank.name][row]);
      }),
      cycles[index] >= 1 ? figure(Math.round(cycles[index])) : "",
      element("span", { class: "tagged" }, textOf(index), ...tagsAt(index)),
    ],
    classOf: (index) => (mentions.has(index) ? "mention" : ""),
    onSelect(index, isClick) {
      const row = peaks[cursor.bank][index];
      selected = index;
      shownRow = row < 0 ? cursor.row : row;
      cursor[isClick ? "jump" : "step"]({ row: shownRow });
    },
  });
  grid.root.style.setProperty("--columns", `2.6em ${"2.8em ".repeat(banks.length)}3.6em 1fr`);
  grid.reset(outline.length);

  const detail = element("p", { class: "detail" });
  const update = (): void => {
    if (cursor.row !== shownRow) selected = lineOf(cursor.row);
    shownRow = cursor.row;
    const { file, line, text } = outline[selected];
    detail.replaceChildren(`${withoutFolder(file)}:${line}`, element("code", {}, text.trim()));
    mentions = mentionsOf(cursor, lineOf);
    grid.select(selected);
  };
  return { parts: [grid.root, detail], update };
}

/** By line of the outline, the row of its highest pressure, or -1 if it left no code. */
function peakRows({ listing }: FunctionReport, bank: string, lineOf: (row: number) => number): number[] {
  const { outline } = listing;
  const pressure = listing.pressure[bank];
  const rows = outline.map(() => -1);
  const offer = (line: number, row: number): void => {
    if (line >= 0 && (rows[line] < 0 || pressure[row] > pressure[rows[line]])) rows[line] = row;
  };
  for (const row of pressure.keys()) offer(lineOf(row), row);
  for (let line = outline.length - 1; line >= 0; line--) offer(outline[line].parent, rows[line]);
  return rows;
}
