import * as Cost from "../costs.js";
import { placeByEjecting } from "./eject.js";
import type { Layout } from "./layout.js";
import type { Prices } from "./prices.js";
import { NOWHERE, type Web } from "./webs.js";

/** How many segments ejecting may look at: for each web, and besides. */
const EFFORT_PER_WEB = 200;
const LEAST_EFFORT = 200_000;
/** A few webs have few layouts, and the search would only go through them again. */
const EFFORT_PER_PAIR = 20;

/**
 * Places as many webs as it can.
 *
 * @param webs In order of start.
 */
export function colour(webs: readonly Web[], layout: Layout): void {
  if (layout.prices) placeByPrice(webs, layout, layout.prices);
  else placeByFirstFit(webs, layout);
  const leastEffort = Math.min(LEAST_EFFORT, EFFORT_PER_PAIR * webs.length ** 2);
  if (webs.some(({ origin }) => origin === NOWHERE))
    placeByEjecting(layout, webs, (layout.prices ? 0 : leastEffort) + EFFORT_PER_WEB * webs.length);
}

/** First those that cross blocks, the widest, and those with the most to lose. */
export function placeByPrice(webs: readonly Web[], layout: Layout, prices: Prices): void {
  for (const web of webs) web.weight = prices.regretOf(web) + (web.isGlobal ? Cost.CHANCE_OF_NO_PLACE * web.cost : 0);
  const awkward = webs.filter(({ isGlobal, lanes, weight }) => isGlobal || lanes.length > 1 || weight > 0);
  awkward.sort(
    (a, b) => Number(b.isGlobal) - Number(a.isGlobal) || b.lanes.length - a.lanes.length || b.weight - a.weight,
  );
  placeInTurn(awkward, layout);
  placeInTurn(webs, layout);
}

/**
 * In the order of definition, first fit is optimal for single registers in one block. Tuples and long lives are what it
 * cannot undo, so those go first, and before them arguments and results.
 */
function placeByFirstFit(webs: readonly Web[], layout: Layout): void {
  for (const web of webs) {
    web.hints?.sort((a, b) => b.weight - a.weight);
    web.weight = web.hints?.reduce((sum, { isFixed, weight }) => (isFixed ? sum + weight : sum), 0) ?? 0;
    if (web.hasFlight) layout.put(web, layout.find(web));
  }
  for (const web of webs.filter(({ weight }) => weight > 0).sort((a, b) => b.weight - a.weight))
    if (web.origin === NOWHERE) layout.put(web, layout.findHinted(web, true));
  const lengthOf = ({ isGlobal, start, end }: Web): number => (isGlobal ? end - start : 0);
  const awkward = webs.filter((web) => web.lanes.length > 1 || lengthOf(web) > 0);
  placeInTurn(
    awkward.sort((a, b) => b.lanes.length - a.lanes.length || lengthOf(b) - lengthOf(a)),
    layout,
  );
  placeInTurn(webs, layout);
}

function placeInTurn(webs: readonly Web[], layout: Layout): void {
  for (const web of webs) if (web.origin === NOWHERE) layout.put(web, layout.find(web));
}
