import { blockFrequencies, blockOrder, type DemandModel, type FunctionContext } from "@ssara/mir-ir";
import type { Allowance } from "../tier.js";
import { Coalescer } from "./coalesce.js";
import { colour } from "./colour.js";
import { Layout } from "./layout.js";
import { computeLifetimes, readTime, type Segments } from "./lifetimes.js";
import { Timeline } from "./timeline.js";
import { NOWHERE, type Web, WebSet } from "./webs.js";

/** A value without a place in the plan moves about once in this many steps. */
const STEPS_PER_MOVE = 16;

/** Where each value would best be for all its life. It is only advice: the scan is right with any plan, or none. */
export interface Plan {
  /** By value, its unit, or -1. */
  readonly units: Int32Array;
  readonly lifetimes: readonly (Segments | undefined)[];
  /** By bank index, when the plan or a physical register takes each unit. */
  readonly timelines: readonly Timeline[];
  /** By bank index, how many registers the function will use in any case. */
  readonly registers: readonly number[];
}

export function makePlan(context: FunctionContext, model: DemandModel, allowances: readonly Allowance[]): Plan {
  const { count } = model.lanes;
  const lifetimes = computeLifetimes(context, model);
  const webOf = new Array<Web | undefined>(count).fill(undefined);
  const offsets = new Int32Array(count);
  const sets = allowances.map(({ pool }) => new WebSet(pool, lifetimes, webOf, offsets));
  new Coalescer(context, model, sets).run();

  const blockAt = new Int32Array(model.stepCount);
  const frequencies = context.get(blockFrequencies);
  /** By step, the sum of the frequencies of those before it. */
  const elapsed = new Float64Array(model.stepCount + 1);
  for (const block of context.get(blockOrder).blocks) {
    const steps = model.stepsOf(block);
    for (let number = steps[0].number - 1; number <= steps[steps.length - 1].number; number++) {
      blockAt[number] = block.index;
      elapsed[number + 1] = elapsed[number] + frequencies[block.index];
    }
  }
  const units = new Int32Array(count).fill(-1);
  const results = allowances.map((allowance, at) => {
    const { pool, least } = allowance;
    const { limit } = context.target.budget(pool.bank);
    // Where registers are scalar, only the tier counts.
    const goal = pool.bank.masked ? least : limit;
    const webs = sets[at].all.filter((web) => !web.isAbsorbed);
    for (const web of webs) measure(web, blockAt, elapsed);
    webs.sort((a, b) => a.start - b.start);
    const fixed = fixedTimeline(context, model, allowance);
    const { timeline, registers } = colour(webs, () => new Layout(sets[at], pool, fixed, limit, goal));
    for (const { origin, values } of webs) {
      for (let index = 0; index < values.length && origin !== NOWHERE; index++)
        units[values[index]] = origin + offsets[values[index]];
    }
    return { timeline, registers: Math.max(registers, goal) };
  });
  return {
    units,
    lifetimes,
    timelines: results.map(({ timeline }) => timeline),
    registers: results.map(({ registers }) => registers),
  };
}

function measure(web: Web, blockAt: Int32Array, elapsed: Float64Array): void {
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
  web.cost = Math.ceil(web.lanes.length * (steps / (last + 1 - first) + steps / STEPS_PER_MOVE));
}

function fixedTimeline(context: FunctionContext, model: DemandModel, { pool }: Allowance): Timeline {
  const timeline = new Timeline(pool.bank, 2 * model.stepCount);
  const mark = (units: readonly number[], time: number): void => {
    for (let at = 0; at < units.length; at++) if (pool.ranks[units[at]] >= 0) timeline.markAt(units[at], time);
  };
  for (const block of context.fn.blocks) {
    const steps = model.stepsOf(block);
    if (block.predecessors.length > 0) mark(model.fixedAtBorders, readTime(steps[0]) - 2);
    for (const step of steps) {
      mark(step.fixedBefore, readTime(step));
      mark(step.fixedAfter, readTime(step) + 1);
      mark(step.clobbered, readTime(step) + 1);
    }
  }
  return timeline;
}
