import type { ListedValue, Listing } from "../src/listing.js";
import type { FunctionReport } from "../src/model.js";
import { counted, figure } from "../src/phrases.js";
import { blockAt, definitionOf, isLiveAt, isReadInLoop, nextUseOf, trafficOf } from "../src/queries.js";
import type { Choice, Cursor } from "./cursor.js";
import { button, type Child, element, panel } from "./dom.js";
import { Grid } from "./grid.js";
import { colourOf } from "./holders.js";

/** A row of the table: a holder or a value, with what of it is live at the cursor. */
interface Entry extends Choice {
  readonly live: readonly ListedValue[];
}

export function liveValues(report: FunctionReport, cursor: Cursor): HTMLElement {
  const { listing } = report;
  let entries: readonly Entry[] = [];
  const choiceOf = ({ holder, value }: Entry): Choice => ({ holder, value });
  const go = (entry: Entry, row = cursor.row): void => cursor.jump({ row, choice: choiceOf(entry) });
  const nextUse = (entry: Entry): number | undefined => nextUseAfter(listing, cursor.valuesOf(entry), cursor.row);
  const definition = (entry: Entry): number | undefined => latestDefinition(listing, entry.live, cursor.row);
  const link = (entry: Entry, row: number | undefined): Child => {
    if (row === undefined) return "";
    const opcode = /\b[A-Z]\w+/.exec(listing.text[row])?.[0] ?? "";
    const label = cursor.view === "mir" ? `${listing.lines[row] || ""} ${opcode}` : sourceLineOf(listing, row);
    return button(label, () => go(entry, row), { class: "link", tabindex: "-1" });
  };
  const nameOf = ({ holder, value }: Entry): Child => {
    if (value !== undefined) return element("code", { class: "part" }, listing.values[value].name);
    const { name, text } = listing.holders[holder];
    const style = `--colour:var(--${colourOf(report, cursor.bank, name)})`;
    return element("span", { class: "key", style }, name, text ? element("code", {}, text) : "");
  };
  const grid = new Grid({
    name: "values",
    label: "Live values",
    columns: ["holder", "size", "in this loop", "defined at", "next read at"],
    cellsOf(index) {
      const entry = entries[index];
      return [
        nameOf(entry),
        figure(sizeOf(entry.live)),
        describeReads(listing, entry.live, cursor.row),
        link(entry, definition(entry)),
        link(entry, nextUse(entry)),
      ];
    },
    onSelect: (index) => cursor.step({ choice: choiceOf(entries[index]) }),
    keys: {
      Enter: (index) => go(entries[index], nextUse(entries[index])),
      d: (index) => go(entries[index], definition(entries[index])),
    },
  });

  const title = element("span");
  const detail = element("p", { class: "detail" });
  cursor.follow(() => {
    const { row, bank, choice } = cursor;
    entries = entriesAt(listing, cursor);
    title.textContent = `Live here: ${counted(listing.pressure[bank][row], bank)}`;
    grid.reset(entries.length, "in place");
    const index = entries.findIndex(({ holder, value }) => holder === choice?.holder && value === choice.value);
    if (index >= 0) grid.select(index);
    const holder = choice && listing.holders[choice.holder];
    detail.replaceChildren(
      holder ? `Chosen: ${holder.name}` : "What is cheapest to do without comes first. Choose a row to follow it.",
      element("code", {}, choice?.value === undefined ? (holder?.text ?? "") : listing.values[choice.value].name),
    );
  });
  return panel(title, [element("span", { class: "hint" }, "Enter: next read · d: definition")], grid.root, detail);
}

/** The line of the function itself, even for inlined code. */
function sourceLineOf({ outline, outlineOf, sourceOf }: Listing, row: number): string {
  let index = outlineOf[sourceOf[row]];
  while (outline[index].parent >= 0) index = outline[index].parent;
  return `line ${outline[index].line}`;
}

function sizeOf(values: readonly ListedValue[]): number {
  return values.reduce((sum, { registers }) => sum + registers, 0);
}

/** The live holders, and under each in the MIR view its values. The user's choice is listed even where it is not live. */
function entriesAt(listing: Listing, cursor: Cursor): Entry[] {
  const { row, bank, choice, view } = cursor;
  const groups = new Map<number, Entry[]>(choice ? [[choice.holder, []]] : []);
  const traffic = new Map<ListedValue, number>();
  listing.values.forEach((each, value) => {
    const isLive = each.bank === bank && isLiveAt(each, row);
    if (!isLive && value !== choice?.value) return;
    traffic.set(each, each.registers * trafficOf(listing, each, row));
    const parts = groups.get(each.holder) ?? [];
    groups.set(each.holder, parts);
    parts.push({ holder: each.holder, value, live: isLive ? [each] : [] });
  });
  const costOf = ({ live }: Entry): number =>
    live.length === 0 ? -1 : live.reduce((sum, value) => sum + (traffic.get(value) ?? 0), 0) / sizeOf(live);
  const cheapestFirst = (a: Entry, b: Entry): number =>
    costOf(a) - costOf(b) || sizeOf(b.live) - sizeOf(a.live) || a.holder - b.holder;
  return [...groups]
    .map(([holder, parts]) => ({ holder, live: parts.flatMap(({ live }) => live), parts }))
    .sort(cheapestFirst)
    .flatMap(({ parts, ...whole }) => [whole, ...(view === "mir" ? parts.sort(cheapestFirst) : [])]);
}

function describeReads(listing: Listing, live: readonly ListedValue[], row: number): string {
  if (live.length === 0) return "not live here";
  if (blockAt(listing, row).loop < 0) return "";
  const idle = sizeOf(live.filter((value) => !isReadInLoop(listing, value, row)));
  return idle === 0 ? "read" : idle === sizeOf(live) ? "never read" : `${figure(idle)} never read`;
}

/** The nearest read after this row along the flow, or where nothing is live, further down the code. */
function nextUseAfter(listing: Listing, values: readonly ListedValue[], row: number): number | undefined {
  const from = Math.min(row + 1, blockAt(listing, row).end - 1);
  const reads = values.flatMap((value) => (isLiveAt(value, from) && nextUseOf(listing, value, from)) || []);
  const [nearest] = reads.filter((read) => read.row !== row).sort((a, b) => a.distance - b.distance);
  return nearest?.row ?? values.flatMap(({ uses }) => uses.find((use) => use > row) ?? []).sort((a, b) => a - b)[0];
}

function latestDefinition(listing: Listing, live: readonly ListedValue[], row: number): number | undefined {
  const rows = live.flatMap((value) => definitionOf(listing, value, row) ?? []).sort((a, b) => b - a);
  return rows.find((each) => each < row) ?? rows[0];
}
