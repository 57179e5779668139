/**
 * Plans which values are in registers at the borders of blocks, by block frequency. Next uses alone cannot tell a use on
 * a cold path from one in the hot loop, nor a call that is seldom made from one that always is.
 *
 * It is an auction. Each web bids for the points at which registers are short: its cheapest way through the function at
 * a given price is a minimum cut. The price falls from round to round, so a point goes to the webs that save the most
 * for the least that they take. Within blocks the plan decides nothing, and the walk is right with any plan, or none.
 */
import {
  type Block,
  type Capacity,
  type DemandModel,
  type FunctionContext,
  type Recomputation,
  splitEdge,
} from "@ssara/mir-ir";
import { constantOf } from "../job.js";
import { Webs } from "../webs.js";
import { type Bid, Bidder } from "./bidder.js";
import { Lives } from "./lives.js";
import { MinCut } from "./min-cut.js";

/** In reloads for each run of a block whose contested points a web takes. */
const PRICES = [1, 1 / 4, 1 / 16, 1 / 64, 0];
/** A web that lives in this many blocks does not try both ways to store it for each offer. */
const LARGE_LIFE = 200;
/** Past this many values live into blocks for each step, the cuts would take too long. */
const MOST_LIVE_PER_STEP = 40;

/** The values that should be in memory at each block's top and at its end. All others should be in registers. */
export class BorderPlan {
  private readonly atTop = new Map<Block, Set<number>>();
  private readonly atEnd = new Map<Block, Set<number>>();
  /** The critical edges on which stores or reloads are planned. */
  private readonly edges = new Map<Block, Set<Block>>();

  wantsAtTop(block: Block, value: number): boolean {
    return !this.atTop.get(block)?.has(value);
  }

  wantsAtEnd(block: Block, value: number): boolean {
    return !this.atEnd.get(block)?.has(value);
  }

  /** Gives those edges blocks, and tells whether there were any. */
  splitEdges({ target }: FunctionContext, model: DemandModel): boolean {
    const jobs = [...this.edges].flatMap(([from, successors]) =>
      [...successors].map((to) => {
        const inputs = new Map(
          model.mergesOf(to).map((merge) => [merge.value, merge.inputs[to.predecessors.indexOf(from)]]),
        );
        return { from, to, inMemory: [...(this.atTop.get(to) ?? [])].map((value) => inputs.get(value) ?? value) };
      }),
    );
    for (const { from, to, inMemory } of jobs) this.atEnd.set(splitEdge(target, from, to), new Set(inMemory));
    return jobs.length > 0;
  }

  add({ stays, topNodes, endNodes, passages }: Bidder, { isResident, storesEarly }: Bid): void {
    stays.forEach(({ block, entering, leaving }, at) => {
      if (entering >= 0 && !isResident[topNodes[at]]) addTo(this.atTop, block, entering);
      if (leaving >= 0 && !isResident[endNodes[at]]) addTo(this.atEnd, block, leaving);
    });
    for (const { from, to, fromNode, toNode, isCritical, isRigid } of passages) {
      const needsCode = isResident[fromNode] !== isResident[toNode] && (isResident[toNode] || !storesEarly);
      if (needsCode && isCritical && !isRigid) addTo(this.edges, from.block, to.block);
    }
  }
}

function addTo<Member>(sets: Map<Block, Set<Member>>, block: Block, member: Member): void {
  sets.set(block, (sets.get(block) ?? new Set<Member>()).add(member));
}

/** A plan for a bank of single registers in a machine that has callee-saved ones. Any other gets none. */
export function planBorders(
  context: FunctionContext,
  model: DemandModel,
  capacity: Capacity,
  recomputation: Recomputation | undefined,
): BorderPlan | undefined {
  const { fn, target } = context;
  const { bank } = capacity;
  const { lanes } = model;
  if (!target.budget(bank).calleeSaved || fn.blocks.length === 1) return undefined;
  if (fn.registers.some((register) => lanes.sizeOf(register) > 1 && lanes.classOf(register).bank === bank))
    return undefined;
  const liveCount = fn.blocks.reduce((sum, block) => sum + model.liveness.liveIn(block).length, 0);
  if (liveCount > MOST_LIVE_PER_STEP * model.stepCount) return undefined;

  const webs = new Webs(context, model, bank);
  const lives = new Lives(context, model, capacity, webs);
  const cut = new MinCut();
  const entrants = lives.contested.map((life) => {
    const isConstant =
      !webs.isShared(life.value) && constantOf(recomputation, lanes.registerOf(life.value)) !== undefined;
    const bidder = new Bidder(life, lives, cut, isConstant, model, bank);
    return { bidder, held: bidder.bid(Infinity, true) };
  });
  const hold = ({ gaps }: Bid, isHeld: boolean): void => {
    for (const gap of gaps) {
      gap.isHeld = isHeld;
      for (let point = gap.from; point < gap.to; point++) lives.rooms[point] += isHeld ? -1 : 1;
    }
  };
  for (const price of PRICES) {
    const offers = entrants.flatMap((entrant) => {
      const bid =
        entrant.held.cost > 0
          ? entrant.bidder.bid(price, price === 0 || entrant.bidder.stays.length < LARGE_LIFE)
          : entrant.held;
      const gain = entrant.held.cost - bid.cost;
      return gain > 0 && bid.addedWeight > 0 ? { entrant, bid, merit: gain / bid.addedWeight } : [];
    });
    for (const { entrant, bid } of offers.sort((a, b) => b.merit - a.merit)) {
      const { bidder, held } = entrant;
      entrant.held = bid.gaps.every((gap) => bidder.isOpen(gap)) ? bid : bidder.bid(price, true);
      hold(held, false);
      hold(entrant.held, true);
    }
  }
  const plan = new BorderPlan();
  for (const { bidder, held } of entrants) plan.add(bidder, held);
  return plan;
}
