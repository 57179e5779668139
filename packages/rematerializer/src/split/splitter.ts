import {
  type FunctionContext,
  type Loop,
  laneTable,
  loopForest,
  type Mention,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { placeOf } from "../mentions.js";
import type { Point, PressureTracker } from "../pressure/tracker.js";
import type { Rematerializer } from "../rematerializer.js";
import type { Costs } from "./costs.js";
import { type Plan, Planner } from "./planner.js";

/** Plans that are carried out together, because they revive the same inputs. Most stand alone, and revive none. */
export interface Offer {
  readonly plans: readonly Plan[];
  readonly isDeep: boolean;
  /** How many lanes fewer would be live at the point. */
  readonly gain: number;
  /** The cost for each of them. */
  readonly price: number;
}

/** Lowers the pressure at one point, by computing after it what is live across it. */
export class Splitter {
  private readonly planner: Planner;
  private readonly spillPrices = new Map<VirtualRegister, { store: number; load: number }>();
  private readonly quotes = new Map<VirtualRegister, { loop: Loop | undefined; price: number }>();

  constructor(
    private readonly context: FunctionContext,
    private readonly rematerializer: Rematerializer,
    private readonly tracker: PressureTracker,
    private readonly costs: Costs,
  ) {
    this.planner = new Planner(context, rematerializer, tracker.values, costs);
  }

  /**
   * The ways to free lanes of a bank at the point, cheapest first. It leaves out registers that were dearer than
   * `mostPrice` when last looked at in the same loop. `room` is what each other bank can spare.
   */
  offersAt(point: Point, bank: number, room: readonly number[], mostPrice: number): Offer[] {
    const { planner, quotes } = this;
    const loop = this.context.get(loopForest).loopOf(point.block);
    const weight = this.costs.weightOf(point.block);
    const offers: Offer[] = [];
    const sharing = new Map<string, Plan[]>();
    const isOpen = (register: VirtualRegister): boolean => {
      const quote = quotes.get(register);
      if (quote && quote.loop === loop && quote.price > mostPrice) return false;
      const definition = this.context.get(laneTable).definitionOf(register);
      if (!definition) return true;
      // Within one block a value can only be repeated, at the block's weight, or moved, which is the scheduler's job.
      const isLocal = definition.block === point.block && !this.tracker.wasLiveOut(point.block, register);
      return planner.mayClone(definition) && !(isLocal && mostPrice < weight);
    };
    for (const register of this.liveRegisters(point, bank).filter(isOpen)) {
      const root = this.rematerializer.handleOf(register);
      const sites = root && planner.isCloneable(root) ? planner.sitesFor(root, point) : [];
      if (!root || sites.length === 0) continue;
      quotes.set(register, { loop, price: Infinity });
      this.tracker.work += sites.reduce((sum, { uses }) => sum + uses.length, PLANNING_WORK);
      const shallow = planner.plan(root, sites, point, false, room);
      const isLocal = root.region.block === point.block && sites.every(({ block }) => block === point.block);
      if (isLocal && shallow.cost <= 0) continue;
      const revived = this.inBank(shallow.revived, bank);
      offers.push(this.offerOf([shallow], false, point, bank));
      const leastPrice = shallow.cost / this.tracker.values.sizeOf(register);
      if (leastPrice > mostPrice) quotes.set(register, { loop, price: leastPrice });
      if (revived.length === 0 || leastPrice > mostPrice) continue;
      offers.push(this.offerOf([planner.plan(root, sites, point, true, room)], true, point, bank));
      const plans = sharing.get(revived.join());
      if (plans) plans.push(shallow);
      else sharing.set(revived.join(), [shallow]);
    }
    for (const plans of sharing.values()) {
      if (plans.length < 2) continue;
      plans.sort((a, b) => a.cost - b.cost);
      const affordable = plans.filter(({ cost }) => cost <= Math.max(1, plans[1].cost));
      offers.push(this.offerOf(affordable, false, point, bank));
    }
    const gaining = offers.filter(({ gain }) => gain > 0).sort((a, b) => a.price - b.price);
    for (const { plans, price } of gaining.toReversed())
      for (const { root } of plans) quotes.set(root.register, { loop, price });
    return gaining.filter(({ price }) => price <= mostPrice);
  }

  /**
   * Carries out an offer, planned afresh since others may have been taken, unless its price has risen above
   * `mostPrice`. Brings the point and `room` up to date, and returns the lanes freed.
   */
  take({ plans, isDeep }: Offer, point: Point, bank: number, room: number[], mostPrice: number): number {
    const { planner } = this;
    const { values } = this.tracker;
    const replan = ({ root }: Plan): Plan[] => {
      const isLive = this.rematerializer.isAlive(root) && this.liveLanesOf(root.register, point).length > 0;
      const sites = isLive ? planner.sitesFor(root, point) : [];
      return sites.length > 0 ? [planner.plan(root, sites, point, isDeep, room)] : [];
    };
    const fresh = plans.flatMap(replan);
    const { gain, price } = this.offerOf(fresh, isDeep, point, bank);
    if (gain <= 0 || price > mostPrice) return 0;
    let freed = 0;
    for (const stale of fresh) {
      for (const plan of fresh.length > 1 ? replan(stale) : [stale]) {
        const strangers = plan.revived.filter((value) => values.banks[value] !== bank);
        if (strangers.some((value) => room[values.banks[value]] < strangers.length) || !planner.carryOut(plan))
          continue;
        for (const value of strangers) room[values.banks[value]]--;
        for (const value of plan.revived) point.live.add(value);
        for (const value of this.liveLanesOf(plan.root.register, point)) freed += Number(point.live.delete(value));
        freed -= plan.revived.length - strangers.length;
      }
    }
    return freed;
  }

  /**
   * What the dearest of the `excess` cheapest spills at the point would cost: a store where the value is defined, and
   * a load in the innermost loop around the point that uses it.
   */
  spillPriceAt(point: Point, bank: number, excess: number): number {
    const { costs, rematerializer } = this;
    const weight = costs.weightOf(point.block);
    const prices: number[] = [];
    for (const register of this.liveRegisters(point, bank)) {
      let price = this.spillPrices.get(register);
      if (price === undefined) {
        const { mentions } = rematerializer.graph;
        const weightOf = (mention: Mention): number =>
          mention.instr.isDebug ? 0 : costs.weightOf(placeOf(mention).block);
        const heaviest = (list: readonly Mention[]): number =>
          list.reduce((most, at) => Math.max(most, weightOf(at)), 0);
        price = { store: heaviest(mentions.defsOf(register)), load: heaviest(mentions.usesOf(register)) };
        this.spillPrices.set(register, price);
      }
      for (const _lane of this.liveLanesOf(register, point))
        prices.push(Math.min(price.store, weight) + Math.min(price.load, weight));
    }
    return prices.sort((a, b) => a - b)[Math.min(excess, prices.length) - 1] ?? 0;
  }

  private offerOf(plans: readonly Plan[], isDeep: boolean, point: Point, bank: number): Offer {
    const revived = new Set(plans.flatMap((plan) => this.inBank(plan.revived, bank)));
    const gain = plans.reduce((sum, { root }) => sum + this.liveLanesOf(root.register, point).length, -revived.size);
    return { plans, isDeep, gain, price: plans.reduce((sum, { cost }) => sum + cost, 0) / gain };
  }

  private liveRegisters({ live }: Point, bank: number): VirtualRegister[] {
    const registers = this.inBank([...live], bank).map((value) => this.tracker.values.registerOf(value));
    return [...new Set(registers)].sort((a, b) => a.id - b.id);
  }

  private liveLanesOf(register: VirtualRegister, { live }: Point): number[] {
    const { values } = this.tracker;
    const lanes: number[] = [];
    for (let lane = values.baseOf(register), end = lane + values.sizeOf(register); lane < end; lane++) {
      if (live.has(lane)) lanes.push(lane);
    }
    return lanes;
  }

  private inBank(list: readonly number[], bank: number): number[] {
    return list.filter((value) => this.tracker.values.banks[value] === bank);
  }
}

/** What planning for one register counts as, in instructions visited. */
const PLANNING_WORK = 20;
