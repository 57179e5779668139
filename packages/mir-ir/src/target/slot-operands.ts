import type { Instruction } from "../ir/instruction.js";
import type { Operand, RegisterOperand } from "../ir/operand.js";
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
  /** The operand that stands in for memory that never changes, if one does. */
  readonly constant?: {
    /** That operand. */
    readonly operand: RegisterOperand;
    /** The operands that say where the memory is. */
    readonly address: readonly Operand[];
    /** Whether all its bits are known to be zeros, or all ones. */
    readonly fill: 0 | 1 | undefined;
    /** How many bits are read. */
    readonly bits: number;
    /** The width of a register in its place, which may be more. */
    readonly registerBits: number;
  };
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
  /**
   * An instruction that makes an access itself, in place of the operand at `index`, if there is one. The access is a
   * reload or a load of a constant for a use, and a spill for a result. A use that is tied to that result then reads the
   * same slot. It leaves both as they are.
   */
  absorb?(instr: Instruction, index: number, access: Instruction): Instruction | undefined;
  /** The reverse, for the checker, if the instruction names a spill slot or a constant in this way. It leaves `instr` as it is. */
  unfold(instr: Instruction): UnfoldedInstruction | undefined;
}
