/** A register file. */
export interface BankDescription {
  /** Its smallest registers, in the order in which to hand them out. Wider ones are aliases. */
  readonly registers: readonly string[];
  /** The size of each, in bits. */
  readonly bits: number;
}

/**
 * What the allocator must know an instruction to be, and the operands that this implies.
 *
 * | role | `defs` | `uses` | meaning |
 * | --- | --- | --- | --- |
 * | `copy` | class | class | A move. It may cross banks. |
 * | `swap` | class, class | class, class | Each definition gets the use at its position. The uses are the definitions, reversed. |
 * | `spill` | | class, `slot` | A store to a spill slot. |
 * | `reload` | class | `slot` | A load from one. |
 * | `jump` | | `block` | An unconditional branch. |
 * | `branch` | any | any, with a `block` | A conditional branch. |
 * | `return` | | any | Leaves the function. |
 * | `call` | any | any | Calls another function. |
 */
export type Role = "copy" | "swap" | "spill" | "reload" | "jump" | "branch" | "return" | "call";

/** One opcode. */
export interface InstructionDescription {
  /** The class of each register that it writes. */
  readonly defs?: readonly string[];
  /** For each input, a class, or `imm` for an integer, `block` for a block, or `slot` for a spill slot. */
  readonly uses?: readonly string[];
  /** What it is to the allocator, if anything. */
  readonly role?: Role;
  /** Whether its results follow from its inputs and it does nothing else, so that it may be run again in place of a reload. */
  readonly pure?: boolean;
  /** Pairs of a position in `defs` and one in `uses` that must be one register. */
  readonly ties?: readonly (readonly [def: number, use: number])[];
  /** Positions in `defs` that are written before the inputs are read. */
  readonly earlyClobbers?: readonly number[];
  /** Physical registers that it reads without naming them, such as flags or arguments. */
  readonly reads?: readonly string[];
  /** Physical registers that it writes without naming them. */
  readonly writes?: readonly string[];
  /** Physical registers that hold nothing of use after it. */
  readonly clobbers?: readonly string[];
}

/** A machine, as plain data. */
export interface TargetDescription {
  /** For messages. */
  readonly name: string;
  /** The register files, by name. */
  readonly banks: Readonly<Record<string, BankDescription>>;
  /** More names for registers: each is one register of a bank, or several that follow each other there. */
  readonly aliases?: Readonly<Record<string, readonly string[]>>;
  /** Registers in no bank, such as flags. Their values are kept from harm, but they are never handed out. */
  readonly special?: readonly string[];
  /** Registers that the allocator leaves alone, such as a stack pointer. */
  readonly reserved?: readonly string[];
  /** Reserved registers that always read the same, such as a zero register. */
  readonly constant?: readonly string[];
  /** Sets of registers of one bank and size, by name. */
  readonly classes: Readonly<Record<string, readonly string[]>>;
  /** The opcodes. There must be a `jump`, and for each bank a `copy`, a `spill` and a `reload` that take any one of its registers. */
  readonly instructions: Readonly<Record<string, InstructionDescription>>;
}
