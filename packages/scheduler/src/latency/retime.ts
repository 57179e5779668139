import { type Block, costModel, type FunctionContext, functionTable } from "@ssara/mir-ir";
import type { GraphBuilder } from "../build-graph.js";
import type { ScheduleGraph } from "../graph.js";
import type { Limits } from "./limits.js";
import { listSchedule, type Schedule } from "./list-schedule.js";
import { castsShadow, earliestDueFirst, longestPathFirst } from "./priorities.js";
import { type TimedGraph, timeGraph } from "./timeline.js";

/** A matrix instruction's time is certain and a load's is not, so an order that fills the first's shadow may be this much longer. */
const SHADOW_PREFERENCE = 0.04;

/** A faster order for a block, not yet applied. */
export interface Retiming {
  readonly graph: ScheduleGraph;
  readonly order: Int32Array;
  /** The cycles that a wave alone saves on each run. */
  readonly saved: number;
}

export function retime(
  context: FunctionContext,
  builder: GraphBuilder,
  block: Block,
  limitsOf: (graph: ScheduleGraph) => Limits,
): Retiming {
  const graph = builder.build(block, undefined, false);
  const latencyOf = (value: number): number => loadLatencyOf(context, builder.valueAt(value));
  const { timed, length } = timeGraph(graph, context.get(costModel), latencyOf);
  const best = fastestOrder(timed, limitsOf(graph));
  return { graph, order: best.order, saved: length - best.length };
}

function fastestOrder(graph: TimedGraph, limits: Limits): Schedule {
  const byPath = longestPathFirst(graph);
  const [first, second] = [earliestDueFirst(graph), byPath].map((ranks) => listSchedule(graph, ranks, limits, false));
  const best = second.length < first.length ? second : first;
  if (!graph.timings.some((timing) => castsShadow(graph, timing))) return best;
  const saving = listSchedule(graph, byPath, limits, true);
  return saving.length <= best.length * (1 + SHADOW_PREFERENCE) ? saving : best;
}

/** The latency of the load that gives a value, directly or through a PHI, or 0. */
function loadLatencyOf(context: FunctionContext, value: number): number {
  const { lanes, infos } = context.get(functionTable);
  const register = lanes.registerOf(value);
  const definition = lanes.definitionOf(register);
  const inputs = (definition?.isPhi ? definition.operands : []).flatMap((operand) =>
    operand.kind === "virtual" && operand.isRead
      ? lanes.values[lanes.firstOf(operand) + value - lanes.baseOf(register)]
      : [],
  );
  let latency = 0;
  for (const source of [value, ...inputs]) {
    const instr = source < 0 ? undefined : lanes.definitionOf(lanes.registerOf(source));
    if (instr && infos[instr.id]?.mayLoad) latency = Math.max(latency, context.get(costModel).timingOf(instr).latency);
  }
  return latency;
}
