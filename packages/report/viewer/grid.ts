import { type Child, clamp, element, onKeys } from "./dom.js";

/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const MARGIN = 8;

export interface GridOptions {
  readonly name: string;
  readonly label: string;
  readonly columns: readonly string[];
  cellsOf(index: number): readonly Child[];
  classOf?(index: number): string;
  /** Called when the user goes to a row. */
  onSelect?(index: number, isClick: boolean): void;
  /** More keys, which act on the selected row. If there is none, they only select the first. */
  readonly keys?: Readonly<Record<string, (index: number) => void>>;
}

/** A table that has only its visible rows in the document, and is one stop for the Tab key. */
export class Grid {
  readonly root: HTMLElement;
  private readonly body = element("div", { class: "rows", role: "rowgroup" });
  private count = 0;
  private selected = -1;
  private drawn = "";

  constructor(private readonly options: GridOptions) {
    const { name, label, columns, keys = {} } = options;
    const titles = columns.map((title) => element("span", { role: "columnheader" }, title));
    const head = element("div", { class: "row head", role: "row", "aria-rowindex": "1" }, ...titles);
    const attributes = { class: `grid ${name}`, role: "grid", "aria-label": label, tabindex: "0" };
    this.root = element("div", attributes, head, this.body);
    this.root.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.select(this.selected)).observe(this.root);
    this.body.addEventListener("click", (event) => {
      // A button is gone once it has been pressed, and the focus would go with it.
      if (event.target instanceof HTMLButtonElement) this.root.focus({ preventScroll: true });
      else this.choose(Math.floor((event.clientY - this.body.getBoundingClientRect().top) / this.rowHeight), true);
    });
    onKeys(this.root, {
      ArrowUp: () => this.choose(this.selected - 1),
      ArrowDown: () => this.choose(this.selected + 1),
      PageUp: () => this.choose(this.selected - this.page),
      PageDown: () => this.choose(this.selected + this.page),
      Home: () => this.choose(0),
      End: () => this.choose(this.count - 1),
      ...Object.fromEntries(
        Object.entries(keys).map(([key, act]) => [
          key,
          () => (this.selected < 0 ? this.choose(0) : act(this.selected)),
        ]),
      ),
    });
  }

  /** Shows new contents. */
  reset(count: number, from: "the top" | "in place" = "the top"): void {
    this.count = count;
    this.selected = -1;
    this.body.style.height = `calc(${count} * var(--row))`;
    this.root.setAttribute("aria-rowcount", String(count + 1));
    if (from === "the top") this.root.scrollTop = 0;
    this.refresh();
  }

  /** Asks for the visible rows again. */
  refresh(): void {
    this.drawn = "";
    this.draw();
  }

  /** @param index A row, which is brought into view, or -1 for none. */
  select(index: number): void {
    this.selected = index;
    const top = this.root.scrollTop / this.rowHeight;
    const bottom = top + Math.max(1, this.root.clientHeight / this.rowHeight - 1);
    const beyond = index < top ? index - top : Math.max(0, index + 1 - bottom);
    // A step scrolls as little as it can, and a jump lands in the middle.
    const wanted = Math.abs(beyond) > 2 ? index - (this.page >> 1) : top + beyond;
    if (index >= 0) this.root.scrollTop = wanted * this.rowHeight;
    this.refresh();
  }

  /** The style sheet gives it as `--row`, since a narrow window has taller rows. Outside the document there is none. */
  private get rowHeight(): number {
    return Number.parseFloat(getComputedStyle(this.root).getPropertyValue("--row")) || 1;
  }

  private get page(): number {
    return Math.max(1, Math.floor(this.root.clientHeight / this.rowHeight) - 1);
  }

  private choose(index: number, isClick = false): void {
    if (this.count === 0) return;
    this.select(clamp(index, 0, this.count - 1));
    this.options.onSelect?.(this.selected, isClick);
  }

  private draw(): void {
    const { name, cellsOf, classOf } = this.options;
    const first = Math.max(0, Math.floor(this.root.scrollTop / this.rowHeight) - MARGIN);
    const end = Math.min(this.count, first + this.page + 2 * MARGIN);
    const state = `${first} ${end} ${this.selected}`;
    if (state === this.drawn) return;
    this.drawn = state;
    const rows: HTMLElement[] = [];
    for (let index = first; index < end; index++) {
      const cells = cellsOf(index).map((cell) =>
        element("span", { role: "gridcell", title: typeof cell === "string" ? cell : (cell.textContent ?? "") }, cell),
      );
      const attributes = {
        id: `${name}-${index}`,
        class: `row ${classOf?.(index) ?? ""}`,
        role: "row",
        "aria-rowindex": String(index + 2),
        "aria-selected": String(index === this.selected),
        style: `top:calc(${index} * var(--row))`,
      };
      rows.push(element("div", attributes, ...cells));
    }
    this.body.replaceChildren(...rows);
    this.root.setAttribute("aria-activedescendant", this.selected < 0 ? "" : `${name}-${this.selected}`);
  }
}
