import { Instruction, type MachineFunction, OperandFlag, PhysicalOperand, printMir } from "@ssara/mir-ir";
import { llc } from "@ssara/test-support";
import { makeLoadable } from "../index.js";

export const def = (name: string) => new PhysicalOperand(name, OperandFlag.Def);
export const use = (name: string) => new PhysicalOperand(name);

/** An instruction that writes or reads registers, and that no pass of llc removes. */
export function touch(how: "write" | "read", names: readonly string[]): Instruction {
  const flags = OperandFlag.Implicit | (how === "write" ? OperandFlag.Def : 0);
  const operands = names.map((name) => new PhysicalOperand(name, flags));
  return new Instruction("S_NOP", [{ kind: "immediate", value: 0 }, ...operands]);
}

/** Adds code before the last instruction of the first block. */
export function append(fn: MachineFunction, code: readonly Instruction[]): void {
  const [block] = fn.blocks;
  for (const instr of code) block.insert(instr, block.last);
}

/** Gives the function's module to llc, which verifies the code after each pass. */
export function runLlc(fn: MachineFunction, ...flags: string[]): string {
  if (!fn.module) throw new Error("the function is in no module");
  makeLoadable(fn);
  return llc(printMir(fn.module), "-verify-machineinstrs", ...flags);
}
