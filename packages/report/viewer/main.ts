import type { FunctionReport } from "../src/model.js";
import { counted } from "../src/phrases.js";
import { charts } from "./charts.js";
import { code } from "./code.js";
import { Cursor } from "./cursor.js";
import { button, element } from "./dom.js";
import { events } from "./events.js";
import { liveValues } from "./live-values.js";
import { summary } from "./summary.js";

function openPage(): void {
  const stored = [...document.querySelectorAll<HTMLElement>("script[data-function]")];
  const title = element("h1");
  const facts = element("span", { class: "hint" });
  const main = element("main", {}, "The input has no function with code.");
  const picker = element("select", { "aria-label": "Function" });
  for (const { dataset } of stored) picker.append(element("option", {}, dataset.function ?? ""));
  let cursor: Cursor | undefined;

  const show = (): void => {
    const report = JSON.parse(stored[picker.selectedIndex].textContent ?? "") as FunctionReport;
    document.title = `${report.name} · ssara report`;
    title.textContent = report.name;
    facts.textContent = `${report.target} · ${counted(report.instructions, "instruction")}`;
    cursor = new Cursor(report);
    main.replaceChildren(
      summary(report),
      charts(report, cursor),
      element("div", { class: "pair" }, code(report, cursor), liveValues(report, cursor)),
      report.events.length > 0 ? events(report, cursor) : "",
    );
    cursor.announce();
  };
  picker.addEventListener("change", show);

  const system = matchMedia("(prefers-color-scheme: dark)");
  const setDark = (isDark: boolean): void => {
    document.documentElement.classList.toggle("dark", isDark);
    cursor?.announce();
  };
  system.addEventListener("change", () => setDark(system.matches));
  setDark(system.matches);
  const theme = button("Light / dark", () => setDark(!document.documentElement.classList.contains("dark")));

  const tools = element("div", { class: "tools" }, stored.length > 1 ? picker : "", theme);
  document.body.prepend(element("header", {}, title, facts, tools), main);
  if (stored.length > 0) show();
}

openPage();
