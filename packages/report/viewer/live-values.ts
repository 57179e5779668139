import type { FunctionReport } from "../src/model.js";
import { counted, figure, withoutFolder } from "../src/phrases.js";
import { type LiveValue, liveValuesAt } from "../src/queries.js";
import type { Cursor } from "./cursor.js";
import { button, type Child, element, panel } from "./dom.js";
import { Grid } from "./grid.js";

export function liveValues({ listing }: FunctionReport, cursor: Cursor): HTMLElement {
  let values: readonly LiveValue[] = [];
  const link = (row: number | undefined): Child => {
    if (row === undefined) return "";
    const source = listing.sources[listing.sourceOf[row]];
    const opcode = /\b[A-Z]\w+/.exec(listing.text[row])?.[0] ?? "";
    const label = `${source ? withoutFolder(source.location) : listing.lines[row] || ""} ${opcode}`;
    const title = [listing.text[row], source?.text ?? ""].join("\n").trim();
    return button(label, () => cursor.moveTo(row), { class: "link", tabindex: "-1", title });
  };
  const grid = new Grid({
    name: "values",
    label: "Live values",
    columns: ["value", "size", "defined at", "next used at", "distance"],
    cellsOf(index) {
      const { value, definition, nextUse } = values[index];
      const name = element("code", {}, value.variable ? `${value.variable} ${value.name}` : value.name);
      return [
        name,
        figure(value.registers),
        link(definition),
        link(nextUse?.row),
        nextUse ? figure(nextUse.distance) : "",
      ];
    },
    keys: {
      Enter: (index) => cursor.moveTo(values[index].nextUse?.row ?? cursor.row),
      d: (index) => cursor.moveTo(values[index].definition ?? cursor.row),
    },
  });
  const title = element("span");
  let shown = "";
  cursor.follow(() => {
    const { row, bank } = cursor;
    if (shown === `${row} ${bank}`) return;
    shown = `${row} ${bank}`;
    values = liveValuesAt(listing, row, bank);
    title.textContent = `Live here: ${counted(listing.pressure[bank][row], bank)} in ${counted(values.length, "value")}`;
    grid.reset(values.length);
  });
  return panel(title, [element("span", { class: "hint" }, "Enter: next use · D: definition")], grid.root);
}
