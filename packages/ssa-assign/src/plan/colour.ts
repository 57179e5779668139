import { registersUpTo, type UnitPool } from "../units.js";
import type { Timeline } from "./timeline.js";
import type { Web, WebSet } from "./webs.js";

/** One attempt at placing all webs of a bank. */
export interface Colouring {
  readonly timeline: Timeline;
  /** By position in the list of webs, the unit at offset 0, or NaN. */
  readonly origins: Float64Array;
  /** How many values found no place. */
  readonly unplaced: number;
  /** How many registers the placed ones use. */
  readonly registers: number;
}

/** Webs with a lower key are placed first. Ties go by start. */
type Ordering = (web: Web, isGlobal: boolean) => number;

const length = (web: Web): number => web.end - web.start;
const HUGE = 2 ** 32;

/**
 * First fit in the order of definition is optimal for single registers in one block, and tuples and long lives are
 * what it cannot undo. No one order of those suits all code, so they are tried in turn.
 */
const ORDERINGS: readonly Ordering[] = [
  (web, isGlobal) => (isGlobal ? -HUGE * (100 + web.lanes.length) - length(web) : -web.lanes.length),
  (web, isGlobal) => -HUGE * web.lanes.length - (isGlobal ? length(web) : 0),
  (web) => -web.lanes.length * length(web),
  () => 0,
];

/** Places the webs of a bank in as few registers as it can find, stopping at `goal`. */
export function colour(
  set: WebSet,
  pool: UnitPool,
  limit: number,
  fixed: Timeline,
  goal: number,
  isGlobal: (web: Web) => boolean,
): { webs: Web[]; best: Colouring } {
  const webs = set.all.filter((web) => !web.isAbsorbed);
  for (const web of webs) measure(web);
  webs.sort((a, b) => a.start - b.start);
  const globals = webs.map(isGlobal);
  let best: Colouring | undefined;
  for (const ordering of ORDERINGS) {
    const keys = webs.map((web, at) => ordering(web, globals[at]));
    const order = webs.map((_, at) => at).sort((a, b) => keys[a] - keys[b]);
    const attempt = place(set, pool, limit, webs, order, fixed.clone(), goal);
    if (globalThis.DBG) console.error(pool.bank.name, goal, attempt.registers, attempt.unplaced);
    if (!best || (attempt.unplaced - best.unplaced || attempt.registers - best.registers) < 0) best = attempt;
    if (best.unplaced === 0 && best.registers <= goal) break;
  }
  return { webs, best: best as Colouring };
}

function measure(web: Web): void {
  web.start = Infinity;
  for (const segments of web.lanes) {
    if (segments.length === 0) continue;
    web.start = Math.min(web.start, segments[0]);
    web.end = Math.max(web.end, segments[segments.length - 1]);
  }
  web.start = Math.min(web.start, web.end);
}

function place(
  set: WebSet,
  pool: UnitPool,
  limit: number,
  webs: readonly Web[],
  order: readonly number[],
  timeline: Timeline,
  goal: number,
): Colouring {
  const { bank } = pool;
  const origins = new Float64Array(webs.length);
  let unplaced = 0;
  let registers = 0;
  const fits = ({ lanes, low }: Web, origin: number): boolean => {
    for (let at = 0; at < lanes.length; at++) if (!timeline.isFree(origin + low + at, lanes[at])) return false;
    return true;
  };
  const countAt = (web: Web, origin: number): number => {
    const count = registersUpTo(bank, origin + web.low + web.lanes.length - 1);
    return count > limit ? 0 : count;
  };
  const choose = (web: Web): number => {
    const candidates = set.originsFor(web.constraints);
    for (const { value, partner, unit } of web.hints ?? []) {
      const wished = partner < 0 ? unit : (set.webOf[partner]?.origin ?? Number.NaN) + set.offsets[partner];
      const origin = wished - set.offsets[value];
      const isCheap = partner < 0 || countAt(web, origin) <= Math.max(goal, registers);
      if (isCheap && candidates.includes(origin) && fits(web, origin)) return origin;
    }
    for (let at = 0; at < candidates.length; at++) if (fits(web, candidates[at])) return candidates[at];
    return Number.NaN;
  };
  for (const web of webs) web.origin = Number.NaN;
  for (const index of order) {
    const web = webs[index];
    const origin = choose(web);
    web.origin = origins[index] = origin;
    if (Number.isNaN(origin)) unplaced += web.values.length;
    else {
      for (let at = 0; at < web.lanes.length; at++) timeline.toggle(origin + web.low + at, web.lanes[at]);
      registers = Math.max(registers, countAt(web, origin));
    }
  }
  return { timeline, origins, unplaced, registers };
}
