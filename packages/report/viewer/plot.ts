import { describeWaves } from "../src/goals.js";
import type { BankReport, FunctionReport, ReportEvent } from "../src/model.js";
import { NOUNS } from "../src/phrases.js";
import type { Cursor } from "./cursor.js";
import type { Layer } from "./layers.js";

/** In pixels: the room for labels at the sides. */
export const MARGINS = { left: 40, right: 104, top: 8 } as const;
/** The height of each strip below the curve. There is one for each kind of event that the bank has, and one for loops. */
const STRIP = 12;
const STRIP_GAP = 6;
const FADED = 0.35;
const LABEL_HEIGHT = 12;
/** A budget that is more than this many times the peak would flatten the curve, and is left out of the picture. */
const FARTHEST_BUDGET = 2;

function kindsIn({ totals }: FunctionReport, { name }: BankReport): ReportEvent["kind"][] {
  return totals.flatMap(({ bank, kind }) => (bank === name && kind !== "move" ? kind : []));
}

/** In pixels: what the strips below a bank's curve take. */
export function stripsHeight(report: FunctionReport, bank: BankReport): number {
  return STRIP_GAP + (kindsIn(report, bank).length + 1) * STRIP;
}

/** One drawing of one bank's pressure. */
export class Plot {
  private readonly width: number;
  private readonly floor: number;
  private readonly ceiling: number;
  private readonly style: CSSStyleDeclaration;
  private readonly kinds: readonly ReportEvent["kind"][];

  constructor(
    private readonly pen: CanvasRenderingContext2D,
    private readonly report: FunctionReport,
    private readonly bank: BankReport,
    private readonly cursor: Cursor,
  ) {
    const { canvas } = pen;
    const { clientWidth, clientHeight } = canvas;
    canvas.width = clientWidth * devicePixelRatio;
    canvas.height = clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    this.style = getComputedStyle(canvas);
    pen.font = `11px ${this.style.fontFamily}`;
    pen.textBaseline = "middle";
    this.width = clientWidth - MARGINS.left - MARGINS.right;
    this.kinds = kindsIn(report, bank);
    this.floor = clientHeight - stripsHeight(report, bank);
    const highest = report.listing.occupied[bank.name].reduce((a, b) => Math.max(a, b), Math.max(bank.peak, 1));
    this.ceiling =
      1.05 * Math.max(highest, bank.available <= FARTHEST_BUDGET * highest ? bank.available : 1.2 * highest);
  }

  draw(layers: readonly Layer[]): void {
    const { pen, cursor } = this;
    this.drawLoops();
    this.drawPressure(layers);
    this.drawLevels();
    this.drawEvents();
    this.paint("text");
    pen.fillRect(this.x(cursor.row + 0.5) - 0.75, MARGINS.top, 1.5, pen.canvas.clientHeight);
  }

  private x(row: number): number {
    const { first, span } = this.cursor;
    return MARGINS.left + Math.max(0, Math.min(1, (row - first) / span)) * this.width;
  }

  private y(registers: number): number {
    return this.floor - (registers / this.ceiling) * (this.floor - MARGINS.top);
  }

  private paint(colour: string): void {
    this.pen.fillStyle = this.pen.strokeStyle = this.style.getPropertyValue(`--${colour}`);
  }

  private label(text: string, side: "left" | "right", y: number): void {
    this.pen.textAlign = side === "left" ? "right" : "left";
    this.pen.fillText(text, side === "left" ? MARGINS.left - 6 : MARGINS.left + this.width + 6, y);
  }

  /** Where many rows share a pixel the highest counts, so that no peak is lost. */
  private curve(series: readonly number[]): Path2D {
    const { first, span } = this.cursor;
    const path = new Path2D();
    const stride = Math.max(1, Math.floor(span / this.width));
    path.moveTo(this.x(first), this.floor);
    for (let row = first; row < first + span; row += stride) {
      const end = Math.min(row + stride, first + span);
      const y = this.y(series.slice(row, end).reduce((a, b) => Math.max(a, b)));
      path.lineTo(this.x(row), y);
      path.lineTo(this.x(end), y);
    }
    path.lineTo(this.x(first + span), this.floor);
    return path;
  }

  private drawPressure(layers: readonly Layer[]): void {
    const { pen } = this;
    const hasChoice = layers.some(({ isChosen }) => isChosen);
    for (const { tops, colour, isChosen } of layers.toReversed()) {
      const area = this.curve(tops);
      // A faded layer must not let the one above it show through.
      this.paint("panel");
      pen.fill(area);
      this.paint(colour);
      pen.globalAlpha = hasChoice && !isChosen ? FADED : 1;
      pen.fill(area);
      pen.globalAlpha = 1;
    }
    this.paint("occupied");
    pen.stroke(this.curve(this.report.listing.occupied[this.bank.name]));
  }

  private drawLevels(): void {
    const { pen, bank } = this;
    const taken: number[] = [];
    const level = (registers: number, text: string, colour: string, dashes: number[]): void => {
      const y = Math.round(this.y(registers)) + 0.5;
      if (registers > this.ceiling || taken.some((other) => Math.abs(other - y) < LABEL_HEIGHT)) return;
      taken.push(y);
      this.paint(colour);
      pen.setLineDash(dashes);
      pen.stroke(new Path2D(`M${MARGINS.left} ${y}h${this.width}`));
      pen.setLineDash([]);
      this.label(String(registers), "left", y);
      this.label(text, "right", y);
    };
    level(bank.available, "budget", "spill", []);
    level(0, "", "muted", []);
    for (const { waves, registers } of bank.tiers.toReversed())
      level(registers, describeWaves(this.report, waves), "muted", [2, 4]);
    level(bank.peak, "peak", "muted", [1, 7]);
  }

  private drawLoops(): void {
    const { pen } = this;
    const top = this.floor + STRIP_GAP + this.kinds.length * STRIP;
    this.paint("loop");
    for (const { start, end, depth } of this.report.listing.blocks) {
      const left = Math.round(this.x(start));
      const width = Math.round(this.x(end)) - left;
      if (depth === 0 || width === 0) continue;
      pen.globalAlpha = Math.min(1, 0.25 + 0.25 * depth);
      pen.fillRect(left, top + 2, width, STRIP - 4);
      pen.globalAlpha = Math.min(0.2, 0.05 * depth);
      pen.fillRect(left, MARGINS.top, width, this.floor - MARGINS.top);
    }
    pen.globalAlpha = 1;
    this.paint("muted");
    this.label("loops", "right", top + STRIP / 2);
  }

  private drawEvents(): void {
    const { first, span } = this.cursor;
    const topOf = (kind: ReportEvent["kind"]): number => this.floor + STRIP_GAP + this.kinds.indexOf(kind) * STRIP;
    for (const { kind, bank, at } of this.report.events) {
      if (bank !== this.bank.name || kind === "move" || at.row < first || at.row >= first + span) continue;
      this.paint(kind);
      this.pen.fillRect(this.x(at.row + 0.5) - 0.75, topOf(kind) + 1, 1.5, STRIP - 2);
    }
    for (const kind of this.kinds) {
      this.paint(kind);
      this.label(`${NOUNS[kind]}s`, "right", topOf(kind) + STRIP / 2);
    }
  }
}
