import type { FunctionReport } from "../src/model.js";
import { tightestBank } from "../src/phrases.js";
import { clamp } from "./dom.js";

/** The closest zoom, in rows. */
const FEWEST_ROWS = 16;

/** The chosen row and bank, and the rows that the charts show. All parts of the page follow it. */
export class Cursor {
  readonly rowCount: number;
  row: number;
  bank: string;
  first = 0;
  span: number;
  private readonly listeners: (() => void)[] = [];

  constructor(report: FunctionReport) {
    const { name, peakAt } = tightestBank(report);
    this.rowCount = this.span = report.listing.text.length;
    this.row = peakAt.row;
    this.bank = name;
  }

  follow(listener: () => void): void {
    this.listeners.push(listener);
  }

  moveTo(row: number, bank: string = this.bank): void {
    this.row = clamp(row, 0, this.rowCount - 1);
    this.bank = bank;
    if (this.row < this.first || this.row >= this.first + this.span) this.zoom(1);
    else this.announce();
  }

  /** Scales the span of the charts, around the chosen row. */
  zoom(factor: number): void {
    this.span = Math.min(this.rowCount, Math.max(FEWEST_ROWS, Math.round(this.span * factor)));
    this.first = clamp(this.row - (this.span >> 1), 0, this.rowCount - this.span);
    this.announce();
  }

  announce(): void {
    for (const listener of this.listeners) listener();
  }
}
