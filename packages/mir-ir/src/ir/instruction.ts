import { printInstruction } from "../text/print-instruction.js";
import type { Block } from "./block.js";
import type { Code } from "./code.js";
import { isDebugOpcode, OPCODE_NAMES, Op } from "./opcode.js";
import { cloneOperand, isRegister, type Operand } from "./operand.js";

/**
 * One machine instruction. Operands are in LLVM's order: explicit definitions, explicit uses, implicit operands.
 *
 * In a block it is a handle on one row of its function's columns, which every change is written to.
 *
 * @example
 * ```ts
 * import { type Block, Instruction, OperandFlag, Operands, VirtualOperand } from "@ssara/mir-ir";
 *
 * export function defineZero(block: Block): Instruction {
 *   const result = new VirtualOperand(block.parent.createRegister("vgpr_32"), OperandFlag.Def);
 *   return block.insert(new Instruction("V_MOV_B32_e32", [result, Operands.immediate(0)]), block.firstNonPhi());
 * }
 * ```
 */
export class Instruction {
  /** The opcode's name. To change it, put another instruction in this one's place. */
  readonly opcode: string;
  /** The opcode as a number, which is quicker to compare than its name. `Op` has the standard ones. */
  readonly opcodeId: number;
  /** Whether it is a `PHI` or `G_PHI`: a definition, then pairs of a value and a block. */
  readonly isPhi: boolean;
  /** Whether it only carries debug information, and so must never affect the code. */
  readonly isDebug: boolean;
  /** The block that holds it. {@link Block}'s methods maintain this. */
  block: Block | undefined = undefined;
  /** While it is in a block, a number that no other instruction of the function has. It can index typed arrays. */
  id = -1;
  /** @hidden The columns, while it is in a block. */
  code: Code | undefined = undefined;
  /** In a block, none until they are asked for. */
  private list: Operand[] | undefined;
  /** What the columns would hold, while it is in no block. */
  private loose: LooseFields = NO_FIELDS;

  constructor(opcode: string, operands: readonly Operand[]);
  /** @internal */
  constructor(opcode: string | number, operands: readonly Operand[] | undefined);
  constructor(opcode: string | number, operands: readonly Operand[] | undefined) {
    const id = typeof opcode === "number" ? opcode : OPCODE_NAMES.idOf(opcode);
    this.opcode = OPCODE_NAMES.names[id];
    this.opcodeId = id;
    this.isPhi = id <= Op.GenericPhi;
    this.isDebug = isDebugOpcode(id);
    this.list = operands as Operand[] | undefined;
  }

  /** The instruction before it in its block. */
  get previous(): Instruction | undefined {
    const { code } = this;
    const id = code ? code.previous[this.id] : -1;
    return id < 0 ? undefined : code?.instrAt(id);
  }

  /** The instruction after it in its block. */
  get next(): Instruction | undefined {
    const { code } = this;
    const id = code ? code.nexts[this.id] : -1;
    return id < 0 ? undefined : code?.instrAt(id);
  }

  /** The words before the opcode, such as `nuw nsw` or `frame-setup`. */
  get flags(): string {
    return this.code ? this.code.texts[this.code.flagTexts[this.id]] : this.loose.flags;
  }

  set flags(flags: string) {
    if (this.code) this.code.setField(this.code.flagTexts, this.id, this.code.textIdOf(flags));
    else this.ownFields().flags = flags;
  }

  /** What stands between the operands and `::`, such as `debug-location !12`. */
  get annotations(): string {
    return this.code ? this.code.texts[this.code.annotationTexts[this.id]] : this.loose.annotations;
  }

  set annotations(annotations: string) {
    if (this.code) this.code.setField(this.code.annotationTexts, this.id, this.code.textIdOf(annotations));
    else this.ownFields().annotations = annotations;
  }

  /** The memory operands: the text after `::`. */
  get memory(): string {
    return this.code ? this.code.texts[this.code.memoryTexts[this.id]] : this.loose.memory;
  }

  set memory(memory: string) {
    if (this.code) this.code.setField(this.code.memoryTexts, this.id, this.code.textIdOf(memory));
    else this.ownFields().memory = memory;
  }

  /** Whether this instruction is in one bundle with the one before it. */
  get bundled(): boolean {
    return this.code ? this.code.bundled[this.id] !== 0 : this.loose.bundled;
  }

  set bundled(bundled: boolean) {
    if (this.code) this.code.setField(this.code.bundled, this.id, Number(bundled));
    else this.ownFields().bundled = bundled;
  }

  /** The line in the file that it was read from, or 0. */
  get line(): number {
    return this.code ? this.code.lines[this.id] : this.loose.line;
  }

  set line(line: number) {
    if (this.code) this.code.lines[this.id] = line;
    else this.ownFields().line = line;
  }

  /** The operands. Assign a new list, or call {@link Instruction.setOperand} or {@link Instruction.addOperand}. */
  get operands(): readonly Operand[] {
    return this.list ?? this.loadOperands();
  }

  set operands(operands: readonly Operand[]) {
    this.list = operands as Operand[];
    this.storeOperands();
  }

  /** Puts an operand in the place of another. */
  setOperand(index: number, operand: Operand): void {
    const list = this.operands as Operand[];
    const isNew = index >= list.length;
    list[index] = operand;
    if (isNew) this.storeOperands();
    else if (this.code) {
      this.claim(index, operand);
      this.store(index, operand);
    }
  }

  /** Appends an operand. */
  addOperand(operand: Operand): void {
    this.setOperand(this.operands.length, operand);
  }

  /** @hidden The text of the first operand that has one which passes a test. It makes no objects for the operands. */
  findText(isWanted: (text: string) => unknown): string | undefined {
    const { list, id } = this;
    if (list) {
      for (let at = 0; at < list.length; at++) {
        const operand = list[at];
        if (operand.kind === "text" && isWanted(operand.text)) return operand.text;
      }
      return undefined;
    }
    return (this.code as Code).findText(id, isWanted);
  }

  /** Whether it stands before `other`, which must be in the same block. Amortized constant time. */
  comesBefore(other: Instruction): boolean {
    return this.code?.comesBefore(this.id, other.id) ?? false;
  }

  /** A copy that is in no block and no bundle. */
  clone(): Instruction {
    return new Instruction(this.opcodeId, this.operands.map(cloneOperand)).takeFieldsOf(this, false);
  }

  /** Puts another instruction in its place, which gets its flags, annotations, memory operands and line. */
  replaceBy(other: Instruction): void {
    this.block?.insert(other.takeFieldsOf(this, other.bundled), this);
    this.remove();
  }

  /** Takes it out of its block, if it is in one. */
  remove(): void {
    const { code, flags, annotations, memory, bundled, line } = this;
    if (!code) return;
    this.list ??= this.loadOperands();
    this.loose = { flags, annotations, memory, bundled, line };
    code.removeInstruction(this.id);
    this.code = this.block = undefined;
  }

  /** The instruction in MIR syntax. */
  toString(): string {
    return printInstruction(this);
  }

  /** @internal Gives it a new row in a function's columns. The block is yet to link it. */
  enter(block: Block): void {
    this.remove();
    const { code } = block.parent;
    const { loose } = this;
    this.id = code.addInstruction(this.opcodeId, code.operandCount);
    code.handles[this.id] = this;
    this.code = code;
    this.block = block;
    this.loose = NO_FIELDS;
    if (loose !== NO_FIELDS) this.takeFieldsOf(loose, loose.bundled);
    this.storeOperands();
  }

  /** @internal Writes its operands to the columns, if anyone has had their list. */
  storeOperands(): void {
    const { code, list } = this;
    if (!code || !list) return;
    code.resizeOperands(this.id, list.length);
    for (let index = 0; index < list.length; index++) {
      this.claim(index, list[index]);
      code.setOperand(this.id, index, list[index]);
    }
  }

  /** @internal For when the columns have been written directly. */
  forgetOperands(): void {
    this.list = undefined;
  }

  /** @internal */
  forgetRow(): void {
    this.list ??= [];
    this.code = this.block = undefined;
  }

  /** @internal */
  store(index: number, operand: Operand): void {
    if (this.list?.[index] === operand) this.code?.setOperand(this.id, index, operand);
  }

  /** @internal */
  release(index: number, operand: Operand): void {
    if (!this.code || this.list?.[index] !== operand) return;
    // The other instruction may have been given the list itself.
    this.list = [...this.list];
    this.list[index] = cloneOperand(operand);
    this.claim(index, this.list[index]);
  }

  /** Outside a block an instruction may share its operands with other forms of itself. */
  private claim(index: number, operand: Operand): void {
    if (!isRegister(operand) || (operand.owner === this && operand.index === index)) return;
    operand.owner?.release(operand.index, operand);
    operand.owner = this;
    operand.index = index;
  }

  private loadOperands(): Operand[] {
    const code = this.code as Code;
    const first = code.firstOperands[this.id];
    const list = new Array<Operand>(code.endOperands[this.id] - first);
    for (let index = 0; index < list.length; index++) {
      list[index] = code.operandAt(first + index);
      this.claim(index, list[index]);
    }
    this.list = list;
    return list;
  }

  private takeFieldsOf(other: Omit<LooseFields, "bundled">, bundled: boolean): this {
    this.flags = other.flags;
    this.annotations = other.annotations;
    this.memory = other.memory;
    this.line = other.line;
    this.bundled = bundled;
    return this;
  }

  private ownFields(): LooseFields {
    if (this.loose === NO_FIELDS) this.loose = { ...NO_FIELDS };
    return this.loose;
  }
}

type LooseFields = Pick<Instruction, "flags" | "annotations" | "memory" | "bundled" | "line">;

const NO_FIELDS: LooseFields = { flags: "", annotations: "", memory: "", bundled: false, line: 0 };
