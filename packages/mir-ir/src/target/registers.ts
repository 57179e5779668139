/** A register file: a run of units that are allocated together. */
export interface Bank {
  /** A short lower-case name, such as `vgpr`. */
  readonly name: string;
  /** The position in {@link Target.banks}. */
  readonly index: number;
  /** The number of its first unit. */
  readonly firstUnit: number;
  /** How many units it has. */
  readonly unitCount: number;
  /** How many of its registers are counted by number, if special ones, such as a condition register, follow them. */
  readonly numberedRegisters?: number;
  /** The size of a unit in bits. */
  readonly unitBits: number;
  /** How many units make one register as people count them: 2 where the halves of registers are allocated apart. */
  readonly unitsPerRegister: number;
  /** Whether each thread has its own copy, which instructions touch only under the execution mask. */
  readonly masked: boolean;
  /** The name of a bank whose unused registers can hold this one's spills, through plain copies. */
  readonly overflow?: string;
}

/** A set of registers of one size. Each is a run of units in one bank. */
export interface RegClass {
  /** The name in MIR. */
  readonly name: string;
  /** The bank. For a class that spans banks, the usual one. */
  readonly bank: Bank;
  /** How many units each register takes. */
  readonly lanes: number;
  /** The first unit of each of its registers in the bank, ascending, reserved or not. */
  readonly firstUnits: readonly number[];
  /** For a class that spans banks: the names of its largest subclass in each, the usual one first. */
  readonly choices?: readonly string[];
}

/** A run of lanes within a register. */
export interface LaneRange {
  /** The lowest lane. */
  readonly first: number;
  /** How many lanes. */
  readonly count: number;
}

/** What one function may use of a bank. */
export interface Budget {
  /** The units that may be allocated, the cheapest to use first. */
  readonly units: readonly number[];
  /** Those of them that the function must save and restore if it uses them at all. */
  readonly calleeSaved?: readonly number[];
  /** The bound in registers, which also covers reserved ones and those kept for other banks' spills. */
  readonly limit: number;
  /** A lower bound that the author asked for, though it does not bind. It is exceeded only to avoid spills. */
  readonly wished?: number;
  /** Why the bound is what it is, as a phrase for people, such as `"amdgpu-num-vgpr"="64"`. */
  readonly reason: string;
}
