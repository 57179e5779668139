import { blockOrder, type DemandModel, type FunctionContext } from "@ssara/mir-ir";
import type { Allowance } from "../tier.js";
import { Coalescer } from "./coalesce.js";
import { colour } from "./colour.js";
import { computeLifetimes, readTime, type Segments } from "./lifetimes.js";
import { Timeline } from "./timeline.js";
import { type Web, WebSet } from "./webs.js";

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
  for (const block of context.get(blockOrder).blocks) {
    const steps = model.stepsOf(block);
    blockAt.fill(block.index, steps[0].number - 1, steps[steps.length - 1].number + 1);
  }
  const isGlobal = (web: Web): boolean =>
    blockAt[web.start >> 1] !== blockAt[web.end >> 1] || blockAt[web.start >> 1] !== blockAt[(web.start >> 1) - 1];
  const units = new Int32Array(count).fill(-1);
  const results = allowances.map(({ pool, least }, at) => {
    const { limit } = context.target.budget(pool.bank);
    // Where registers are scalar, only the tier counts.
    const goal = pool.bank.masked ? least : limit;
    const { webs, best } = colour(sets[at], pool, limit, fixedTimeline(context, model, allowances[at]), goal, isGlobal);
    webs.forEach((web, index) => {
      const origin = best.origins[index];
      if (!Number.isNaN(origin)) for (const value of web.values) units[value] = origin + offsets[value];
    });
    return { timeline: best.timeline, registers: Math.max(best.registers, goal) };
  });
  return {
    units,
    lifetimes,
    timelines: results.map(({ timeline }) => timeline),
    registers: results.map(({ registers }) => registers),
  };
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
