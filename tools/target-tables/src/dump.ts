import { askLlvm } from "./llvm-program.js";

export interface DumpedRegister {
  readonly name: string;
  /** LLVM's register units: two registers alias exactly when they share one. */
  readonly units: readonly number[];
  readonly encoding: number;
  readonly constant: boolean;
}

export interface DumpedClass {
  readonly name: string;
  readonly bits: number;
  readonly spillSize: number;
  readonly spillAlignment: number;
  readonly allocatable: boolean;
  readonly targetFlags: number;
  readonly registers: readonly string[];
  /** For each index that every register has, the class of those subregisters, or "" if no class holds them. */
  readonly subregClasses: Readonly<Record<string, string>>;
}

export interface DumpedOperand {
  /** The class in each of the subtargets asked for, or "". */
  readonly classes: readonly string[];
  readonly type: number;
  readonly tiedTo: number;
  readonly earlyClobber: boolean;
}

export interface DumpedOpcode {
  readonly name: string;
  /** 64 bits, in decimal. */
  readonly flags: string;
  /** 64 bits, in decimal. */
  readonly targetFlags: string;
  readonly defs: number;
  readonly operands: readonly DumpedOperand[];
  readonly implicitDefs: readonly string[];
  readonly implicitUses: readonly string[];
}

export interface DumpedCommute {
  readonly name: string;
  /** The opcode that it gets. */
  readonly commuted: string;
  /** For each explicit operand afterwards, its index before, or -1 if LLVM made it anew. */
  readonly sources: readonly number[];
}

/** Two operands that LLVM can exchange. */
export interface DumpedExchange {
  readonly name: string;
  readonly operands: readonly [number, number];
  /** By the value of a last immediate operand, or alone if there is none: the new opcode and immediate, if it can. */
  readonly results: readonly (readonly [opcode: string, immediate: number] | null)[];
}

/** An instruction after LLVM has folded a slot into one of its operands. Each immediate was its own index. */
export interface DumpedFold {
  readonly name: string;
  readonly operand: number;
  readonly folded: string;
  /** The least that the slot must have, in bytes. */
  readonly alignment: number;
  /** Whether LLVM also folds it when it optimizes for speed. */
  readonly isFast: boolean;
  /** As in {@link DumpedCommute}. */
  readonly sources: readonly number[];
  /** For each explicit operand afterwards, its value if it is an immediate. */
  readonly immediates: readonly (number | null)[];
}

/** What `dump-target.cpp` prints. */
export interface Dump {
  readonly llvmVersion: string;
  /** The bit of {@link DumpedOpcode.flags} for each of LLVM's `MCID` names. */
  readonly flagBits: Readonly<Record<string, number>>;
  readonly registers: readonly DumpedRegister[];
  readonly classes: readonly DumpedClass[];
  readonly subregIndices: readonly { readonly name: string; readonly offset: number; readonly bits: number }[];
  readonly masks: readonly { readonly name: string; readonly preserved: readonly string[] }[];
  readonly opcodes: readonly DumpedOpcode[];
  /** A machine with memory operands has exchanges and folds. Any other has commutes, once for each subtarget. */
  readonly forms: {
    readonly commutes: readonly DumpedCommute[];
    readonly exchanges: readonly DumpedExchange[];
    readonly folds: readonly DumpedFold[];
  };
  /** The features that each processor implies directly. */
  readonly processors: Readonly<Record<string, readonly string[]>>;
  /** The features that each feature implies directly. */
  readonly features: Readonly<Record<string, readonly string[]>>;
}

/** Builds the C++ program and asks it about a triple. Each of `subtargets` is `CPU:FEATURES`. */
export function dumpTarget(triple: string, subtargets: readonly string[]): Dump {
  return askLlvm("dump-target", [triple, ...subtargets]) as Dump;
}
