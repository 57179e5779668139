import type { Block } from "../ir/block.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import { UNDEFINED_VALUE } from "../table/lane-table.js";

/** One lane of a PHI. */
export interface Merge {
  /** The PHI. */
  readonly phi: Instruction;
  /** The value that it defines. */
  readonly value: number;
  /** The value from each of {@link Block.predecessors}, or {@link UNDEFINED_VALUE}. */
  readonly inputs: readonly number[];
}

const NO_MERGES: readonly Merge[] = [];
const NO_SOURCE = -2;

/**
 * The lanes of the block's PHIs for which `live` holds the block's index.
 *
 * @param sources - Room to note, by the index of a predecessor, the first lane of what a PHI takes from there.
 */
export function mergesIn(
  context: FunctionContext,
  block: Block,
  live: Int32Array,
  sources: Int32Array,
): readonly Merge[] {
  if (!block.first?.isPhi) return NO_MERGES;
  const { rows, firstRows, endRows, lanes } = context.get(functionTable);
  const { predecessors } = block;
  const merges: Merge[] = [];
  for (let phi: Instruction | undefined = block.first; phi?.isPhi; phi = phi.next) {
    const result: number = firstRows[phi.id];
    if (result === endRows[phi.id] || rows.indices[result] !== 0)
      throw new FunctionError(context.fn, "a PHI must define a virtual register", phi);
    const base = rows.lanes[result];
    for (const from of predecessors) sources[from.index] = NO_SOURCE;
    for (let row = result + 1; row < endRows[phi.id]; row++) {
      if (lanes.banks[rows.lanes[row]] !== lanes.banks[base] || rows.widths[row] !== rows.widths[result])
        throw new FunctionError(context.fn, "a PHI's inputs must have the bank and the size of its result", phi);
      sources[rows.places[row]] = rows.flags[row] === 0 ? rows.lanes[row] : UNDEFINED_VALUE;
    }
    for (const from of predecessors)
      if (sources[from.index] === NO_SOURCE)
        throw new FunctionError(context.fn, `the PHI has no input from bb.${from.number}`, phi);
    for (let lane = 0; lane < rows.widths[result]; lane++) {
      if (live[base + lane] !== block.index) continue;
      const inputs = new Array<number>(predecessors.length);
      for (let edge = 0; edge < inputs.length; edge++) {
        const source = sources[predecessors[edge].index];
        inputs[edge] = source < 0 ? UNDEFINED_VALUE : lanes.values[source + lane];
      }
      merges.push({ phi, value: base + lane, inputs });
    }
  }
  return merges;
}
