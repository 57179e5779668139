import {
  type Block,
  type BlockScheduler,
  type FunctionContext,
  firstTerminator,
  laneTable,
  type PressureTracker,
  type Relaxation,
  type ScheduleAim,
  type Scheduler,
  SparseSet,
} from "@ssara/mir-ir";
import type { Region } from "../regions.js";
import type { RematRegister } from "../remat-register.js";
import { Rematerializer } from "../rematerializer.js";
import { Rollbacker } from "../rollbacker.js";
import { type Candidate, Candidates } from "./candidates.js";
import { Costs } from "./costs.js";
import type { Peak } from "./planner.js";

/** For each bank, the pass visits at most this many instructions for each lane of the function, and a fixed number more. */
const WORK_PER_LANE = 4;
const WORK_ALLOWANCE = 60_000;

const NO_RELAXATION: Relaxation = { cost: 0, apply() {} };

/** The steps by which the pass `remat` lowers pressure, each of which it can take back. */
export class Lowering {
  readonly tracker: PressureTracker;
  readonly costs: Costs;
  readonly candidates: Candidates;
  readonly scheduler: BlockScheduler | undefined;
  /** Every clone made, with the reason. */
  readonly clones: Map<RematRegister, string> = new Map();
  private readonly rematerializer: Rematerializer;
  /** By block index. Clones may go anywhere in a block's body, so each block is one region. */
  private readonly regions: readonly Region[];
  private readonly undoSteps: (() => void)[] = [];
  private readonly live = new SparseSet();
  private mostWork = 0;

  constructor(
    readonly context: FunctionContext,
    tracker: PressureTracker,
    scheduler: Scheduler | undefined,
  ) {
    const { fn, target } = context;
    this.tracker = tracker;
    this.costs = new Costs(context);
    this.scheduler = scheduler?.(context, tracker);
    this.regions = fn.blocks.map((block) => ({
      block,
      begin: block.firstNonPhi(),
      end: firstTerminator(target, block),
    }));
    this.rematerializer = new Rematerializer(context, this.regions);
    this.rematerializer.addListener(this.costs);
    this.candidates = new Candidates(context, this.rematerializer, tracker, this.costs);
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
    this.mostWork = this.tracker.work + WORK_ALLOWANCE + WORK_PER_LANE * this.context.get(laneTable).count;
  }

  /** Takes back all but the first `steps`. */
  rollBackTo(steps: number): void {
    if (this.undoSteps.length <= steps) return;
    while (this.undoSteps.length > steps) this.undoSteps.pop()?.();
    this.tracker.update();
  }

  /** Reorders a block, if that lowers its peak. */
  reorder(block: Block, aim: ScheduleAim): boolean {
    const undo = this.scheduler?.lower(block, aim);
    if (!undo) return false;
    this.noteOrder(block);
    this.undoSteps.push(() => {
      this.tracker.update();
      undo();
      this.noteOrder(block);
    });
    return true;
  }

  /** The block's peak in a bank, where the other banks may rise to `caps`. It holds until the next call. */
  peakOf(block: Block, bank: number, caps: readonly number[]): Peak {
    const { tracker, live } = this;
    const position = tracker.peakPosition(block, bank);
    tracker.findLiveBefore(block, position, live);
    return { block, position, bank, live, room: caps.map((cap, other) => cap - tracker.peaks[other][block.index]) };
  }

  /** Takes candidates that cost at most `mostCost` for each lane, until `wanted` lanes are free. Returns whether any is. */
  recompute(peak: Peak, candidates: readonly Candidate[], mostCost: number, wanted: number, reason: string): boolean {
    if (!(candidates[0]?.laneCost <= mostCost)) return false;
    const { rematerializer } = this;
    const rollbacker = new Rollbacker(rematerializer);
    const recorder = { created: (clone: RematRegister): unknown => this.clones.set(clone, reason) };
    rematerializer.addListener(recorder);
    let freed = 0;
    for (const candidate of candidates) {
      if (freed >= wanted || candidate.laneCost > mostCost) break;
      freed += this.candidates.take(candidate, peak, mostCost);
    }
    rematerializer.removeListener(rollbacker);
    rematerializer.removeListener(recorder);
    if (freed > 0) this.undoSteps.push(() => rollbacker.rollback());
    else rollbacker.rollback();
    this.tracker.update();
    return freed > 0;
  }

  /** See {@link BlockScheduler.relaxer}. */
  relaxer(bank: number): (limits: readonly number[]) => Relaxation {
    const relaxer = this.scheduler?.relaxer(bank);
    return (limits) => {
      const relaxation = relaxer?.(limits) ?? NO_RELAXATION;
      const apply = (): void => {
        relaxation.apply();
        for (const { block } of this.regions) this.noteOrder(block);
      };
      return { cost: relaxation.cost, apply };
    };
  }

  private noteOrder(block: Block): void {
    this.regions[block.index].begin = block.firstNonPhi();
  }
}
