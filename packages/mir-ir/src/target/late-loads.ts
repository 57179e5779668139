import type { Instruction } from "../ir/instruction.js";
import type { RegisterOperand } from "../ir/operand.js";

/** A memory access that the program counts by itself, or its wait for such accesses. */
export type LoadEvent =
  | {
      /** An access starts. */
      readonly kind: "issue";
      /** The counter that it raises until it is done. */
      readonly counter: string;
      /** Whether the accesses of that counter finish in the order in which they start. */
      readonly isOrdered: boolean;
      /** The instruction's operand that the access writes when it is done, if any. */
      readonly result: RegisterOperand | undefined;
    }
  | {
      /** The program stops until a counter has fallen. */
      readonly kind: "wait";
      /** The counter. */
      readonly counter: string;
      /** How many accesses may still be under way afterwards. */
      readonly outstanding: number;
    };

/**
 * Loads that write their registers some time after their instruction, and that no later stage of the compiler waits
 * for, as in inline assembly. Until the program's own wait, such a register is *in flight*: a copy of it would get
 * the old contents, and another value in it would be overwritten.
 */
export interface LateLoads {
  /** What the instruction starts and waits for, in order. */
  eventsOf(instr: Instruction): readonly LoadEvent[];
  /** Waits for all accesses of a counter. */
  wait(counter: string): Instruction;
  /** Becomes no code, but keeps later stages from moving code across it. */
  fence(): Instruction;
  /** Whether {@link LateLoads.wait} or {@link LateLoads.fence} made the instruction. */
  isAdded(instr: Instruction): boolean;
}
