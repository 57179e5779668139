import type { Block } from "../ir/block.js";
import { type Code, OperandKind } from "../ir/code.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { SUBREG_NAMES } from "../ir/names.js";
import { Op } from "../ir/opcode.js";
import { OperandFlag } from "../ir/operand.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import type { LaneTable } from "../table/lane-table.js";
import type { FunctionTable } from "../table/table.js";
import { Trait } from "../table/traits.js";
import { firstTerminator } from "../target/queries.js";
import type { OpcodeInfo } from "../target/semantics.js";
import { findHosts, sortUses } from "./hosts.js";
import { Role, StepFlag, Steps } from "./steps.js";

const MAKES_NO_STEP = Trait.Debug | Trait.Alias;
const NEEDS_OWN_REGISTER = "a whole-wave value needs a register of its own; run whole-wave first";

/** Cuts blocks into steps, and works out how each step's operands constrain one another. */
export class StepBuilder {
  readonly steps: Steps;
  /** The lanes of all operands so far. */
  laneCount = 0;
  private operandCount = 0;
  /** Whether the last step ended inside a whole-wave region. */
  private inWholeWave = false;
  private readonly table: FunctionTable;
  private readonly code: Code;
  /** By register id, one more than the number of its class, once that is known. */
  private readonly classNumbers: Int32Array;

  constructor(
    private readonly context: FunctionContext,
    private readonly lanes: LaneTable,
  ) {
    const { code, blocks, registers } = context.fn;
    this.table = context.get(functionTable);
    this.code = code;
    this.classNumbers = zeros(registers.length);
    const { traits, firstRows, endRows } = this.table;
    let steps = 2 * blocks.length;
    let operands = 0;
    for (let id = 0; id < code.instructionCount; id++) {
      if (code.homes[id] < 0) continue;
      steps++;
      if (!(traits[id] & MAKES_NO_STEP)) operands += endRows[id] - firstRows[id];
    }
    this.steps = new Steps(code, steps, operands);
  }

  /** Adds the block's steps, after the number that it leaves free. */
  build(block: Block): void {
    const { steps } = this;
    const { nexts, bundled } = this.code;
    const { traits } = this.table;
    const terminator = firstTerminator(this.context.target, block)?.id ?? -1;
    this.addStep(-1, -1);
    let first = block.firstId;
    while (first >= 0 && traits[first] & Trait.Phi) first = nexts[first];
    for (; first >= 0 && first !== terminator; first = nexts[first])
      if (!(traits[first] & MAKES_NO_STEP) || (nexts[first] >= 0 && bundled[nexts[first]]))
        first = this.addStep(first, -1);
    this.addStep(first, block.lastId);
    if (block.successors.length > 0) steps.flags[steps.count - 1] |= StepFlag.LeavesBlock;
  }

  /** Without an `end`, the step runs to the end of its bundle or region. Returns its last instruction. */
  private addStep(first: number, end: number): number {
    const { steps, code } = this;
    const { nexts, opcodes } = code;
    const { traits } = this.table;
    const step = steps.count++;
    const last = this.markRange(step, first, end);
    const stop = last < 0 ? -1 : nexts[last];
    let count = 0;
    for (let id = first; id !== stop; id = nexts[id]) {
      if (traits[id] & MAKES_NO_STEP) continue;
      this.addOperands(step, id, false);
      // A jump after a branch reads nothing that the branch's results could overwrite.
      if (count === 0 || id !== end || this.namesRegister(id)) count++;
    }
    const firstDef = this.operandCount;
    steps.defs[step] = firstDef;
    sortUses(steps, step);
    for (let id = first; id !== stop; id = nexts[id])
      if (!(traits[id] & MAKES_NO_STEP)) this.addOperands(step, id, true);
    steps.uses[step + 1] = this.operandCount;
    for (let use = steps.uses[step]; use < firstDef; use++) if (steps.ties[use] >= 0) this.tie(step, use);
    if (count > 1) {
      steps.flags[step] |= StepFlag.Compound;
      for (let def = firstDef; def < this.operandCount; def++) steps.roles[def] |= Role.Early;
    } else if (count === 1 && opcodes[first] === Op.Kill && firstDef === this.operandCount)
      steps.flags[step] |= StepFlag.Loose;
    else if (count === 1 && opcodes[first] === Op.Copy && first === last) steps.flags[step] |= StepFlag.Copy;
    findHosts(steps, step, this.lanes.values, code);
    this.laneCount += steps.mostAdded[step];
    return last;
  }

  /** Gives the step its instructions, notes what they do to the mask, and returns the last. */
  private markRange(step: number, first: number, end: number): number {
    const { steps, code } = this;
    const { target } = this.context;
    let flags = first >= 0 && this.inWholeWave ? StepFlag.WholeWave : 0;
    let regionEnd = -1;
    let last = first;
    for (let id = first; id >= 0; id = code.nexts[id]) {
      last = id;
      steps.byInstruction[id] = step;
      const traits = this.table.traits[id];
      const instr = code.instrAt(id);
      const enters = (traits & Trait.ChangesMask) !== 0 && (traits & Trait.WholeWave) !== 0;
      if (traits & Trait.ChangesMask) {
        this.inWholeWave = enters || (this.inWholeWave && target.mask?.effectOf(instr) !== "leave-whole-wave");
        flags |= StepFlag.ChangesMask | (traits & Trait.Wakes ? StepFlag.Wakes : 0);
        if (this.inWholeWave) flags |= StepFlag.WholeWave;
      }
      if (regionEnd < 0)
        regionEnd = (enters ? this.endOfWholeWaveStep(instr) : target.endOfIndexing?.(instr))?.id ?? -1;
      if ((this.inWholeWave || traits & Trait.WholeWave) && this.namesMasked(id, OperandFlag.Def))
        throw new FunctionError(this.context.fn, NEEDS_OWN_REGISTER, instr);
      if (id === regionEnd) regionEnd = -1;
      if (end >= 0 ? id === end : regionEnd < 0 && !(code.nexts[id] >= 0 && code.bundled[code.nexts[id]])) break;
    }
    steps.firsts[step] = first;
    steps.lasts[step] = last;
    steps.flags[step] = flags;
    return last;
  }

  /**
   * A whole-wave region is one step up to its last masked operand, since a masked move in it would reach threads that
   * are off. The rest needs no masked code, because no masked value has its home in what the region writes.
   */
  private endOfWholeWaveStep(enter: Instruction): Instruction {
    const { fn, target } = this.context;
    let lastMasked = enter;
    let hasCall = false;
    for (let instr = enter.next; instr; instr = instr.next) {
      if (target.mask?.effectOf(instr) === "leave-whole-wave") return lastMasked;
      hasCall ||= !instr.isDebug && target.clobberedUnits(instr).length > 0;
      if (!this.namesMasked(instr.id, 0)) continue;
      if (hasCall) throw new FunctionError(fn, NEEDS_OWN_REGISTER, instr);
      lastMasked = instr;
    }
    throw new FunctionError(fn, "a whole-wave region must end in its own block", enter);
  }

  /** Whether a masked virtual register stands in an operand with these flags. */
  private namesMasked(id: number, flags: number): boolean {
    const { rows, firstRows, endRows, traits } = this.table;
    for (let row = firstRows[id]; row < endRows[id] && !(traits[id] & MAKES_NO_STEP); row++)
      if ((rows.flags[row] & flags) === flags && this.lanes.classes[rows.registers[row]]?.bank.masked) return true;
    return false;
  }

  private namesRegister(id: number): boolean {
    const { kinds, firstOperands, endOperands } = this.code;
    for (let at = firstOperands[id]; at < endOperands[id]; at++) if (kinds[at] <= OperandKind.Physical) return true;
    return false;
  }

  /** Adds the instruction's uses or its definitions. A tied use gets its definition's position, until that has a number. */
  private addOperands(step: number, id: number, areDefs: boolean): void {
    const { steps, code } = this;
    const { traits, firstRows, endRows, rows } = this.table;
    const info = this.infoOf(id);
    for (let row = firstRows[id], end = endRows[id]; row < end; row++) {
      if (((rows.flags[row] & OperandFlag.Def) !== 0) !== areDefs) continue;
      const index = rows.indices[row];
      const at = code.firstOperands[id] + index;
      const number = this.classNumberOf(id, at);
      const { lanes: width, bank } = steps.classes[number];
      steps.mostAdded[step] += width;
      if (width > 1) steps.tupleLanes[step] += width;
      if (rows.flags[row] === 0 && id !== steps.firsts[step] && this.isInternal(step, row, width)) continue;
      const operand = this.operandCount++;
      steps.owners[operand] = id;
      steps.indices[operand] = index;
      steps.lanes[operand] = rows.lanes[row];
      steps.widths[operand] = width;
      steps.banks[operand] = bank.index;
      steps.classNumbers[operand] = number;
      const isEarly = areDefs && (code.flags[at] & OperandFlag.EarlyClobber || info.earlyClobbers.includes(index));
      steps.roles[operand] = areDefs ? Role.Def | (isEarly ? Role.Early : 0) : rows.flags[row] === 0 ? Role.Read : 0;
      if (areDefs || !(traits[id] & Trait.Tied)) continue;
      steps.ties[operand] = code.ties[at];
      for (let tie = 0; tie < info.ties.length; tie++)
        if (info.ties[tie][1] === index) steps.ties[operand] = info.ties[tie][0];
    }
  }

  private infoOf(id: number): OpcodeInfo {
    const info = this.table.infos[id];
    if (info && !(this.table.traits[id] & Trait.Unselected)) return info;
    const { fn, target } = this.context;
    const instr = this.code.instrAt(id);
    const cause = info ? "a generic opcode; instructions must be selected first" : `not an opcode of ${target.name}`;
    throw new FunctionError(fn, `${instr.opcode} is ${cause}`, instr);
  }

  private classNumberOf(id: number, at: number): number {
    const { steps, code, classNumbers } = this;
    const { fn, target } = this.context;
    const register = code.values[at];
    classNumbers[register] ||=
      steps.numberOf(this.lanes.classes[register] ?? this.lanes.classOf(fn.registers[register])) + 1;
    if (code.subregs[at] === 0) return classNumbers[register] - 1;
    const whole = steps.classes[classNumbers[register] - 1];
    const subreg = SUBREG_NAMES.names[code.subregs[at]];
    const part = target.subregClass(whole, subreg);
    if (part) return steps.numberOf(part);
    throw new FunctionError(fn, `no register class holds ${subreg} of ${whole.name}`, code.instrAt(id));
  }

  /** Whether a row of the table reads what an earlier instruction of its step defines. */
  private isInternal(step: number, row: number, width: number): boolean {
    const { lanes, steps } = this;
    const { rows } = this.table;
    let inside = 0;
    let outside = 0;
    for (let lane = rows.lanes[row]; lane < rows.lanes[row] + width; lane++) {
      if (lanes.values[lane] < 0) continue;
      const definition = lanes.definitionOf(lanes.registerOf(lanes.values[lane]));
      if (definition && steps.byInstruction[definition.id] === step) inside++;
      else outside++;
    }
    if (inside === 0 || outside === 0) return inside > 0;
    const instr = this.code.instrAt(rows.owners[row]);
    throw new FunctionError(this.context.fn, "an operand mixes values from inside and outside its bundle", instr);
  }

  private tie(step: number, use: number): void {
    const { owners, indices, ties, banks, widths, defs } = this.steps;
    for (let def = defs[step]; def < this.operandCount; def++) {
      if (owners[def] !== owners[use] || indices[def] !== ties[use]) continue;
      if (banks[def] !== banks[use] || widths[def] !== widths[use]) break;
      ties[def] = use;
      ties[use] = def;
      return;
    }
    const cause = `the tied operands ${ties[use]} and ${indices[use]} cannot be one register`;
    throw new FunctionError(this.context.fn, cause, this.code.instrAt(owners[use]));
  }
}
