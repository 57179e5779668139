import type { ListedBlock, ListedValue, Listing } from "./listing.js";

export interface NextUse {
  readonly row: number;
  /** In instructions, along the shortest path. */
  readonly distance: number;
}

export interface LiveValue {
  readonly value: ListedValue;
  /** The row of the nearest definition that reaches the point. */
  readonly definition: number | undefined;
  readonly nextUse: NextUse | undefined;
}

/** The first index in `0..length` at which `isPast` holds, given that it holds from there on. */
export function firstWhere(length: number, isPast: (index: number) => boolean): number {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >> 1;
    if (isPast(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function countBelow(sorted: readonly number[], bound: number): number {
  return firstWhere(sorted.length, (index) => sorted[index] >= bound);
}

export function blockAt({ blocks }: Pick<Listing, "blocks">, row: number): ListedBlock {
  return blocks[firstWhere(blocks.length, (index) => blocks[index].end > row)];
}

function isLiveAt({ live }: ListedValue, row: number): boolean {
  return countBelow(live, row + 1) % 2 === 1;
}

/** A bank's values that are live at a row. Those used furthest away, which cost least to be without, come first. */
export function liveValuesAt(listing: Listing, row: number, bank: string): LiveValue[] {
  return listing.values
    .filter((value) => value.bank === bank && isLiveAt(value, row))
    .map((value) => ({ value, definition: definitionOf(listing, value, row), nextUse: nextUseOf(listing, value, row) }))
    .sort((a, b) => (b.nextUse?.distance ?? 0) - (a.nextUse?.distance ?? 0));
}

function definitionOf(listing: Listing, { defs }: ListedValue, row: number): number | undefined {
  if (defs.length < 2) return defs[0];
  const lastBetween = (start: number, end: number): number | undefined => {
    const def = defs[countBelow(defs, end) - 1];
    return def >= start ? def : undefined;
  };
  const home = blockAt(listing, row);
  let found = lastBetween(home.start, row);
  // A set's iterator also visits what is added meanwhile, which makes this a breadth-first search.
  const reached = new Set(home.predecessors);
  for (const index of reached) {
    const { start, end, predecessors } = listing.blocks[index];
    found ??= lastBetween(start, end);
    if (found !== undefined) break;
    for (const predecessor of predecessors) reached.add(predecessor);
  }
  return found;
}

/** Dijkstra's search, through the blocks that the value is live into. */
function nextUseOf(listing: Listing, value: ListedValue, row: number): NextUse | undefined {
  const useFrom = (start: number): number => value.uses[countBelow(value.uses, start)] ?? Infinity;
  const home = blockAt(listing, row);
  const frontier = [{ block: home, from: Math.max(row, home.start + 1), distance: 0 }];
  const visited = new Set<number>();
  let best: NextUse | undefined;
  for (let visit = frontier.pop(); visit && visit.distance < (best?.distance ?? Infinity); visit = frontier.pop()) {
    const { block, from } = visit;
    if (visited.has(from)) continue;
    visited.add(from);
    const use = useFrom(from);
    const distance = visit.distance + Math.min(use, block.end) - from;
    if (use < block.end) {
      if (distance < (best?.distance ?? Infinity)) best = { row: use, distance };
      continue;
    }
    for (const index of block.successors) {
      const next = listing.blocks[index];
      if (!isLiveAt(value, next.start) && useFrom(next.start) > next.start + next.phis) continue;
      const place = firstWhere(frontier.length, (at) => frontier[at].distance < distance);
      frontier.splice(place, 0, { block: next, from: next.start + 1, distance });
    }
  }
  return best;
}
