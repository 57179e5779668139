import {
  type Block,
  type BlockScheduler,
  blockFrequencies,
  type FunctionContext,
  type Instruction,
  type PressureTracker,
  type Relaxation,
  type ScheduleAim,
  type Scheduler,
} from "@ssara/mir-ir";
import { GraphBuilder } from "./build-graph.js";
import { loadOf, type ScheduleGraph } from "./graph.js";
import { ascending } from "./lists.js";
import { depthFirst, sweepDown, sweepUp } from "./orders.js";
import { applyOrder, rearrange } from "./rearrange.js";
import { relax } from "./relax.js";
import { Waits } from "./waits.js";

/** The share of a limit that relaxing leaves free. A bank that is full for long makes assignment move tuples about. */
const RELAXED_SLACK = 0.06;

/** What is known of a block whose order has been changed. */
interface History {
  /** Its instructions in the order that they first had. */
  readonly original: readonly Instruction[];
  readonly movedLoads: boolean;
  /** The bank that it was last reordered for. */
  readonly bank: number;
}

/**
 * Reorders blocks for low pressure, and back again as far as there is room. It is what {@link schedulePass} is built on,
 * and what `remat` takes as its scheduler.
 */
export const pressureScheduler: Scheduler = (context, pressure) => new PressureScheduler(context, pressure);

class PressureScheduler implements BlockScheduler {
  private readonly builder: GraphBuilder;
  private readonly histories = new Map<Block, History>();

  constructor(
    private readonly context: FunctionContext,
    private readonly tracker: PressureTracker,
  ) {
    const { effectOrder, lateLoads } = context.target;
    this.builder = new GraphBuilder(context, tracker, lateLoads ? undefined : effectOrder);
  }

  get changedBlocks(): number {
    return this.histories.size;
  }

  lower(block: Block, aim: ScheduleAim): (() => void) | undefined {
    // No order changes what is live on entry.
    if (this.tracker.peakPosition(block, aim.bank) === block.firstNonPhi()) return undefined;
    const history = this.histories.get(block);
    const movedLoads = aim.movesLoads || (history?.movedLoads ?? false);
    const graph = this.builder.build(block, history?.original, !movedLoads);
    this.tracker.work += graph.size;
    const order = graph.size > 1 ? search(graph, aim) : undefined;
    if (!order) return undefined;
    const before = block.instructions();
    const original = history?.original ?? graph.instrs;
    this.histories.set(block, { original, movedLoads, bank: aim.bank });
    this.apply(block, graph, order);
    return () => {
      if (history) this.histories.set(block, history);
      else this.histories.delete(block);
      rearrange(block, before, undefined);
      this.tracker.measure(block);
    };
  }

  relaxer(bank: number): (limits: readonly number[]) => Relaxation {
    const frequencies = this.context.get(blockFrequencies);
    const jobs = [...this.histories]
      .filter(([, history]) => history.bank === bank)
      .map(([block, { original, movedLoads }]) => {
        const graph = this.builder.build(block, original, !movedLoads);
        const waits = Waits.of(this.context.target, graph);
        return { block, graph, waits, before: waits?.costOf(graph.original) ?? 0 };
      });
    return (limits) => {
      const roomy = limits.map((limit) => Math.floor(limit * (1 - RELAXED_SLACK)));
      let cost = 0;
      const orders = jobs.map(({ block, graph, waits, before }) => {
        const order = relax(graph, roomy, waits);
        cost += frequencies[block.index] * ((waits?.costOf(order) ?? 0) - before);
        return order;
      });
      const apply = (): void => {
        for (const [at, { block, graph }] of jobs.entries()) this.apply(block, graph, orders[at]);
      };
      return { cost, apply };
    };
  }

  private apply(block: Block, graph: ScheduleGraph, order: Int32Array): void {
    applyOrder(block, graph, order);
    this.tracker.measure(block);
  }
}

function search(graph: ScheduleGraph, { bank, goal, caps, movesLoads }: ScheduleAim): Int32Array | undefined {
  const before = loadOf(graph, ascending(graph.size));
  if (before.peaks[bank] <= Math.max(goal, graph.entry[bank], before.profiles[bank][graph.size])) return undefined;
  const spare = caps.map((cap, other) =>
    other === bank || before.peaks[other] === 0 ? Infinity : cap - before.peaks[other],
  );
  const order = sweepDown(graph, bank, sweepUp(graph, bank, depthFirst(graph)), Math.max(0, Math.min(...spare)));
  const after = loadOf(graph, order);
  const isLower = after.peaks.every((peak, each) =>
    each === bank ? peak < before.peaks[bank] : peak <= Math.max(caps[each], before.peaks[each]),
  );
  // Where spills remain, they follow how long the pressure is too high more than they do its peak.
  const lastsLonger = movesLoads && excessOf(after.profiles[bank], goal) > excessOf(before.profiles[bank], goal);
  return isLower && !lastsLonger ? order : undefined;
}

/** The sum of the pressure above the goal. */
function excessOf(profile: Int32Array, goal: number): number {
  let excess = 0;
  for (let step = 0; step < profile.length; step++) excess += Math.max(0, profile[step] - goal);
  return excess;
}
