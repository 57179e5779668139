import type { FunctionReport } from "../src/model.js";
import type { OverviewEntry } from "../src/overview.js";
import { counted, isCallableCopy, tightBanks, titleOf } from "../src/phrases.js";
import { Address, type State } from "./address.js";
import { charts } from "./charts.js";
import { code } from "./code.js";
import { Cursor } from "./cursor.js";
import { button, type Child, element, onKeys } from "./dom.js";
import { events } from "./events.js";
import { holders } from "./holders.js";
import { liveValues } from "./live-values.js";
import { overview } from "./overview.js";
import { answers, worth } from "./summary.js";

function openPage(): void {
  const [index, ...stored] = document.querySelectorAll('script[type="application/json"]');
  const entries = JSON.parse(index.textContent ?? "") as OverviewEntry[];
  const title = element("h1", { tabindex: "-1" });
  const facts = element("span", { class: "hint" });
  const main = element("main");
  const address = new Address(show);
  let cursor: Cursor | undefined;
  const system = matchMedia("(prefers-color-scheme: dark)");

  const link = (label: string, state: State): HTMLAnchorElement => {
    const made = element("a", { href: address.linkTo(state) }, label);
    // The settings may have changed by the time that it is copied, or opened in another tab.
    for (const type of ["pointerenter", "focus"])
      made.addEventListener(type, () => made.setAttribute("href", address.linkTo(state)));
    made.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      address.jump(state);
      show();
      scrollTo(0, 0);
      title.focus();
    });
    return made;
  };
  const back = link("All functions", { function: "" });
  // A file with one kernel opens on it, though clang adds a copy.
  const originals = entries.filter(({ name }) => !isCallableCopy(name));
  const home = originals.length === 1 ? originals[0].key : undefined;
  const fill = (heading: string, subtitle: string, ...content: Child[]): void => {
    document.title = `${heading} · ssara report`;
    title.textContent = heading;
    facts.textContent = subtitle;
    back.hidden = !cursor || entries.length < 2;
    main.replaceChildren(...content);
  };

  function show(): void {
    const { state } = address;
    const wanted = state.function ?? home;
    applyTheme();
    const at = entries.length === 1 ? 0 : entries.findIndex(({ key }) => key === wanted);
    if (at >= 0 && cursor?.key === entries[at].key) cursor.restore();
    else if (at >= 0) showFunction(JSON.parse(stored[at].textContent ?? "") as FunctionReport, entries[at].key);
    else {
      cursor = undefined;
      const onSort = (sort: string): void => address.set({ sort });
      const toFunction = (entry: OverviewEntry): Child => link(titleOf(entry), { function: entry.key });
      const lost = !state.function ? "" : `This report has no function ${state.function}.`;
      const table =
        entries.length > 0
          ? overview(entries, address.settings.sort, onSort, toFunction)
          : "The input has no function with code.";
      fill(counted(entries.length, "function"), lost, table);
    }
  }

  function showFunction(report: FunctionReport, key: string): void {
    const current = new Cursor(report, key, address);
    cursor = current;
    const about = [report.unit, report.target, counted(report.instructions, "instruction")];
    fill(
      titleOf(report),
      about.filter(Boolean).join(" · "),
      ...tightBanks(report).map((bank) => holders(report, bank, current)),
      answers(report),
      worth(report, cursor),
      charts(report, cursor),
      element(
        "div",
        { class: "work" },
        element("div", { class: "pair" }, code(report, cursor), liveValues(report, cursor)),
        report.events.length > 0 ? events(report, cursor, address) : "",
      ),
    );
    cursor.announce();
  }

  function applyTheme(): boolean {
    const { theme } = address.settings;
    return document.documentElement.classList.toggle("dark", theme === "dark" || (theme !== "light" && system.matches));
  }

  const repaint = (): void => {
    applyTheme();
    cursor?.announce();
  };
  system.addEventListener("change", repaint);
  const theme = button("Light / dark", () => {
    address.set({ theme: applyTheme() ? "light" : "dark" });
    repaint();
  });
  onKeys(document.documentElement, {
    Escape() {
      if (cursor?.choice || cursor?.event !== undefined) cursor.jump({ choice: undefined });
    },
  });

  document.body.prepend(element("header", {}, title, facts, element("div", { class: "tools" }, back, theme)), main);
  show();
}

openPage();
