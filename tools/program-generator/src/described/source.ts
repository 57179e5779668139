import type { FixedRegister, Hardware, Operation, RegisterClass } from "./hardware.js";

/** A variable, or some of its lanes. */
export interface Place {
  readonly variable: number;
  readonly first: number;
  readonly lanes: number;
}

export interface Run {
  readonly kind: "run";
  readonly operation: Operation;
  readonly defs: readonly Place[];
  readonly uses: readonly Place[];
  readonly immediate: number;
  /** The inputs after the immediate. */
  readonly rest: readonly Place[];
  /** What goes to the operation's fixed inputs and stack arguments first, and where its fixed results go afterwards. */
  readonly reads: readonly Place[];
  readonly writes: readonly Place[];
  /** Where a branch goes. */
  readonly destination: number;
}

export type SourceStatement =
  | Run
  | { readonly kind: "copy"; readonly to: Place; readonly from: Place }
  | { readonly kind: "zero"; readonly to: Place };

export interface Phi {
  readonly variable: number;
  /** By predecessor. */
  readonly inputs: Map<number, Place>;
}

export interface SourceBlock {
  readonly phis: readonly Phi[];
  readonly body: SourceStatement[];
  /** Its branches, or its return. */
  readonly exits: readonly Run[];
  /** Where it goes if none of those leaves it. */
  readonly next: number | undefined;
}

/** A function as a compiler would have it before allocation, as plain data. */
export interface Source {
  readonly hardware: Hardware;
  /** By variable, its class. */
  readonly variables: readonly RegisterClass[];
  /** The first variables arrive in these. */
  readonly parameters: readonly FixedRegister[];
  readonly blocks: readonly SourceBlock[];
}
