import { NO_ENTRIES, withRoom } from "../support/arrays.js";
import type { Block } from "./block.js";
import type { MachineFunction } from "./function.js";
import { Instruction } from "./instruction.js";
import { type Operand, OperandFlag, Operands, PhysicalOperand, VirtualOperand } from "./operand.js";

/** What an operand is, and so what its entry in {@link Code.values} means. */
export enum OperandKind {
  /** A {@link VirtualRegister.id}. */
  Virtual = 0,
  /** A number in `REGISTER_NAMES`. */
  Physical = 1,
  /** The integer itself. */
  Immediate = 2,
  /** An integer of more than 32 bits, whose digits are among the {@link Code.texts}. */
  WideImmediate = 3,
  /** An index in {@link Code.texts}. */
  Text = 4,
  /** An index in {@link Code.blocks}. */
  Block = 5,
  /** A {@link StackObject.id}. */
  Stack = 6,
}

/** Orders are doubles, so an insertion can halve one gap many times before the block needs numbering again. */
const ORDER_GAP = 1024;
const OF_INSTRUCTIONS = [
  ...["opcodes", "homes", "nexts", "previous", "firstOperands", "endOperands"],
  ...["flagTexts", "annotationTexts", "memoryTexts", "bundled", "lines"],
] as const;
const SMALL_IMMEDIATES = Array.from({ length: 256 }, (_, value) => Operands.immediate(value));
const OF_OPERANDS = ["kinds", "values", "flags", "subregs", "ties"] as const;

/**
 * A function's instructions and operands, as columns of integers. `Instruction` and the operand classes are handles on
 * them, made on demand. Rows are only appended, and a column is replaced as it grows, so read it afresh after an edit.
 *
 *     for (let id = block.firstId; id >= 0; id = code.nexts[id])
 *       for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++)
 *         if (code.kinds[at] === OperandKind.Physical) visit(code.values[at]);
 */
export class Code {
  instructionCount = 0;
  /** By instruction id, as are the next ten: a number in `OPCODE_NAMES`. */
  opcodes: Int32Array = NO_ENTRIES;
  /** Its block's index in {@link Code.blocks}, or -1 once it is removed. */
  homes: Int32Array = NO_ENTRIES;
  /** Its neighbours in the block, or -1. */
  nexts: Int32Array = NO_ENTRIES;
  previous: Int32Array = NO_ENTRIES;
  firstOperands: Int32Array = NO_ENTRIES;
  endOperands: Int32Array = NO_ENTRIES;
  /** Indices in {@link Code.texts}. */
  flagTexts: Int32Array = NO_ENTRIES;
  annotationTexts: Int32Array = NO_ENTRIES;
  memoryTexts: Int32Array = NO_ENTRIES;
  bundled: Int32Array = NO_ENTRIES;
  lines: Int32Array = NO_ENTRIES;

  operandCount = 0;
  /** By operand, as are the next four: an {@link OperandKind}. */
  kinds: Int32Array = NO_ENTRIES;
  values: Int32Array = NO_ENTRIES;
  /** A register's `OperandFlag` bits, and else 0. */
  flags: Int32Array = NO_ENTRIES;
  /** A number in `SUBREG_NAMES`. */
  subregs: Int32Array = NO_ENTRIES;
  /** The index in a written `(tied-def N)`, or -1. */
  ties: Int32Array = NO_ENTRIES;

  /** Each text once, the empty one first. Clones share the list, so equal texts have equal indices in them. */
  texts: string[] = [""];
  /** Every block that was made for the function or that an operand names. */
  readonly blocks: Block[] = [];
  /** By instruction id, its handle, from when one is asked for until it is removed. */
  handles: (Instruction | undefined)[] = [];
  /** The ids of the instructions that were added, changed or removed, oldest first, from when anyone asks. */
  private edits: number[] | undefined = undefined;
  private editsSeen = 0;
  private textIds = new Map([["", 0]]);
  private textOperands: (Operand | undefined)[] = [];
  private orders = new Float64Array(0);

  constructor(private readonly fn: MachineFunction) {}

  /** Makes room for so many more instructions and operands. */
  reserve(instructions: number, operands: number): void {
    if (this.instructionCount + instructions > this.opcodes.length) {
      for (const name of OF_INSTRUCTIONS) this[name] = withRoom(this[name], this.instructionCount + instructions);
      const orders = new Float64Array(this.opcodes.length);
      orders.set(this.orders);
      this.orders = orders;
    }
    if (this.operandCount + operands > this.kinds.length)
      for (const name of OF_OPERANDS) this[name] = withRoom(this[name], this.operandCount + operands);
  }

  /** Takes the rows of another function, whose blocks and registers this one has under the same numbers. */
  copyFrom(other: Code): void {
    const { instructionCount, operandCount } = other;
    this.reserve(instructionCount, operandCount);
    for (const name of OF_INSTRUCTIONS) this[name].set(other[name].subarray(0, instructionCount));
    for (const name of OF_OPERANDS) this[name].set(other[name].subarray(0, operandCount));
    this.orders.set(other.orders.subarray(0, instructionCount));
    this.handles = new Array(instructionCount).fill(undefined);
    this.instructionCount = instructionCount;
    this.operandCount = operandCount;
    this.texts = other.texts;
    this.textIds = other.textIds;
    this.textOperands = other.textOperands;
  }

  textIdOf(text: string): number {
    const known = text === "" ? 0 : this.textIds.get(text);
    if (known !== undefined) return known;
    this.textIds.set(text, this.texts.length);
    return this.texts.push(text) - 1;
  }

  /** Appends an operand of the instruction that will be added next, and returns its row. */
  addOperand(kind: OperandKind, value: number, flags = 0, subreg = 0, tie = -1): number {
    if (this.operandCount === this.kinds.length) this.reserve(0, 1);
    this.writeOperand(this.operandCount, kind, value, flags, subreg, tie);
    return this.operandCount++;
  }

  addImmediate(value: number): number {
    return (value | 0) === value
      ? this.addOperand(OperandKind.Immediate, value)
      : this.addOperand(OperandKind.WideImmediate, this.textIdOf(`${value}`));
  }

  /** Appends an instruction with the operands from `firstOperand` on, and returns its id. It is yet to be linked. */
  addInstruction(opcodeId: number, firstOperand: number): number {
    if (this.instructionCount === this.opcodes.length) this.reserve(1, 0);
    const id = this.instructionCount++;
    this.opcodes[id] = opcodeId;
    this.firstOperands[id] = firstOperand;
    this.endOperands[id] = this.operandCount;
    this.handles.push(undefined);
    this.noteEdit(id);
    return id;
  }

  /** Puts an instruction before `next`, or at the end of the block. */
  link(id: number, block: Block, next = -1): void {
    const { orders } = this;
    const previous = next < 0 ? block.lastId : this.previous[next];
    this.homes[id] = block.id;
    this.join(block, previous, id);
    this.join(block, id, next);
    this.fn.codeVersion++;
    if (next < 0) orders[id] = previous < 0 ? 0 : orders[previous] + ORDER_GAP;
    else if (previous < 0) orders[id] = orders[next] - ORDER_GAP;
    else {
      // Stepping by one first keeps a long run of insertions at one place from halving the gap each time.
      orders[id] = Math.min(orders[previous] + 1, (orders[previous] + orders[next]) / 2);
      if (orders[id] <= orders[previous] || orders[id] >= orders[next]) block.orderIsStale = true;
    }
  }

  unlink(id: number): void {
    const next = this.nexts[id];
    if (next >= 0 && !this.bundled[id]) this.bundled[next] = 0;
    this.join(this.blocks[this.homes[id]], this.previous[id], next);
    this.homes[id] = -1;
  }

  /** For `Instruction.remove`. */
  removeInstruction(id: number): void {
    this.unlink(id);
    this.handles[id] = undefined;
    this.noteEdit(id);
  }

  /** Whether one instruction stands before another of its block. */
  comesBefore(id: number, other: number): boolean {
    const block = this.blocks[this.homes[id]];
    const { orders } = this;
    if (block.orderIsStale) {
      for (let at = block.firstId, order = 0; at >= 0; at = this.nexts[at], order += ORDER_GAP) orders[at] = order;
      block.orderIsStale = false;
    }
    return orders[id] < orders[other];
  }

  /** The handle of an instruction that is in a block. */
  instrAt(id: number): Instruction {
    return this.handles[id] ?? this.makeHandle(id);
  }

  /** The instructions whose opcode's number passes a test, in layout order. It makes no handle for any other. */
  instructionsWith(isWanted: (opcodeId: number) => unknown): Instruction[] {
    const { opcodes, nexts } = this;
    const found: Instruction[] = [];
    for (const block of this.fn.blocks)
      for (let id = block.firstId; id >= 0; id = nexts[id]) if (isWanted(opcodes[id])) found.push(this.instrAt(id));
    return found;
  }

  findText(id: number, isWanted: (text: string) => unknown): string | undefined {
    const { kinds, values, texts } = this;
    for (let at = this.firstOperands[id]; at < this.endOperands[id]; at++)
      if (kinds[at] === OperandKind.Text && isWanted(texts[values[at]])) return texts[values[at]];
    return undefined;
  }

  /** Whether an instruction defines a part of a virtual register. */
  writesPart(id: number): boolean {
    for (let at = this.firstOperands[id]; at < this.endOperands[id]; at++)
      if (this.subregs[at] !== 0 && this.flags[at] & OperandFlag.Def) return true;
    return false;
  }

  /** A new object that says what a row does. */
  operandAt(at: number): Operand {
    const value = this.values[at];
    const kind = this.kinds[at];
    if (kind === OperandKind.Physical) return new PhysicalOperand(value, this.flags[at], this.ties[at]);
    if (kind === OperandKind.Virtual)
      return new VirtualOperand(this.fn.registers[value], this.flags[at], this.subregs[at], this.ties[at]);
    if (kind === OperandKind.Immediate)
      return value >= 0 && value < SMALL_IMMEDIATES.length ? SMALL_IMMEDIATES[value] : Operands.immediate(value);
    if (kind === OperandKind.Block) return Operands.block(this.blocks[value]);
    if (kind === OperandKind.Stack) return Operands.stack(value);
    if (kind === OperandKind.WideImmediate) return Operands.immediate(Number(this.texts[value]));
    while (this.textOperands.length <= value) this.textOperands.push(undefined);
    this.textOperands[value] ??= Operands.text(this.texts[value]);
    return this.textOperands[value];
  }

  /** For the handles, which call it and the next two with each change. */
  setField(column: Int32Array, id: number, value: number): void {
    if (column[id] !== value) this.noteEdit(id);
    column[id] = value;
  }

  setOperand(id: number, index: number, operand: Operand): void {
    const at = this.firstOperands[id] + index;
    if (at >= this.endOperands[id]) return;
    let changed: boolean;
    if (operand.kind === "virtual") {
      const { register, flags, subregId, tiedTo } = operand;
      changed = this.writeOperand(at, OperandKind.Virtual, register.id, flags, subregId, tiedTo);
    } else if (operand.kind === "physical")
      changed = this.writeOperand(at, OperandKind.Physical, operand.nameId, operand.flags, 0, operand.tiedTo);
    else if (operand.kind === "immediate" && (operand.value | 0) === operand.value)
      changed = this.writeOperand(at, OperandKind.Immediate, operand.value);
    else if (operand.kind === "immediate")
      changed = this.writeOperand(at, OperandKind.WideImmediate, this.textIdOf(`${operand.value}`));
    else if (operand.kind === "text")
      changed = !this.hasText(at, operand.text) && this.writeOperand(at, OperandKind.Text, this.textIdOf(operand.text));
    else if (operand.kind === "stack") changed = this.writeOperand(at, OperandKind.Stack, operand.id);
    else changed = this.writeOperand(at, OperandKind.Block, this.idOfBlock(operand.block));
    if (changed) this.noteEdit(id);
  }

  /** Makes an operand a physical register, with no object for it. Objects for the instruction's operands are cut loose. */
  setRegister(id: number, at: number, nameId: number, flags: number, tie = this.ties[at]): void {
    this.handles[id]?.forgetOperands();
    if (this.writeOperand(at, OperandKind.Physical, nameId, flags, 0, tie)) this.noteEdit(id);
  }

  /** Removes an instruction that will not be put back. Its handle is left without operands. */
  discard(id: number): void {
    this.handles[id]?.forgetRow();
    this.removeInstruction(id);
  }

  /** Gives an instruction so many rows of operands. The caller writes all of them. */
  resizeOperands(id: number, count: number): void {
    const first = this.firstOperands[id];
    const end = this.endOperands[id];
    if (first + count === end) return;
    if (first + count > end) {
      this.reserve(0, count);
      this.firstOperands[id] = end === this.operandCount ? first : this.operandCount;
      this.operandCount = this.firstOperands[id] + count;
    }
    this.endOperands[id] = this.firstOperands[id] + count;
    this.noteEdit(id);
  }

  /** JavaScript does not keep a program from changing an instruction's list of operands in place. */
  rereadOperandLists(): void {
    const { handles } = this;
    for (let id = 0; id < handles.length; id++) handles[id]?.storeOperands();
  }

  /** The edits so far. Later ones are appended to the same list. */
  followEdits(): readonly number[] {
    this.edits ??= [];
    this.editsSeen = this.edits.length;
    return this.edits;
  }

  private noteEdit(id: number): void {
    const { edits } = this;
    this.fn.codeVersion++;
    if (edits && (edits.length === this.editsSeen || edits[edits.length - 1] !== id)) edits.push(id);
  }

  /** Returns whether the row said something else before. */
  private writeOperand(at: number, kind: OperandKind, value: number, flags = 0, subreg = 0, tie = -1): boolean {
    const { kinds, values, subregs, ties } = this;
    const isSame = values[at] === value && kinds[at] === kind && this.flags[at] === flags;
    if (isSame && subregs[at] === subreg && ties[at] === tie) return false;
    kinds[at] = kind;
    values[at] = value;
    this.flags[at] = flags;
    subregs[at] = subreg;
    ties[at] = tie;
    return true;
  }

  private hasText(at: number, text: string): boolean {
    return this.kinds[at] === OperandKind.Text && this.texts[this.values[at]] === text;
  }

  private join(block: Block, first: number, second: number): void {
    if (first < 0) block.firstId = second;
    else this.nexts[first] = second;
    if (second < 0) block.lastId = first;
    else this.previous[second] = first;
  }

  private makeHandle(id: number): Instruction {
    const instr = new Instruction(this.opcodes[id], undefined);
    instr.block = this.blocks[this.homes[id]];
    instr.id = id;
    instr.code = this;
    this.handles[id] = instr;
    return instr;
  }

  /** A block of another function is kept too, for the verifier to refuse. */
  private idOfBlock(block: Block): number {
    if (this.blocks[block.id] === block) return block.id;
    return this.blocks.includes(block) ? this.blocks.indexOf(block) : this.blocks.push(block) - 1;
  }
}
