import { placeByEjecting } from "./eject.js";
import type { Layout } from "./layout.js";
import { NOWHERE, type Web } from "./webs.js";

/** An order in which to place the webs: lower keys first, and ties by start. */
interface Strategy {
  key(web: Web): number;
  /** Whether single registers fill the bank from the top, out of the way of tuples. */
  readonly singlesFromTop?: boolean;
}

const length = (web: Web): number => web.end - web.start;
const HUGE = 2 ** 32;

/**
 * First fit in the order of definition is optimal for single registers in one block, and tuples and long lives are
 * what it cannot undo. No one order of those suits all code, so they are tried in turn.
 */
const STRATEGIES: readonly Strategy[] = [
  { key: (web) => -HUGE * web.lanes.length - (web.isGlobal ? length(web) : 0) },
  { key: (web) => (web.isGlobal ? -HUGE * (100 + web.lanes.length) - length(web) : -web.lanes.length) },
  { key: (web) => -web.lanes.length * length(web) },
  { key: (web) => -web.lanes.length * length(web), singlesFromTop: true },
  { key: () => 0, singlesFromTop: true },
];

/** The effort that ejecting may spend, for each web and at least. */
const EFFORT_PER_WEB = 100;
const LEAST_EFFORT = 100_000;
/** A few webs have few layouts, and the search would only go through them again. */
const EFFORT_PER_PAIR = 20;

/** Places as many webs as it can, in as few registers as it can. They must be in order of start. */
export function colour(webs: readonly Web[], newLayout: () => Layout): Layout {
  let best: { layout: Layout; origins: number[]; cost: number } | undefined;
  for (const { key, singlesFromTop } of STRATEGIES) {
    const layout = newLayout();
    const { unitsPerRegister } = layout.pool.bank;
    for (const web of webs) {
      web.origin = NOWHERE;
      web.weight = web.hasFlight ? -Number.MAX_SAFE_INTEGER : key(web);
    }
    let cost = 0;
    for (const web of webs.toSorted((a, b) => a.weight - b.weight)) {
      layout.put(web, layout.find(web, singlesFromTop === true && web.lanes.length <= unitsPerRegister));
      if (web.origin === NOWHERE) cost += web.cost;
    }
    if (cost === 0 && layout.registers <= layout.goal) return layout;
    if (!best || (cost - best.cost || layout.registers - best.layout.registers) < 0)
      best = { layout, origins: webs.map((web) => web.origin), cost };
  }
  const { layout, origins, cost } = best as NonNullable<typeof best>;
  webs.forEach((web, at) => {
    web.origin = origins[at];
  });
  const leastEffort = Math.min(LEAST_EFFORT, EFFORT_PER_PAIR * webs.length ** 2);
  if (cost > 0) placeByEjecting(layout, webs, leastEffort + EFFORT_PER_WEB * webs.length);
  return layout;
}
