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

interface Trial {
  readonly order: Int32Array;
  readonly peak: number;
  /** The sum of the pressure above the goal. */
  readonly excess: number;
}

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
  const present = ascending(graph.size);
  const start = loadOf(graph, present);
  const judge = (order: Int32Array, { peaks, profiles } = loadOf(graph, order)): Trial => {
    const fits = peaks.every((peak, other) => other === bank || peak <= Math.max(caps[other], start.peaks[other]));
    const profile = profiles[bank];
    let excess = 0;
    for (let step = 0; step < profile.length; step++) if (profile[step] > goal) excess += profile[step] - goal;
    return { order, peak: fits ? peaks[bank] : Infinity, excess };
  };
  const floor = Math.max(goal, graph.entry[bank], start.profiles[bank][graph.size]);
  const spare = caps.map((cap, other) =>
    other === bank || start.peaks[other] === 0 ? Infinity : cap - start.peaks[other],
  );
  const room = Math.max(0, Math.min(...spare));

  const old = judge(present, start);
  let best = old;
  const attempt = (guide: () => Int32Array): void => {
    if (best.peak <= floor) return;
    const trial = judge(sweepDown(graph, bank, guide(), room));
    const isBetter = trial.peak < best.peak || (trial.peak === best.peak && trial.excess < best.excess);
    if (isBetter) best = trial;
  };
  attempt(() => sweepUp(graph, bank, depthFirst(graph), false));
  attempt(() => sweepUp(graph, bank, present, true));
  // Where spills remain, they follow how long the pressure is too high more than they do its peak.
  if (movesLoads && best.excess > old.excess) return undefined;
  return best.peak < start.peaks[bank] ? best.order : undefined;
}
