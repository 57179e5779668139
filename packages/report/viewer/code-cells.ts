// What the two views of the code have in common.
import type { BankReport, FunctionReport, ReportEvent } from "../src/model.js";
import { NOUNS } from "../src/phrases.js";
import type { Cursor } from "./cursor.js";
import { element } from "./dom.js";

const KINDS = Object.keys(NOUNS) as ReportEvent["kind"][];

export interface CodeView {
  readonly parts: readonly HTMLElement[];
  /** Follows the cursor. */
  update(): void;
}

export function banksInUse({ banks }: FunctionReport): BankReport[] {
  return banks.filter(({ peak }) => peak > 0);
}

/** The figure, on a bar that is full at the bank's peak. */
export function pressureCell({ peak, available }: BankReport, live: number): HTMLElement {
  const attributes = { class: `load ${live > available ? "over" : ""}`, style: `--share:${(100 * live) / peak}%` };
  return element("span", attributes, String(live));
}

/** @param indexOf Where the view shows a row of the listing. */
export function tagsByIndex(
  report: FunctionReport,
  indexOf: (row: number) => number,
): (index: number) => HTMLElement[] {
  const counts = new Map<number, Map<ReportEvent["kind"], number>>();
  for (const { kind, at } of report.events) {
    const kinds = counts.get(indexOf(at.row)) ?? new Map();
    counts.set(indexOf(at.row), kinds.set(kind, (kinds.get(kind) ?? 0) + 1));
  }
  return (index) =>
    KINDS.flatMap((kind) => {
      const count = counts.get(index)?.get(kind);
      return count ? element("span", { class: `tag ${kind}` }, count > 1 ? `${kind} ×${count}` : kind) : [];
    });
}

/** Where the view shows the instructions that write or read what the user has chosen. */
export function mentionsOf(cursor: Cursor, indexOf: (row: number) => number): Set<number> {
  return new Set(cursor.chosen.flatMap(({ defs, uses }) => [...defs, ...uses].map(indexOf)));
}
