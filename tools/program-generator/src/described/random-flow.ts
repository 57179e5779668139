import type { Random } from "../random.js";
import { span } from "./hardware.js";

/** The edges out of one block. */
export interface Exits {
  readonly branches: readonly number[];
  /** None for a block that returns. */
  readonly next: number | undefined;
}

/** Any graph at all: with irreducible loops, loops through the entry, two edges to one block, and unreachable blocks. */
export function randomFlow(random: Random, count: number): Exits[] {
  return span(0, count).map((block) => {
    if (block === count - 1 || (block > 0 && random.chance(0.03))) return { branches: [], next: undefined };
    const near = (): number => Math.max(0, Math.min(count - 1, block - 2 + random.below(6)));
    const branches = span(0, random.pick([0, 1, 1, 1, 1, 2])).map(() =>
      random.chance(0.7) ? near() : random.below(count),
    );
    // Each cycle has a branch in it, which lets an interpreter count its way out.
    const lowest = branches.length > 0 ? 0 : block + 1;
    return { branches, next: random.chance(0.75) ? block + 1 : Math.max(lowest, near()) };
  });
}

export function predecessorsIn(flow: readonly Exits[]): number[][] {
  const predecessors = flow.map((): number[] => []);
  flow.forEach(({ branches, next }, block) => {
    for (const to of new Set(next === undefined ? branches : [...branches, next])) predecessors[to].push(block);
  });
  return predecessors;
}

/** By block, those that every path to it passes, itself among them. An unreachable block has only itself. */
export function dominatorsIn(predecessors: readonly (readonly number[])[]): Set<number>[] {
  const sets: (Set<number> | undefined)[] = predecessors.map((_, block) => (block === 0 ? new Set([0]) : undefined));
  for (let changed = true; changed; ) {
    changed = false;
    for (let block = 1; block < sets.length; block++) {
      const [first, ...others] = predecessors[block].flatMap((from) => sets[from] ?? []);
      if (!first) continue;
      const common = new Set([...first].filter((each) => others.every((other) => other.has(each)))).add(block);
      changed ||= common.size !== sets[block]?.size;
      sets[block] = common;
    }
  }
  return sets.map((set, block) => set ?? new Set([block]));
}
