import type { Block, Instruction } from "@ssara/mir-ir";
import type { Nodes } from "./graph.js";

/** Puts the instructions, which are the last before `end`, into the order given. */
export function rearrange(block: Block, instrs: readonly Instruction[], end: Instruction | undefined): void {
  const bundled = instrs.filter((instr) => instr.bundled);
  for (const instr of instrs) block.insert(instr, end);
  for (const instr of bundled) instr.bundled = true;
}

/** Puts a block's nodes into the order given. */
export function applyOrder(block: Block, { instrs, end }: Nodes, order: Int32Array): void {
  const all: Instruction[] = [];
  for (const node of order) {
    all.push(instrs[node]);
    for (let next = instrs[node].next; next?.isDebug; next = next.next) all.push(next);
  }
  rearrange(block, all, end);
}
