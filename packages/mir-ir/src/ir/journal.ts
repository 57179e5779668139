import type { Instruction } from "./instruction.js";

/**
 * One page of the edits to a function's code. The function holds only the last page, and each table the first that it
 * has not read, so the pages that all have read are garbage.
 */
export interface Journal {
  /** An instruction that was added or changed, or the id of one that was removed. */
  readonly edits: (Instruction | number)[];
  next: Journal | undefined;
}
