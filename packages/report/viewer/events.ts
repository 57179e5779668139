import type { FunctionReport, ReportEvent } from "../src/model.js";
import { describePlace, figure, NOUNS } from "../src/phrases.js";
import type { Cursor } from "./cursor.js";
import { element, panel } from "./dom.js";
import { Grid } from "./grid.js";

export function events(report: FunctionReport, cursor: Cursor): HTMLElement {
  let shown: readonly ReportEvent[] = [];
  const grid = new Grid({
    name: "events",
    label: "Added instructions",
    columns: ["kind", "value", "size", "weight", "at", "reason"],
    cellsOf(index) {
      const { kind, value, bank, registers, weight, at, reason, instruction } = shown[index];
      const tag = element("span", { class: `tag ${kind}`, title: instruction }, kind);
      return [
        tag,
        element("code", {}, value),
        `${figure(registers)} ${bank}`,
        figure(weight),
        describePlace(at),
        reason,
      ];
    },
    onSelect(index) {
      const { at, bank } = shown[index];
      cursor.moveTo(at.row, bank || cursor.bank);
    },
  });

  const kinds = [...new Set(report.totals.map(({ kind }) => kind))];
  const filters = kinds.map((kind) => {
    const box = element("input", { type: "checkbox", value: kind });
    // Moves are many and cheap, and would bury the rest.
    box.checked = kind !== "move" || kinds.length === 1;
    return box;
  });
  const order = element(
    "select",
    { "aria-label": "Order" },
    element("option", {}, "costliest first"),
    element("option", {}, "in code order"),
  );
  const update = (): void => {
    const chosen = report.events.filter(({ kind }) => filters[kinds.indexOf(kind)].checked);
    shown = order.selectedIndex === 0 ? chosen.sort((a, b) => b.weight * b.registers - a.weight * a.registers) : chosen;
    grid.reset(shown.length);
  };
  for (const control of [...filters, order]) control.addEventListener("change", update);
  update();
  const labels = filters.map((box, at) => element("label", {}, box, `${NOUNS[kinds[at]]}s`));
  return panel("What allocation added, and why", [...labels, order], grid.root);
}
