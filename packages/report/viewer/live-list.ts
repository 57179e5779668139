// The rows of "Live here", and their order.
import type { ListedValue, Listing } from "../src/listing.js";
import { isLiveAt, trafficOf } from "../src/queries.js";
import type { Choice, Position } from "./cursor.js";

/** A holder or a value, with what of it is live at the cursor. */
export interface Entry extends Choice {
  readonly live: readonly ListedValue[];
}

export interface Group extends Entry {
  readonly parts: readonly Entry[];
}

export function sizeOf(values: readonly ListedValue[]): number {
  return values.reduce((sum, { registers }) => sum + registers, 0);
}

/**
 * The live holders with their values, the cheapest to do without first. The user's choice is listed even where it is
 * not live.
 *
 * @param kept Rows that stay where they are, because the pointer is on one of them. New ones come after them.
 */
export function groupsAt(listing: Listing, { row, bank, choice }: Position, kept: readonly Group[]): Group[] {
  const rankOf = new Map(kept.map(({ holder }, rank) => [holder, rank]));
  const partRankOf = new Map(kept.flatMap(({ parts }) => parts.map(({ value }, rank) => [value, rank])));
  const parts = new Map<number, Entry[]>([...kept, ...(choice ? [choice] : [])].map(({ holder }) => [holder, []]));
  const traffic = new Map<ListedValue, number>();
  listing.values.forEach((each, value) => {
    const isLive = each.bank === bank && isLiveAt(each, row);
    if (!isLive && value !== choice?.value && !partRankOf.has(value)) return;
    traffic.set(each, each.registers * trafficOf(listing, each, row));
    const own = parts.get(each.holder) ?? [];
    parts.set(each.holder, own);
    own.push({ holder: each.holder, value, live: isLive ? [each] : [] });
  });

  const costOf = ({ live }: Entry): number =>
    live.length === 0 ? -1 : live.reduce((sum, value) => sum + (traffic.get(value) ?? 0), 0) / sizeOf(live);
  const placeOf = ({ holder, value }: Entry): number =>
    (value === undefined ? rankOf.get(holder) : partRankOf.get(value)) ?? listing.values.length;
  const inOrder = (a: Entry, b: Entry): number =>
    placeOf(a) - placeOf(b) || costOf(a) - costOf(b) || sizeOf(b.live) - sizeOf(a.live) || a.holder - b.holder;
  const chosenRank = rankOf.get(choice?.holder ?? -1) ?? 0;
  return [...parts]
    .map(([holder, own]): Group => {
      // A new value above the chosen row would push that down.
      const isAbove = (rankOf.get(holder) ?? Infinity) < chosenRank;
      const listed = own.filter(({ value }) => !isAbove || partRankOf.has(value));
      return { holder, live: own.flatMap(({ live }) => live), parts: listed.sort(inOrder) };
    })
    .sort(inOrder);
}
