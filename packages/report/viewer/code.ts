import type { FunctionReport, ReportEvent } from "../src/model.js";
import { figure, withoutFolder } from "../src/phrases.js";
import { blockAt } from "../src/queries.js";
import type { Cursor } from "./cursor.js";
import { element, panel } from "./dom.js";
import { Grid } from "./grid.js";

export function code(report: FunctionReport, cursor: Cursor): HTMLElement {
  const { listing } = report;
  const banks = report.banks.filter(({ peak }) => peak > 0);
  const kindsAt = new Map<number, Set<ReportEvent["kind"]>>();
  for (const { kind, at } of report.events) kindsAt.set(at.row, (kindsAt.get(at.row) ?? new Set()).add(kind));

  const grid = new Grid({
    name: "code",
    label: "Code",
    columns: ["line", ...banks.map(({ name }) => name), "instruction"],
    cellsOf: (row) => [
      String(listing.lines[row] || ""),
      ...banks.map(({ name, available }) => {
        const live = listing.pressure[name][row];
        return element("span", { class: live > available ? "over" : "" }, String(live));
      }),
      element(
        "code",
        {},
        ...[...(kindsAt.get(row) ?? [])].map((kind) => element("span", { class: `tag ${kind}` }, kind)),
        listing.text[row],
      ),
    ],
    classOf: (row) => (blockAt(listing, row).start === row ? "label" : ""),
    onSelect: (row) => cursor.moveTo(row),
  });
  grid.root.style.setProperty("--columns", `4em ${"3em ".repeat(banks.length)}1fr`);
  grid.reset(cursor.rowCount);

  const where = element("span", { class: "hint" });
  const source = element("p", { class: "source" });
  cursor.follow(() => {
    grid.select(cursor.row);
    const { number, depth, weight } = blockAt(listing, cursor.row);
    where.textContent = `bb.${number} · loop depth ${depth} · weight ${figure(weight)}`;
    const line = listing.sources[listing.sourceOf[cursor.row]];
    source.replaceChildren(
      line ? withoutFolder(line.location) : "No source line",
      element("code", {}, line?.text ?? ""),
    );
  });
  return panel("Input", [where], grid.root, listing.sources.length > 0 ? source : "");
}
