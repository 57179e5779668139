import type { FunctionReport } from "../src/model.js";
import { figure, withoutFolder } from "../src/phrases.js";
import { blockAt } from "../src/queries.js";
import { banksInUse, type CodeView, mentionsOf, pressureCell, tagsByIndex } from "./code-cells.js";
import type { Cursor } from "./cursor.js";
import { element } from "./dom.js";
import { Grid } from "./grid.js";

/** The input's instructions, each with its line in the MIR and the pressure just before it. */
export function machineView(report: FunctionReport, cursor: Cursor): CodeView {
  const { listing } = report;
  const banks = banksInUse(report);
  const tagsAt = tagsByIndex(report, (row) => row);
  let mentions = new Set<number>();
  const grid = new Grid({
    name: "code",
    label: "Machine IR",
    columns: ["line", ...banks.map(({ name }) => name), "instruction"],
    cellsOf: (row) => [
      String(listing.lines[row] || ""),
      ...banks.map((bank) => pressureCell(bank, listing.pressure[bank.name][row])),
      element("code", {}, ...tagsAt(row), listing.text[row]),
    ],
    classOf: (row) => (blockAt(listing, row).start === row ? "label" : mentions.has(row) ? "mention" : ""),
    onSelect: (row, isClick) => cursor[isClick ? "jump" : "step"]({ row }),
  });
  grid.root.style.setProperty("--columns", `4em ${"3em ".repeat(banks.length)}1fr`);
  grid.reset(cursor.rowCount);

  const detail = element("p", { class: "detail" });
  const update = (): void => {
    const { row } = cursor;
    const { number, depth, weight } = blockAt(listing, row);
    const source = listing.sources[listing.sourceOf[row]];
    const facts = [
      `bb.${number}`,
      `loop depth ${depth}`,
      `weight ${figure(weight)}`,
      withoutFolder(source?.location ?? ""),
    ];
    detail.replaceChildren(facts.filter(Boolean).join(" · "), element("code", {}, listing.text[row]));
    mentions = mentionsOf(cursor, (each) => each);
    grid.select(row);
  };
  return { parts: [grid.root, detail], update };
}
