import { blockFrequencies, blockOrder, occupancyChoice, StepFlag, zeros } from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { type Job, NONE } from "../job.js";
import type { UnitPool } from "../units.js";
import { Coalescer } from "./coalesce.js";
import { colour, placeByPrice } from "./colour.js";
import { Layout } from "./layout.js";
import { computeLifetimes, type Segments } from "./lifetimes.js";
import { findLoans, type Loan } from "./loans.js";
import { pairForDualIssue } from "./partners.js";
import { Prices } from "./prices.js";
import { type Relocation, Splitter } from "./split.js";
import { SplitPrices } from "./split-prices.js";
import { spreadApart } from "./spread.js";
import type { Timeline } from "./timeline.js";
import { NOWHERE, type Web, WebSet } from "./webs.js";

/**
 * A long life that must sit in a tuple for one use leaves a gap beside it that no other long life fits. So where demand
 * takes this share of the registers, a value that lives so many steps for each such use is copied there instead.
 */
const FULL_SHARE = 0.98;
/** A scalar copy is cheaper, and the masks of nested branches need many aligned pairs. */
const FULL_SCALAR_SHARE = 0.9;
const LONG_LIFE = 1024;
/** Where demand takes this share, first fit would leave gaps that are too short for what comes later. */
const TIGHT_SHARE = 0.93;
/** Tuples of more registers keep their places when a block is planned again with splitting. */
const WIDEST_SPLIT = 4;

/** Where each value would best be for all its life. It is only advice: the scan is right with any plan, or none. */
export interface Plan {
  /** By value, its unit, or -1. The scan keeps it up to date as it comes to the moves. */
  readonly units: Int32Array;
  readonly lifetimes: readonly (Segments | undefined)[];
  /** Where live ranges are split, in the order of their steps. */
  readonly moves: readonly Relocation[];
  readonly loans: ReadonlyMap<number, Loan>;
  /** By bank index, when the plan or a physical register takes each unit. */
  readonly timelines: readonly (Timeline | undefined)[];
  /** By bank index, how many registers the function will use in any case. */
  readonly registers: readonly number[];
  /** About how many moves it takes, by frequency. */
  readonly cost: number;
}

/** The places of the steps in the function, and how often they run. */
interface Clock {
  /** By step, the index of its block. */
  readonly blockAt: Int32Array;
  /** By step, how many blocks have ended and how often the mask has changed before it. */
  readonly stretchAt: Int32Array;
  /** By step, the sum of the frequencies of those before it. */
  readonly elapsed: Float64Array;
}

export function makePlan(job: Job): Plan {
  const { context, model, pools, banks } = job;
  const { tiers, allowances } = context.get(occupancyChoice);
  const lifetimes = computeLifetimes(job);
  const loans = findLoans(job, lifetimes);
  const clock = clockOf(job);
  const set = new WebSet(lifetimes);
  const prices = pools.map((pool) =>
    model.hasValuesIn(pool.bank) && context.target.budget(pool.bank).calleeSaved ? new Prices(job, pool) : undefined,
  );
  const fills = ({ bank, units }: UnitPool, share: number): boolean =>
    allowances[bank.index].least * bank.unitsPerRegister >= share * units.length;
  const isFull = pools.map((pool) => fills(pool, pool.bank.masked ? FULL_SHARE : FULL_SCALAR_SHARE));
  const isLasting = (value: number, frequency: number): boolean =>
    isFull[banks[value]] &&
    job.classOf(value).lanes === 1 &&
    stepsDuring(lifetimes[value] ?? [], clock) > LONG_LIFE * frequency;
  new Coalescer(job, set, prices, isLasting).run();
  for (const web of Array.from(job.inFlight, (value) => set.webOf[value])) if (web) web.hasFlight = true;

  const byBank = pools.map((): Web[] => []);
  for (const web of set.all) if (web.size > 0) byBank[banks[web.value]].push(web);
  const layouts = pools.map((pool, index) => {
    const { bank } = pool;
    const webs = byBank[index];
    const priced = prices[index];
    if (webs.length === 0) return undefined;
    for (const web of webs) measure(web, clock, priced !== undefined);
    webs.sort((a, b) => a.start - b.start);
    // Where registers are scalar, only the tier counts.
    const goal = bank.masked ? allowances[index].least : tiers.limitOf(bank);
    const layout = new Layout(job, set, pool, priced, priced ? Infinity : tiers.limitOf(bank), goal);
    layout.fitsClosely = fills(pool, TIGHT_SHARE);
    colour(webs, layout);
    if (!priced) {
      // With loads in flight the pool is the whole budget, and its free registers could cost a wave.
      if (bank.masked && job.inFlight.size === 0 && webs.every(({ origin }) => origin !== NOWHERE))
        spreadApart(webs, layout, pairForDualIssue(job));
      return layout;
    }
    // The values of a web that has no place may yet find one each.
    const parts = webs
      .filter((web) => web.origin === NOWHERE && web.size > 1 && web.lanes.length === 1)
      .flatMap((web) => set.dissolve(web, (value) => pool.startsOf(job.classOf(value))));
    for (const web of parts) measure(web, clock, true);
    placeByPrice(parts, layout, priced);
    layout.markFixed(layout.timeline);
    return layout;
  });
  const units = zeros(lifetimes.length);
  for (let value = 0; value < units.length; value++)
    units[value] = lifetimes[value] ? Math.max(NONE, set.unitOf(value)) : NONE;
  const moves: Relocation[] = [];
  let cost = set.all.reduce(
    (sum, web) => (web.size > 0 && web.isGlobal && web.origin === NOWHERE ? sum + web.cost : sum),
    0,
  );

  const timelines = layouts.map((layout, index) => {
    const splitter = layout && !layout.prices ? split(job, layout, byBank[index], clock) : undefined;
    for (const relocation of splitter?.relocations ?? []) {
      if (relocation.step === NONE) units[relocation.value] = relocation.unit;
      else moves.push(relocation);
    }

    cost += splitter?.cost ?? 0;
    return (splitter ?? layout)?.timeline;
  });

  const registers = layouts.map((layout, index) => Math.max(layout?.registers ?? 0, allowances[index].least));
  return { units, lifetimes, moves: moves.sort((a, b) => a.step - b.step), loans, timelines, registers, cost };
}

/**
 * Finds places, with moves, for the webs within one block that have none. If many values must hop from gap to gap
 * between the tuples, it is cheaper to place all the narrow webs of their blocks anew.
 */
function split(job: Job, layout: Layout, webs: readonly Web[], { blockAt, elapsed }: Clock): Splitter | undefined {
  const missing = webs.filter(({ origin, isGlobal, hasFlight }) => origin === NOWHERE && !isGlobal && !hasFlight);
  if (missing.length === 0) return undefined;
  const { unitsPerRegister } = layout.pool.bank;
  const prices = new SplitPrices(job, unitsPerRegister, elapsed);
  const hopping = new Splitter(job, layout, missing, prices).run(Infinity);
  const blocks = new Set(missing.map(({ start }) => blockAt[start >> 1]));
  const narrow = webs.filter(
    ({ origin, isGlobal, hasFlight, hints, lanes, start }) =>
      !isGlobal &&
      !hasFlight &&
      blocks.has(blockAt[start >> 1]) &&
      (origin === NOWHERE || (!hints && lanes.length <= WIDEST_SPLIT * unitsPerRegister)),
  );
  const anew = new Splitter(job, layout, narrow, prices).run(hopping.cost);
  return anew.cost < hopping.cost ? anew : hopping;
}

function clockOf({ context, model, steps }: Job): Clock {
  const blockAt = zeros(steps.count);
  const stretchAt = zeros(steps.count + 1);
  const elapsed = new Float64Array(steps.count + 1);
  const frequencies = context.get(blockFrequencies);
  for (const block of context.get(blockOrder).blocks) {
    for (let step = model.firstStepOf(block) - 1, last = model.lastStepOf(block); step <= last; step++) {
      blockAt[step] = block.index;
      stretchAt[step + 1] = stretchAt[step] + (step === last || steps.flags[step] & StepFlag.ChangesMask ? 1 : 0);
      elapsed[step + 1] = elapsed[step] + frequencies[block.index];
    }
  }
  return { blockAt, stretchAt, elapsed };
}

function measure(web: Web, clock: Clock, isPriced: boolean): void {
  const { blockAt, stretchAt } = clock;
  let steps = 0;
  let ticks = 0;
  let start = 2 * blockAt.length;
  let end = 0;
  for (let at = 0; at < web.lanes.length; at++) {
    const segments = web.lanes[at];
    if (segments.length === 0) continue;
    start = Math.min(start, segments[0]);
    end = Math.max(end, segments[segments.length - 1]);
    steps += stepsDuring(segments, clock);
    for (let index = 0; index < segments.length; index += 2)
      ticks += (segments[index + 1] >> 1) + 1 - (segments[index] >> 1);
  }
  web.start = Math.min(start, end);
  web.end = end;
  const first = web.start >> 1;
  const last = end >> 1;
  const { masked, unitsPerRegister } = web.origins.pool.bank;
  const crossesMask = masked && stretchAt[first] !== stretchAt[(end + 1) >> 1];
  web.isGlobal = blockAt[first] !== blockAt[last] || blockAt[first] !== blockAt[first - 1] || crossesMask;
  // A chain of tied results has that many more chances to be in the way.

  const moves =
    web.lanes.length <= unitsPerRegister
      ? Cost.UNPLACED_SINGLE
      : Cost.UNPLACED_LANE * Math.max(web.lanes.length, web.size / 2);
  const wandering = steps / (isPriced || web.isGlobal ? Cost.STEPS_PER_MOVE : Cost.STEPS_PER_LOCAL_MOVE);
  web.cost = (wandering + (isPriced ? 0 : (moves * steps) / Math.max(1, ticks))) * (web.hasFlight ? Cost.WAIT : 1);
}

function stepsDuring(segments: Segments, { elapsed }: Clock): number {
  let steps = 0;
  for (let at = 0; at < segments.length; at += 2)
    steps += elapsed[(segments[at + 1] >> 1) + 1] - elapsed[segments[at] >> 1];
  return steps;
}
