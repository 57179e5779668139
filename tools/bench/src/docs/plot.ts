import { scaleLinear, scaleLog } from "d3-scale";

export interface Panel {
  readonly title: string;
  /** For each series, one ratio a case. */
  readonly ratios: readonly (readonly number[])[];
}

export interface Plot {
  readonly title: string;
  readonly subtitle: string;
  readonly series: readonly string[];
  readonly panels: readonly Panel[];
}

const WIDTH = 880;
const HEADER = 76;
const PANEL_HEIGHT = 250;
const MARGIN = { left: 68, right: 24, top: 34, bottom: 40 };
/** From Okabe and Ito's palette, which survives colour blindness. */
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"];
const INK = { text: "#1f2328", muted: "#656d76", grid: "#e4e7eb", loss: "#fdf3f1" };
const LEGEND_ENTRY = 86;
/** The ratios span at most this many steps of the axis, by the smallest factor that allows it. */
const MOST_TICKS = 6;
const TICK_FACTORS = [1.01, 1.02, 1.05, 1.1, 1.25, 1.5, 2, 4, 10, 100];

/** An SVG of ratios, in order from best to worst on a logarithmic axis. What lies above 1 is tinted. */
export function plotRatios({ title, subtitle, series, panels }: Plot): string {
  const columns = Math.min(panels.length, 2);
  const height = HEADER + PANEL_HEIGHT * Math.ceil(panels.length / columns);
  const legend = series.map((name, at) => {
    const x = WIDTH - LEGEND_ENTRY * (series.length - at) - 4;
    return `<circle cx="${x}" cy="30" r="5" fill="${colourOf(at)}"/>${text(x + 10, 34, name, `fill="${INK.text}"`)}`;
  });
  const drawn = panels.map((panel, at) => {
    const origin = `${((at % columns) * WIDTH) / columns} ${HEADER + PANEL_HEIGHT * Math.floor(at / columns) - 8}`;
    return `<g transform="translate(${origin})">\n${drawPanel(panel, WIDTH / columns)}\n</g>`;
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img" font-family="system-ui, Helvetica, Arial, sans-serif" font-size="12" fill="${INK.muted}">`,
    `<title>${escaped(title)}</title>`,
    `<rect x="0.5" y="0.5" width="${WIDTH - 1}" height="${height - 1}" rx="8" fill="#fff" stroke="${INK.grid}"/>`,
    text(24, 36, title, `font-size="18" font-weight="600" fill="${INK.text}"`),
    text(24, 56, subtitle),
    ...legend,
    ...drawn,
    "</svg>\n",
  ].join("\n");
}

function drawPanel({ title, ratios }: Panel, width: number): string {
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, PANEL_HEIGHT - MARGIN.bottom];
  const ticks = ticksFor(ratios.flat());
  const y = scaleLog([ticks[0], ticks[ticks.length - 1]], [bottom, top]);
  const x = scaleLinear([0, 1], [left, right]);
  const rule = (ratio: number, colour: string): string =>
    `<path d="M${left} ${y(ratio).toFixed(1)}H${right}" stroke="${colour}"/>`;
  const curves = ratios.map((values, at) => {
    const points = values
      .toSorted((a, b) => a - b)
      .map((ratio, rank) => `${x((rank + 0.5) / values.length).toFixed(1)} ${y(ratio).toFixed(1)}`);
    const stroke = `fill="none" stroke="${colourOf(at)}" stroke-linecap="round" stroke-linejoin="round"`;
    const dots = `<path d="${points.map((point) => `M${point}h0.01`).join("")}" stroke-width="4"/>`;
    return `<g ${stroke} opacity="0.85"><polyline points="${points.join(" ")}" stroke-width="1.5"/>${dots}</g>`;
  });
  return [
    text(left, top - 12, title, `font-size="13" font-weight="600" fill="${INK.text}"`),
    `<rect x="${left}" y="${top}" width="${right - left}" height="${(y(1) - top).toFixed(1)}" fill="${INK.loss}"/>`,
    ...ticks.map(
      (tick) =>
        rule(tick, tick === 1 ? INK.muted : INK.grid) +
        text(left - 8, y(tick) + 4, `${Number(tick.toPrecision(tick < 1 ? 2 : 3))}×`, 'text-anchor="end"'),
    ),
    ...x.ticks(5).map((share) => text(x(share), bottom + 18, `${Math.round(100 * share)}%`, 'text-anchor="middle"')),
    ...curves,
  ].join("\n");
}

/** Powers of one factor that take in 1 and all the ratios. */
function ticksFor(ratios: readonly number[]): number[] {
  const logs = ratios.map(Math.log);
  const [low, high] = [Math.min(0, ...logs), Math.max(0, ...logs)];
  const factor = TICK_FACTORS.find((each) => (high - low) / Math.log(each) <= MOST_TICKS) ?? Math.exp(high - low);
  const first = Math.floor(low / Math.log(factor));
  const last = Math.max(first + 1, Math.ceil(high / Math.log(factor)));
  return Array.from({ length: last - first + 1 }, (_, at) => factor ** (first + at));
}

function colourOf(series: number): string {
  return COLOURS[series % COLOURS.length];
}

function text(x: number, y: number, content: string, attributes = ""): string {
  return `<text x="${x.toFixed(1)}" y="${y.toFixed(1)}" ${attributes}>${escaped(content)}</text>`;
}

function escaped(content: string): string {
  return content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}
