import type { Block, Instruction, Mention } from "@ssara/mir-ir";

/** Where a use takes place: before an instruction, or for a PHI at the end of a predecessor. */
export interface Place {
  readonly block: Block;
  readonly position: Instruction | undefined;
}

/** The place of a use, which for a bundle is before its head. */
export function placeOf({ instr, index }: Mention): Place {
  const source = instr.isPhi ? instr.operands[index + 1] : undefined;
  if (source?.kind === "block") return { block: source.block, position: undefined };
  if (!instr.block) throw new RangeError("the user is in no block");
  let position = instr;
  while (position.bundled && position.previous) position = position.previous;
  return { block: instr.block, position };
}
