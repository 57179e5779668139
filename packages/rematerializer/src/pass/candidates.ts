import {
  type FunctionContext,
  type FunctionTable,
  functionTable,
  type Liveness,
  type Loop,
  type LoopForest,
  liveness,
  loopForest,
  OperandFlag,
  type PressureTracker,
  Trait,
  type VirtualRegister,
} from "@ssara/mir-ir";
import type { Rematerializer } from "../rematerializer.js";
import type { Costs } from "./costs.js";
import { type Peak, type Plan, Planner } from "./planner.js";

/** What planning for one register counts as, in instructions visited. */
const PLANNING_WORK = 20;

/** Clones that would lower a peak. Most are one plan. Several go together when they extend the same inputs' lives. */
export interface Candidate {
  readonly plans: readonly Plan[];
  /** Whether dependencies that are dead at the peak are cloned too, so that their lives need not be extended. */
  readonly isDeep: boolean;
  /** How many lanes fewer would be live at the peak. */
  readonly gain: number;
  /** The instructions added for each of those lanes, by block frequency. */
  readonly laneCost: number;
}

/** Finds the registers that are live across a peak and could be computed after it instead. */
export class Candidates {
  private readonly table: FunctionTable;
  private readonly forest: LoopForest;
  /** Liveness before any edit. */
  private readonly original: Liveness;
  private readonly planner: Planner;
  /** By register id, the frequencies of its definition and of its most frequent use. */
  private readonly accessWeights = new Map<number, { store: number; load: number }>();
  /** By register id, what a lane of it cost when it was last planned for, and the loop of that peak. */
  private readonly lastCosts = new Map<number, { loop: Loop | undefined; laneCost: number }>();

  constructor(
    context: FunctionContext,
    private readonly rematerializer: Rematerializer,
    private readonly tracker: PressureTracker,
    private readonly costs: Costs,
  ) {
    this.table = context.get(functionTable);
    this.forest = context.get(loopForest);
    this.original = context.get(liveness);
    this.planner = new Planner(context, rematerializer, costs);
  }

  /** The candidates that cost at most `mostCost` for each lane, cheapest first. */
  at(peak: Peak, mostCost: number): Candidate[] {
    const { planner, lastCosts } = this;
    const loop = this.forest.loopOf(peak.block);
    const candidates: Candidate[] = [];
    const byInputs = new Map<string, Plan[]>();
    const promising = this.liveRegisters(peak).filter((each) => this.isPromising(each, peak, loop, mostCost));
    for (const register of promising.sort((a, b) => a.id - b.id)) {
      const root = this.rematerializer.handleOf(register);
      const sites = root && planner.isCloneable(root) ? planner.sitesFor(root, peak) : [];
      if (!root || sites.length === 0) continue;
      this.tracker.work += sites.reduce((sum, { uses }) => sum + uses.length, PLANNING_WORK);
      const shallow = planner.plan(root, sites, peak, false);
      const leastCost = shallow.cost / this.table.lanes.sizeOf(register);
      lastCosts.set(register.id, { loop, laneCost: leastCost > mostCost ? leastCost : Infinity });
      // To move an instruction within its block is the scheduler's job.
      const isLocal = root.region.block === peak.block && sites.every(({ block }) => block === peak.block);
      if (isLocal && shallow.cost <= 0) continue;
      candidates.push(this.combine([shallow], false, peak));
      const inputs = leastCost > mostCost ? "" : this.inBank(shallow.extended, peak).join();
      if (inputs === "") continue;
      candidates.push(this.combine([planner.plan(root, sites, peak, true)], true, peak));
      byInputs.get(inputs)?.push(shallow) ?? byInputs.set(inputs, [shallow]);
    }
    for (const plans of byInputs.values()) {
      if (plans.length < 2) continue;
      plans.sort((a, b) => a.cost - b.cost);
      const cheapest = plans.filter(({ cost }) => cost <= Math.max(1, plans[1].cost));
      candidates.push(this.combine(cheapest, false, peak));
    }
    const gaining = candidates.filter(({ gain }) => gain > 0).sort((a, b) => a.laneCost - b.laneCost);
    for (const { plans, laneCost } of gaining.toReversed())
      for (const { root } of plans) lastCosts.set(root.register.id, { loop, laneCost });
    return gaining.filter(({ laneCost }) => laneCost <= mostCost);
  }

  /**
   * Makes a candidate's clones, planned afresh since others may have been made, unless a lane would now cost more than
   * `mostCost`. Brings the peak up to date, and returns how many lanes were freed there.
   */
  take({ plans, isDeep }: Candidate, peak: Peak, mostCost: number): number {
    const { planner, table } = this;
    const { bank, live, room } = peak;
    const replan = ({ root }: Plan): Plan[] => {
      table.update();
      const isLive = this.rematerializer.isAlive(root) && this.liveLanesOf(root.register, peak) > 0;
      const sites = isLive ? planner.sitesFor(root, peak) : [];
      return sites.length > 0 ? [planner.plan(root, sites, peak, isDeep)] : [];
    };
    const fresh = plans.flatMap(replan);
    const { gain, laneCost } = this.combine(fresh, isDeep, peak);
    if (gain <= 0 || laneCost > mostCost) return 0;
    let freed = 0;
    for (const stale of fresh) {
      for (const plan of fresh.length > 1 ? replan(stale) : [stale]) {
        const { lanes } = table;
        const otherBanks = plan.extended.map((value) => lanes.banks[value]).filter((other) => other !== bank);
        if (otherBanks.some((other) => room[other] < otherBanks.length) || !planner.carryOut(plan)) continue;
        for (const other of otherBanks) room[other]--;
        for (const value of plan.extended) live.add(value);
        const base = lanes.baseOf(plan.root.register);
        for (let lane = base; lane < base + lanes.sizeOf(plan.root.register); lane++) if (live.delete(lane)) freed++;
        freed -= plan.extended.length - otherBanks.length;
      }
    }
    return freed;
  }

  /**
   * What spilling would cost in place of clones, in memory accesses for each lane: the cost of the dearest among the
   * `excess` cheapest lanes at the peak. Each takes a store after its definition and a load before its most frequent use.
   */
  spillCostAt(peak: Peak, excess: number): number {
    const weight = this.costs.weightOf(peak.block);
    const costs: number[] = [];
    for (const register of this.liveRegisters(peak)) {
      const { store, load } = this.accessWeights.get(register.id) ?? this.weighAccesses(register);
      for (let lanes = this.liveLanesOf(register, peak); lanes > 0; lanes--)
        costs.push(Math.min(store, weight) + Math.min(load, weight));
    }
    return Float64Array.from(costs).sort()[Math.min(excess, costs.length) - 1] ?? 0;
  }

  private weighAccesses({ id }: VirtualRegister): { store: number; load: number } {
    const { rows, traits } = this.table;
    const weights = { store: 0, load: 0 };
    for (let row = rows.heads[id]; row >= 0; row = rows.next[row]) {
      const weight = traits[rows.owners[row]] & Trait.Debug ? 0 : this.costs.weights[rows.places[row]];
      if (rows.flags[row] & OperandFlag.Def) weights.store = weight;
      else weights.load = Math.max(weights.load, weight);
    }
    this.accessWeights.set(id, weights);
    return weights;
  }

  /** The quick tests that spare most registers a plan. */
  private isPromising(register: VirtualRegister, { block }: Peak, loop: Loop | undefined, mostCost: number): boolean {
    const { lanes } = this.table;
    const definition = lanes.definitionOf(register);
    if (!definition || !this.planner.mayClone(definition)) return false;
    const last = this.lastCosts.get(register.id);
    if (last && last.loop === loop && last.laneCost > mostCost) return false;
    const base = lanes.baseOf(register);
    if (definition.block !== block || mostCost >= this.costs.weightOf(block) || base >= this.original.lanes.count)
      return true;
    // A value that is used in its own block alone can only be repeated there, which costs the block's weight.
    for (let lane = base; lane < base + lanes.sizeOf(register); lane++)
      if (this.original.isLiveOut(block, lane)) return true;
    return false;
  }

  private combine(plans: readonly Plan[], isDeep: boolean, peak: Peak): Candidate {
    const extended = new Set<number>();
    let gain = 0;
    let cost = 0;
    for (const plan of plans) {
      for (const value of this.inBank(plan.extended, peak)) extended.add(value);
      gain += this.liveLanesOf(plan.root.register, peak);
      cost += plan.cost;
    }
    gain -= extended.size;
    return { plans, isDeep, gain, laneCost: cost / gain };
  }

  /** Each register of the peak's bank that has a live lane there, in no order. */
  private liveRegisters({ live, bank }: Peak): VirtualRegister[] {
    const { lanes } = this.table;
    const registers: VirtualRegister[] = [];
    for (let at = 0; at < live.size; at++) {
      const value = live.at(at);
      if (lanes.banks[value] !== bank) continue;
      const register = lanes.registerOf(value);
      let lowest = lanes.baseOf(register);
      while (!live.has(lowest)) lowest++;
      if (lowest === value) registers.push(register);
    }
    return registers;
  }

  private liveLanesOf(register: VirtualRegister, { live }: Peak): number {
    const { lanes } = this.table;
    let count = 0;
    for (let lane = lanes.baseOf(register), end = lane + lanes.sizeOf(register); lane < end; lane++)
      if (live.has(lane)) count++;
    return count;
  }

  private inBank(values: readonly number[], { bank }: Peak): readonly number[] {
    return values.length === 0 ? values : values.filter((value) => this.table.lanes.banks[value] === bank);
  }
}
