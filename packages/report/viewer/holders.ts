import type { BankReport, FunctionReport } from "../src/model.js";
import { figure, focusOf, NAMED_HOLDERS, tightBanks } from "../src/phrases.js";
import type { Cursor } from "./cursor.js";
import { button, element } from "./dom.js";

/** The holders that have a colour of their own throughout the page: the largest, in a bank that is short. */
export function colouredHolders(report: FunctionReport, bank: string): string[] {
  const tight = tightBanks(report).find(({ name }) => name === bank);
  return (tight ? focusOf(tight).holders : []).slice(0, NAMED_HOLDERS).map(({ name }) => name);
}

/** The style sheet's name for the colour of a holder. */
export function colourOf(report: FunctionReport, bank: string, holder: string): string {
  const rank = colouredHolders(report, bank).indexOf(holder);
  return rank >= 0 ? `holder-${rank}` : "pressure";
}

/** Who holds the registers where they are shortest. */
export function holders(report: FunctionReport, bank: BankReport, cursor: Cursor): HTMLElement {
  const { title, at, live, room, holders: all } = focusOf(bank);
  const named = all.slice(0, NAMED_HOLDERS);
  const rest = all.slice(NAMED_HOLDERS).reduce((sum, { registers }) => sum + registers, 0);
  const scale = Math.max(live, room <= 2 * live ? room : 0, 1);
  const part = (registers: number, colour: string): HTMLElement =>
    element("span", { style: `width:${(100 * registers) / scale}%;background:var(--${colour})` });
  const limit = element("span", { class: "limit", style: `left:${(100 * room) / scale}%` });
  const bar = element(
    "div",
    { class: "bar", "aria-hidden": "true" },
    ...named.map(({ name, registers }) => part(registers, colourOf(report, bank.name, name))),
    part(rest, "pressure"),
    room <= scale ? limit : "",
  );
  const keys = named.map(({ name, text, registers }) => {
    const choose = (): void => cursor.visit({ row: at.row, bank: bank.name, choice: cursor.choiceNamed(name) });
    const key = button(`${name} `, choose, {
      class: "key",
      style: `--colour:var(--${colourOf(report, bank.name, name)})`,
    });
    key.append(element("strong", {}, figure(registers)), text ? element("code", {}, text) : "");
    cursor.follow(() => {
      const isChosen = cursor.choice !== undefined && report.listing.holders[cursor.choice.holder].name === name;
      key.setAttribute("aria-pressed", String(isChosen));
    });
    return key;
  });
  const others = element("span", { class: "key", style: "--colour:var(--pressure)" }, `others ${figure(rest)}`);
  const fits = element("span", { class: "hint" }, bank.cause === "calls" ? `${room} survive it` : `${room} fit`);
  return element(
    "section",
    { class: "panel holders" },
    element("header", {}, element("h2", {}, title), fits),
    bar,
    element("div", { class: "keys" }, ...keys, rest > 0 ? others : ""),
  );
}
