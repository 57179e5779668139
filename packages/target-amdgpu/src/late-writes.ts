import type { Block, Instruction, MachineFunction } from "@ssara/mir-ir";

/** What an instruction is to other waves that share global memory. */
export enum Sharing {
  None = 0,
  /** It may write global memory, or learn of another wave's write, as an atomic load does. */
  Writes = 1,
  /** A fence, a wait or a barrier. */
  Orders = 2,
}

/**
 * Whether no path leads from a write to a fence or a barrier, as in a GEMM, which stores only its result. In such a
 * kernel they make no write visible, so a global load gives the same before them as after them.
 */
export function writesOnlyLate(fn: MachineFunction, sharingOf: (instr: Instruction) => Sharing): boolean {
  const afterWrites = new Set<Block>();
  const ordering: Block[] = [];
  for (const block of fn.blocks) {
    let seen = Sharing.None;
    for (let instr = block.first; instr; instr = instr.next) {
      const sharing = sharingOf(instr);
      if (sharing === Sharing.Orders && seen & Sharing.Writes) return false;
      seen |= sharing;
    }
    if (seen & Sharing.Writes) for (const successor of block.successors) afterWrites.add(successor);
    if (seen & Sharing.Orders) ordering.push(block);
  }
  for (const block of afterWrites) for (const successor of block.successors) afterWrites.add(successor);
  return !ordering.some((block) => afterWrites.has(block));
}
