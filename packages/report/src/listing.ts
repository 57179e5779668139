/**
 * The input's code as plain data, which the page embeds. It is a list of rows: each block's label, then its
 * instructions. "At a row" means just before that instruction, or on entry to that block.
 */
export interface Listing {
  readonly text: readonly string[];
  /** By row, the line in the MIR file, or 0. */
  readonly lines: readonly number[];
  /** By row, an index in `sources`, or -1. */
  readonly sourceOf: readonly number[];
  readonly sources: readonly SourceLine[];
  readonly blocks: readonly ListedBlock[];
  readonly values: readonly ListedValue[];
  /** By bank name and row, the registers that the input's live values need. */
  readonly pressure: Readonly<Record<string, readonly number[]>>;
  /** The same for the physical registers that are live there after allocation. */
  readonly occupied: Readonly<Record<string, readonly number[]>>;
}

export interface SourceLine {
  /** `file:line:column`. */
  readonly location: string;
  /** The line itself, if the source is embedded in the debug information. */
  readonly text?: string;
}

export interface ListedBlock {
  readonly number: number;
  /** The row of its label. */
  readonly start: number;
  /** The row after its last. */
  readonly end: number;
  readonly phis: number;
  /** Indices in the list of blocks. */
  readonly successors: readonly number[];
  readonly predecessors: readonly number[];
  readonly depth: number;
  readonly weight: number;
}

/** Adjacent lanes of one virtual register that are written, read and live at the same rows. */
export interface ListedValue {
  readonly name: string;
  /** The source variable that it holds. */
  readonly variable?: string;
  readonly bank: string;
  readonly registers: number;
  /** Ascending bounds: it is live from the first up to the second, from the third up to the fourth, and so on. */
  readonly live: readonly number[];
  /** Ascending rows. */
  readonly defs: readonly number[];
  readonly uses: readonly number[];
}
