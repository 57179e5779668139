import {
  type Block,
  type BlockScheduler,
  type FunctionContext,
  firstTerminator,
  functionTable,
  type PressureTracker,
  type Scheduler,
  SparseSet,
} from "@ssara/mir-ir/internal";
import type { Region } from "../regions.js";
import type { RematRegister } from "../remat-register.js";
import { Rematerializer } from "../rematerializer.js";
import { Rollbacker } from "../rollbacker.js";
import { Candidates } from "./candidates.js";
import { type Costs, weightsOf } from "./costs.js";
import { type Peak, Planner } from "./planner.js";

/** For each aim, the pass visits at most this many instructions for each lane of the function, and a fixed number more. */
const WORK_PER_LANE = 4;
const WORK_ALLOWANCE = 60_000;

/** A bank to lower, and how far. Pressures are in units. */
export interface Aim {
  readonly bank: number;
  /** By bank index: the pressure that is low enough for this bank, and what the others may rise to. */
  readonly limits: readonly number[];
  /** Whether what stays above it will be spilled. */
  readonly avoidsSpill?: boolean;
  /** Why, as a phrase for people. */
  readonly reason: string;
}

/** The steps by which the pass `remat` lowers pressure, each of which it can take back. */
export class Lowering {
  /** By block index, how often it runs. */
  readonly weights: Float64Array;
  readonly candidates: Candidates;
  readonly scheduler: BlockScheduler | undefined;
  /** Every clone made, with the reason. */
  readonly clones: Map<RematRegister, string> = new Map();
  /** What the steps that stand have added, in the unit of {@link Costs}. */
  spent = 0;
  private readonly rematerializer: Rematerializer;
  /** By block index. Clones may go anywhere in a block's body, so each block is one region. */
  private readonly regions: readonly Region[];
  private readonly undoSteps: (() => void)[] = [];
  private readonly live = new SparseSet();
  private mostWork = 0;
  private reason = "";

  /** Without `costs` it can only take steps that are free. */
  constructor(
    readonly context: FunctionContext,
    readonly tracker: PressureTracker,
    scheduler: Scheduler | undefined,
    costs: Costs | undefined,
  ) {
    const { fn, target } = context;
    this.weights = weightsOf(context);
    this.scheduler = scheduler?.(context, tracker);
    this.regions = fn.blocks.map((block) => ({
      block,
      begin: block.firstNonPhi(),
      end: firstTerminator(target, block),
    }));
    this.rematerializer = new Rematerializer(context, this.regions);
    this.rematerializer.addListener({
      created: (clone) => this.clones.set(clone, this.reason),
    });
    const planner = new Planner(context, this.rematerializer, this.regions, this.weights, costs);
    this.candidates = new Candidates(context, planner, tracker, this.weights);
    this.renewEffort();
    tracker.followEdits();
  }

  /** How many steps stand. */
  get steps(): number {
    return this.undoSteps.length;
  }

  /** Whether the work allowed since the last {@link Lowering.renewEffort} is done. */
  get isExhausted(): boolean {
    return this.tracker.work >= this.mostWork;
  }

  /** Allows an amount of work that is linear in the function's size. */
  renewEffort(): void {
    this.mostWork = this.tracker.work + WORK_ALLOWANCE + WORK_PER_LANE * this.context.get(functionTable).lanes.count;
  }

  excessOf({ index }: Block, { bank, limits }: Aim): number {
    return this.tracker.peaks[bank][index] - limits[bank];
  }

  /** The blocks that are above the aim, the most often run first. What lowers a loop mostly lowers those around it too. */
  blocksAbove(aim: Aim): Block[] {
    const { weights } = this;
    return this.context.fn.blocks
      .filter((block) => this.excessOf(block, aim) > 0)
      .sort((a, b) => weights[b.index] - weights[a.index] || this.excessOf(b, aim) - this.excessOf(a, aim));
  }

  /** Takes back all but the first `steps`. */
  rollBackTo(steps: number): void {
    if (this.undoSteps.length <= steps) return;
    while (this.undoSteps.length > steps) this.undoSteps.pop()?.();
    this.tracker.update();
  }

  /** Reorders a block, if that lowers its peak. It need not go below `goal`. */
  reorder(block: Block, { bank, limits }: Aim, goal: number, movesLoads: boolean): boolean {
    const undo = this.isExhausted ? undefined : this.scheduler?.lower(block, { bank, goal, caps: limits, movesLoads });
    if (!undo) return false;
    this.noteOrder(block);
    this.undoSteps.push(() => {
      this.tracker.update();
      undo();
      this.noteOrder(block);
    });
    return true;
  }

  /** Gives the blocks that were reordered for a bank as much of their old order as fits. Returns what the rest costs. */
  relax(bank: number, limits: readonly number[]): number {
    if (!this.scheduler?.changedBlocks) return 0;
    const relaxation = this.scheduler.relaxer(bank)(limits);
    relaxation.apply();
    for (const { block } of this.regions) this.noteOrder(block);
    return relaxation.cost;
  }

  /**
   * Sinks and recomputes values at the block's peaks until it meets the aim, or a lane would cost more than `mostCost`
   * says for that peak. Returns whether it meets the aim.
   */
  recompute(block: Block, aim: Aim, mostCost: (peak: Peak, excess: number) => number): boolean {
    const { tracker, live, candidates } = this;
    const { bank, limits, avoidsSpill = false } = aim;
    this.reason = aim.reason;
    for (let excess = this.excessOf(block, aim); excess > 0; excess = this.excessOf(block, aim)) {
      if (this.isExhausted) return false;
      const position = tracker.peakPosition(block, bank);
      tracker.findLiveBefore(block, position, live);
      const room = limits.map((limit, other) => limit - tracker.peaks[other][block.index]);
      const peak = { block, position, bank, live, room, avoidsSpill };
      const most = mostCost(peak, excess);
      const offers = candidates.at(peak, most);
      if (offers.length === 0) return false;
      const { steps, spent } = this;
      const rollbacker = new Rollbacker(this.rematerializer);
      this.undoSteps.push(() => {
        rollbacker.rollback();
        this.spent = spent;
      });
      let freed = 0;
      for (let at = 0; at < offers.length && (freed < excess || offers[at].laneCost <= 0); at++) {
        const plan = candidates.take(offers[at], peak, most);
        freed += plan?.gain ?? 0;
        this.spent += plan?.cost ?? 0;
      }
      this.rematerializer.removeListener(rollbacker);
      if (freed <= 0) {
        this.rollBackTo(steps);
        return false;
      }
      tracker.update();
    }
    return true;
  }

  /** The same with steps that add no instruction. */
  sink(block: Block, aim: Aim): boolean {
    return this.recompute(block, aim, () => 0);
  }

  private noteOrder(block: Block): void {
    this.regions[block.index].begin = block.firstNonPhi();
  }
}
