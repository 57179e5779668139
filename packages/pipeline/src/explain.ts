import { type Pass, parseMir } from "@ssara/mir-ir";
import { type FunctionReport, ReportRecorder } from "@ssara/report";
import { standardPasses } from "./passes.js";
import { allocateFunction, type PipelineOptions } from "./run.js";
import { statisticsOf } from "./statistics.js";

/**
 * Allocates each function of a `.mir` file, and tells where its pressure comes from and what that costs.
 *
 * @throws {@link MirError} as {@link allocate} does.
 */
export function explainAllocation(mir: string, options: PipelineOptions = {}): FunctionReport[] {
  const module = parseMir(mir);
  const recorder = new ReportRecorder(module);
  const record: Pass = {
    name: "record",
    run(context) {
      recorder.start(context);
      return "unchanged";
    },
  };
  const passes = options.passes ?? standardPasses();
  const watched: PipelineOptions = {
    ...options,
    // Until banks are chosen, a value that may live in either of two would count against the wrong one.
    passes: passes.toSpliced(passes.findIndex(({ name }) => name === "choose-banks") + 1, 0, record),
    onRemark(remark) {
      recorder.remark(remark);
      options.onRemark?.(remark);
    },
    onPass(pass, context) {
      recorder.passEnded();
      if (pass !== record) options.onPass?.(pass, context);
    },
  };
  return module.functions
    .filter(({ blocks }) => blocks.length > 0)
    .map((fn) => {
      const context = allocateFunction(fn, watched);
      return recorder.finish(
        context,
        statisticsOf(context).banks.map(({ used }) => used),
      );
    });
}
