import { FunctionError, type MachineFunction, type Pass, parseMir } from "@ssara/mir-ir";
import { type BudgetReport, type FunctionReport, type RecorderOptions, ReportRecorder } from "@ssara/report";
import { amendedCopy, budgetOf, hasBudgets, limitsOf, searchBudgets, withoutLimits } from "./explain/budgets.js";
import { Spelling } from "./explain/spelling.js";
import { storedOperands } from "./explain/stores.js";
import type { PipelineOptions } from "./options.js";
import { allocateFunction } from "./run.js";
import { passesOf } from "./run-passes.js";
import { statisticsOf } from "./statistics.js";
import { resolveTarget } from "./targets.js";

/** How to allocate, and what else a report may draw on. */
export interface ExplainOptions extends PipelineOptions, RecorderOptions {
  /**
   * Whether to allocate each AMDGPU kernel again under the budgets near its own, for {@link FunctionReport.budgets}.
   * Those runs keep the order of its instructions, and call none of the listeners.
   */
  readonly triesBudgets?: boolean;
  /** The file that was compiled, for {@link FunctionReport.unit}. Without debug information, it tells the language. */
  readonly unit?: string;
}

/**
 * Allocates each function of a `.mir` file, and tells where its pressure comes from and what that costs.
 *
 * @throws {@link MirError} as {@link allocate} does.
 * @example
 * ```ts
 * import { readFileSync } from "node:fs";
 * import { explainAllocation, reportAsText } from "@ssara/pipeline";
 *
 * console.log(reportAsText(explainAllocation(readFileSync("examples/saxpy.mir", "utf8"))));
 * ```
 */
export function explainAllocation(mir: string, options: ExplainOptions = {}): FunctionReport[] {
  const module = parseMir(mir);
  const recorder = new ReportRecorder(module, { storedOperands, ...options });
  return module.functions
    .filter(({ blocks }) => blocks.length > 0)
    .map((fn) => {
      const original = options.triesBudgets && hasBudgets(fn, options) ? amendedCopy(fn, new Map()) : undefined;
      const explained = { ...explain(fn, recorder, options), unit: options.unit };
      const report = new Spelling(fn, explained, limitsOf(options)).respell(explained);
      if (!original) return report;
      const search = searchBudgets(original, report, options);
      let step = search.next();
      while (!step.done) step = search.next(tryBudget(amendedCopy(original, step.value), options));
      return { ...report, budgets: step.value };
    });
}

/** Allocates a function in silence and without the options' limits, for a row of its budgets. */
export function tryBudget(fn: MachineFunction, options: PipelineOptions): BudgetReport | undefined {
  const unheard = {
    onRemark: undefined,
    onWarning: undefined,
    beforePass: undefined,
    onPass: undefined,
    onFailure: undefined,
  };
  try {
    return budgetOf(explain(fn, new ReportRecorder(), { ...options, ...unheard, target: withoutLimits(options) }));
  } catch (error) {
    // One instruction alone may need more than a small budget.
    if (error instanceof FunctionError) return undefined;
    throw error;
  }
}

function explain(fn: MachineFunction, recorder: ReportRecorder, options: PipelineOptions): FunctionReport {
  const record: Pass = {
    name: "record",
    run(context) {
      recorder.start(context);
      return "unchanged";
    },
  };
  const passes = passesOf(fn, options, (each) => resolveTarget(each, options.target));
  const context = allocateFunction(fn, {
    ...options,
    effort: undefined,
    parts: undefined,
    editPasses: undefined,
    preparations: undefined,
    // Until banks are chosen, a value that may live in either of two would count against the wrong one.
    passes: passes.toSpliced(passes.findIndex(({ name }) => name === "choose-banks") + 1, 0, record),
    onRemark(remark) {
      recorder.remark(remark);
      options.onRemark?.(remark);
    },
    beforePass(pass, current) {
      if (pass !== record) options.beforePass?.(pass, current);
    },
    onPass(pass, current) {
      recorder.passEnded();
      if (pass !== record) options.onPass?.(pass, current);
    },
  });
  return recorder.finish(
    context,
    statisticsOf(context).banks.map(({ used }) => used),
  );
}
