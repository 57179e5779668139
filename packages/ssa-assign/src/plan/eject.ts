import type { Layout } from "./layout.js";
import { firstEndingFrom, type Segments } from "./lifetimes.js";
import type { Timeline } from "./timeline.js";
import { NOWHERE, type Web } from "./webs.js";

/** What is in one unit over time. `owners` has one entry for each segment. */
interface Column {
  readonly segments: Segments;
  readonly owners: Web[];
}

/** A web that would have to eject more than this many others is not worth placing there. */
const MOST_EJECTED = 48;

/**
 * Finds places for the webs that first fit left out, by ejecting others and placing those anew. A web grows heavier
 * each time that it is left without a place, so the search does not circle, and what stays out in the end is cheap.
 *
 * @param effort About how many segments it may look at.
 */
export function placeByEjecting(layout: Layout, webs: readonly Web[], effort: number): void {
  new Ejector(layout, webs).run(effort);
}

class Ejector {
  private readonly columns: Column[];
  private readonly fixed: Timeline;
  private readonly waiting: Web[] = [];
  /** The moves since the best layout so far, each with the origin that it replaced. */
  private undo: [Web, number][] = [];
  private spent = 0;
  private stamp = 0;

  constructor(
    private readonly layout: Layout,
    webs: readonly Web[],
  ) {
    this.fixed = layout.fixedOnly();
    this.columns = Array.from(layout.pool.ranks, () => ({ segments: [], owners: [] }));
    for (const web of webs) {
      web.weight = web.cost;
      if (web.origin === NOWHERE) this.waiting.push(web);
      else this.list(web, true);
    }
  }

  run(effort: number): void {
    const { waiting, layout } = this;
    let cost = waiting.reduce((sum, web) => sum + web.cost, 0);
    let best = cost;
    for (let next = 0; next < waiting.length && this.spent < effort; next++) {
      const web = waiting[next];
      const origin = this.cheapestOrigin(web);
      if (origin === NOWHERE) continue;
      const ejected: Web[] = [];
      this.weighConflicts(web, origin, Infinity, ejected);
      for (const other of ejected) this.move(other, NOWHERE);
      this.move(web, origin);
      cost -= web.cost;
      for (const other of ejected.sort((a, b) => b.weight - a.weight)) {
        this.spent += layout.pool.units.length;
        this.move(other, layout.find(other));
        if (other.origin !== NOWHERE) continue;
        other.weight += other.cost;
        cost += other.cost;
        waiting.push(other);
      }
      web.weight += web.cost;
      if (cost >= best) continue;
      best = cost;
      this.undo = [];
    }
    for (const [web, origin] of this.undo.reverse()) layout.put(web, origin);
  }

  private cheapestOrigin(web: Web): number {
    const { fixed } = this;
    let best = NOWHERE;
    let least = Infinity;
    for (const origin of web.origins.units) {
      const weight = this.weighConflicts(web, origin, least, undefined);
      if (weight >= least || !fixed.areFree(origin + web.low, web.lanes)) continue;
      best = origin;
      least = weight;
    }
    return best;
  }

  /** Stops counting at `enough`. */
  private weighConflicts(web: Web, origin: number, enough: number, found: Web[] | undefined): number {
    const stamp = ++this.stamp;
    let weight = 0;
    let count = 0;
    for (let lane = 0; lane < web.lanes.length; lane++) {
      const wanted = web.lanes[lane];
      const { segments, owners } = this.columns[origin + web.low + lane];
      for (let at = 0; at < wanted.length; at += 2) {
        this.spent++;
        for (
          let index = firstEndingFrom(segments, wanted[at]);
          index < segments.length && segments[index] <= wanted[at + 1];
          index += 2
        ) {
          const owner = owners[index >> 1];
          this.spent++;
          if (owner.seenAt === stamp) continue;
          owner.seenAt = stamp;
          weight += owner.weight;
          found?.push(owner);
          if (weight >= enough || ++count > MOST_EJECTED) return Infinity;
        }
      }
    }
    return weight;
  }

  private move(web: Web, origin: number): void {
    this.undo.push([web, web.origin]);
    if (web.origin !== NOWHERE) this.list(web, false);
    this.layout.put(web, origin);
    if (origin !== NOWHERE) this.list(web, true);
  }

  /** Enters the web in its units' columns, or takes it out. */
  private list(web: Web, isAdded: boolean): void {
    web.lanes.forEach((own, lane) => {
      const { segments, owners } = this.columns[web.origin + web.low + lane];
      for (let at = 0; at < own.length; at += 2) {
        const index = firstEndingFrom(segments, own[at]);
        if (!isAdded) {
          segments.splice(index, 2);
          owners.splice(index >> 1, 1);
        } else if (index === segments.length) {
          segments.push(own[at], own[at + 1]);
          owners.push(web);
        } else {
          segments.splice(index, 0, own[at], own[at + 1]);
          owners.splice(index >> 1, 0, web);
        }
      }
    });
  }
}
