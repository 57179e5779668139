/**
 * Plans what each loop starts its rounds without, from the innermost loop outwards.
 *
 * A value that a header has in a register must be evicted and reloaded around each place in the loop at which registers
 * are short. One that it has in memory must be loaded and stored in each block that names it. The values that are named
 * least often take the second way, for as long as that is the cheaper. So a call in every round leaves only the busiest
 * values in registers, and a rare call changes nothing.
 */
import { type Block, type Loop, loopForest, Role, zeros } from "@ssara/mir-ir/internal";
import { isInBank, type Job } from "./job.js";
import { constantOf } from "./recompute.js";

/** Frequencies that differ by less than this share are the same. */
const TOLERANCE = 1 / 64;
/** A value is reloaded before a loop if the loop names it more than so often for each time that it is entered. */
const USED_ENOUGH = 0.5;
/**
 * A value that the loop writes takes a store and a reload either way. A tuple of so many registers then starts in memory,
 * since one that left within the round would need its old place back, or would be reloaded only to leave again.
 */
const WIDE_TUPLE = 3;
const STORE_AND_RELOAD = 2;

/** What a loop's header should have in registers. The sets hold webs. */
export interface LoopPlan {
  /** Those that the loop names often enough to reload them before it. */
  readonly used: Set<number>;
  /** Those that it names as often, and still does better to have in memory. */
  readonly leftOut: Set<number>;
  /** How many of the others only pass through, and how many of those must be in memory. */
  passing: number;
  surplus: number;
}

/** A block, or a loop that has been planned. */
interface Spot {
  /** The block, or the loop's header. */
  readonly first: Block;
  /** How often it is entered. */
  readonly frequency: number;
  /** The step at which a block is most crowded. A loop has none. */
  readonly peakStep: number | undefined;
  /** How many registers it lacks. */
  excess: number;
}

/** A web that is live at the header of the loop in hand. */
class Visitor {
  /** What it costs to have it in memory between blocks. */
  cost = 0;
  /** The step of its first mention. */
  start = 0;
  isUsed = false;
  isWritten = false;
  /** The spots that need it in a register where they are most crowded. */
  pins: Spot[] | undefined = undefined;
  /** The spot of its latest mention, its first step there, and whether that spot defines it. */
  spot: Spot | undefined = undefined;
  firstStep = 0;
  isDefined = false;

  constructor(readonly web: number) {}
}

export class LoopPlans {
  /** By block index, the step at which it is most crowded, if it is. */
  readonly peakSteps: Int32Array;
  private readonly plans = new Map<Loop, LoopPlan>();
  /** By block index, the outermost planned loop around it, or else the block. */
  private readonly spots: Spot[];
  private readonly visitors: (Visitor | undefined)[];

  constructor(private readonly job: Job) {
    const { context, model, peaks, aim, frequencies } = job;
    const { loops } = context.get(loopForest);
    this.peakSteps = zeros(peaks.length);
    for (const block of context.fn.blocks) if (peaks[block.index] > aim) this.findPeak(block);
    this.spots = (loops.length > 0 ? context.fn.blocks : []).map((first) => ({
      first,
      frequency: frequencies[first.index],
      peakStep: this.peakSteps[first.index],
      excess: peaks[first.index] - aim,
    }));
    this.visitors = new Array(loops.length > 0 ? model.lanes.count : 0).fill(undefined);
    // The handlers of a computed goto form a nest of loops, and must all start alike.
    const isHandlerIn = ({ header, parent }: Loop): boolean =>
      parent !== undefined && model.sharesDispatch(header) && model.sharesDispatch(parent.header);
    for (const loop of loops.toReversed()) if (!isHandlerIn(loop)) this.plans.set(loop, this.plan(loop));
    for (const loop of loops)
      if (isHandlerIn(loop)) this.plans.set(loop, this.plans.get(loop.parent as Loop) as LoopPlan);
  }

  /** The plan of the loop that starts at this block, if one does. */
  at(header: Block): LoopPlan | undefined {
    const loop = this.job.context.get(loopForest).loopOf(header);
    return loop?.header === header ? this.plans.get(loop) : undefined;
  }

  private findPeak(block: Block): void {
    const { model, capacity } = this.job;
    let most = -1;
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++) {
      const lost = model.steps.fixed[step].clobbered.length > 0 ? capacity.size : 0;
      const load = model.liveBefore(step + 1, capacity.bank) + lost;
      if (load > most) this.peakSteps[block.index] = step;
      most = Math.max(most, load);
    }
  }

  private plan(loop: Loop): LoopPlan {
    const { context, model, capacity, edges, frequencies, webs } = this.job;
    const { sizes, owners } = model.lanes;
    const { header } = loop;
    const forest = context.get(loopForest);
    let entries = 0;
    for (const from of header.predecessors)
      if (!forest.isBackEdge(from, header)) entries += edges.frequencyOf(from, header);
    const visitors = this.visitorsOf(loop);
    const crowded = loop.blocks.flatMap((block) => {
      const spot = this.spots[block.index];
      return spot.first === block && spot.excess > 0 ? spot : [];
    });
    const plan: LoopPlan = { used: new Set(), leftOut: new Set(), passing: 0, surplus: 0 };
    for (const visitor of visitors) {
      visitor.isUsed = visitor.cost > USED_ENOUGH * entries;
      const isConstant = crowded.length > 0 && !webs.isShared(visitor.web) && constantOf(this.job, visitor.web);
      visitor.cost = Math.max(visitor.cost, entries) * (isConstant ? this.job.recomputePrice : 1);
    }
    // The later a round needs a value, the more of its reload can be hidden.
    if (crowded.length > 0) visitors.sort((a, b) => a.cost - b.cost || b.start - a.start || a.web - b.web);
    for (const { web, cost, pins, isUsed, isWritten } of visitors) {
      let relief = 0;
      for (const spot of crowded) if (spot.excess > 0 && !pins?.includes(spot)) relief += spot.frequency;
      const isWide = sizes[owners[web]] >= WIDE_TUPLE * capacity.bank.unitsPerRegister;
      const accesses = isWritten && isWide ? STORE_AND_RELOAD : 1;
      // One eviction can serve a whole round.
      const leaves = relief > 0 && accesses * Math.min(relief, frequencies[header.index]) >= (1 - TOLERANCE) * cost;
      for (const spot of leaves ? crowded : []) if (!pins?.includes(spot)) spot.excess--;
      if (isUsed) (leaves ? plan.leftOut : plan.used).add(web);
      else {
        plan.passing++;
        if (leaves) plan.surplus++;
      }
    }
    const frequency = Math.min(entries, frequencies[header.index]);
    const whole: Spot = { first: header, frequency, peakStep: undefined, excess: plan.surplus + plan.leftOut.size };
    for (const { index } of loop.blocks) this.spots[index] = whole;
    return plan;
  }

  private visitorsOf({ header, blocks }: Loop): Visitor[] {
    const { job, visitors } = this;
    const { model, capacity, webs } = job;
    const { uses, lanes, widths, banks, roles } = model.steps;
    const { values } = model.lanes;
    const found: Visitor[] = [];
    for (const value of [...model.liveness.liveIn(header), ...model.mergesOf(header).map((merge) => merge.value)]) {
      if (!isInBank(job, value) || visitors[webs.of(value)]) continue;
      found.push(new Visitor(webs.of(value)));
      visitors[webs.of(value)] = found[found.length - 1];
    }
    for (const block of blocks) {
      const spot = this.spots[block.index];
      for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++) {
        for (let at = uses[step]; at < uses[step + 1]; at++) {
          if (banks[at] !== capacity.bank.index || roles[at] === 0) continue;
          for (let lane = lanes[at]; lane < lanes[at] + widths[at]; lane++) {
            const visitor = values[lane] < 0 ? undefined : visitors[webs.of(values[lane])];
            if (visitor) mention(visitor, spot, step, (roles[at] & Role.Def) !== 0);
          }
        }
      }
    }
    for (const { web } of found) visitors[web] = undefined;
    return found;
  }
}

function mention(visitor: Visitor, spot: Spot, step: number, isDefinition: boolean): void {
  if (visitor.spot !== spot) {
    visitor.spot = spot;
    visitor.firstStep = step;
    visitor.isDefined = false;
    if (!isDefinition) visitor.cost += spot.frequency;
  }
  if (isDefinition && !visitor.isDefined) visitor.cost += spot.frequency;
  visitor.start ||= step;
  visitor.isDefined ||= isDefinition;
  visitor.isWritten ||= isDefinition;
  const { peakStep = step, excess } = spot;
  if (excess <= 0 || peakStep < visitor.firstStep || peakStep > step || visitor.pins?.at(-1) === spot) return;
  visitor.pins ??= [];
  visitor.pins.push(spot);
}
