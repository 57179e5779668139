import type { Block, Instruction } from "@ssara/mir-ir";
import type { ScheduleGraph } from "./graph.js";

/** Puts the instructions, which are the last before `end`, into the order given. */
export function rearrange(block: Block, instrs: readonly Instruction[], end: Instruction | undefined): void {
  const bundled = instrs.filter((instr) => instr.bundled);
  for (const instr of instrs) block.insert(instr, end);
  for (const instr of bundled) instr.bundled = true;
}

/** Puts a block's nodes into the order given. */
export function applyOrder(block: Block, { firsts, size }: ScheduleGraph, order: Int32Array): void {
  const instrs: Instruction[] = [];
  for (const node of order) {
    for (let instr = firsts[node]; instr && instr !== firsts[node + 1]; instr = instr.next) instrs.push(instr);
  }
  rearrange(block, instrs, firsts[size]);
}
