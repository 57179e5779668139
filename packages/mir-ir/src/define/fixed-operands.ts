import type { Input, Output } from "../build/builder.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import { OperandFlag, PhysicalOperand, VirtualOperand } from "../ir/operand.js";
import { VirtualRegister } from "../ir/register.js";
import type { InstructionTable } from "./instruction-table.js";
import type { RegisterTable } from "./register-table.js";
import type { FixedOperand } from "./typed.js";

type Copy = readonly [to: Output, from: Output];

/** An instruction's operands with physical registers for the fixed ones, and the copies that this takes. */
export interface Pinned {
  readonly operands: readonly Input[];
  readonly before: readonly Copy[];
  readonly after: readonly Copy[];
}

export function isFixed(operand: unknown): operand is FixedOperand {
  return (operand as FixedOperand | undefined)?.kind === "fixed";
}

function isVirtual(operand: unknown): operand is VirtualRegister | VirtualOperand {
  return operand instanceof VirtualRegister || operand instanceof VirtualOperand;
}

/** Meets the fixed registers that an instruction's description names, and those that its operands ask for. */
export function pinOperands(
  fn: MachineFunction,
  registers: RegisterTable,
  { opcodes, infos }: InstructionTable,
  opcode: string,
  outputs: readonly (Output | FixedOperand)[],
  inputs: readonly (Input | FixedOperand)[],
): Pinned {
  const refuse = (reason: string): never => {
    throw new FunctionError(fn, `${opcode} ${reason}`);
  };
  const given = [...outputs, ...inputs];
  const operands = given.map((each) => (isFixed(each) ? each.value : each));
  const fixed = new Map(opcodes.get(opcode)?.fixed);
  const fix = (at: number, name: string | undefined): void => {
    const known = fixed.get(at);
    if (name && known && !registers.overlap(known, name))
      refuse(`cannot have operand ${at} in both $${known} and $${name}`);
    if (name) fixed.set(at, known ?? name);
  };
  for (const [at, each] of given.entries()) if (isFixed(each)) fix(at, each.name);
  const { ties = [], earlyClobbers = [], isTerminator = false } = infos.get(opcode) ?? {};
  const [before, after]: Copy[][] = [[], []];
  for (const [def, use] of opcodes.get(opcode)?.description.role === "swap" ? [] : ties) {
    fix(def, fixed.get(use));
    fix(use, fixed.get(def));
    const [result, input] = [operands[def], operands[use]];
    // Only a virtual input can be brought to wherever a virtual result goes.
    if (fixed.has(use) || !isVirtual(result) || !(input instanceof PhysicalOperand)) continue;
    const standIn = fn.createRegister(opcodes.get(opcode)?.kinds[use] ?? "");
    before.push([standIn, input]);
    operands[use] = standIn;
  }

  const isDefAt = (at: number): boolean =>
    at < outputs.length || (operands[at] instanceof PhysicalOperand && operands[at].isDef);
  for (const [at, name] of fixed) {
    const value = operands[at];
    const isRival = (other: Input, index: number): boolean => {
      const otherName = fixed.get(index) ?? (other instanceof PhysicalOperand ? other.name : "");
      if (index === at || !registers.overlap(name, otherName)) return false;
      if (isDefAt(index) === isDefAt(at)) return isDefAt(at) || other !== value;
      return earlyClobbers.includes(at) && !ties.some(([def, use]) => def === at && use === index);
    };
    if (operands.some(isRival)) refuse(`has two operands that need $${name} at once`);
  }
  for (const [at, name] of fixed) {
    const value = operands[at];
    // What is no register is left for the verifier to name.
    if (!isVirtual(value) && !(value instanceof PhysicalOperand)) continue;
    if (at < outputs.length && isTerminator)
      refuse("ends its block, so no copy can follow it and its results cannot be fixed");
    const register = new PhysicalOperand(name);
    operands[at] = new PhysicalOperand(name, earlyClobbers.includes(at) ? OperandFlag.EarlyClobber : 0);
    if (value instanceof PhysicalOperand && registers.overlap(value.name, name)) continue;
    if (at < outputs.length) after.push([value, register]);
    else before.push([register, value]);
  }
  return { operands, before, after };
}
