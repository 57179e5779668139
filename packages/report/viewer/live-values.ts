import type { ListedValue, Listing } from "../src/listing.js";
import type { FunctionReport } from "../src/model.js";
import { counted, figure } from "../src/phrases.js";
import { blockAt, definitionOf, isLiveAt, isReadInLoop, nextUseOf, ownLineAbove } from "../src/queries.js";
import type { Cursor } from "./cursor.js";
import { button, type Child, element, panel } from "./dom.js";
import { Grid } from "./grid.js";
import { colourOf } from "./holders.js";
import { type Entry, type Group, groupsAt, sizeOf } from "./live-list.js";

export function liveValues(report: FunctionReport, cursor: Cursor): HTMLElement {
  const { listing } = report;
  let groups: readonly Group[] = [];
  let entries: readonly Entry[] = [];
  /** The holders whose values are listed, in the view of Machine IR. */
  const unfolded = new Set<number>();
  let isOwnMove = false;
  const go = ({ holder, value }: Entry, row = cursor.row): void => {
    isOwnMove = true;
    cursor[row === cursor.row ? "step" : "jump"]({ row, choice: { holder, value } });
    isOwnMove = false;
  };
  const unfold = ({ holder }: Entry, isOpen = !unfolded.has(holder)): void => {
    unfolded[isOpen ? "add" : "delete"](holder);
    go({ holder, live: [] });
  };
  const nextUse = (entry: Entry): number | undefined => nextUseAfter(listing, cursor.valuesOf(entry), cursor.row);
  const definition = (entry: Entry): number | undefined => latestDefinition(listing, entry.live, cursor.row);
  const link = (entry: Entry, row: number | undefined): Child => {
    if (row === undefined) return "";
    const opcode = /\b[A-Z]\w+/.exec(listing.text[row])?.[0] ?? "";
    const label = cursor.view === "mir" ? `${listing.lines[row] || ""} ${opcode}` : sourceLineOf(listing, row);
    return button(label, () => go(entry, row), { class: "link", tabindex: "-1" });
  };
  const nameOf = (entry: Entry): Child => {
    const { holder, value } = entry;
    if (value !== undefined) return element("code", { class: "part" }, listing.values[value].name);
    const { name, text } = listing.holders[holder];
    const style = `--colour:var(--${colourOf(report, cursor.bank, name)})`;
    const key = element("span", { class: "key", style }, name, text ? element("code", {}, text) : "");
    if (cursor.view !== "mir") return key;
    const state = { "aria-expanded": String(unfolded.has(holder)), "aria-label": `The values of ${name}` };
    const fold = button("", () => unfold(entry), { class: "link fold", tabindex: "-1", ...state });
    return element("span", {}, fold, key);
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
    onSelect: (index) => go(entries[index]),
    keys: {
      Enter: (index) => go(entries[index], nextUse(entries[index])),
      d: (index) => go(entries[index], definition(entries[index])),
      ArrowRight: (index) => unfold(entries[index], true),
      ArrowLeft: (index) => unfold(entries[index], false),
    },
  });

  const title = element("span");
  const keys = element("span", { class: "hint" });
  const detail = element("p", { class: "detail" });
  let shownAt = "";
  cursor.follow(() => {
    const { row, bank, choice, view } = cursor;
    groups = groupsAt(listing, cursor, isOwnMove || shownAt === `${row} ${bank}` ? groups : []);
    shownAt = `${row} ${bank}`;
    if (choice?.value !== undefined) unfolded.add(choice.holder);
    entries = groups.flatMap((group) => [group, ...(view === "mir" && unfolded.has(group.holder) ? group.parts : [])]);
    title.textContent = `Live here: ${counted(listing.pressure[bank][row], bank)}`;
    keys.textContent = `Enter: next read · d: definition${view === "mir" ? " · → ←: unfold, fold" : ""}`;
    grid.reset(entries.length, "in place");
    grid.select(entries.findIndex(({ holder, value }) => holder === choice?.holder && value === choice.value));
    const holder = choice && listing.holders[choice.holder];
    detail.replaceChildren(
      holder
        ? `Chosen, until Escape: ${holder.name}`
        : "What is cheapest to do without comes first. Choose a row to follow it.",
      element("code", {}, choice?.value === undefined ? (holder?.text ?? "") : listing.values[choice.value].name),
    );
  });
  return panel(title, [keys], grid.root, detail);
}

function sourceLineOf({ outline, outlineOf, sourceOf }: Listing, row: number): string {
  return `line ${ownLineAbove(outline, outlineOf[sourceOf[row]]).line}`;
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
