import type { OverviewEntry } from "../src/overview.js";
import { figure, percent, titleOf, withoutFolder } from "../src/phrases.js";
import { costliestFirst, overheadOf } from "../src/tables.js";
import { button, type Child, element } from "./dom.js";

interface Column {
  /** What names it in the URL. */
  readonly key: string;
  readonly title: string;
  /** What it sorts by. Figures start with the highest, and words with the first. */
  rank(entry: OverviewEntry): number | string;
  cell?(entry: OverviewEntry): Child;
}

/** @param sort A column's key, with `-` before it for the reverse order. */
export function overview(
  entries: readonly OverviewEntry[],
  sort = "",
  onSort: (sort: string) => void,
  linkTo: (entry: OverviewEntry) => Child,
): HTMLElement {
  const lost: Column = {
    key: "lost",
    title: "cycles lost",
    rank: ({ cycles }) => overheadOf(cycles),
    cell: ({ cycles }) => `${figure(overheadOf(cycles))} (${percent(overheadOf(cycles), cycles.total)})`,
  };
  const file: Column = {
    key: "file",
    title: "file",
    rank: ({ unit = "", target }) => `${withoutFolder(unit)} ${target}`,
    cell: ({ unit = "", target }) => element("span", { title: unit }, `${withoutFolder(unit)}, ${target}`),
  };
  const waves: Column = { key: "waves", title: "waves", rank: (entry) => entry.waves ?? 0 };
  const columns: Column[] = [
    { key: "name", title: "function", rank: titleOf, cell: linkTo },
    ...(entries.some(({ unit }) => unit) ? [file] : []),
    lost,
    { key: "cycles", title: "cycles", rank: ({ cycles }) => cycles.total },
    { key: "spills", title: "spills", rank: ({ spills }) => spills },
    { key: "memory", title: "to memory", rank: ({ memorySpills }) => memorySpills },
    ...(entries.some((entry) => entry.waves) ? [waves] : []),
    {
      key: "live",
      title: "live / room",
      rank: ({ live, room }) => live - room,
      cell: ({ live, room, bank }) => `${live} / ${room} ${bank}s`,
    },
    { key: "holders", title: "held by", rank: ({ holders }) => holders },
  ];
  const isFigure = (column: Column): boolean => typeof column.rank(entries[0]) === "number";
  const classOf = (column: Column): Record<string, string> => ({ class: isFigure(column) ? "figure" : "" });
  const cellOf = (column: Column, entry: OverviewEntry): Child => {
    const rank = column.rank(entry);
    return column.cell?.(entry) ?? (typeof rank === "number" ? figure(rank) : rank);
  };
  const rows = entries.toSorted(costliestFirst).map((entry) => {
    const cells = columns.map((column) => element("td", classOf(column), cellOf(column, entry)));
    return { entry, row: element("tr", {}, ...cells) };
  });

  const body = element("tbody");
  let chosen = columns.find(({ key }) => key === sort.replace("-", "")) ?? lost;
  let isReversed = sort.startsWith("-");
  const arrange = (): void => {
    const compare = (a: number | string, b: number | string): number =>
      typeof a === "number" ? Number(b) - a : a.localeCompare(String(b), "en", { numeric: true });
    const sign = isReversed ? -1 : 1;
    const byColumn = (a: OverviewEntry, b: OverviewEntry): number =>
      chosen === lost ? costliestFirst(a, b) : compare(chosen.rank(a), chosen.rank(b));
    for (const { row } of rows.toSorted((a, b) => sign * byColumn(a.entry, b.entry))) body.append(row);
    const order = isFigure(chosen) === isReversed ? "ascending" : "descending";
    for (const [at, head] of heads.entries()) head.setAttribute("aria-sort", columns[at] === chosen ? order : "none");
  };
  const heads = columns.map((column) => {
    const choose = (): void => {
      isReversed = column === chosen && !isReversed;
      chosen = column;
      arrange();
      onSort(`${isReversed ? "-" : ""}${column.key}`);
    };
    return element("th", classOf(column), button(column.title, choose, { class: "link" }));
  });
  arrange();
  const table = element("table", { class: "overview" }, element("thead", {}, element("tr", {}, ...heads)), body);
  const hint = "Cycles are estimated for one run. Those lost go to spills, copies and recomputation.";
  return element("section", { class: "panel scrolls" }, table, element("p", { class: "hint" }, hint));
}
