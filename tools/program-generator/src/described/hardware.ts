/*
 * A machine as it really behaves. The allocator gets a description that is derived from this and says less: often no widths,
 * and nothing of what instructions compute. The interpreters read only this, so they share no mistake with it.
 */

/** A register has this many parts. A narrow class uses the lowest few. */
export const CHUNKS = 3;

export interface RegisterBank {
  readonly name: string;
  readonly bits: number;
  /** The number of its first register among those of the machine. */
  readonly first: number;
  readonly size: number;
  /** How many of its registers the function may use. */
  readonly limit: number;
  /** The registers within the limit that are not reserved. */
  readonly open: readonly number[];
  /** Whether its description states the widths of its classes. */
  readonly statesWidths: boolean;
}

/** A place for a value: the lowest `chunks` of each of `lanes` registers. */
export interface Shape {
  readonly bank: RegisterBank;
  readonly lanes: number;
  readonly chunks: number;
}

export interface RegisterClass extends Shape {
  readonly name: string;
  /** By first register, the name of each member. */
  readonly members: ReadonlyMap<number, string>;
}

/** A member of a class, which an instruction touches without naming it. */
export interface FixedRegister {
  readonly regClass: RegisterClass;
  readonly start: number;
}

/** A copy, swap, spill or reload. It moves what its classes hold, and destroys the rest of what it writes. */
export interface Move {
  readonly name: string;
  readonly role: "copy" | "swap" | "spill" | "reload";
  readonly to: RegisterClass;
  readonly from: RegisterClass;
}

/** Any other instruction. Its results are hashes of its inputs, and unless it is pure, of the time. */
export interface Operation {
  readonly name: string;
  readonly number: number;
  readonly kind: "pure" | "effect" | "call" | "branch" | "return";
  readonly defs: readonly RegisterClass[];
  /** An immediate follows these, and in a branch, a block. */
  readonly uses: readonly RegisterClass[];
  readonly ties: readonly (readonly [def: number, use: number])[];
  readonly earlyClobbers: readonly number[];
  /** By position, the register that the operand must be. */
  readonly fixedDefs: ReadonlyMap<number, number>;
  readonly fixedUses: ReadonlyMap<number, number>;
  readonly orStack: readonly number[];
  readonly mostOnStack: number | undefined;
  readonly commutes: readonly [number, number] | undefined;
  /** The class of any number of inputs after the immediate. Of `any`, it reads the lowest chunk. */
  readonly rest: RegisterClass | "any" | undefined;
  /** How its immediate is written. */
  readonly constant: ConstantKind;
  /** For a call by the convention, the classes of the arguments after `reads`, which are on the stack. */
  readonly stacked: readonly RegisterClass[] | undefined;
  readonly reads: readonly FixedRegister[];
  readonly writes: readonly FixedRegister[];
  readonly clobbers: readonly number[];
  readonly readsFlags: boolean;
  readonly flags: "kept" | "written" | "clobbered";
}

export interface Registers {
  readonly banks: readonly RegisterBank[];
  /** By number, the name of the whole register. */
  readonly names: readonly string[];
  readonly reserved: readonly number[];
  /** A reserved register that reads as zero. */
  readonly zero: number | undefined;
  readonly classes: readonly RegisterClass[];
}

/** Registers are by number. Each argument on the stack takes {@link WORD} bytes, and so does the return address. */
export interface Convention {
  readonly arguments: readonly number[];
  readonly results: readonly number[];
  readonly calleeSaved: readonly number[];
}

export const WORD = 8;
export const STACK_ALIGNMENT = 16;

/** How each kind of constant stands for a small number, with values that text could get wrong. */
export const CONSTANTS = {
  imm: (number: number) => number,
  imm64: (number: number) => BigInt(number) - 2n ** 63n,
  fimm: (number: number) => -number / 3,
  symbol: (number: number) => `é "${number}\\%`,
} as const;
export type ConstantKind = keyof typeof CONSTANTS;

export interface Hardware extends Registers {
  readonly convention: Convention | undefined;
  readonly moves: readonly Move[];
  readonly operations: readonly Operation[];
}

export function span(first: number, count: number): number[] {
  const numbers: number[] = [];
  for (let at = 0; at < count; at++) numbers.push(first + at);
  return numbers;
}

/** The bits that a value of the shape has. Each chunk doubles them. */
export function bitsOf({ bank, lanes, chunks }: Shape): number {
  return (lanes * bank.bits) >> (CHUNKS - chunks);
}

export function nameOf({ regClass, start }: FixedRegister): string {
  return regClass.members.get(start) as string;
}

/** Whether the class has every register of its bank, one by one. */
export function isComplete({ lanes, members, bank }: RegisterClass): boolean {
  return lanes === 1 && members.size === bank.size;
}
