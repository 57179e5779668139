// Tells the plugin what has become of a function, in the sections that packages/llvm-plugin/src/reply.cpp reads.
import { FunctionError, type MachineFunction } from "@ssara/pipeline";
import {
  type Code,
  inPlaceTargetOf,
  type NameTable,
  OPCODE_NAMES,
  OperandKind,
  REGISTER_NAMES,
} from "@ssara/pipeline/internal";
import { joinNames, type Section } from "./packet.js";
import { FormShift, originAt } from "./protocol.js";

const FUNCTION_INFO = "machineFunctionInfo";
const SLOT_ACCESS = /\((?:"([\w-]+)" )?(load|store) \(s(\d+)\) (?:from|into) %stack\.(\d+)(?: \+ (\d+))?/g;
const ALL_LANES = -1;

enum InstructionBit {
  /** It is the very instruction that it came from, with new operands and perhaps another opcode. */
  Origin = 1,
  /** It has that one's flags and memory operands. */
  LikeOrigin = 2,
  Bundled = 4,
}

/** Numbers the names that one reply has, as they are met. */
class NameList {
  readonly names: string[] = [];
  private readonly numbers: (number | undefined)[];

  constructor(private readonly table: NameTable) {
    this.numbers = new Array(table.names.length);
  }

  numberOf(id: number): number {
    this.numbers[id] ??= this.names.push(this.table.names[id]) - 1;
    return this.numbers[id];
  }
}

export class Encoder {
  private readonly sentTexts: number;
  private readonly opcodes = new NameList(OPCODE_NAMES);
  private readonly registers = new NameList(REGISTER_NAMES);
  /** The ids of the instructions in layout order, and where each block's end among them. */
  private readonly order: number[] = [];
  private readonly blockEnds: number[] = [];

  /** @param sent - A clone of `fn` from before any pass, in which an instruction's id is its origin. */
  constructor(
    private readonly fn: MachineFunction,
    private readonly sent: MachineFunction,
  ) {
    this.sentTexts = sent.code.texts.length;
  }

  encode(): Section[] {
    const { fn, order } = this;
    const { code } = fn;
    for (const block of fn.blocks) {
      for (let id = block.firstId; id >= 0; id = code.nexts[id]) order.push(id);
      this.blockEnds.push(order.length);
    }
    const columns = [...this.encodeCode(code), ...this.encodeOrigins(code), this.encodeGraph()];
    const names = [this.opcodes.names, this.registers.names, code.texts.slice(this.sentTexts)].map(joinNames);
    return [this.encodeFields(), ...names, ...columns];
  }

  /** The new frame objects and, if it changed, the target's function info. JSON is YAML too. */
  private encodeFields(): string {
    const { fn, sent } = this;
    const stack = fn.stack
      .slice(sent.stack.length)
      .map(({ id, type, size, alignment, stackId }) => ({ id, type, size, alignment, "stack-id": stackId }));
    const [info, sentInfo] = [fn, sent].map(({ fields }) => fields.map(FUNCTION_INFO));
    const isSame = JSON.stringify(info) === JSON.stringify(sentInfo);
    if (isSame && stack.length === 0) return "";
    const leftOut = inPlaceTargetOf(fn.module?.triple ?? "")?.fieldsReadOnce ?? [];
    const fields = { name: "f", stack, [FUNCTION_INFO]: isSame ? undefined : info };
    return JSON.stringify(fields, (key, value: unknown) => (leftOut.includes(key) ? undefined : value), 1);
  }

  private encodeCode(code: Code): Section[] {
    const { order } = this;
    const { firstOperands, endOperands } = code;
    const count = order.reduce((sum, id) => sum + endOperands[id] - firstOperands[id], 0);
    const [forms, values] = columnsOf(2, count);
    const ties: number[] = [];
    const [opcodes, ends] = columnsOf(2, order.length);
    for (let row = 0, to = 0; row < order.length; row++) {
      const id = order[row];
      for (let at = firstOperands[id]; at < endOperands[id]; at++, to++) {
        const kind = code.kinds[at];
        if (kind === OperandKind.Virtual)
          throw new FunctionError(this.fn, "a virtual register is left", code.instrAt(id));
        forms[to] = kind | (code.flags[at] << FormShift.Flags);
        values[to] = kind === OperandKind.Physical ? this.registers.numberOf(code.values[at]) : code.values[at];
        if (code.ties[at] >= 0) ties.push(to, code.ties[at]);
      }
      opcodes[row] = this.opcodes.numberOf(code.opcodes[id]);
      ends[row] = to;
    }
    return [ties, forms, values, opcodes, ends];
  }

  /** Each instruction's origin, which gives it its source location, its bits, and the memory operands to add. */
  private encodeOrigins(code: Code): Section[] {
    const { order } = this;
    const { texts } = code;
    const sent = this.sent.code;
    const [origins, bits] = columnsOf(2, order.length);
    const [heirs, isTaken] = columnsOf(2, sent.instructionCount);
    const accesses: number[] = [];
    const targetFlags: string[] = [];
    for (let row = 0; row < order.length; row++) {
      origins[row] = originAt(code.lines[order[row]]) ?? -1;
      if (origins[row] >= 0) heirs[origins[row]]++;
    }
    for (let row = 0; row < order.length; row++) {
      const id = order[row];
      const origin = origins[row];
      const memory = texts[code.memoryTexts[id]];
      const sentMemory = origin < 0 ? "" : texts[sent.memoryTexts[origin]];
      const isLike = origin >= 0 && code.flagTexts[id] === sent.flagTexts[origin] && memory.startsWith(sentMemory);
      const added = isLike ? memory.slice(sentMemory.length) : memory;
      // Another form of the instruction keeps its number for debug values, and what LLVM knows of it as a call.
      // Its clones are given its memory operands, so it gains none while it has any.
      const isOrigin =
        isLike &&
        !isTaken[origin] &&
        code.annotationTexts[id] === sent.annotationTexts[origin] &&
        (heirs[origin] === 1 || added === "");
      if (isOrigin) isTaken[origin] = 1;
      bits[row] =
        (isOrigin ? InstructionBit.Origin : 0) |
        (isLike ? InstructionBit.LikeOrigin : 0) |
        (code.bundled[id] ? InstructionBit.Bundled : 0);
      if (added) addSlotAccesses(accesses, targetFlags, row, added);
    }
    return [origins, bits, joinNames(targetFlags), accesses];
  }

  /** A list is its length and then its items, and a block is named by its id. */
  private encodeGraph(): Section {
    const { blocks, jumpTables, code } = this.fn;
    const size =
      blocks.reduce((sum, { successors, liveIns }) => sum + 4 + successors.length + 3 * liveIns.length, 3) +
      jumpTables.reduce((sum, { length }) => sum + 1 + length, 0);
    const words = new Int32Array(size);
    let at = 0;
    const add = (word: number): void => {
      words[at++] = word;
    };
    add(code.blocks.length);
    add(blocks.length);
    for (const { id, index, successors, liveIns } of blocks) {
      add(id);
      add(this.blockEnds[index]);
      add(successors.length);
      for (const successor of successors) add(successor.id);
      add(liveIns.length);
      for (const { name, laneMask } of liveIns) {
        add(this.registers.numberOf(REGISTER_NAMES.idOf(name)));
        add(laneMask ? Number(BigInt.asIntN(32, BigInt(laneMask))) : ALL_LANES);
        add(laneMask ? Number(BigInt.asIntN(32, BigInt(laneMask) >> 32n)) : ALL_LANES);
      }
    }
    add(jumpTables.length);
    for (const table of jumpTables) {
      add(table.length);
      for (const { id } of table) add(id);
    }
    return words;
  }
}

function columnsOf(count: number, length: number): Int32Array[] {
  const all = new Int32Array(count * length);
  return Array.from({ length: count }, (_, at) => all.subarray(at * length, (at + 1) * length));
}

/** None, if the text tells of other memory too: an instruction without memory operands may touch any. */
function addSlotAccesses(accesses: number[], targetFlags: string[], row: number, memory: string): void {
  const matches = [...memory.matchAll(SLOT_ACCESS)];
  if (matches.length !== memory.match(/\b(load|store) /g)?.length) return;
  for (const [, flag = "", kind, bits, slot, offset = 0] of matches) {
    if (!targetFlags.includes(flag)) targetFlags.push(flag);
    accesses.push(row, Number(slot), Number(offset), Number(bits), Number(kind === "store"), targetFlags.indexOf(flag));
  }
}
