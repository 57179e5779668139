import { registersUpTo, type UnitPool } from "../units.js";
import type { Timeline } from "./timeline.js";
import { NOWHERE, type Web, type WebSet } from "./webs.js";

/** The webs of one bank while they are being placed. Each web's `origin` says where it is. */
export class Layout {
  readonly timeline: Timeline;
  /** The most registers that a placed web has reached. */
  registers = 0;

  /**
   * @param limit Units above this many registers are not counted.
   * @param goal Units up to this many registers cost nothing.
   */
  constructor(
    readonly set: WebSet,
    readonly pool: UnitPool,
    readonly fixed: Timeline,
    private readonly limit: number,
    readonly goal: number,
  ) {
    this.timeline = fixed.clone();
  }

  /** How many registers the function uses if the web is there. */
  countAt(web: Web, origin: number): number {
    const count = registersUpTo(this.pool.bank, origin + web.low + web.lanes.length - 1);
    return count > this.limit ? 0 : count;
  }

  /** A free place that a hint asks for, else the first free one, else NOWHERE. */
  find(web: Web, fromTop: boolean): number {
    const { set, timeline } = this;
    const candidates = set.originsFor(web.constraints);
    const { hints } = web;
    for (let at = 0; hints && at < hints.length; at++) {
      const { value, partner, unit } = hints[at];
      const wished = partner < 0 ? unit : (set.webOf[partner]?.origin ?? NOWHERE) + set.offsets[partner];
      const origin = wished - set.offsets[value];
      const isCheap = partner < 0 || this.countAt(web, origin) <= Math.max(this.goal, this.registers);
      if (isCheap && candidates.includes(origin) && fits(timeline, web, origin)) return origin;
    }
    for (let at = candidates.length - 1; fromTop && at >= 0; at--) {
      const count = this.countAt(web, candidates[at]);
      if (count > 0 && count <= this.goal && fits(timeline, web, candidates[at])) return candidates[at];
    }
    for (let at = 0; at < candidates.length; at++) if (fits(timeline, web, candidates[at])) return candidates[at];
    return NOWHERE;
  }

  /** Moves the web to a free place, or with NOWHERE to none. */
  put(web: Web, origin: number): void {
    if (web.origin !== NOWHERE) this.toggle(web);
    web.origin = origin;
    if (origin === NOWHERE) return;
    this.toggle(web);
    this.registers = Math.max(this.registers, this.countAt(web, origin));
  }

  private toggle({ lanes, low, origin }: Web): void {
    for (let at = 0; at < lanes.length; at++) this.timeline.toggle(origin + low + at, lanes[at]);
  }
}

export function fits(timeline: Timeline, { lanes, low }: Web, origin: number): boolean {
  for (let at = 0; at < lanes.length; at++) if (!timeline.isFree(origin + low + at, lanes[at])) return false;
  return true;
}
