// The other budgets, and the advice that follows from them.
import type { BudgetReport, FunctionReport } from "./model.js";
import { figure, listed, percent, tightestBank } from "./phrases.js";
import { LEAST_GAIN, type Table } from "./tables.js";

/** What scratch costs depends on the memory system, of which the estimate knows least. */
const LEAST_GAIN_WITH_SCRATCH = 0.15;

function presentOf({ budgets }: FunctionReport): BudgetReport | undefined {
  return budgets.find(({ attribute }) => attribute === undefined);
}

function addsScratch(row: BudgetReport, present: BudgetReport | undefined): boolean {
  return (row.scratch ?? row.memorySpills) > (present?.scratch ?? present?.memorySpills ?? 0);
}

/** The budget that is clearly faster than the present one, if there is one. Of those about as fast, the simplest. */
export function betterBudget(report: FunctionReport): BudgetReport | undefined {
  const present = presentOf(report);
  const withoutScratch = Math.min(...report.budgets.flatMap((row) => (addsScratch(row, present) ? [] : row.cycles)));
  const gains = (row: BudgetReport): boolean =>
    addsScratch(row, present)
      ? row.cycles < withoutScratch * (1 - LEAST_GAIN_WITH_SCRATCH)
      : row.cycles < report.cycles.total * (1 - LEAST_GAIN);
  const faster = report.budgets.filter((row) => row !== present && gains(row)).sort((a, b) => a.cycles - b.cycles);
  const burden = ({ condition, memorySpills, attribute, replaces = [] }: BudgetReport): number =>
    (condition ? 4 : 0) + (memorySpills > 0 ? 2 : 0) + (attribute || replaces.length > 0 ? 1 : 0);
  const near = faster.filter(({ cycles }) => cycles * (1 - LEAST_GAIN) <= faster[0].cycles);
  return near.sort((a, b) => burden(a) - burden(b))[0];
}

/** Such as `write A in place of B, and leave out C`. */
export function describeChange({ attribute, replaces, drops = [] }: BudgetReport): string {
  const old = replaces ? listed(replaces) : "the present budget";
  const edit = attribute ? `write ${attribute}${old && ` in place of ${old}`}` : old && `remove ${old}`;
  return [edit, drops.length > 0 ? `leave out ${listed(drops)}` : ""].filter(Boolean).join(", and ");
}

export function describeProposal(report: FunctionReport): string[] {
  const best = betterBudget(report);
  if (!best) return [];
  const gain = percent(report.cycles.total - best.cycles, report.cycles.total);
  const condition = best.condition ? ` This holds only if ${best.condition}.` : "";
  const scratch = addsScratch(best, presentOf(report)) ? " That adds scratch." : "";
  return [
    `To save ${best.isRecompiled ? "about" : "perhaps"} ${gain} of the cycles, ${describeChange(best)}.${condition}${scratch}`,
  ];
}

export function budgetsTable(report: FunctionReport): Table {
  const { budgets } = report;
  const present = presentOf(report);
  const others = budgets.filter((row) => row !== present);
  const tightest = tightestBank(report).name;
  // A bank that no budget fills, and that takes no other's spills, has no bearing on the choice.
  const matters = (name: string): boolean =>
    name === tightest ||
    report.events.some(({ keptIn }) => keptIn === name) ||
    budgets.some(({ used, limits }) => used?.[name] && (used[name] >= limits[name] || !present?.used?.[name]));
  const banks = [...new Set(budgets.flatMap(({ limits }) => Object.keys(limits)))].filter(matters);
  const { replaces = [], drops = [] } = others.findLast((row) => row.replaces?.length) ?? others[0] ?? {};
  const isUnsure = report.hasCalls || report.launch?.dynamicLds === "unknown";
  const toWrite = (row: BudgetReport): string => {
    if (row === present) return "(as it is now)";
    const words = row.attribute || (row.replaces?.length ? "(no attribute)" : "(no change to the source)");
    return [
      words,
      row.condition && `if ${row.condition}`,
      addsScratch(row, present) && (present?.memorySpills ? "more scratch" : "adds scratch"),
    ]
      .filter(Boolean)
      .join("; ");
  };
  return {
    title: "Budgets to ask for",
    columns: [" waves", ...banks.map((name) => ` ${name}s`), " spills", " to memory", " cycles", "write"],
    rows: budgets.map((row) => [
      ...[
        row.waves,
        ...banks.map((name) => (row.used ?? row.limits)[name] ?? 0),
        row.spills,
        row.memorySpills,
        row.cycles,
      ].map(figure),
      toWrite(row),
    ]),
    notes: [
      ...(replaces.length > 0 ? [`What you write takes the place of ${listed(replaces)}.`] : []),
      ...(drops.length > 0 ? [`For each other row, leave out ${listed(drops)}, or it still binds.`] : []),
      ...(isUnsure && others.length > 0
        ? [`These waves are upper bounds, since its ${report.hasCalls ? "callees" : "LDS"} may allow fewer.`]
        : []),
      ...(others.some(({ isRecompiled }) => !isRecompiled)
        ? [
            "These keep the present order of instructions, which LLVM changes with the budget. For exact rows, report on the source or the IR.",
          ]
        : []),
    ],
  };
}
