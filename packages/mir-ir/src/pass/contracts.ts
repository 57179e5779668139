import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { VirtualRegister } from "../ir/register.js";
import type { FunctionContext } from "./context.js";

/**
 * How far each lane is from its next use, in instructions along the shortest path. Leaving a loop adds a large
 * weight. A dead lane has the distance `Infinity`.
 */
export interface NextUseDistances {
  /** The distance from just before `instr`: 0 if `instr` reads the lane. */
  before(instr: Instruction, register: VirtualRegister, lane: number): number;
  /** The distance from the end of the block. A PHI's use counts on its edge, so it is 0 here. */
  atEnd(block: Block, register: VirtualRegister, lane: number): number;
}

/**
 * Restores SSA form for registers that have many or partial definitions. Afterwards each definition writes a whole
 * register of its own, and each use reads the lanes that reached it.
 */
export type SsaRepair = (context: FunctionContext, registers: Iterable<VirtualRegister>) => void;

/** Tells which values of a function in SSA form can be computed again in place of a reload. */
export interface Recomputation {
  /**
   * The instruction that defines the register, if a clone of it gives the same value wherever the register is live,
   * provided that the clone's virtual inputs are at hand. It defines no other virtual register.
   */
  definitionOf(register: VirtualRegister): Instruction | undefined;
  /** Whether a clone of that instruction may stand before `position`, or at the block's end, without harm to a live physical register. */
  canPlace(definition: Instruction, block: Block, position: Instruction | undefined): boolean;
}
