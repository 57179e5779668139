import type { Instruction } from "../ir/instruction.js";
import type { RegisterOperand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";

/** An instruction that names spill slots, as it would be with registers in their places. */
export interface UnfoldedInstruction {
  /** That instruction. It is in no block. */
  readonly instr: Instruction;
  /** For each of its operands that only stands in for a slot, the access. */
  readonly slots: ReadonlyMap<
    RegisterOperand,
    {
      /** The slot's {@link StackObject.id}. */
      readonly slot: number;
      /** How many bits are accessed. */
      readonly bits: number;
    }
  >;
}

/** Operands that may be spill slots in place of registers, as those of a stack map. They need no reload. */
export interface SlotOperands {
  /** The uses that may be slots, if the instruction has any. */
  choicesIn(instr: Instruction):
    | {
        /** The indices of those uses. */
        readonly indices: readonly number[];
        /** How many of them may be slots at once. */
        readonly most: number;
      }
    | undefined;
  /**
   * Puts slots in place of some of those uses, by index. A definition that is tied to one of them goes too, and the
   * instruction then updates the slot.
   *
   * @returns `instr` itself, changed, or another instruction to take its place.
   */
  fold(instr: Instruction, slots: ReadonlyMap<number, StackObject>): Instruction;
  /** The reverse, for the checker, if the instruction names a spill slot in this way. It leaves `instr` as it is. */
  unfold(instr: Instruction): UnfoldedInstruction | undefined;
}
