import type { FunctionReport, ReportEvent } from "../src/model.js";
import { describePlace, figure, MEMORY, NOUNS } from "../src/phrases.js";
import type { Address, Settings } from "./address.js";
import type { Cursor } from "./cursor.js";
import { element, panel } from "./dom.js";
import { Grid } from "./grid.js";

export function events(report: FunctionReport, cursor: Cursor, address: Address): HTMLElement {
  let shown: readonly ReportEvent[] = [];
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
      const { at, bank, holder } = shown[index];
      // Walking down the list is one excursion, which Back undoes as a whole.
      cursor[!isClick && cursor.event !== undefined ? "step" : "jump"]({
        row: at.row,
        bank: bank || cursor.bank,
        choice: cursor.choiceNamed(holder),
        event: report.events.indexOf(shown[index]),
      });
    },
  });

  const kinds = [...new Set(report.totals.map(({ kind }) => kind))];
  const filters = kinds.map((kind) => element("input", { type: "checkbox", value: kind }));
  const order = element(
    "select",
    { "aria-label": "Order" },
    element("option", { value: "" }, "costliest first"),
    element("option", { value: "code" }, "in code order"),
  );
  const hidden = (): string[] => address.settings.hide?.split(" ") ?? [];
  const choose = (): void => {
    // Another function may have kinds that this one lacks.
    const elsewhere = hidden().filter((kind) => filters.every(({ value }) => value !== kind));
    const hide = [...elsewhere, ...filters.flatMap(({ checked, value }) => (checked ? [] : value))].join(" ");
    address.set({ hide: hide || undefined, order: order.value || undefined });
    cursor.announce();
  };
  for (const control of [...filters, order]) control.addEventListener("change", choose);

  const detail = element("p", { class: "detail" });
  let arrangedFor: Settings | undefined;
  const arrange = (): void => {
    const { settings } = address;
    if (arrangedFor && arrangedFor.hide === settings.hide && arrangedFor.order === settings.order) return;
    arrangedFor = settings;
    for (const box of filters) box.checked = !hidden().includes(box.value);
    order.value = settings.order === "code" ? "code" : "";
    const wanted = report.events.filter(({ kind }) => filters[kinds.indexOf(kind)].checked);
    shown = order.value ? wanted : wanted.sort((a, b) => b.cycles - a.cycles);
    grid.reset(shown.length);
  };
  cursor.follow(() => {
    arrange();
    const chosen = report.events[cursor.event ?? -1];
    grid.select(shown.indexOf(chosen));
    if (!chosen) detail.replaceChildren("Choose a row to go to it, and to read its reason in full.");
    else if (cursor.view === "mir") detail.replaceChildren(chosen.reason, element("code", {}, chosen.instruction));
    else detail.replaceChildren(`${chosen.holder ?? chosen.value}: ${chosen.why}.`);
  });
  const labels = filters.map((box, at) => element("label", {}, box, `${NOUNS[kinds[at]]}s`));
  return panel("What allocation added, and why", [...labels, order], grid.root, detail);
}
