import type { Block } from "../ir/block.js";
import type { Merge } from "./merges.js";

/**
 * The handlers of an interpreter that ends each of them with a computed goto. No edge between them can hold code, so a
 * variable's PHIs in all of them must have one register. They then need no more room than a single PHI does.
 */
export class Dispatch {
  private readonly handlers = new Set<Block>();
  /** By PHI lane, the first with the same inputs in any handler. */
  private readonly twins = new Map<number, number>();

  /** The handlers are the joins that only rigid edges lead to, as long as they all have the same predecessors. */
  constructor(
    blocks: readonly Block[],
    isRigid: (from: Block, to: Block) => boolean,
    mergesOf: (block: Block) => readonly Merge[],
  ) {
    const joins = blocks.filter(
      (block) =>
        block.predecessors.length > 1 &&
        block.label.includes("address-taken") &&
        block.predecessors.every((from) => isRigid(from, block)),
    );
    const dispatchers = new Set(joins[0]?.predecessors);
    const isHandler = ({ predecessors }: Block): boolean =>
      predecessors.length === dispatchers.size && predecessors.every((from) => dispatchers.has(from));
    const firsts = new Map<string, number>();
    for (const block of joins.filter(isHandler)) {
      this.handlers.add(block);
      const edges = new Map(block.predecessors.map((from, edge) => [from, edge]));
      const seen = new Set<string>();
      for (const { value, inputs } of mergesOf(block)) {
        const key = Array.from(dispatchers, (from) => inputs[edges.get(from) ?? 0]).join();
        if (seen.has(key) || inputs.every((input) => input < 0)) continue;
        seen.add(key);
        firsts.set(key, firsts.get(key) ?? value);
        this.twins.set(value, firsts.get(key) ?? value);
      }
    }
  }

  isHandler(block: Block): boolean {
    return this.handlers.has(block);
  }

  twinOf(value: number): number {
    return this.twins.get(value) ?? value;
  }
}
