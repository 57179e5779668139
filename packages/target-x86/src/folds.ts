import {
  Instruction,
  isRegister,
  type MachineFunction,
  type Operand,
  OperandFlag,
  Operands,
  readsConstantMemory,
  type SlotOperands,
  type StackObject,
  slotMemory,
  stackMapOperands,
  type UnfoldedInstruction,
} from "@ssara/mir-ir/internal";
import { ADDRESS_LENGTH, addressOf, slotAt } from "./addresses.js";
import type { Catalog } from "./catalog.js";
import type { Fold } from "./fold-table.js";
import { keepsPartOfResult } from "./opcodes.js";
import { plainMoveOf } from "./plain-moves.js";
import type { Spills } from "./spills.js";
import { unfold } from "./unfold.js";

type Shape = Pick<StackObject, "size" | "alignment">;

const SELF_TEST = /^TEST(8|16|32|64)rr$/;

/** The opcode that compares memory with zero, if the instruction tests one register against itself. */
function comparisonFor({ opcode, operands: [first, second] }: Instruction): string | undefined {
  const bits = SELF_TEST.exec(opcode)?.[1];
  const isSame = first?.kind === "virtual" && second?.kind === "virtual" && first.register === second.register;
  return bits && isSame && first.subreg === second.subreg ? `CMP${bits}mi${bits === "64" ? 32 : ""}` : undefined;
}

/** The fold of memory of this shape into a virtual operand, if there is one. */
function foldFor(catalog: Catalog, instr: Instruction, index: number, { size, alignment }: Shape): Fold | undefined {
  const operand = instr.operands[index];
  // The frame is gone when a tail call reads its operand.
  if (operand.kind !== "virtual" || catalog.viewOf(operand)?.isHigh || catalog.opcode(instr.opcode)?.isTerminator)
    return undefined;
  // LLVM checks the type of an indirect call's destination in a register.
  if (instr.annotations.includes("cfi-type")) return undefined;
  const fits = ({ regClass, isResult }: Fold): boolean =>
    isResult
      ? regClass.bankName === "gpr" && regClass.valueBits === 8 * size && !keepsPartOfResult(instr)
      : regClass.valueBits <= 8 * size;
  return catalog
    .foldsOf(instr.opcode)
    .findLast((fold) => fold.index === index && fold.alignment <= alignment && fits(fold));
}

function rewritten(instr: Instruction, opcode: string, operands: Operand[], memory: string): Instruction {
  const { flags, annotations, line } = instr;
  return Object.assign(new Instruction(opcode, operands), { flags, annotations, line, memory });
}

function withAddress(instr: Instruction, fold: Fold, address: readonly Operand[], memory: string): Instruction {
  const operands = instr.operands.toSpliced(fold.index, fold.isUpdate ? 2 : 1, ...address);
  return rewritten(instr, fold.withMemory, operands, memory);
}

/** Memory operands in place of registers: for spill slots, and for constants that would be loaded again. */
export class Folds implements SlotOperands {
  private readonly stackMaps: SlotOperands;

  constructor(
    private readonly fn: MachineFunction,
    private readonly catalog: Catalog,
    private readonly spills: Spills,
  ) {
    this.stackMaps = stackMapOperands(fn, (operand) => this.catalog.viewOf(operand)?.bits);
  }

  choicesIn(instr: Instruction): { indices: readonly number[]; most: number } | undefined {
    const folds = this.catalog.foldsOf(instr.opcode);
    if (folds.length === 0) return this.stackMaps.choicesIn(instr);
    const indices = folds.flatMap(({ index, isResult }) => {
      const operand = instr.operands[index];
      const entry = !isResult && operand?.kind === "virtual" && this.catalog.classEntry(operand.register.className);
      return entry && foldFor(this.catalog, instr, index, this.spills.shapeFor(entry)) ? index : [];
    });
    if (indices.length === 0) return undefined;
    return comparisonFor(instr) ? { indices: [0, 1], most: 2 } : { indices, most: 1 };
  }

  fold(instr: Instruction, slots: ReadonlyMap<number, StackObject>): Instruction {
    if (this.catalog.foldsOf(instr.opcode).length === 0) return this.stackMaps.fold(instr, slots);
    const [[index, slot]] = slots;
    return this.foldSlot(instr, index, slot) ?? instr;
  }

  absorb(instr: Instruction, index: number, access: Instruction): Instruction | undefined {
    const move = plainMoveOf(access);
    const slot = slotAt(this.fn, access, move?.kind === "store" ? 0 : 1);
    if (!move || move.kind === "copy") return undefined;
    if (slot) return move.bits === 8 * slot.size ? this.foldSlot(instr, index, slot) : undefined;
    const address = access.operands.slice(1, 1 + ADDRESS_LENGTH);
    if (!readsConstantMemory(this.fn, access) || address.some(({ kind }) => kind === "virtual")) return undefined;
    const fold = foldFor(this.catalog, instr, index, { size: move.bits / 8, alignment: move.alignment });
    return fold && !fold.isResult && !comparisonFor(instr)
      ? withAddress(instr, fold, address, access.memory)
      : undefined;
  }

  unfold(instr: Instruction): UnfoldedInstruction | undefined {
    return unfold(this.catalog, this.fn, instr) ?? this.stackMaps.unfold(instr);
  }

  private foldSlot(instr: Instruction, index: number, slot: StackObject): Instruction | undefined {
    const { opcode, operands } = instr;
    const implicit = operands.filter((operand) => isRegister(operand) && operand.has(OperandFlag.Implicit));
    const zero = [...addressOf(slot), Operands.immediate(0)];
    if (opcode === "MOV32r0" && implicit.length === 1 && slot.size >= 4)
      return rewritten(
        instr,
        slot.size === 4 ? "MOV32mi" : "MOV64mi32",
        zero,
        slotMemory("store", 8 * slot.size, slot),
      );
    const comparison = comparisonFor(instr);
    const fold = foldFor(this.catalog, instr, comparison ? 0 : index, slot);
    if (!fold) return undefined;
    const [store, load] = (["store", "load"] as const).map((kind) => slotMemory(kind, fold.regClass.valueBits, slot));
    if (comparison) return rewritten(instr, comparison, [...zero, ...implicit], load);
    return withAddress(
      instr,
      fold,
      addressOf(slot),
      fold.isUpdate ? `${store}, ${load}` : fold.isResult ? store : load,
    );
  }
}
