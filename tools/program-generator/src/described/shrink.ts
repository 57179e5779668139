import type { Source, SourceBlock } from "./source.js";

/**
 * Takes statements, PHIs and branches out of a function for as long as `fails` holds. One that reads what is no
 * longer defined cannot be built, and so fails in another way.
 */
export function shrinkSource(source: Source, fails: (source: Source) => boolean): Source {
  let smallest = source;
  for (let improved = true; improved; ) {
    improved = false;
    for (let at = smallest.blocks.length - 1; at >= 0; at--) {
      const attempt = (change: Partial<SourceBlock>): void => {
        const candidate = { ...smallest, blocks: smallest.blocks.with(at, { ...smallest.blocks[at], ...change }) };
        if (!fails(candidate)) return;
        smallest = candidate;
        improved = true;
      };
      for (const key of ["exits", "body", "phis"] as const) {
        // A block that does not go on needs its return, and one that jumps back its branch.
        if (key === "exits" && (smallest.blocks[at].next ?? 0) <= at) continue;
        for (let index = smallest.blocks[at][key].length - 1; index >= 0; index--)
          attempt({ [key]: smallest.blocks[at][key].toSpliced(index, 1) });
      }
    }
  }
  return smallest;
}
