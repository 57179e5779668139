import { costModel, cycleEstimate, type FunctionContext } from "@ssara/mir-ir";
import { cyclesOfSpilling, whatMustGo } from "../cuts.js";
import type { BankReport, Candidate, FunctionReport } from "../model.js";
import { focusOf, tightestBank } from "../phrases.js";
import { isLiveAt, isReadInLoop, trafficOf, valuesLiveAt } from "../queries.js";
import { rounded } from "./cycles.js";

/** How many registers are lacking, and the cycles that this costs. */
interface Shortage {
  readonly registers: number;
  readonly cycles: number;
}

/** Ranks what is live where registers are shortest. Each register is worth the same, but some are cheaper to give up. */
export function candidatesOf(context: FunctionContext, report: FunctionReport): Candidate[] {
  const { listing } = report;
  const bank = tightestBank(report);
  const shortage = bank && shortageOf(context, report, bank);
  if (!shortage || shortage.cycles <= 0) return [];
  const { row } = focusOf(bank).at;
  const groups = new Map<string, { holder: number; isRead: boolean | undefined; registers: number; traffic: number }>();
  for (const value of valuesLiveAt(listing, row, bank.name)) {
    if (bank.cause === "calls" && !isLiveAt(value, row + 1)) continue;
    const isRead = isReadInLoop(listing, value, row);
    const key = `${value.holder} ${isRead}`;
    const group = groups.get(key) ?? { holder: value.holder, isRead, registers: 0, traffic: 0 };
    groups.set(key, group);
    group.registers += value.registers;
    group.traffic += value.registers * trafficOf(listing, value, row);
  }
  const worth = shortage.cycles / shortage.registers;
  const price = priceOfFetch(context, report, bank);
  return [...groups.values()]
    .sort((a, b) => a.traffic / a.registers - b.traffic / b.registers || b.registers - a.registers)
    .map(({ holder, isRead, registers, traffic }) => {
      const saving = Math.min(registers, shortage.registers) * (worth - (price * traffic) / registers);
      const figures = { registers, bank: bank.name, isReadInLoop: isRead, saving: rounded(Math.max(0, saving)) };
      return { ...listing.holders[holder], ...figures };
    });
}

function shortageOf(context: FunctionContext, report: FunctionReport, bank: BankReport): Shortage | undefined {
  const registers = whatMustGo(report, bank);
  if (registers <= 0) return undefined;
  if (bank.cause) return { registers, cycles: cyclesOfSpilling(report, bank) };
  const estimate = context.get(cycleEstimate);
  return { registers, cycles: estimate.total - estimate.totalWith(report.goals[0].waves) };
}

/** The cycles to store or fetch one register once: what the function's spills take on average, if it has any. */
function priceOfFetch(context: FunctionContext, { totals }: FunctionReport, { name }: BankReport): number {
  const accesses = totals.filter(({ kind, bank }) => bank === name && (kind === "spill" || kind === "reload"));
  const cost = accesses.reduce((sum, total) => sum + total.cost, 0);
  if (cost > 0) return accesses.reduce((sum, total) => sum + total.cycles, 0) / cost;
  const bank = context.target.banks.find((each) => each.name === name) ?? context.target.banks[0];
  const { total, alone } = context.get(cycleEstimate);
  const { issue, busy } = context.get(costModel).reload(bank, bank.unitsPerRegister);
  return (Math.max(issue, busy) * total) / alone;
}
