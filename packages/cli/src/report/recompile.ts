import { type FunctionReport, type PipelineOptions, parseMir } from "@ssara/pipeline";
import { type Amendment, hasBudgets, searchBudgets, tryBudget } from "@ssara/pipeline/internal";
import { toMir } from "../compile/front-end.js";
import type { Toolchain } from "../compile/toolchain.js";
import { amendIr } from "./amend-ir.js";
import type { Compilation } from "./compilation.js";

type Budgets = FunctionReport["budgets"];

/**
 * Fills in each kernel's other budgets by compiling the file again with them, since LLVM's passes read a budget too. One
 * compilation tries the next budget of every kernel.
 *
 * @param mir What the reports were made from.
 */
export async function withBudgets(
  tools: Toolchain,
  compilation: Compilation,
  mir: string,
  reports: readonly FunctionReport[],
  options: PipelineOptions,
): Promise<FunctionReport[]> {
  const kernels = parseMir(mir).functions.filter((fn) => hasBudgets(fn, options));
  const reportOf = new Map(reports.map((report) => [report.name, report]));
  const searches = new Map(
    kernels.flatMap((fn) => {
      const report = reportOf.get(fn.name);
      return report ? [[fn.name, searchBudgets(fn, report, options)] as const] : [];
    }),
  );
  const tables = new Map<string, Budgets>();
  const found = new Map<string, Budgets[number] | undefined>();
  for (let earliest: string | undefined; ; ) {
    const wanted = new Map<string, Amendment>();
    for (const [name, search] of searches) {
      const step = search.next(found.get(name));
      if (!step.done) wanted.set(name, step.value);
      else if (searches.delete(name)) tables.set(name, step.value);
    }
    if (wanted.size === 0) break;
    earliest ??= await compilation.earliest();
    const ir = await compilation.optimize(amendIr(earliest, wanted));
    found.clear();
    for (const fn of parseMir(await toMir(tools, { ...compilation.lowering, ir }, "another budget")).functions) {
      const row = wanted.has(fn.name) ? tryBudget(fn, options) : undefined;
      found.set(fn.name, row && { ...row, isRecompiled: true });
    }
  }
  return reports.map((report) => ({ ...report, budgets: tables.get(report.name) ?? [] }));
}
