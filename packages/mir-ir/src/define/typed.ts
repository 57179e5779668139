import type { Output } from "../build/builder.js";
import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { StackObject, VirtualRegister } from "../ir/register.js";
import type { TargetDescription } from "./description.js";

/** The tuple that an instruction's `defs` or `uses` describe, with `Register` for each class. */
export type OperandTypes<Kinds, Register> = Kinds extends readonly string[]
  ? {
      -readonly [At in keyof Kinds]: Kinds[At] extends "imm"
        ? number
        : Kinds[At] extends "block"
          ? Block
          : Kinds[At] extends "slot"
            ? StackObject
            : Register;
    }
  : [];

/** What building an instruction with these `defs` returns: its new register, several of them, or nothing. */
export type ResultOf<Defs> = Defs extends readonly [string]
  ? VirtualRegister
  : Defs extends readonly [string, ...string[]]
    ? OperandTypes<Defs, VirtualRegister>
    : undefined;

/** For each opcode, a function that takes its inputs, adds the instruction and returns its results. */
export type Emitters<Instructions extends TargetDescription["instructions"]> = {
  readonly [Opcode in keyof Instructions]: (
    ...inputs: OperandTypes<Instructions[Opcode]["uses"], Output>
  ) => ResultOf<Instructions[Opcode]["defs"]>;
};

/** One of a machine's instructions with physical registers, by name. A `switch` on `opcode` types the operands. */
export type AllocatedInstruction<Instructions extends TargetDescription["instructions"]> = {
  [Opcode in keyof Instructions]: {
    /** The opcode. */
    readonly opcode: Opcode;
    /** The registers written. */
    readonly defs: OperandTypes<Instructions[Opcode]["defs"], string>;
    /** The inputs. */
    readonly uses: OperandTypes<Instructions[Opcode]["uses"], string>;
    /** The instruction in the function that it stands for. */
    readonly source: Instruction;
  };
}[keyof Instructions];
