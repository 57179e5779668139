import { type Child, clamp, element, onKeys } from "./dom.js";

/** In pixels. The style sheet is given it as `--row`. */
const ROW_HEIGHT = 22;
/** Rows drawn beyond each edge, so that scrolling shows no gap. */
const MARGIN = 8;

export interface GridOptions {
  readonly name: string;
  readonly label: string;
  readonly columns: readonly string[];
  cellsOf(index: number): readonly Child[];
  classOf?(index: number): string;
  /** Called when the user goes to a row. */
  onSelect?(index: number): void;
  /** More keys, which act on the current row. */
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
    this.root = element("div", { ...attributes, style: `--row:${ROW_HEIGHT}px` }, head, this.body);
    this.root.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(this.root);
    this.body.addEventListener("click", (event) => {
      if (!(event.target instanceof HTMLButtonElement))
        this.choose(Math.floor((event.clientY - this.body.getBoundingClientRect().top) / ROW_HEIGHT));
    });
    onKeys(this.root, {
      ArrowUp: () => this.choose(this.selected - 1),
      ArrowDown: () => this.choose(this.selected + 1),
      PageUp: () => this.choose(this.selected - this.page),
      PageDown: () => this.choose(this.selected + this.page),
      Home: () => this.choose(0),
      End: () => this.choose(this.count - 1),
      ...Object.fromEntries(
        Object.entries(keys).map(([key, act]) => [key, () => this.count > 0 && act(Math.max(0, this.selected))]),
      ),
    });
  }

  /** Shows new contents, from the top. */
  reset(count: number): void {
    this.count = count;
    this.selected = -1;
    this.drawn = "";
    this.body.style.height = `${count * ROW_HEIGHT}px`;
    this.root.setAttribute("aria-rowcount", String(count + 1));
    this.root.scrollTop = 0;
    this.draw();
  }

  select(index: number): void {
    this.selected = index;
    const top = this.root.scrollTop / ROW_HEIGHT;
    const beyond = index < top ? index - top : Math.max(0, index + 1 - top - this.page);
    // A step scrolls as little as it can, and a jump lands in the middle.
    const wanted = Math.abs(beyond) > 2 ? index - (this.page >> 1) : top + beyond;
    this.root.scrollTop = wanted * ROW_HEIGHT;
    this.draw();
  }

  private get page(): number {
    return Math.max(1, Math.floor(this.root.clientHeight / ROW_HEIGHT) - 1);
  }

  private choose(index: number): void {
    if (this.count === 0) return;
    this.select(clamp(index, 0, this.count - 1));
    this.options.onSelect?.(this.selected);
  }

  private draw(): void {
    const { name, cellsOf, classOf } = this.options;
    const first = Math.max(0, Math.floor(this.root.scrollTop / ROW_HEIGHT) - MARGIN);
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
        style: `top:${index * ROW_HEIGHT}px`,
      };
      rows.push(element("div", attributes, ...cells));
    }
    this.body.replaceChildren(...rows);
    this.root.setAttribute("aria-activedescendant", this.selected < 0 ? "" : `${name}-${this.selected}`);
  }
}
