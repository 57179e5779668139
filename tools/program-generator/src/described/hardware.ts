/*
 * A machine as it really behaves. The allocator gets a description that is derived from this and says less: no widths,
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

export interface Hardware extends Registers {
  readonly moves: readonly Move[];
  readonly operations: readonly Operation[];
}

export function span(first: number, count: number): number[] {
  const numbers: number[] = [];
  for (let at = 0; at < count; at++) numbers.push(first + at);
  return numbers;
}

export function nameOf({ regClass, start }: FixedRegister): string {
  return regClass.members.get(start) as string;
}

/** Whether the class has every register of its bank, one by one. */
export function isComplete({ lanes, members, bank }: RegisterClass): boolean {
  return lanes === 1 && members.size === bank.size;
}
