import type { Block, FunctionTable, Instruction } from "@ssara/mir-ir/internal";

/** Where a use takes place: before an instruction, or for a PHI at the end of a predecessor. */
export interface Place {
  readonly block: Block;
  readonly position: Instruction | undefined;
}

/** The instruction before which the use in a row of the table takes place: for a bundle its head, for a PHI none. */
export function positionOf({ rows, instrs }: FunctionTable, row: number): Instruction | undefined {
  let position = instrs[rows.owners[row]] as Instruction;
  if (position.isPhi) return undefined;
  while (position.bundled && position.previous) position = position.previous;
  return position;
}
