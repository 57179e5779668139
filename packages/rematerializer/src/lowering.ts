import { type Block, type FunctionContext, firstTerminator, laneTable } from "@ssara/mir-ir";
import { Mobility } from "./mobility.js";
import { type Point, PressureTracker } from "./pressure/tracker.js";
import type { Region } from "./regions.js";
import type { RematRegister } from "./remat-register.js";
import { Rematerializer } from "./rematerializer.js";
import { Rollbacker } from "./rollbacker.js";
import { type Aim, type Relaxation, Scheduler } from "./schedule/scheduler.js";
import { Costs } from "./split/costs.js";
import { type Offer, Splitter } from "./split/splitter.js";

/** For each bank, the pass visits at most this many instructions for each lane of the function, and a fixed number more. */
const WORK_PER_LANE = 4;
const WORK_ALLOWANCE = 60_000;

/** The offers at a block's peak. */
export interface Market {
  readonly point: Point;
  readonly bank: number;
  readonly offers: readonly Offer[];
  /** By bank, how many more lanes may be live. */
  readonly room: number[];
  /** The most that any offer costs for a lane. */
  readonly mostPrice: number;
}

/** The steps by which the pass `remat` lowers pressure, each of which it can take back. */
export class Lowering {
  readonly tracker: PressureTracker;
  readonly costs: Costs;
  readonly scheduler: Scheduler;
  /** Every clone made, with the reason. */
  readonly clones: Map<RematRegister, string> = new Map();
  private readonly regions = new Map<Block, Region>();
  private readonly undoSteps: (() => void)[] = [];
  private mostWork = 0;
  private tools: { rematerializer: Rematerializer; splitter: Splitter } | undefined;

  constructor(readonly context: FunctionContext) {
    this.tracker = new PressureTracker(context);
    this.costs = new Costs(context, this.tracker.values);
    this.scheduler = new Scheduler(context, this.tracker, new Mobility(context), (block) => {
      const region = this.regions.get(block);
      if (region) region.begin = block.firstNonPhi();
    });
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
    while (this.undoSteps.length > steps) this.undoSteps.pop()?.();
  }

  /** Reorders a block, if that lowers its peak. */
  reorder(block: Block, aim: Aim): boolean {
    const undo = this.scheduler.lower(block, aim);
    if (undo) this.undoSteps.push(undo);
    return undo !== undefined;
  }

  /**
   * What could be recomputed to lower a block's peak, while the other banks stay within `caps`.
   *
   * @param pricing - Gives the most to pay for a lane, given a way to ask what spilling so many lanes would cost for each.
   */
  marketAt(
    block: Block,
    bank: number,
    caps: readonly number[],
    pricing: (spillPrice: (excess: number) => number) => number,
  ): Market {
    const { splitter } = this.getTools();
    const point = this.tracker.peakPoint(block, bank);
    const room = caps.map((cap, other) => cap - this.tracker.peaks[other][block.index]);
    const mostPrice = pricing((excess) => splitter.spillPriceAt(point, bank, excess));
    return { point, bank, room, mostPrice, offers: splitter.offersAt(point, bank, room, mostPrice) };
  }

  /** Takes offers up to a price, until `wanted` lanes are free. Returns whether any is. */
  buy({ point, bank, offers, room }: Market, mostPrice: number, wanted: number, reason: string): boolean {
    if (!(offers[0]?.price <= mostPrice)) return false;
    const { rematerializer, splitter } = this.getTools();
    const rollbacker = new Rollbacker(rematerializer);
    const recorder = { created: (clone: RematRegister): unknown => this.clones.set(clone, reason) };
    rematerializer.addListener(recorder);
    let freed = 0;
    for (const offer of offers) {
      if (freed >= wanted || offer.price > mostPrice) break;
      freed += splitter.take(offer, point, bank, room, mostPrice);
    }
    rematerializer.removeListener(rollbacker);
    rematerializer.removeListener(recorder);
    this.tracker.update(rematerializer.graph.mentions);
    this.undoSteps.push(() => {
      rollbacker.rollback();
      this.tracker.update(rematerializer.graph.mentions);
    });
    if (freed <= 0) this.rollBackTo(this.steps - 1);
    return freed > 0;
  }

  /** See {@link Scheduler.relaxer}. Once one is applied, no step can be taken back. */
  relaxer(bank: number): (limits: readonly number[]) => Relaxation {
    return this.scheduler.relaxer(bank, (block) => this.costs.weightOf(block));
  }

  private getTools(): { rematerializer: Rematerializer; splitter: Splitter } {
    if (this.tools) return this.tools;
    const { context, tracker, costs, regions } = this;
    for (const block of context.fn.blocks) {
      regions.set(block, { block, begin: block.firstNonPhi(), end: firstTerminator(context.target, block) });
    }
    const rematerializer = new Rematerializer(context, regions.values());
    rematerializer.addListener(tracker);
    rematerializer.addListener(costs);
    this.tools = { rematerializer, splitter: new Splitter(context, rematerializer, tracker, costs) };
    return this.tools;
  }
}
