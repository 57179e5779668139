import type { Instruction, VirtualRegister } from "@ssara/mir-ir";
import type { Region } from "./regions.js";

/** The handle of a recomputable register. It stays the same when the register is deleted, and brought back. */
export interface RematRegister {
  /** The register. */
  readonly register: VirtualRegister;
  /** What defines it, in order: one instruction, or one for each part. They are in no block once it is deleted. */
  readonly definitions: readonly Instruction[];
  /** The region of the definitions. */
  readonly region: Region;
  /** For a clone, or a clone of a clone, the function's own register that it repeats. */
  readonly origin: RematRegister | undefined;
}

/**
 * What a new clone is to read in place of each dependency. One that maps to itself is reused, one that maps to an
 * earlier clone is replaced by that, and one without an entry is cloned too, and then gets the entry.
 */
export type DependencyChoices = Map<RematRegister, RematRegister>;

/** Hears of a {@link Rematerializer}'s edits. */
export interface RematListener {
  /** The register's definitions have just been put into the function. It has no users yet. */
  created?(handle: RematRegister): void;
  /** The register has no users left, and its definitions are about to be taken out. */
  willDelete?(handle: RematRegister): void;
  /** An operand is about to be replaced: a user is transferred, or a kill flag or a debug value is put right. */
  willChangeOperand?(instr: Instruction, index: number): void;
}
