import { printInstruction } from "../text/print-instruction.js";
import { MirError } from "./errors.js";
import type { MachineFunction } from "./function.js";
import type { Instruction } from "./instruction.js";

/** A function is wrong, or cannot be handled. The message names it, and the instruction if there is one. */
export class FunctionError extends MirError {
  /** The class's name. */
  override readonly name: string = "FunctionError";
  /** The instruction's line in the file that it was read from, or 0. */
  readonly line: number;

  constructor(
    fn: MachineFunction,
    /** What is wrong, without the place. */
    readonly reason: string,
    instr?: Instruction,
  ) {
    const block = instr?.block ? `, bb.${instr.block.number}` : "";
    super(`in ${fn.name}${block}: ${reason}${instr ? `\n  ${printInstruction(instr)}` : ""}`);
    this.line = instr?.line ?? 0;
  }
}
