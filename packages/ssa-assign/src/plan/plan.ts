import { blockFrequencies, blockOrder, occupancyChoice, zeros } from "@ssara/mir-ir/internal";
import * as Cost from "../costs.js";
import { type Job, NONE } from "../job.js";
import { Coalescer } from "./coalesce.js";
import { colour, placeByPrice } from "./colour.js";
import { Layout } from "./layout.js";
import { computeLifetimes, type Segments } from "./lifetimes.js";
import { findLoans, type Loan } from "./loans.js";
import { Prices } from "./prices.js";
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

/** Where each value would best be for all its life. It is only advice: the scan is right with any plan, or none. */
export interface Plan {
  /** By value, its unit, or -1. */
  readonly units: Int32Array;
  readonly lifetimes: readonly (Segments | undefined)[];
  readonly loans: ReadonlyMap<number, Loan>;
  /** By bank index, when the plan or a physical register takes each unit. */
  readonly timelines: readonly (Timeline | undefined)[];
  /** By bank index, how many registers the function will use in any case. */
  readonly registers: readonly number[];
  /** About how many moves, by frequency, the values without a unit will take. */
  readonly moves: number;
}

/** The places of the steps in the function, and how often they run. */
interface Clock {
  /** By step, the index of its block. */
  readonly blockAt: Int32Array;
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
  const isFull = pools.map(
    ({ bank, units }) =>
      allowances[bank.index].least * bank.unitsPerRegister >=
      (bank.masked ? FULL_SHARE : FULL_SCALAR_SHARE) * units.length,
  );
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
    for (const web of webs) (priced ? measureClosely : measure)(web, clock);
    webs.sort((a, b) => a.start - b.start);
    // Where registers are scalar, only the tier counts.
    const goal = bank.masked ? allowances[index].least : tiers.limitOf(bank);
    const layout = new Layout(job, set, pool, priced, priced ? Infinity : tiers.limitOf(bank), goal);
    colour(webs, layout);
    if (!priced) return layout;
    // The values of a web that has no place may yet find one each.
    const parts = webs
      .filter((web) => web.origin === NOWHERE && web.size > 1 && web.lanes.length === 1)
      .flatMap((web) => set.dissolve(web, (value) => pool.startsOf(job.classOf(value))));
    for (const web of parts) measureClosely(web, clock);
    placeByPrice(parts, layout, priced);
    layout.markFixed(layout.timeline);
    return layout;
  });
  const units = zeros(lifetimes.length);
  for (let value = 0; value < units.length; value++)
    units[value] = lifetimes[value] ? Math.max(NONE, set.unitOf(value)) : NONE;
  return {
    units,
    lifetimes,
    loans,
    timelines: layouts.map((layout) => layout?.timeline),
    registers: layouts.map((layout, index) => Math.max(layout?.registers ?? 0, allowances[index].least)),
    moves: set.all.reduce((sum, { size, origin, cost }) => (size > 0 && origin === NOWHERE ? sum + cost : sum), 0),
  };
}

function clockOf({ context, model, steps }: Job): Clock {
  const blockAt = zeros(steps.count);
  const elapsed = new Float64Array(steps.count + 1);
  const frequencies = context.get(blockFrequencies);
  for (const block of context.get(blockOrder).blocks) {
    for (let step = model.firstStepOf(block) - 1, last = model.lastStepOf(block); step <= last; step++) {
      blockAt[step] = block.index;
      elapsed[step + 1] = elapsed[step] + frequencies[block.index];
    }
  }
  return { blockAt, elapsed };
}

function measure(web: Web, { blockAt, elapsed }: Clock): void {
  let start = 2 * blockAt.length;
  let end = 0;
  for (let at = 0; at < web.lanes.length; at++) {
    const segments = web.lanes[at];
    if (segments.length === 0) continue;
    start = Math.min(start, segments[0]);
    end = Math.max(end, segments[segments.length - 1]);
  }
  web.start = Math.min(start, end);
  web.end = end;
  const first = web.start >> 1;
  const last = end >> 1;
  web.isGlobal = blockAt[first] !== blockAt[last] || blockAt[first] !== blockAt[first - 1];
  const steps = elapsed[last + 1] - elapsed[first];
  const stepsPerMove = web.isGlobal ? Cost.STEPS_PER_GLOBAL_MOVE : Cost.STEPS_PER_MOVE;
  web.cost =
    Math.ceil(web.lanes.length * (steps / (last + 1 - first) + steps / stepsPerMove)) * (web.hasFlight ? Cost.WAIT : 1);
}

/** The same, but by the steps at which the web is live, and with fractions of moves, for frequencies far below 1. */
function measureClosely(web: Web, clock: Clock): void {
  measure(web, clock);
  web.cost =
    web.lanes.reduce((steps, segments) => steps + stepsDuring(segments, clock), 0) / Cost.STEPS_PER_GLOBAL_MOVE;
}

function stepsDuring(segments: Segments, { elapsed }: Clock): number {
  let steps = 0;
  for (let at = 0; at < segments.length; at += 2)
    steps += elapsed[(segments[at + 1] >> 1) + 1] - elapsed[segments[at] >> 1];
  return steps;
}
