import { registersUpTo } from "@ssara/mir-ir/internal";
import type { Layout } from "./layout.js";
import type { Repulsion } from "./partners.js";
import type { Web } from "./webs.js";

/**
 * Moves single registers to free places where they clash with fewer of their partners. All webs keep a place, so this
 * adds no move to the code.
 *
 * @param webs All placed, in order of start.
 */
export function spreadApart(webs: readonly Web[], layout: Layout, repulsions: readonly Repulsion[]): void {
  if (repulsions.length === 0) return;
  const { set, pool } = layout;
  const byWeb = new Map<Web | undefined, Repulsion[]>();
  for (const repulsion of repulsions) {
    const web = set.webOf[repulsion.value];
    if (web !== set.webOf[repulsion.partner] && !byWeb.get(web)?.push(repulsion)) byWeb.set(web, [repulsion]);
  }
  const isMovable = ({ hints, lanes }: Web): boolean => !hints && lanes.length <= pool.bank.unitsPerRegister;
  const open = new Set<Web | undefined>(webs.filter((web) => isMovable(web) && byWeb.has(web)));
  for (const web of webs) {
    if (!open.delete(web)) continue;
    // A partner that has yet to choose will give way itself.
    const settled = byWeb.get(web)?.filter(({ partner }) => !open.has(set.webOf[partner])) ?? [];
    if (settled.length > 0) moveApart(web, layout, settled);
  }
}

function moveApart(web: Web, layout: Layout, repulsions: readonly Repulsion[]): void {
  const { set, timeline, pool } = layout;
  const { low, lanes, origins } = web;
  const clashes = new Array<number>(repulsions.reduce((most, { period }) => Math.max(most, period), 1)).fill(0);
  for (const { value, partner, period, weight } of repulsions) {
    const number = registersUpTo(pool.bank, set.unitOf(partner) - set.offsets[value]);
    for (let at = number & (period - 1); at < clashes.length; at += period) clashes[at] += weight;
  }
  const clashesAt = (origin: number): number => clashes[registersUpTo(pool.bank, origin) & (clashes.length - 1)];
  const fewest = Math.min(...clashes);
  let best = web.origin;
  for (let at = 0; clashesAt(best) > fewest; at++) {
    at = timeline.firstLikely(origins.units, at, low, lanes);
    if (at < 0) break;
    const origin = origins.units[at];
    if (clashesAt(origin) < clashesAt(best) && timeline.areFree(origin + low, lanes)) best = origin;
  }
  layout.put(web, best);
}
