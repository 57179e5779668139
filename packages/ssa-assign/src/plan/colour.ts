import { placeByEjecting } from "./eject.js";
import type { Layout } from "./layout.js";
import { NOWHERE, type Web } from "./webs.js";

/** A way to place the webs by first fit. */
interface Strategy {
  /** Lower keys go first, and equal ones in order of start. */
  key(web: Web): number;
  /** Whether single registers fill the bank from the top, out of the way of tuples. */
  readonly singlesFromTop?: boolean;
  /** Whether arguments and results wait for their turn, instead of getting their own registers before all else. */
  readonly ignoresCopies?: boolean;
}

/** More than any web's length, so that what it multiplies decides first. */
const MAJOR = 2 ** 32;
/** More than any web's width. */
const WIDEST = 128;

const widestFirst = (web: Web): number => -MAJOR * web.lanes.length - (web.isGlobal ? web.end - web.start : 0);
const globalsFirst = (web: Web): number => widestFirst(web) - (web.isGlobal ? MAJOR * WIDEST : 0);

/**
 * First fit in the order of definition is optimal for single registers in one block, and tuples and long lives are
 * what it cannot undo. No one order of those suits all code, so these are tried until one leaves nothing to gain.
 */
const STRATEGIES: readonly Strategy[] = [
  { key: widestFirst },
  { key: () => 0, singlesFromTop: true },
  { key: globalsFirst },
  { key: widestFirst, ignoresCopies: true },
];

/** How many segments ejecting may look at: for each web, and besides. */
const EFFORT_PER_WEB = 100;
const LEAST_EFFORT = 100_000;
/** A few webs have few layouts, and the search would only go through them again. */
const EFFORT_PER_PAIR = 20;

/**
 * Places as many webs as it can, with as few copies to and from fixed registers and in as few registers as it can.
 *
 * @param webs In order of start.
 * @param registerCost What a register above the layout's goal counts for, in moves.
 */
export function colour(webs: readonly Web[], newLayout: () => Layout, registerCost: number): Layout {
  const copied = webs.filter((web) => web.hints?.some(({ isFixed }) => isFixed));
  copied.sort((a, b) => copyWeight(b) - copyWeight(a));
  let best: { layout: Layout; origins: number[]; cost: number } | undefined;
  for (const strategy of STRATEGIES) {
    if (strategy.ignoresCopies && copied.length === 0) continue;
    const layout = newLayout();
    const unplaced = fill(layout, webs, strategy.ignoresCopies ? [] : copied, strategy);
    const excess = Math.max(0, layout.registers - layout.goal);
    if (unplaced === 0 && excess === 0 && !strategy.ignoresCopies) return layout;
    const cost = copied.reduce((sum, web) => sum + copyWeight(web, layout), unplaced + registerCost * excess);
    if (!best || cost < best.cost) best = { layout, origins: webs.map((web) => web.origin), cost };
  }
  const { layout, origins } = best as NonNullable<typeof best>;
  webs.forEach((web, at) => {
    web.origin = origins[at];
  });
  const leastEffort = Math.min(LEAST_EFFORT, EFFORT_PER_PAIR * webs.length ** 2);
  if (origins.includes(NOWHERE)) placeByEjecting(layout, webs, leastEffort + EFFORT_PER_WEB * webs.length);
  return layout;
}

/** Returns the cost of the webs that found no place. */
function fill(layout: Layout, webs: readonly Web[], copied: readonly Web[], { key, singlesFromTop }: Strategy): number {
  const { unitsPerRegister } = layout.pool.bank;
  for (const web of webs) {
    web.origin = NOWHERE;
    web.weight = key(web);
  }
  for (const web of webs) if (web.hasFlight) layout.put(web, layout.find(web, false));
  for (const web of copied) if (web.origin === NOWHERE) layout.put(web, layout.findHinted(web, true));
  let cost = 0;
  for (const web of webs.toSorted((a, b) => a.weight - b.weight)) {
    if (web.origin === NOWHERE)
      layout.put(web, layout.find(web, singlesFromTop === true && web.lanes.length <= unitsPerRegister));
    if (web.origin === NOWHERE) cost += web.cost;
  }
  return cost;
}

/** The moves between a web and fixed registers: all, or those that its place in a layout leaves. */
function copyWeight({ hints = [] }: Web, layout?: Layout): number {
  return hints.reduce(
    (sum, { isFixed, value, unit, weight }) => (isFixed && layout?.set.unitOf(value) !== unit ? sum + weight : sum),
    0,
  );
}
