import type { FunctionReport } from "../src/model.js";
import { counted, describeNextWave, describeSpilling, figure, NOUNS } from "../src/phrases.js";
import { element } from "./dom.js";

/** The answers to the two questions that bring people here, and the bill. */
export function summary(report: FunctionReport): HTMLElement {
  const { waves, totals, hasCalls } = report;
  const countOf = (kind: string): number =>
    totals.reduce((sum, total) => sum + (total.kind === kind ? total.count : 0), 0);
  const card = (title: string, headline: string, sentences: readonly string[]): HTMLElement =>
    element(
      "section",
      { class: "card" },
      element("h2", {}, title),
      element("strong", {}, headline),
      element("p", {}, sentences.join(" ")),
    );
  const cards = [];
  if (waves !== undefined) {
    const callees = hasCalls ? ["The functions that it calls are not counted."] : [];
    cards.push(card("Occupancy", counted(waves, "wave"), [describeNextWave(report), ...callees]));
  }
  const causes = describeSpilling(report);
  cards.push(
    causes.length > 0
      ? card("Why it spills", `${counted(countOf("spill"), "spill")}, ${counted(countOf("reload"), "reload")}`, causes)
      : card("Spills", "None", ["Every value stays in a register, or is computed again."]),
    card(
      "Added code",
      `${counted(countOf("recompute"), "recomputation")}, ${counted(countOf("move"), "move")}`,
      totals.length > 0
        ? [
            `Registers × loop weight: ${totals.map(({ kind, bank, cost }) => `${bank} ${NOUNS[kind]}s ${figure(cost)}`).join(", ")}.`,
          ]
        : ["Allocation added nothing."],
    ),
  );
  return element("div", { class: "cards" }, ...cards);
}
