import type { Block } from "../ir/block.js";
import { OperandKind } from "../ir/code.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { SUBREG_NAMES } from "../ir/names.js";
import { OperandFlag, type VirtualOperand } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import { NO_ENTRIES, withRoom } from "../support/arrays.js";
import { keepsRest } from "../target/register-parts.js";
import type { OpcodeInfo } from "../target/semantics.js";
import type { LaneTable } from "./lane-table.js";
import { Numbering } from "./numbering.js";
import { OperandRows } from "./operand-rows.js";
import type { TableTarget } from "./table-target.js";
import { Trait, TraitReader } from "./traits.js";

/** One mention of a virtual register. */
export interface Mention {
  /** The instruction. */
  readonly instr: Instruction;
  /** The operand. */
  readonly operand: VirtualOperand;
  /** The operand's position in the instruction. */
  readonly index: number;
}

/** Hears of changes to a table's rows. */
export interface RowWatcher {
  /** The row is about to leave its chain. Its lanes still hold their old values. */
  willUnlink(row: number): void;
  linked(row: number): void;
  /** An alias's lanes may now hold other values. */
  readonly renamed: (register: number) => void;
}

/** About how many virtual operands an instruction has. It only spares the rows from growing. */
const USUAL_ROWS = 3;
/** A definition of a part counts as two, since either takes its register out of SSA form. */
const PARTIAL_WEIGHT = 2;
const ROLE_FLAGS = OperandFlag.Def | OperandFlag.Undef;

/**
 * What a target makes of a function's columns, in SSA form or not: each instruction's traits, each virtual operand's
 * lanes, and the use lists.
 *
 * It follows edits: the function notes each instruction that changes, and {@link FunctionTable.update} reads just those again.
 */
export class FunctionTable {
  /** The virtual operands. */
  readonly rows: OperandRows = new OperandRows();
  /** The numbering of lanes and values. It follows edits too, so its arrays may be longer than its count. */
  readonly lanes: LaneTable;
  /** By {@link Instruction.id}, the instruction, if it is in the function. */
  readonly instrs: (Instruction | undefined)[];
  /** By {@link Instruction.id}, what the target says of its opcode, unless that is unknown. */
  readonly infos: (OpcodeInfo | undefined)[];
  /** By {@link Instruction.id}, its {@link Trait} bits. */
  traits: Int32Array = NO_ENTRIES;
  /** By {@link Instruction.id}, its first row. */
  firstRows: Int32Array = NO_ENTRIES;
  /** By {@link Instruction.id}, the row after its last. */
  endRows: Int32Array = NO_ENTRIES;
  /** The {@link Trait} bits that any instruction has, or once had. */
  anyTraits = 0;
  /** @internal */
  watcher: RowWatcher | undefined = undefined;
  /** @internal */
  readonly numbering: Numbering;
  private readonly reader: TraitReader;
  /** How many of the function's edits it has taken in. */
  private editsRead: number;
  private readonly edits: readonly number[];
  /** The blocks in the order that {@link OperandRows.places} counts them in. */
  private layout: readonly Block[];
  private graphVersion: number;
  /** By row, the weight of a definition. */
  private weights = NO_ENTRIES;
  /** The instructions that named a class or a subregister which the target does not have. */
  private readonly suspects: Instruction[] = [];
  /** By register id, its uses as objects, from when they are asked for until they change. */
  private readonly knownUses = new Map<number, readonly Mention[]>();

  /** @internal */
  constructor(
    private readonly fn: MachineFunction,
    private readonly target: TableTarget,
  ) {
    this.instrs = new Array(fn.instructionIds).fill(undefined);
    this.infos = new Array(fn.instructionIds).fill(undefined);
    this.reader = new TraitReader(target, fn.code);
    this.numbering = new Numbering(fn, target, this);
    this.lanes = this.numbering.lanes;
    this.edits = fn.code.followEdits();
    this.editsRead = this.edits.length;
    this.layout = fn.blocks.slice();
    this.graphVersion = fn.graphVersion;
    this.makeRoom();
    this.rows.reserve(USUAL_ROWS * fn.instructionIds);
    for (const block of fn.blocks) for (let id = block.firstId; id >= 0; id = fn.code.nexts[id]) this.read(id);
    this.numbering.settle(undefined);
  }

  /** Takes in the edits made since the last call. {@link FunctionContext.get} and the methods here call it. */
  update(): void {
    const { edits } = this;
    const { code, graphVersion } = this.fn;
    if (this.editsRead === edits.length && this.graphVersion === graphVersion) return;
    this.makeRoom();
    if (this.graphVersion !== graphVersion) this.followBlocks();
    for (let at = this.editsRead; at < edits.length; at++) {
      if (code.homes[edits[at]] < 0) this.forget(edits[at]);
      else this.read(edits[at]);
    }
    this.editsRead = code.followEdits().length;
    this.numbering.settle(this.watcher?.renamed);
  }

  /** The operands that write the register or a part of it, in layout order. */
  defsOf(register: VirtualRegister): Mention[] {
    const place = ({ instr }: Mention): number => instr.block?.index ?? 0;
    const inLayout = (a: Mention, b: Mention): number =>
      place(a) - place(b) || (a.instr === b.instr ? a.index - b.index : a.instr.comesBefore(b.instr) ? -1 : 1);
    const defs = this.mentionsOf(register, OperandFlag.Def);
    return defs.length > 1 ? defs.sort(inLayout) : defs;
  }

  /** The other operands that name it, `undef` and debug uses among them, oldest first. Later edits leave the list alone. */
  usesOf(register: VirtualRegister): readonly Mention[] {
    this.update();
    const uses = this.knownUses.get(register.id) ?? this.mentionsOf(register, 0);
    this.knownUses.set(register.id, uses);
    return uses;
  }

  /** Whether the register is defined at most once, and whole. */
  isInSsaForm(register: VirtualRegister): boolean {
    this.update();
    return !this.numbering.isMultiplyDefined(register.id);
  }

  /** Whether a row writes a part of a lane and keeps the rest, and so needs the old value as a read does. */
  keepsRest(row: number): boolean {
    const { rows, target } = this;
    if (!target.registerParts || !(rows.flags[row] & OperandFlag.Def)) return false;
    const { code } = this.fn;
    const id = rows.owners[row];
    const index = rows.indices[row];
    if (code.subregs[code.firstOperands[id] + index] === 0) return false;
    return keepsRest(target, code.instrAt(id), code.instrAt(id).operands[index]);
  }

  /** @internal Throws for the first operand whose lanes the target cannot tell. */
  checkClasses(): void {
    const { fn, target } = this;
    for (const instr of this.suspects) {
      for (const operand of instr.block ? instr.operands : []) {
        if (operand.kind !== "virtual") continue;
        const { register, subreg } = operand;
        const regClass = target.regClass(register.className);
        if (regClass && (!subreg || target.subregLanes(regClass, subreg))) continue;
        let cause = `%${register.name} has the class ${register.className}, which cannot be allocated on ${target.name}`;
        if (regClass) cause = `the class ${regClass.name} has no subregister ${subreg}`;
        else if (instr.opcode.startsWith("G_"))
          cause = `${instr.opcode} is a generic opcode; instructions must be selected first`;
        throw new FunctionError(fn, cause, instr);
      }
    }
  }

  /** Takes in added and removed blocks and edges. */
  private followBlocks(): void {
    const { layout, fn, traits } = this;
    const { places } = this.rows;
    if (layout.some((block, index) => block.index !== index))
      for (let row = 0; row < places.length; row++) places[row] = layout[places[row]]?.index ?? 0;
    this.layout = fn.blocks.slice();
    this.graphVersion = fn.graphVersion;
    this.watcher = undefined;
    // What an instruction does to the mask can depend on the edges into its block.
    for (let id = 0; id < this.instrs.length; id++)
      if (traits[id] & Trait.ChangesMask && fn.code.homes[id] >= 0) this.read(id);
  }

  private mentionsOf({ id }: VirtualRegister, role: number): Mention[] {
    this.update();
    const { rows } = this;
    const mentions: Mention[] = [];
    for (let row = id < rows.heads.length ? rows.heads[id] : -1; row >= 0; row = rows.next[row]) {
      if ((rows.flags[row] & OperandFlag.Def) !== role) continue;
      const instr = this.instrs[rows.owners[row]] as Instruction;
      const index = rows.indices[row];
      mentions.push({ instr, operand: instr.operands[index] as VirtualOperand, index });
    }
    return mentions;
  }

  private makeRoom(): void {
    const { instructionIds } = this.fn;
    this.traits = withRoom(this.traits, instructionIds);
    this.firstRows = withRoom(this.firstRows, instructionIds);
    this.endRows = withRoom(this.endRows, instructionIds);
    while (this.instrs.length < instructionIds) {
      this.instrs.push(undefined);
      this.infos.push(undefined);
    }
    this.numbering.numberNewRegisters();
  }

  /** Enters an instruction, or enters it again. Rows that still say the same stay as they are. */
  private read(id: number): void {
    const { rows, target } = this;
    const { code } = this.fn;
    const { kinds, values, subregs } = code;
    const instr = code.instrAt(id);
    const first = code.firstOperands[id];
    const end = code.endOperands[id];
    let count = 0;
    for (let at = first; at < end; at++) if (kinds[at] === OperandKind.Virtual) count++;
    const isKnown = this.instrs[id] !== undefined && this.endRows[id] - this.firstRows[id] === count;
    if (!isKnown) {
      this.forget(id);
      this.instrs[id] = instr;
      this.firstRows[id] = rows.append(count);
      this.endRows[id] = this.firstRows[id] + count;
      this.weights = withRoom(this.weights, rows.next.length);
    }
    const opcode = this.reader.opcodeOf(instr.opcodeId);
    const traits = this.reader.traitsOf(instr, opcode);
    this.infos[id] = opcode.info;
    this.traits[id] = traits;
    this.anyTraits |= traits;

    const { classes, firstLanes, sizes } = this.lanes;
    const home = code.blocks[code.homes[id]].index;
    for (let at = first, row = this.firstRows[id]; at < end; at++) {
      if (kinds[at] !== OperandKind.Virtual) continue;
      const subreg = subregs[at];
      const register = values[at];
      const regClass = classes[register];
      const flags = code.flags[at] & ROLE_FLAGS;
      const range = subreg && regClass ? target.subregLanes(regClass, SUBREG_NAMES.names[subreg]) : undefined;
      if (subreg ? !range : !regClass) this.suspects.push(instr);
      const isPart = range !== undefined && flags !== ROLE_FLAGS;
      const lane = firstLanes[register] + (isPart ? range.first : 0);
      const width = isPart ? range.count : sizes[register];
      const isInput = traits & Trait.Phi && at + 1 < end && kinds[at + 1] === OperandKind.Block;
      const place = isInput ? code.blocks[values[at + 1]].index : home;
      const isWhole = !subreg || (target.registerParts !== undefined && flags === ROLE_FLAGS);
      const weight = flags & OperandFlag.Def ? (isWhole ? 1 : PARTIAL_WEIGHT) : 0;
      if (this.knownUses.size > 0) this.knownUses.delete(register);
      const isSame =
        isKnown &&
        rows.registers[row] === register &&
        rows.lanes[row] === lane &&
        rows.widths[row] === width &&
        rows.flags[row] === flags &&
        rows.places[row] === place &&
        this.weights[row] === weight;
      rows.indices[row] = at - first;
      if (!isSame) {
        if (isKnown) this.unlink(row);
        rows.lanes[row] = lane;
        rows.widths[row] = width;
        rows.flags[row] = flags;
        rows.places[row] = place;
        rows.owners[row] = id;
        this.weights[row] = weight;
        rows.link(row, register);
        if (weight > 0) this.numbering.countDefinition(register, weight);
        this.watcher?.linked(row);
      }
      row++;
    }
    if (isKnown && traits & Trait.Naming && count > 0) this.numbering.noteChange(rows.registers[this.firstRows[id]]);
  }

  private forget(id: number): void {
    if (!this.instrs[id]) return;
    for (let row = this.firstRows[id]; row < this.endRows[id]; row++) this.unlink(row);
    this.instrs[id] = undefined;
  }

  private unlink(row: number): void {
    const register = this.rows.registers[row];
    this.watcher?.willUnlink(row);
    this.rows.unlink(row);
    if (this.knownUses.size > 0) this.knownUses.delete(register);
    if (this.weights[row] > 0) this.numbering.countDefinition(register, -this.weights[row]);
  }
}
