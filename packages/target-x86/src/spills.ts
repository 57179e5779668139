import {
  type Carriers,
  Instruction,
  isRegister,
  type MachineFunction,
  OperandFlag,
  type PhysicalOperand,
  type RegClass,
  type RegisterOperand,
  type SlotAccess,
  type StackObject,
  slotMemory,
} from "@ssara/mir-ir/internal";
import { ADDRESS_LENGTH, addressOf, slotAt } from "./addresses.js";
import type { Frame } from "./frame.js";
import { nameOf, unitOf } from "./names.js";
import { implicitOperandsOf } from "./opcodes.js";
import { plainMoveOf } from "./plain-moves.js";
import { type ClassEntry, type Registers, roomiestClassName } from "./registers.js";
import type { Subtarget } from "./subtarget.js";

type Pair = readonly [store: string, load: string];

const MASK_SUFFIXES: Readonly<Record<number, string>> = { 16: "W", 32: "D", 64: "Q" };

/** A store and a load that reach every register of the bank, as LLVM would choose them. */
function vectorOpcodes(bits: number, isAligned: boolean, { features }: Subtarget): Pair {
  const isEvex = features.has("avx512f");
  const prefix = features.has("avx") ? "V" : "";
  if (bits < 128) {
    const stem = `${prefix}MOVS${bits === 32 ? "S" : "D"}${isEvex ? "Z" : ""}`;
    return [`${stem}mr`, `${stem}rm_alt`];
  }
  const width = bits === 512 ? "Z" : isEvex ? `Z${bits}` : bits === 256 ? "Y" : "";
  const stem = `${prefix}MOV${isAligned ? "A" : "U"}PS${width}`;
  const suffix = isEvex && bits < 512 && !features.has("avx512vl") ? "_NOVLX" : "";
  return [`${stem}mr${suffix}`, `${stem}rm${suffix}`];
}

function opcodesFor({ bankName, valueBits: bits }: ClassEntry, slot: StackObject, subtarget: Subtarget): Pair {
  switch (bankName) {
    case "gpr":
      return [`MOV${bits}mr`, `MOV${bits}rm`];
    case "xmm":
      return vectorOpcodes(bits, 8 * slot.alignment >= bits, subtarget);
    case "mask":
      return [`KMOV${MASK_SUFFIXES[bits]}mk`, `KMOV${MASK_SUFFIXES[bits]}km`];
    case "x87":
      return [bits === 80 ? "ST_FpP80m" : `ST_Fp${bits}m`, `LD_Fp${bits}m`];
    default:
      return ["MMX_MOVQ64mr", "MMX_MOVQ64rm"];
  }
}

/** Spills, reloads and copies, each at the width of its value. None changes the flags. */
export class Spills implements Carriers {
  constructor(
    private readonly fn: MachineFunction,
    private readonly registers: Registers,
    private readonly subtarget: Subtarget,
    private readonly frame: Frame,
  ) {}

  /** The size and the alignment in bytes of a slot for a class. */
  shapeFor({ valueBits }: ClassEntry): Pick<StackObject, "size" | "alignment"> {
    const size = valueBits / 8;
    return { size, alignment: Math.min(2 ** Math.ceil(Math.log2(size)), this.frame.slotAlignment) };
  }

  createSlot({ name }: RegClass): StackObject {
    const { size, alignment } = this.shapeFor(this.subtarget.catalog.classEntry(name) as ClassEntry);
    return this.fn.createSpillSlot(size, alignment);
  }

  access(kind: SlotAccess["kind"], register: RegisterOperand, { name }: RegClass, slot: StackObject): Instruction {
    const entry = this.subtarget.catalog.classEntry(name) as ClassEntry;
    const [store, load] = opcodesFor(entry, slot, this.subtarget);
    register.set(OperandFlag.Def, kind === "reload");
    const instr =
      kind === "spill"
        ? new Instruction(store, [...addressOf(slot), register])
        : new Instruction(load, [register, ...addressOf(slot)]);
    instr.operands = [...instr.operands, ...implicitOperandsOf(this.subtarget.catalog.opcode(instr.opcode))];
    instr.memory = slotMemory(kind === "spill" ? "store" : "load", entry.valueBits, slot);
    return instr;
  }

  /** Spills are ordinary stores and loads. Only the kind of their frame object tells them from the program's own. */
  accessOf(instr: Instruction): SlotAccess | undefined {
    const { operands } = instr;
    const isSpill = operands[0]?.kind === "stack";
    const move = isSpill || operands[1]?.kind === "stack" ? plainMoveOf(instr) : undefined;
    const slot = move && slotAt(this.fn, instr, isSpill ? 0 : 1);
    const register = operands[isSpill ? ADDRESS_LENGTH : 0];
    if (!slot || !register || !isRegister(register)) return undefined;
    return { kind: isSpill ? "spill" : "reload", register, slot: slot.id, firstLane: 0, bits: move.bits };
  }

  slotClassFor(classes: readonly RegClass[]): RegClass {
    const entries = classes.map(({ name }) => this.subtarget.catalog.classEntry(name) as ClassEntry);
    const bits = Math.max(...entries.map(({ valueBits }) => valueBits));
    return this.registers.classNamed(roomiestClassName(entries[0].bankName, bits)) as RegClass;
  }

  copy(destination: PhysicalOperand, source: PhysicalOperand, { name }: RegClass): Instruction {
    for (const operand of [destination, source])
      operand.name = nameOf(this.subtarget.catalog.classEntry(name) as ClassEntry, unitOf(operand.name));
    return new Instruction("COPY", [destination, source]);
  }

  /** The names of a move's registers, or its opcode, were chosen for its value. */
  keeps(): boolean {
    return true;
  }
}
