import type { Holder } from "./model.js";

/**
 * The input's code as plain data, which the page embeds. It is a list of rows: each block's label, then its
 * instructions. "At a row" means just before that instruction, or on entry to that block.
 */
export interface Listing {
  readonly text: readonly string[];
  /** By row, the line in the MIR file, or 0. */
  readonly lines: readonly number[];
  /** By row, an index in `sources`, or -1 without debug information. A row without a location has the nearest one. */
  readonly sourceOf: readonly number[];
  readonly sources: readonly SourceLine[];
  /** The function's source, and for each of `sources` its row there. */
  readonly outline: readonly OutlineRow[];
  readonly outlineOf: readonly number[];
  readonly blocks: readonly ListedBlock[];
  readonly loops: readonly ListedLoop[];
  readonly values: readonly ListedValue[];
  readonly holders: readonly ListedHolder[];
  /** By bank name and row, the registers that the input's live values need. */
  readonly pressure: Readonly<Record<string, readonly number[]>>;
  /** The same for the physical registers that are live there after allocation. */
  readonly occupied: Readonly<Record<string, readonly number[]>>;
  /** By row, the cycles of the instruction and of those that allocation added beside it. */
  readonly cycles: readonly number[];
}

/** The part that is known before allocation. */
export type InputListing = Omit<Listing, "occupied" | "cycles">;

export interface SourceLine {
  /** `file:line:column`. */
  readonly location: string;
  /** The line itself, if the source is to be had. */
  readonly text?: string;
  /** For inlined code, the location of the outermost call. */
  readonly calledFrom?: string;
}

/** A line of source. The lines that are inlined into it follow it. */
export interface OutlineRow {
  readonly file: string;
  readonly line: number;
  readonly text: string;
  /** How deep it is inlined. */
  readonly depth: number;
  /** The function that it is in. */
  readonly routine: string;
  /** The row of its call, or -1. */
  readonly parent: number;
}

export type ListedHolder = Omit<Holder, "registers">;

export interface ListedLoop {
  /** The row that stands for it in the source. */
  readonly row: number;
  /** The index of its first block. */
  readonly header: number;
  /** The index of the loop around it, or -1. */
  readonly parent: number;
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
  /** The index of its innermost loop, or -1. */
  readonly loop: number;
  readonly depth: number;
  readonly weight: number;
}

/** One life of adjacent lanes of a virtual register, which are written, read and live at the same rows. */
export interface ListedValue {
  readonly name: string;
  /** The source variable that debug information says it holds. */
  readonly variable?: string;
  /** An index in the list of holders. */
  readonly holder: number;
  readonly bank: string;
  readonly registers: number;
  /** Ascending bounds: it is live from the first up to the second, from the third up to the fourth, and so on. */
  readonly live: readonly number[];
  /** Ascending rows. */
  readonly defs: readonly number[];
  readonly uses: readonly number[];
}
