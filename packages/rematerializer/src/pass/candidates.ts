import {
  type FunctionContext,
  type FunctionTable,
  functionTable,
  type Loop,
  type LoopForest,
  loopForest,
  OperandFlag,
  type PressureTracker,
  Trait,
} from "@ssara/mir-ir/internal";
import type { Peak, Plan, Planner } from "./planner.js";

/** What planning for one register counts as, in instructions visited. */
const PLANNING_WORK = 20;

/** A plan that would lower a peak. */
export interface Candidate {
  readonly plan: Plan;
  /** The instructions added for each lane that is freed, by block frequency. */
  readonly laneCost: number;
  /** Whether it pays only together with its neighbours in the list, which extend the same input's life. */
  readonly isShared: boolean;
}

/** Finds the registers that are live across a peak and could be computed after it instead. */
export class Candidates {
  private readonly table: FunctionTable;
  private readonly forest: LoopForest;
  /** By register id, what a lane of it cost when it was last planned for, and the loop of that peak. */
  private readonly lastCosts = new Map<number, { loop: Loop | undefined; laneCost: number }>();

  constructor(
    context: FunctionContext,
    private readonly planner: Planner,
    private readonly tracker: PressureTracker,
    private readonly weights: Float64Array,
  ) {
    this.table = context.get(functionTable);
    this.forest = context.get(loopForest);
  }

  /** The candidates that cost at most `mostCost` for each lane, cheapest first. */
  at(peak: Peak, mostCost: number): Candidate[] {
    const { planner, lastCosts } = this;
    const loop = this.forest.loopOf(peak.block);
    const candidates: Candidate[] = [];
    const byInput = new Map<number, Plan[]>();
    const offer = (plan: Plan, laneCost: number, isShared: boolean): void => {
      const last = lastCosts.get(plan.cloned[0]);
      if (last) last.laneCost = Math.min(last.laneCost, laneCost);
      if (laneCost <= mostCost) candidates.push({ plan, laneCost, isShared });
    };
    for (const register of this.liveRegisters(peak)) {
      const last = lastCosts.get(register);
      if (!planner.mayClone(register) || (last && last.loop === loop && last.laneCost > mostCost)) continue;
      if (mostCost < this.weights[peak.block.index] && this.isLocal(register, peak)) continue;
      this.tracker.work += PLANNING_WORK;
      const plan = planner.planFor(register, peak, false);
      if (!plan) continue;
      for (const { uses } of plan.sites) this.tracker.work += uses.length;
      const leastCost = plan.cost / plan.lanes;
      lastCosts.set(register, { loop, laneCost: leastCost > mostCost ? leastCost : Infinity });
      // To move an instruction within its block is the scheduler's job.
      if (leastCost > mostCost || (plan.cost <= 0 && this.isLocal(register, peak))) continue;
      if (plan.gain > 0) offer(plan, plan.cost / plan.gain, false);
      if (plan.gain === plan.lanes) continue;
      const deep = planner.planFor(register, peak, true) as Plan;
      if (deep.gain > Math.max(0, plan.gain)) offer(deep, deep.cost / deep.gain, false);
      const input = plan.extended.find((value) => this.table.lanes.banks[value] === peak.bank) as number;
      byInput.get(input)?.push(plan) ?? byInput.set(input, [plan]);
    }
    for (const plans of byInput.values()) {
      if (plans.length < 2) continue;
      plans.sort((a, b) => a.cost - b.cost);
      const cheapest = plans.filter(({ cost }) => cost <= Math.max(1, plans[1].cost));
      const inputs = new Set(cheapest.flatMap(({ extended }) => extended));
      let gain = cheapest.reduce((sum, { lanes }) => sum + lanes, 0);
      for (const value of inputs) if (this.table.lanes.banks[value] === peak.bank) gain--;
      const cost = cheapest.reduce((sum, plan) => sum + plan.cost, 0);
      if (gain > 0) for (const plan of cheapest) offer(plan, cost / gain, true);
    }
    return candidates.sort((a, b) => a.laneCost - b.laneCost);
  }

  /**
   * Makes a candidate's clones, planned afresh since others may have been made, unless a lane would now cost more than
   * `mostCost`. Brings the peak up to date, and returns the plan that was carried out.
   */
  take({ plan: stale, isShared }: Candidate, peak: Peak, mostCost: number): Plan | undefined {
    const { bank, live, room } = peak;
    const [register] = stale.cloned;
    const plan = this.planner.planFor(register, peak, stale.isDeep);
    if (!plan?.lanes || (isShared ? plan.cost > stale.cost : plan.gain <= 0 || plan.cost > mostCost * plan.gain))
      return undefined;
    const { lanes } = this.table;
    const otherBanks = plan.extended.map((value) => lanes.banks[value]).filter((other) => other !== bank);
    if (otherBanks.some((other) => room[other] < otherBanks.length) || !this.planner.carryOut(plan)) return undefined;
    for (const other of otherBanks) room[other]--;
    for (const value of plan.extended) live.add(value);
    for (let lane = lanes.firstLanes[register]; lane < lanes.firstLanes[register + 1]; lane++) live.delete(lane);
    return plan;
  }

  /**
   * What spilling would cost in place of clones, in memory accesses for each lane: the cost of the dearest among the
   * `excess` cheapest lanes at the peak. Each takes a store after its definition and a load before its most frequent use.
   */
  spillCostAt(peak: Peak, excess: number): number {
    const { rows, traits } = this.table;
    const most = this.weights[peak.block.index];
    const costs = new Float64Array(peak.live.size);
    let count = 0;
    for (const register of this.liveRegisters(peak)) {
      let store = 0;
      let load = 0;
      for (let row = rows.heads[register]; row >= 0 && (store === 0 || load < most); row = rows.next[row]) {
        const weight = traits[rows.owners[row]] & Trait.Debug ? 0 : Math.min(most, this.weights[rows.places[row]]);
        if (rows.flags[row] & OperandFlag.Def) store = weight;
        else load = Math.max(load, weight);
      }
      for (let lanes = this.planner.liveLanesOf(register, peak.live); lanes > 0; lanes--) costs[count++] = store + load;
    }
    return costs.subarray(0, count).sort()[Math.min(excess, count) - 1] ?? 0;
  }

  /** Whether only the peak's block names the register. Then it can only be repeated there, at the block's weight. */
  private isLocal(register: number, { block }: Peak): boolean {
    const { rows, traits } = this.table;
    for (let row = rows.heads[register]; row >= 0; row = rows.next[row])
      if (rows.places[row] !== block.index && !(traits[rows.owners[row]] & Trait.Debug)) return false;
    return true;
  }

  /** The ids of the registers of the peak's bank that have a live lane there, ascending. */
  private liveRegisters({ live, bank }: Peak): Int32Array {
    const { banks, owners, firstLanes } = this.table.lanes;
    const registers = new Int32Array(live.size);
    let count = 0;
    for (let at = 0; at < live.size; at++) {
      const value = live.at(at);
      let lowest = firstLanes[owners[value]];
      while (!live.has(lowest)) lowest++;
      if (banks[value] === bank && lowest === value) registers[count++] = owners[value];
    }
    return registers.subarray(0, count).sort();
  }
}
