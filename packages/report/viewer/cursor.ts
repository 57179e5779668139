import type { ListedValue } from "../src/listing.js";
import type { FunctionReport } from "../src/model.js";
import { focusOf, tightestBank } from "../src/phrases.js";
import type { Address, State } from "./address.js";
import { clamp } from "./dom.js";

/** The closest zoom, in rows. */
const FEWEST_ROWS = 16;

/** A holder, or one of its values. Both are indices in the listing. */
export interface Choice {
  readonly holder: number;
  readonly value?: number;
}

export interface Position {
  readonly row: number;
  readonly bank: string;
  readonly choice: Choice | undefined;
  /** The index of the chosen spill, reload, recomputation or move. Any move that does not name it leaves it. */
  readonly event: number | undefined;
  readonly view: "source" | "mir";
}

/** Where the user is in a function, and the rows that the charts show. All parts of the page follow it. */
export class Cursor implements Position {
  readonly rowCount: number;
  row = 0;
  bank = "";
  choice: Choice | undefined;
  event: number | undefined;
  view: Position["view"] = "source";
  first = 0;
  span: number;
  /** Brings the code on screen. */
  showCode: (() => void) | undefined;
  private readonly listeners: (() => void)[] = [];

  /** @param key What names the function in the URL. */
  constructor(
    private readonly report: FunctionReport,
    readonly key: string,
    private readonly address: Address,
  ) {
    this.rowCount = this.span = report.listing.text.length;
    this.restore();
  }

  /** The values of the chosen holder in the chosen bank, or the one chosen value. */
  get chosen(): ListedValue[] {
    return this.choice ? this.valuesOf(this.choice) : [];
  }

  valuesOf({ holder, value }: Choice): ListedValue[] {
    const { values } = this.report.listing;
    return value === undefined
      ? values.filter((each) => each.holder === holder && each.bank === this.bank)
      : [values[value]];
  }

  choiceNamed(name: string | undefined): Choice | undefined {
    const holder = this.report.listing.holders.findIndex((each) => each.name === name);
    return holder < 0 ? undefined : { holder };
  }

  follow(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** A small move, which Back passes over. */
  step(change: Partial<Position>): void {
    this.apply(change);
    this.address.step(this.state);
  }

  /** A move that Back undoes. */
  jump(change: Partial<Position>): void {
    this.apply(change);
    this.address.jump(this.state);
  }

  /** A jump from a part of the page that is far from the code. */
  visit(change: Partial<Position>): void {
    this.jump(change);
    this.showCode?.();
  }

  /** Goes where the URL says. What it leaves out or gets wrong is as when the function is first opened. */
  restore(): void {
    const { report } = this;
    const { values, sources } = report.listing;
    const { bank: name, at, holder, value, event, view } = this.address.state;
    const bank = report.banks.find((each) => each.name === name) ?? tightestBank(report);
    const numberIn = (text = ""): number | undefined => (/^\d+$/.test(text) ? Number(text) : undefined);
    const index = numberIn(value) ?? -1;
    this.apply({
      bank: bank.name,
      row: numberIn(at) ?? focusOf(bank).at.row,
      choice: values[index] ? { holder: values[index].holder, value: index } : this.choiceNamed(holder),
      event: numberIn(event),
      view: view === "mir" || sources.length === 0 ? "mir" : "source",
    });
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

  private get state(): State {
    const { key, bank, row, choice, view } = this;
    const holder = choice && this.report.listing.holders[choice.holder].name;
    const [at, value, event] = [row, choice?.value, this.event].map((number) => number?.toString());
    return { function: key, bank, at, holder, value, event, view: view === "mir" ? view : undefined };
  }

  private apply(change: Partial<Position>): void {
    Object.assign(this, { event: undefined }, change);
    this.row = clamp(this.row, 0, this.rowCount - 1);
    if (this.row < this.first || this.row >= this.first + this.span) this.zoom(1);
    else this.announce();
  }
}
