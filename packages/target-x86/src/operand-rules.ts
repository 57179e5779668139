import {
  type Instruction,
  isRegister,
  type MachineFunction,
  Op,
  OperandFlag,
  spillSlotOf,
} from "@ssara/mir-ir/internal";
import { namesSpillSlot } from "./addresses.js";
import type { Catalog } from "./catalog.js";
import { faultInExpansion, isXrayEvent } from "./expansions.js";
import { registerNamed, unitOf, type View } from "./names.js";
import { plainMoveOf } from "./plain-moves.js";
import { bitsRead } from "./unfold.js";

/** Without a prefix, an instruction can name this many integer registers, and the low bytes of half as many. */
const REGISTERS_WITHOUT_PREFIX = 8;

export function fitsOperand(catalog: Catalog, opcode: string, index: number, name: string): boolean | undefined {
  const className = catalog.opcode(opcode)?.operandClasses[index];
  if (!className) return undefined;
  if (catalog.classContains(className, name)) return true;
  return catalog.classEntry(className) && registerNamed(name)?.view ? false : undefined;
}

function namesHighByte(catalog: Catalog, { operands }: Instruction): boolean {
  for (let at = 0; at < operands.length; at++) {
    const operand = operands[at];
    if (isRegister(operand) && !operand.has(OperandFlag.Implicit) && catalog.viewOf(operand)?.isHigh) return true;
  }
  return false;
}

export function acceptsRegister(catalog: Catalog, instr: Instruction, index: number, name: string): boolean {
  const current = instr.operands[index];
  if (!current || !isRegister(current)) return false;
  if (current.kind === "physical" && current.name === name) return true;
  const [old, replacement] = [catalog.viewOf(current), registerNamed(name)?.view];
  if (current.has(OperandFlag.Implicit) || replacement?.isHigh || namesHighByte(catalog, instr)) return false;
  if (isXrayEvent(instr)) return false;
  if (instr.opcodeId !== Op.Copy) return fitsOperand(catalog, instr.opcode, index, name) ?? false;
  return old !== undefined && old.bankName === replacement?.bankName && old.bits === replacement.bits;
}

function needsPrefix({ bankName, bits, isHigh }: View, unit: number): boolean {
  return (
    bankName === "gpr" && !isHigh && unit >= (bits === 8 ? REGISTERS_WITHOUT_PREFIX / 2 : REGISTERS_WITHOUT_PREFIX)
  );
}

function faultInEncoding(catalog: Catalog, instr: Instruction): string | undefined {
  if (!namesHighByte(catalog, instr) || instr.opcode.startsWith("INLINEASM")) return undefined;
  for (const operand of instr.operands) {
    const view = operand.kind === "physical" && !operand.has(OperandFlag.Implicit) && catalog.viewOf(operand);
    if (view && needsPrefix(view, unitOf(operand.name))) return `$${operand.name} cannot be encoded beside a high byte`;
  }
  return undefined;
}

function faultInSlot(catalog: Catalog, fn: MachineFunction, instr: Instruction): string | undefined {
  const slot = spillSlotOf(
    fn,
    instr,
    instr.operands.find(({ kind }) => kind === "stack"),
  );
  if (!slot) return undefined;
  const [move, fold] = [plainMoveOf(instr), catalog.originOf(instr.opcode)];
  const alignment = (move ?? fold)?.alignment ?? 1;
  if (alignment > slot.alignment)
    return `%stack.${slot.id} is aligned to ${slot.alignment} bytes, and this needs ${alignment}`;
  const size = !move && fold ? bitsRead(instr, fold.regClass.valueBits) / 8 : 0;
  return size > slot.size ? `%stack.${slot.id} has ${slot.size} bytes, and this needs ${size}` : undefined;
}

/** The rules that the operands' classes do not state. */
export function faultIn(catalog: Catalog, fn: MachineFunction, instr: Instruction): string | undefined {
  if (instr.isDebug) return undefined;
  const inSlot = namesSpillSlot(fn, instr) ? faultInSlot(catalog, fn, instr) : undefined;
  return faultInEncoding(catalog, instr) ?? inSlot ?? faultInExpansion(fn, instr);
}
