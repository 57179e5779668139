import {
  type BitMove,
  byOpcode,
  firstPartOf,
  Instruction,
  isRegister,
  type Move,
  OPCODE_NAMES,
  Op,
  OperandFlag,
  PhysicalOperand,
  type RegisterOperand,
  type RegisterParts,
} from "@ssara/mir-ir/internal";
import { isImmediate } from "./addresses.js";
import type { Catalog } from "./catalog.js";
import { registerNamed } from "./names.js";
import { keepsPartOfResult } from "./opcodes.js";
import { plainMoveOf } from "./plain-moves.js";

const EXCHANGE = OPCODE_NAMES.idOf("XCHG64rr");
const givesZero = byOpcode((name) =>
  /^(MOV32r0|(AVX512_\d+|AVX|V|MMX)_SET0|(AVX512_)?FsFLD0\w+|KSET0[BWDQ])$/.test(name),
);
const givesOnes = byOpcode((name) => name.endsWith("_SETALLONES"));
const givesImmediate = byOpcode((name) => /^MOV(8|16|32|64)(ri(32|64)?|ImmSExti8)$/.test(name));
const writesUnknownBits = byOpcode((name) => /^(INLINEASM|IMPLICIT_DEF|KILL|SUBREG_TO_REG)/.test(name));
/** A write of fewer bits of an integer register keeps the others. */
const LEAST_CLEARING_BITS = 32;

/**
 * Only a `COPY` may be dropped when its registers agree. `MOV32rr` and its like are there to clear the upper bits.
 * Nor is a copy between banks a move here, since it may change the number of bits.
 */
export function movesOf(catalog: Catalog, instr: Instruction): readonly Move[] | undefined {
  const { opcodeId } = instr;
  if (opcodeId !== Op.Copy && opcodeId !== EXCHANGE) return undefined;
  const { 0: destination, 1: source, 2: first, 3: second } = instr.operands;
  if (!source || !isRegister(destination) || !isRegister(source)) return undefined;
  if (opcodeId === EXCHANGE) {
    if (!second || !isRegister(first) || !isRegister(second)) return undefined;
    return [
      { destination, source: second },
      { destination: source, source: first },
    ];
  }
  const to = catalog.viewOf(destination);
  const from = catalog.viewOf(source);
  const isAlike = to && to.bankName === from?.bankName && to.bits === from.bits;
  return isAlike && !keepsPartOfResult(instr) ? [{ destination, source }] : undefined;
}

/** Exchanges two integer registers whole. It leaves the flags alone, as exclusive ors would not. */
export function swap(first: string, second: string): Instruction[] | undefined {
  if (registerNamed(first)?.view?.bankName !== "gpr") return undefined;
  const operands = [OperandFlag.Def, 0].flatMap((flags) =>
    [first, second].map((name) => new PhysicalOperand(name, flags)),
  );
  return [new Instruction("XCHG64rr", operands)];
}

function bitMoveOf(catalog: Catalog, instr: Instruction): BitMove | undefined {
  const { opcodeId, operands } = instr;
  const { 0: destination, 1: source } = operands;
  if (!destination || !isRegister(destination)) return undefined;
  if (opcodeId === Op.SubregToReg) {
    const part = operands[firstPartOf(instr)];
    return part && isRegister(part) ? { destination, source: part, bits: Infinity } : undefined;
  }
  if (source && isRegister(source) && !source.isDef) {
    if (opcodeId === Op.Copy)
      return catalog.viewOf(destination) && catalog.viewOf(source) && { destination, source, bits: Infinity };
    const move = plainMoveOf(instr);
    return move?.kind === "copy" ? { destination, source, bits: move.bits } : undefined;
  }
  const isZero = isImmediate(source, 0) ? givesImmediate(instr) : givesZero(instr);
  return isZero || givesOnes(instr) ? { destination, source: isZero ? 0 : 1, bits: Infinity } : undefined;
}

function restAfter(catalog: Catalog, instr: Instruction, result: RegisterOperand): "kept" | "zeroed" | "undefined" {
  const view = catalog.viewOf(result);
  if (!view || result.has(OperandFlag.Implicit)) return "undefined";
  if (view.bankName === "gpr" && view.bits < LEAST_CLEARING_BITS)
    return result.kind === "physical" || (result.subreg && !result.has(OperandFlag.Undef)) ? "kept" : "undefined";
  if (instr.opcodeId !== Op.Copy) return writesUnknownBits(instr) ? "undefined" : "zeroed";
  // A copy clears the rest only if it becomes an instruction.
  const source = instr.operands[1];
  if (result.kind !== "physical" || source.kind !== "physical") return "undefined";
  return source.nameId === result.nameId ? "undefined" : "zeroed";
}

export function registerPartsOf(catalog: Catalog): RegisterParts {
  return {
    firstBitOf: (name) => (registerNamed(name)?.view?.isHigh ? 8 : 0),
    // LLVM gives half-precision values four bytes of a slot, and may store just two.
    valueBits: ({ name }) => (name.startsWith("fr16") ? 16 : (catalog.classEntry(name)?.valueBits ?? 0)),
    restAfter: (instr, result) => restAfter(catalog, instr, result),
    bitMoveOf: (instr) => bitMoveOf(catalog, instr),
  };
}
