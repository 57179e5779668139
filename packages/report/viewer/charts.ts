import type { BankReport, FunctionReport } from "../src/model.js";
import { firstWhere } from "../src/queries.js";
import type { Cursor } from "./cursor.js";
import { button, clamp, element, onKeys, panel } from "./dom.js";
import { MARGINS, Plot } from "./plot.js";

/** Page Up and Page Down cross a chart in this many steps. */
const PAGES = 20;

const LEGEND = {
  pressure: "input",
  excess: "over budget",
  occupied: "allocated",
  spill: "spill",
  reload: "reload",
  recompute: "recompute",
  loop: "loop",
};

export function charts(report: FunctionReport, cursor: Cursor): HTMLElement {
  const legend = Object.entries(LEGEND).map(([colour, text]) =>
    element("span", { class: "key", style: `--colour:var(--${colour})` }, text),
  );
  const zoom = [
    button("−", () => cursor.zoom(2), { "aria-label": "Zoom out" }),
    button("+", () => cursor.zoom(1 / 2), { "aria-label": "Zoom in" }),
  ];
  const shown = report.banks.filter(
    ({ name, peak }) => peak > 0 || report.events.some(({ bank }) => bank === name) || name === cursor.bank,
  );
  const keys =
    "Click a chart, or use ← → Page Up Page Down Home End. + − zoom, P peak, N and B next and previous spill or reload.";
  return panel(
    "Pressure along the code",
    [...legend, ...zoom],
    ...shown.map((bank) => chart(report, bank, cursor)),
    element("p", { class: "hint" }, keys),
  );
}

function chart(report: FunctionReport, bank: BankReport, cursor: Cursor): HTMLElement {
  const { listing } = report;
  const canvas = element("canvas", {
    class: bank.name === cursor.bank ? "tall" : "",
    role: "slider",
    tabindex: "0",
    "aria-label": `${bank.name} pressure`,
    "aria-valuemin": "0",
    "aria-valuemax": String(cursor.rowCount - 1),
  });
  const reading = element("span", { class: "reading" });
  const caption = element(
    "figcaption",
    {},
    element("strong", {}, bank.name),
    element("span", { class: "facts" }, `peak ${bank.peak} · uses ${bank.used} · budget ${bank.limit}: ${bank.reason}`),
    reading,
  );
  const draw = (): void => {
    const pen = canvas.getContext("2d");
    if (pen) new Plot(pen, report, bank, cursor).draw();
    const { row } = cursor;
    reading.textContent = `here ${listing.pressure[bank.name][row]} live, ${listing.occupied[bank.name][row]} allocated`;
    canvas.setAttribute("aria-valuenow", String(row));
    canvas.setAttribute("aria-valuetext", `${reading.textContent}, at ${listing.text[row]}`);
  };
  cursor.follow(draw);
  new ResizeObserver(draw).observe(canvas);

  const go = (row: number): void => cursor.moveTo(row, bank.name);
  const point = ({ offsetX, buttons }: PointerEvent): void => {
    const share = (offsetX - MARGINS.left) / (canvas.clientWidth - MARGINS.left - MARGINS.right);
    if (buttons === 1) go(cursor.first + clamp(Math.floor(share * cursor.span), 0, cursor.span - 1));
  };
  canvas.addEventListener("pointerdown", point);
  canvas.addEventListener("pointermove", point);
  canvas.addEventListener("focus", () => go(cursor.row));

  const stops = report.events
    .filter((event) => event.bank === bank.name && event.kind !== "move")
    .map(({ at }) => at.row);
  const firstStopFrom = (row: number): number => firstWhere(stops.length, (index) => stops[index] >= row);
  onKeys(canvas, {
    ArrowLeft: () => go(cursor.row - 1),
    ArrowRight: () => go(cursor.row + 1),
    PageUp: () => go(cursor.row - Math.ceil(cursor.span / PAGES)),
    PageDown: () => go(cursor.row + Math.ceil(cursor.span / PAGES)),
    Home: () => go(0),
    End: () => go(cursor.rowCount - 1),
    "+": () => cursor.zoom(1 / 2),
    "=": () => cursor.zoom(1 / 2),
    "-": () => cursor.zoom(2),
    p: () => go(bank.peakAt.row),
    n: () => go(stops[firstStopFrom(cursor.row + 1)] ?? cursor.row),
    b: () => go(stops[firstStopFrom(cursor.row) - 1] ?? cursor.row),
  });
  return element("figure", {}, caption, canvas);
}
