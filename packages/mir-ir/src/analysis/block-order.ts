import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Analysis } from "../pass/context.js";

/** The blocks in reverse postorder. */
export interface BlockOrder {
  /** Every block. Those that the entry does not reach come last, each group in its own reverse postorder. */
  readonly blocks: readonly Block[];
  /** By {@link Block.index}, the position in `blocks`. */
  readonly position: Int32Array;
  /** How many blocks the entry reaches. */
  readonly reachable: number;
}

/** Reverse postorder, as near to the layout as it can be. */
export const blockOrder: Analysis<BlockOrder> = {
  name: "block-order",
  graphOnly: true,
  compute: ({ fn }) => computeBlockOrder(fn),
};

export function computeBlockOrder(fn: MachineFunction): BlockOrder {
  const blocks: Block[] = [];
  const seen = new Uint8Array(fn.blocks.length);
  let reachable = 0;
  for (const root of fn.blocks) {
    if (root.mayFallThrough) throw new FunctionError(fn, `only a target can tell the successors of bb.${root.number}`);
    if (seen[root.index]) continue;
    const postorder: Block[] = [];
    const stack: { block: Block; pending: Block[] }[] = [];
    const enter = (block: Block): void => {
      seen[block.index] = 1;
      stack.push({ block, pending: block.successors.toSorted((a, b) => a.index - b.index) });
    };
    for (enter(root); stack.length > 0; ) {
      const { block, pending } = stack[stack.length - 1];
      const next = pending.pop();
      if (!next) {
        postorder.push(block);
        stack.pop();
      } else if (!seen[next.index]) enter(next);
    }
    for (const block of postorder.reverse()) blocks.push(block);
    reachable ||= blocks.length;
  }
  const position = new Int32Array(blocks.length);
  blocks.forEach((block, at) => {
    position[block.index] = at;
  });
  return { blocks, position, reachable };
}
