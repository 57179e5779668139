import type { Instruction } from "../ir/instruction.js";

/** How far instructions that are not pure may be reordered, on a machine where their order decides the speed. */
export interface EffectOrder {
  /** Whether the function may take more registers at no cost but occupancy: no caller saves or counts them. */
  readonly ownsRegisters: boolean;
  /**
   * The chains that an instruction belongs to, as a set of bits, such as one for each kind of memory. Two instructions
   * of a block that share no chain may pass each other, as far as their registers allow. -1 is every chain.
   */
  chainsOf(instr: Instruction): number;
  /**
   * Whether it changes nothing but its results, as a plain load does. Two such instructions may pass each other though
   * they share a chain.
   */
  isPassive?(instr: Instruction): boolean;
  /** Whether the program asks with this instruction for a certain order of its whole block. */
  directsOrder(instr: Instruction): boolean;
  /** Whether the compiler's later scheduler would move other code away from it, unless it is pinned on both sides. */
  needsPins(instr: Instruction): boolean;
  /** Becomes no code, but keeps the compiler's later scheduler from moving code across it. */
  pin(): Instruction;
  /** Whether {@link EffectOrder.pin} made the instruction. */
  isPin(instr: Instruction): boolean;
}
