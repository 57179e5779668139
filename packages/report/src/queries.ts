import type { InputListing, ListedBlock, ListedValue, Listing, OutlineRow } from "./listing.js";
import type { Holder, Place } from "./model.js";

export interface NextUse {
  readonly row: number;
  /** In instructions, along the shortest path. Leaving a loop counts as the whole function, since most rounds stay in it. */
  readonly distance: number;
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

export function countBelow(sorted: readonly number[], bound: number): number {
  return firstWhere(sorted.length, (index) => sorted[index] >= bound);
}

export function blockAt({ blocks }: Pick<Listing, "blocks">, row: number): ListedBlock {
  return blocks[firstWhere(blocks.length, (index) => blocks[index].end > row)];
}

export function placeOf(listing: InputListing, row: number): Place {
  const { location, calledFrom } = listing.sources[listing.sourceOf[row]] ?? {};
  return { block: blockAt(listing, row).number, line: listing.lines[row], source: location, calledFrom, row };
}

/** The line of the function itself that a row of the outline is, or is inlined into. */
export function ownLineAbove(outline: readonly OutlineRow[], index: number): OutlineRow {
  let line = outline[index];
  while (line.parent >= 0) line = outline[line.parent];
  return line;
}

export function isLiveAt({ live }: Pick<ListedValue, "live">, row: number): boolean {
  return countBelow(live, row + 1) % 2 === 1;
}

export function valuesLiveAt({ values }: InputListing, row: number, bank: string): ListedValue[] {
  return values.filter((value) => value.bank === bank && isLiveAt(value, row));
}

/** By row, the registers that these values take there. */
export function registersByRow(values: readonly ListedValue[], rowCount: number): number[] {
  const changes = new Float64Array(rowCount + 1);
  for (const { live, registers } of values)
    for (const [at, row] of live.entries()) changes[row] += at % 2 === 0 ? registers : -registers;
  for (let row = 1; row < rowCount; row++) changes[row] += changes[row - 1];
  return Array.from(changes.subarray(0, rowCount));
}

/** Adds up values by holder, the largest first. */
export function holdersAmong({ holders }: InputListing, values: readonly ListedValue[]): Holder[] {
  const sums = new Map<number, number>();
  for (const { holder, registers } of values) sums.set(holder, (sums.get(holder) ?? 0) + registers);
  return [...sums]
    .sort(([first, a], [second, b]) => b - a || first - second)
    .map(([index, registers]) => ({ ...holders[index], registers }));
}

/** Whether the block is in the loop with this index, or in one within it. */
function isInLoop({ loops }: InputListing, block: ListedBlock, loop: number): boolean {
  let inner = block.loop;
  // A loop comes after the one around it.
  while (inner > loop) inner = loops[inner].parent;
  return inner === loop;
}

/** Whether the innermost loop around a row reads the value, or `undefined` outside loops. */
export function isReadInLoop(listing: InputListing, { uses }: ListedValue, row: number): boolean | undefined {
  const { loop } = blockAt(listing, row);
  return loop < 0 ? undefined : uses.some((use) => isInLoop(listing, blockAt(listing, use), loop));
}

/**
 * How often a value would be fetched or stored if it had no register at a row: once for each block of the loop around
 * that reads or writes it. Outside loops, once for each block that reads it.
 */
export function trafficOf(listing: InputListing, { defs, uses }: ListedValue, row: number): number {
  const { loop } = blockAt(listing, row);
  return (loop < 0 ? [uses] : [defs, uses])
    .flatMap((rows) => [...new Set(rows.map((each) => blockAt(listing, each)))])
    .reduce((sum, block) => sum + (isInLoop(listing, block, loop) ? block.weight : 0), 0);
}

export function definitionOf(listing: Listing, { defs }: ListedValue, row: number): number | undefined {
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
export function nextUseOf(listing: Listing, value: ListedValue, row: number): NextUse | undefined {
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
      const onEntry = distance + (isInLoop(listing, next, block.loop) ? 0 : listing.text.length);
      const place = firstWhere(frontier.length, (at) => frontier[at].distance < onEntry);
      frontier.splice(place, 0, { block: next, from: next.start + 1, distance: onEntry });
    }
  }
  return best;
}
