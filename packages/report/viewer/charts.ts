import type { BankReport, FunctionReport } from "../src/model.js";
import { describePlace, tightBanks, tightestBank } from "../src/phrases.js";
import { firstWhere, placeOf } from "../src/queries.js";
import type { Cursor } from "./cursor.js";
import { button, clamp, element, onKeys, panel } from "./dom.js";
import { Layers } from "./layers.js";
import { MARGINS, Plot, stripsHeight } from "./plot.js";

/** Page Up and Page Down cross a chart in this many steps. */
const PAGES = 20;
/** In pixels. */
const CURVE_HEIGHTS = { tightest: 190, tight: 130, other: 60 };

const LEGEND = {
  pressure: "live, by holder",
  occupied: "in registers",
};

export function charts(report: FunctionReport, cursor: Cursor): HTMLElement {
  const legend = Object.entries(LEGEND).map(([colour, text]) =>
    element("span", { class: "key", style: `--colour:var(--${colour})` }, text),
  );
  const zoom = [
    button("−", () => cursor.zoom(2), { "aria-label": "Zoom out" }),
    button("+", () => cursor.zoom(1 / 2), { "aria-label": "Zoom in" }),
  ];
  const tightest = tightestBank(report);
  const isInUse = ({ name, peak }: BankReport): boolean =>
    peak > 0 || report.events.some(({ bank, keptIn }) => bank === name || keptIn === name);
  const shown = [tightest, ...report.banks.filter((bank) => bank !== tightest && isInUse(bank))];
  const keys =
    "Click a chart, or use ← → Page Up Page Down Home End. + − zoom, p peak, n and b next and previous spill, reload or recomputation.";
  return panel(
    "Pressure along the code",
    [...legend, ...zoom],
    ...shown.map((bank) => chart(report, bank, cursor)),
    element("p", { class: "hint" }, keys),
  );
}

function chart(report: FunctionReport, bank: BankReport, cursor: Cursor): HTMLElement {
  const { listing } = report;
  const rank = bank === tightestBank(report) ? "tightest" : tightBanks(report).includes(bank) ? "tight" : "other";
  const canvas = element("canvas", {
    style: `height:${CURVE_HEIGHTS[rank] + stripsHeight(report, bank)}px`,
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
  const layers = new Layers(report, bank);
  const draw = (): void => {
    const pen = canvas.getContext("2d");
    if (pen) new Plot(pen, report, bank, cursor).draw(layers.with(cursor.choice?.holder));
    const { row } = cursor;
    const [live, occupied] = [listing.pressure, listing.occupied].map((series) => series[bank.name][row]);
    reading.textContent = `${describePlace(placeOf(listing, row))}: ${live} live, ${occupied} in registers`;
    caption.classList.toggle("current", bank.name === cursor.bank);
    canvas.setAttribute("aria-valuenow", String(row));
    canvas.setAttribute("aria-valuetext", reading.textContent);
  };
  cursor.follow(draw);
  new ResizeObserver(draw).observe(canvas);

  const go = (row: number): void => cursor.step({ row, bank: bank.name });
  const jump = (row: number): void => cursor.jump({ row, bank: bank.name });
  const point = ({ type, offsetX, buttons }: PointerEvent): void => {
    const share = (offsetX - MARGINS.left) / (canvas.clientWidth - MARGINS.left - MARGINS.right);
    const row = cursor.first + clamp(Math.floor(share * cursor.span), 0, cursor.span - 1);
    if (buttons === 1) (type === "pointerdown" ? jump : go)(row);
  };
  canvas.addEventListener("pointerdown", point);
  canvas.addEventListener("pointermove", point);

  const stops = report.events
    .filter((event) => event.bank === bank.name && event.kind !== "move")
    .map(({ at }) => at.row);
  const firstStopFrom = (row: number): number => firstWhere(stops.length, (index) => stops[index] >= row);
  onKeys(canvas, {
    ArrowLeft: () => go(cursor.row - 1),
    ArrowRight: () => go(cursor.row + 1),
    PageUp: () => go(cursor.row - Math.ceil(cursor.span / PAGES)),
    PageDown: () => go(cursor.row + Math.ceil(cursor.span / PAGES)),
    Home: () => jump(0),
    End: () => jump(cursor.rowCount - 1),
    "+": () => cursor.zoom(1 / 2),
    "=": () => cursor.zoom(1 / 2),
    "-": () => cursor.zoom(2),
    p: () => jump(bank.peakAt.row),
    n: () => jump(stops[firstStopFrom(cursor.row + 1)] ?? cursor.row),
    b: () => jump(stops[firstStopFrom(cursor.row) - 1] ?? cursor.row),
  });
  return element("figure", {}, caption, canvas);
}
