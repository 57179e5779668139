import type { FunctionReport } from "../src/model.js";
import type { Cursor, Position } from "./cursor.js";
import { button, element, panel } from "./dom.js";
import { machineView } from "./machine-view.js";
import { sourceView } from "./source-view.js";

/** The code, as source for its author or as Machine IR for a compiler engineer. */
export function code(report: FunctionReport, cursor: Cursor): HTMLElement {
  const hasSource = report.listing.sources.length > 0;
  const body = element("div", { class: "view" });
  const makers = { source: sourceView, mir: machineView };
  const switches = Object.entries({ source: "Source", mir: "Machine IR" }).map(([name, label]) => {
    const view = name as Position["view"];
    const choose = (): void =>
      cursor.jump({ view, choice: cursor.choice && { holder: cursor.choice.holder }, event: cursor.event });
    return { view, control: button(label, choose) };
  });
  let shown: { view: Position["view"]; update(): void } | undefined;
  cursor.follow(() => {
    if (shown?.view !== cursor.view) {
      const { parts, update } = makers[cursor.view](report, cursor);
      body.replaceChildren(...parts);
      shown = { view: cursor.view, update };
      for (const { view, control } of switches) control.setAttribute("aria-pressed", String(view === cursor.view));
    }
    shown.update();
  });
  const made = panel("Code", hasSource ? switches.map(({ control }) => control) : [], body);
  cursor.showCode = (): void => {
    made.scrollIntoView({ block: "nearest" });
    body.querySelector<HTMLElement>(".grid")?.focus({ preventScroll: true });
  };
  return made;
}
