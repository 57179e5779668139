/**
 * Spilling by next use, after Braun and Hack, "Register Spilling and Live-Range Splitting for SSA-Form Programs".
 *
 * One bank at a time, a walk in reverse postorder keeps the set of values in registers. Where a step needs more
 * than there are, the values that are used furthest away leave. A loop starts with the values that it reads, and
 * edges get the reloads that make their two ends agree. Only then are stores placed, by block frequency.
 *
 *     %0:64 = A                 %0:64 = A
 *     %1 = B                    SPILL %0.sub1
 *     USE %1, %0.sub0     =>    %1 = B
 *     USE %0.sub1               USE %1, %0.sub0
 *                               %2 = RELOAD
 *                               USE %2
 *
 * It departs from the paper in four ways: each lane is a value of its own; distances are weighed against the cost
 * of the eviction; a reload is recomputed where it can be; and nothing is placed where it would miss sleeping
 * threads. The function must be in SSA form, and stays so.
 */
import {
  type Analysis,
  type Bank,
  canSplitEdge,
  type DemandModel,
  demandModel,
  type FunctionContext,
  flights,
  loopForest,
  type NextUseDistances,
  type Pass,
  type Recomputation,
  type SsaRepair,
  splitEdge,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { localizeAliases } from "./aliases.js";
import { removeDeadCode } from "./dead-code.js";
import { decide } from "./decide.js";
import { type EvictionPolicy, furthestForCost } from "./eviction.js";
import { foldSurplusTies } from "./folds.js";
import type { Job } from "./job.js";
import { rewrite } from "./rewrite.js";
import { placeStores } from "./stores.js";
import { isolateTangledWebs, isolateTerminatorResults } from "./webs.js";

/** The registers that are left free for alignment. Scalar spills are the cheaper, as they go to vector lanes. */
const VECTOR_SLACK = 1;
const SCALAR_SLACK = 3;

/** What {@link spillPass} needs. */
export interface SpillOptions {
  /** Gives the distances to next uses. */
  readonly nextUse: Analysis<NextUseDistances>;
  /** Restores SSA form after the reloads. */
  readonly repairSsa: SsaRepair;
  /** Tells what can be recomputed in place of a reload. Without it, nothing is. */
  readonly recomputation?: Analysis<Recomputation>;
  /** Chooses what to evict. By default, {@link furthestForCost}. */
  readonly evictionPolicy?: EvictionPolicy;
}

/** The pass `spill`: makes a function in SSA form fit every bank's budget at every instruction. */
export function spillPass(options: SpillOptions): Pass {
  return {
    name: "spill",
    run(context) {
      for (const bank of context.target.banks) spillBank(context, bank, options);
      // Each change has already dropped the analyses that it outdated.
      return "unchanged";
    },
  };
}

function spillBank(context: FunctionContext, bank: Bank, options: SpillOptions): void {
  const { units } = context.target.budget(bank);
  let model = context.get(demandModel);
  let peaks = model.peaks(model.capacity(bank, units));
  if (peaks.every((peak) => peak <= units.length)) return;

  for (const prepare of [
    separateBackEdges,
    foldSurplusTies,
    isolateTangledWebs,
    isolateTerminatorResults,
    localizeAliases,
  ]) {
    if (!prepare(context, model, bank)) continue;
    context.invalidate();
    model = context.get(demandModel);
    peaks = model.peaks(model.capacity(bank, units));
  }
  const job: Job = {
    context,
    model,
    capacity: model.capacity(bank, units),
    aim: units.length - slackFor(context, model, bank),
    peaks,
    inFlight: context.get(flights).values,
    distances: context.get(options.nextUse),
    recomputation: options.recomputation && context.get(options.recomputation),
    policy: options.evictionPolicy ?? furthestForCost,
  };
  const decisions = decide(job);
  const redefined = rewrite(job, decisions, placeStores(job, decisions));
  const firstNew = context.fn.registers.length;
  context.invalidate();
  options.repairSsa(context, redefined);
  removeDeadCode(context, (register) => register.id >= firstNew || redefined.has(register));
  context.invalidate();
}

/**
 * With every unit taken, an aligned tuple finds a place only by moving others, at each step. Once a bank spills at
 * all, a few more spills cost less than that.
 */
function slackFor({ fn }: FunctionContext, { lanes }: DemandModel, bank: Bank): number {
  const isAligned = (register: VirtualRegister): boolean => {
    if (!lanes.definitionOf(register) || lanes.sizeOf(register) <= bank.unitsPerRegister) return false;
    const { bank: own, firstUnits } = lanes.classOf(register);
    return own === bank && firstUnits[1] - firstUnits[0] > bank.unitsPerRegister;
  };
  // Where halves are allocated apart, every whole register is an aligned pair.
  return bank.unitsPerRegister > 1 || fn.registers.some(isAligned)
    ? (bank.masked ? VECTOR_SLACK : SCALAR_SLACK) * bank.unitsPerRegister
    : 0;
}

/** Two loop headers may expect more between them than fits at the end of one block. */
function separateBackEdges(context: FunctionContext): boolean {
  const { fn, target } = context;
  const forest = context.get(loopForest);
  const edges = fn.blocks.flatMap((from) => {
    const headers = [...new Set(from.successors)].filter((to) => forest.isBackEdge(from, to));
    const splittable = headers.filter(
      (to) => target.mask?.idleSuccessor(from) !== to && canSplitEdge(target, from, to),
    );
    return splittable.slice(0, headers.length - 1).map((to) => ({ from, to }));
  });
  for (const { from, to } of edges) splitEdge(target, from, to);
  return edges.length > 0;
}
