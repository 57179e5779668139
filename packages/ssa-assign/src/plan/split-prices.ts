import { type CostModel, costModel, Role, zeros } from "@ssara/mir-ir/internal";
import type { Job } from "../job.js";
import { readTime } from "./lifetimes.js";

/** The share of a result's remaining latency that other waves do not hide. */
const EXPOSED_SHARE = 0.5;

/** What it takes to move a value in the middle of its life. */
export class SplitPrices {
  private readonly costs: CostModel;
  /** By value, the last time at which it is part of an operand of several registers. */
  private readonly tupleEnds: Int32Array;
  /** By value, when it is first read. */
  private readonly firstReads: Int32Array;

  /** @param elapsed By step, the sum of the frequencies of those before it. */
  constructor(
    private readonly job: Job,
    unitsPerRegister: number,
    private readonly elapsed: Float64Array,
  ) {
    const { values, context } = job;
    const { count, uses, lanes, widths, roles } = job.steps;
    this.costs = context.get(costModel);
    this.tupleEnds = zeros(values.length);
    this.firstReads = zeros(values.length);
    for (let step = 0; step < count; step++) {
      for (let at = uses[step]; at < uses[step + 1]; at++) {
        const time = readTime(step) + (roles[at] & Role.Def ? 1 : 0);
        for (let lane = lanes[at]; lane < lanes[at] + widths[at]; lane++) {
          if (values[lane] >= 0 && widths[at] > unitsPerRegister) this.tupleEnds[values[lane]] = time;
          if (values[lane] >= 0 && roles[at] === Role.Read) this.firstReads[values[lane]] ||= time;
        }
      }
    }
  }

  frequencyAt(time: number): number {
    return this.elapsed[(time >> 1) + 1] - this.elapsed[time >> 1];
  }

  isInTupleFrom(value: number, time: number): boolean {
    return this.tupleEnds[value] >= time;
  }

  /** The wait, counted in moves, for a load or a matrix instruction whose result has not been needed yet. */
  stallAt(value: number, time: number): number {
    const { costs } = this;
    const { model, steps } = this.job;
    const definition = model.lanes.definitionOf(model.lanes.registerOf(value));
    const passed = definition ? (time >> 1) - steps.byInstruction[definition.id] : 0;
    if (!definition || passed <= 0 || this.firstReads[value] <= time) return 0;
    const { bank } = this.job.classOf(value);
    return EXPOSED_SHARE * Math.max(0, costs.timingOf(definition).latency / costs.copy(bank, bank, 1).issue - passed);
  }
}
