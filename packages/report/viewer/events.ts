import type { FunctionReport, ReportEvent } from "../src/model.js";
import { describePlace, figure, MEMORY, NOUNS } from "../src/phrases.js";
import type { Cursor } from "./cursor.js";
import { element, panel } from "./dom.js";
import { Grid } from "./grid.js";

export function events(report: FunctionReport, cursor: Cursor): HTMLElement {
  let shown: readonly ReportEvent[] = [];
  let chosen: ReportEvent | undefined;
  const grid = new Grid({
    name: "events",
    label: "Added instructions",
    columns: ["kind", "of", "size", "cycles", "at", "why"],
    cellsOf(index) {
      const { kind, holder, value, bank, keptIn, registers, cycles, at, why } = shown[index];
      const place = keptIn && ` ${kind === "spill" ? "to" : "from"} ${keptIn === MEMORY ? keptIn : `${keptIn}s`}`;
      const names = cursor.view === "mir" ? [value, holder] : [holder ?? value];
      return [
        element("span", { class: `tag ${kind}` }, kind, place ?? ""),
        names.join(" "),
        `${figure(registers)} ${bank}`,
        figure(cycles),
        describePlace(at),
        why,
      ];
    },
    onSelect(index, isClick) {
      // Walking down the list is one excursion, which Back undoes as a whole.
      const isWalking = !isClick && chosen?.at.row === cursor.row;
      chosen = shown[index];
      const { at, bank, holder } = chosen;
      cursor[isWalking ? "step" : "jump"]({
        row: at.row,
        bank: bank || cursor.bank,
        choice: cursor.choiceNamed(holder),
      });
    },
  });

  const detail = element("p", { class: "detail" });
  cursor.follow(() => {
    grid.refresh();
    if (!chosen) detail.replaceChildren("Choose a row to go to it, and to read its reason in full.");
    else if (cursor.view === "mir") detail.replaceChildren(chosen.reason, element("code", {}, chosen.instruction));
    else detail.replaceChildren(`${chosen.holder ?? chosen.value}: ${chosen.why}.`);
  });

  const kinds = [...new Set(report.totals.map(({ kind }) => kind))];
  const filters = kinds.map((kind) => {
    const box = element("input", { type: "checkbox", value: kind });
    box.checked = true;
    return box;
  });
  const order = element(
    "select",
    { "aria-label": "Order" },
    element("option", {}, "costliest first"),
    element("option", {}, "in code order"),
  );
  const update = (): void => {
    const wanted = report.events.filter(({ kind }) => filters[kinds.indexOf(kind)].checked);
    shown = order.selectedIndex === 0 ? wanted.sort((a, b) => b.cycles - a.cycles) : wanted;
    grid.reset(shown.length);
  };
  for (const control of [...filters, order]) control.addEventListener("change", update);
  update();
  const labels = filters.map((box, at) => element("label", {}, box, `${NOUNS[kinds[at]]}s`));
  return panel("What allocation added, and why", [...labels, order], grid.root, detail);
}
