import type { Instruction } from "../ir/instruction.js";
import type { PhysicalOperand } from "../ir/operand.js";
import type { RegClass } from "./registers.js";

/**
 * Which moves carry which values, on a machine where classes of one bank have copies, spills and reloads of their
 * own, as `eax` and `rax` do. A class of several lanes stands for one of its lanes, which needs all bits of a unit.
 */
export interface Carriers {
  /**
   * The class to spill and reload as, for one unit that holds a value of any of these classes. It has every unit
   * of their bank that can be allocated.
   *
   * @throws {@link FunctionError} if no instructions are sure to keep them all.
   */
  slotClassFor(classes: readonly RegClass[]): RegClass;
  /**
   * A copy from one unit to another of its bank, for a value of the class.
   *
   * @throws {@link FunctionError} if no instruction is sure to keep it.
   */
  copy(destination: PhysicalOperand, source: PhysicalOperand, regClass: RegClass): Instruction;
  /** Whether a copy, swap, spill or reload keeps all of a value of the class, or with none, all bits of its units. */
  keeps(move: Instruction, regClass?: RegClass): boolean;
}
