/** A register file. */
export interface BankDescription {
  /** Its smallest registers, in the order in which to hand them out. Wider ones are aliases. */
  readonly registers: readonly string[];
  /** The size of each, in bits. */
  readonly bits: number;
  /** By a number of bits, the names for that many low bits of each register, in the same order: `{ 32: ["eax"], 8: ["al"] }`. */
  readonly narrow?: Readonly<Record<number, readonly string[]>>;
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
 * | `adjust-stack` | | `imm` | Adds a number of bytes to the stack pointer. With it, {@link Machine.read} adds prologues and epilogues. |
 */
export type Role = "copy" | "swap" | "spill" | "reload" | "jump" | "branch" | "return" | "call" | "adjust-stack";

/** One opcode. Positions count from 0, within `defs` or within `uses`. */
export interface InstructionDescription<Kind extends string = string, Register extends string = string> {
  /** The class of each register that it writes. */
  readonly defs?: readonly Kind[];
  /** For each input, a class or one of the {@link OperandKinds}. */
  readonly uses?: readonly Kind[];
  /** The class, or `any`, of as many further inputs as it is given. Each may be on the stack, as a safepoint's values may. */
  readonly rest?: Kind;
  /** What it is to the allocator, if anything. */
  readonly role?: Role;
  /** Whether its results follow from its inputs and it does nothing else, so that it may be run again in place of a reload. */
  readonly pure?: boolean;
  /** Pairs of a position in `defs` and one in `uses` that must be one register. */
  readonly ties?: readonly (readonly [def: number, use: number])[];
  /** Positions in `defs` that are written before the inputs are read. */
  readonly earlyClobbers?: readonly number[];
  /** By position in `defs`, the one register that the result can be in. A copy takes it from there. */
  readonly fixedDefs?: Readonly<Record<number, Register>>;
  /** By position in `uses`, the one register that the input can be in. A copy brings it there. */
  readonly fixedUses?: Readonly<Record<number, Register>>;
  /** Positions in `uses` that may be a spill slot in place of a register, which spares a reload. */
  readonly orStack?: readonly number[];
  /** How many inputs may be spill slots at once. By default, all that `orStack` and `rest` allow. */
  readonly mostOnStack?: number;
  /** Two positions in `uses` that may be exchanged, which can spare the copy for a tie. */
  readonly commutes?: readonly [number, number];
  /** Physical registers that it reads without naming them, such as flags or arguments. */
  readonly reads?: readonly Register[];
  /** Physical registers that it writes without naming them. */
  readonly writes?: readonly Register[];
  /** Physical registers that hold nothing of use after it. For a call, by default all that the convention does not keep. */
  readonly clobbers?: readonly Register[];
}

/** How functions call each other. The stack grows downwards, and sizes are in bytes. */
export interface CallingConvention<Register extends string = string> {
  /** Each argument takes the next of these that is in its bank. When those run out, it goes on the stack. */
  readonly arguments: readonly Register[];
  /** The same for results, which never go on the stack. */
  readonly results: readonly Register[];
  /** The registers that a function must restore before it returns. */
  readonly calleeSaved?: readonly Register[];
  /** Whether an argument uses up a register of every bank, as on Windows. */
  readonly positional?: boolean;
  /** The least room that an argument takes on the stack. By default, the size of the first bank's registers. */
  readonly stackArgumentSize?: number;
  /** The stack pointer is a multiple of this at each call. By default, `stackArgumentSize`. */
  readonly stackAlignment?: number;
  /** What the call instruction itself pushes. By default, nothing. */
  readonly returnAddressSize?: number;
  /** The room that a caller leaves to the callee below the stack arguments, as Windows does. By default, none. */
  readonly homeAreaSize?: number;
}

/** A machine, as plain data. */
export interface TargetDescription<Kind extends string = string, Register extends string = string> {
  /** For messages. */
  readonly name: string;
  /** The register files, by name. */
  readonly banks: Readonly<Record<string, BankDescription>>;
  /** More names for registers: each is one register of a bank, or several that follow each other there. */
  readonly aliases?: Readonly<Record<string, readonly Register[]>>;
  /** Registers in no bank, such as flags. Their values are kept from harm, but they are never handed out. */
  readonly special?: readonly string[];
  /** Registers that the allocator leaves alone, such as a stack pointer. */
  readonly reserved?: readonly Register[];
  /** Reserved registers that always read the same, such as a zero register. */
  readonly constant?: readonly Register[];
  /** Sets of registers of one bank and size, by name. */
  readonly classes: Readonly<Record<string, readonly Register[]>>;
  /** By class, the bits of its values, where they are fewer than its registers' names say, as for a double in a vector register. */
  readonly widths?: Readonly<Record<string, number>>;
  /** What a builder's `parameters`, `call` and `return` follow. */
  readonly convention?: CallingConvention<Register>;
  /** The opcodes. Analyses need no roles. Allocation may need a `jump`, and for each bank a `copy`, a `spill` and a `reload`. */
  readonly instructions: Readonly<Record<string, InstructionDescription<Kind, Register>>>;
}
