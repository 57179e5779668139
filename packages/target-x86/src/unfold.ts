import {
  byOpcode,
  Instruction,
  type MachineFunction,
  type Operand,
  OperandFlag,
  Operands,
  PhysicalOperand,
  readsConstantMemory,
  type UnfoldedInstruction,
} from "@ssara/mir-ir/internal";
import { ADDRESS_LENGTH, namesSpillSlot, slotAt } from "./addresses.js";
import type { Catalog } from "./catalog.js";
import { plainMoveOf } from "./plain-moves.js";

/** By bits, a copy that treats the rest of its result's register as a load of that many does. */
const COPIES: Readonly<Record<number, string>> = {
  8: "MOV8rr",
  16: "MOV16rr",
  32: "MOV32rr",
  64: "MOV64rr",
  128: "VMOVAPSrr",
  256: "VMOVAPSYrr",
  512: "VMOVAPSZrr",
};

const isPush = byOpcode((name) => name.startsWith("PUSH"));
const PUSHED = /^\(store \(s\d+\) into stack[^()]*\), /;
const BROADCAST_LOAD = /^(?:VP?BROADCAST(?:SS|SD|W|D|Q)(Y|Z128|Z256|Z)?|VMOVDDUP(Z128)?)rm$/;
const BITS_BY_SUFFIX: Readonly<Record<string, number>> = { Y: 256, Z256: 256, Z: 512 };
/** The letter by which an opcode of AVX-512 repeats one element of memory, in place of reading a whole vector. */
const BROADCAST_MARK = /(?<=Z\w*mi?)b(?=i?(kz?)?$)/;

/** The bits of the element that the instruction repeats, if it broadcasts one from memory. */
function elementBitsOf({ opcode, memory }: Instruction): number | undefined {
  if (!BROADCAST_LOAD.test(opcode) && !BROADCAST_MARK.test(opcode)) return undefined;
  return Number(/load \(s(\d+)\)/.exec(memory)?.[1]) || undefined;
}

/** What all bits of an entry of the constant pool are, if they are alike. LLVM's allocator makes such entries itself. */
function fillOf({ fields }: MachineFunction, [, , , displacement]: readonly Operand[]): 0 | 1 | undefined {
  const id = displacement.kind === "text" ? /%const\.(\d+)$/.exec(displacement.text)?.[1] : undefined;
  const value = String((id && fields.list("constants").find((entry) => entry.id === id)?.value) ?? "");
  if (/ (zeroinitializer|0\.0+e\+00|0x[HL]0+)$/.test(value)) return 0;
  return / splat \(i\d+ -1\)$/.test(value) ? 1 : undefined;
}

/** An instruction that names a spill slot or a constant, as it would be with a register in that place. */
export function unfold(catalog: Catalog, fn: MachineFunction, instr: Instruction): UnfoldedInstruction | undefined {
  // A push also stores, but not to its memory operand.
  const access = isPush(instr) ? { memory: instr.memory.replace(PUSHED, ""), block: instr.block } : instr;
  const isConstant = readsConstantMemory(fn, access);
  return isConstant || namesSpillSlot(fn, instr) ? unfoldAccess(catalog, fn, instr, isConstant) : undefined;
}

function unfoldAccess(
  catalog: Catalog,
  fn: MachineFunction,
  instr: Instruction,
  isConstant: boolean,
): UnfoldedInstruction | undefined {
  const { opcode, operands, flags, line } = instr;
  const element = isConstant ? elementBitsOf(instr) : undefined;
  const withRegisters = (name: string, index: number, standIns: readonly PhysicalOperand[]): Instruction =>
    Object.assign(new Instruction(name, operands.toSpliced(index, ADDRESS_LENGTH, ...standIns)), { flags, line });
  const withConstant = (name: string, index: number, bits: number, registerBits: number): UnfoldedInstruction => {
    const operand = new PhysicalOperand("constant");
    const address = operands.slice(index, index + ADDRESS_LENGTH);
    // A repeated element is another constant than the vector that starts with it.
    if (element) address.push(Operands.immediate(element));
    const constant = { operand, address, fill: fillOf(instr.block?.parent ?? fn, address), bits, registerBits };
    return { instr: withRegisters(name, index, [operand]), slots: new Map(), constant };
  };

  const move = plainMoveOf(instr);
  if (move)
    return isConstant && COPIES[move.bits] ? withConstant(COPIES[move.bits], 1, move.bits, move.bits) : undefined;
  const broadcast = element && BROADCAST_LOAD.exec(opcode);
  if (broadcast) {
    const bits = BITS_BY_SUFFIX[broadcast[1]] ?? 128;
    return withConstant(COPIES[bits], 1, bits, bits);
  }
  const fold = catalog.originOf(element ? opcode.replace(BROADCAST_MARK, "") : opcode);
  if (!fold) return undefined;
  const { withRegister, index, regClass, isResult, isUpdate } = fold;
  if (isConstant)
    return isResult ? undefined : withConstant(withRegister, index, bitsRead(instr, regClass.valueBits), regClass.bits);
  const slot = slotAt(fn, instr, index);
  if (!slot) return undefined;
  const roles = isUpdate ? [OperandFlag.Def, 0] : isResult ? [OperandFlag.Def] : [0];
  const standIns = roles.map((role) => new PhysicalOperand(`stack.${slot.id}`, role));
  return {
    instr: withRegisters(withRegister, index, standIns),
    slots: new Map(standIns.map((operand) => [operand, { slot: slot.id, bits: regClass.bits }])),
  };
}

/** How many bits an instruction reads of memory that stands for a register. A scalar operation takes fewer of a vector. */
export function bitsRead({ opcode }: Instruction, valueBits: number): number {
  const scalar = /^V?(?:CVTT?S([SDH])2|\w+S([SDH])Z?r?m\w*_Int)/.exec(opcode);
  return scalar ? Math.min(valueBits, { H: 16, S: 32, D: 64 }[scalar[1] ?? scalar[2]] ?? valueBits) : valueBits;
}
