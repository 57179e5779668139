import type { Block } from "../ir/block.js";
import { OperandKind } from "../ir/code.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { REGISTER_NAMES } from "../ir/names.js";
import { Op } from "../ir/opcode.js";
import { OperandFlag } from "../ir/operand.js";
import { type Analysis, functionTable } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import { memoized } from "../support/memoized.js";
import type { FunctionTable } from "../table/table.js";
import { Trait } from "../table/traits.js";
import type { Target } from "../target/target.js";
import { LiveSetSolver, type LiveSets } from "./live-sets.js";

const FEW_UNITS = 4;

/** The instructions of one block that touch one unit, and whether each reads it. */
interface Accesses {
  readonly instrs: Instruction[];
  readonly reads: boolean[];
}

/**
 * Which units hold a physical register's value. A block's `liveins` count as reads at its top, and reserved units
 * are never live. Answers stay right when instructions that touch no live unit are added, but not after a removal.
 */
export class PhysicalLiveness {
  private readonly entering: LiveSets;
  private readonly leaving: LiveSets;
  private readonly accesses = new Map<Block, Map<number, Accesses>>();
  private readonly tracked = REGISTER_NAMES.facts((name) =>
    (name === "noreg" ? [] : this.target.registerUnits(name))?.filter((unit) => !this.target.isReserved(unit)),
  );

  /** @internal */
  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    { traits }: FunctionTable,
  ) {
    const solver = new LiveSetSolver(fn.blocks, target.unitCount);
    // A call writes hundreds of units, and few of them are ever read.
    const isRead = this.findReads();
    const readAmong = memoized((units: readonly number[]) => units.filter((unit) => isRead[unit]));
    let current = 0;
    const visit = (all: readonly number[], reads: boolean): void => {
      const units = all.length > FEW_UNITS ? readAmong(all) : all;
      for (let at = 0; at < units.length; at++) {
        if (reads) solver.read(units[at], current);
        else solver.write(units[at], current);
      }
    };
    for (const block of fn.blocks) {
      current = block.index;
      // A lane mask could only narrow this, and too many live units are safe.
      for (const { name } of block.liveIns) visit(this.unitsOf(name), true);
      for (let id = block.firstId; id >= 0; id = fn.code.nexts[id])
        if (traits[id] & Trait.Fixed) this.forEachAccess(fn.code.instrAt(id), visit);
    }
    ({ liveIn: this.entering, liveOut: this.leaving } = solver.solve());
  }

  /** The units that are live at the top, ascending. */
  liveIn(block: Block): readonly number[] {
    return this.entering.of(block.index);
  }

  /** The units that are live at the end, ascending. */
  liveOut(block: Block): readonly number[] {
    return this.leaving.of(block.index);
  }

  /** Whether the unit is live just before `position`, or at the block's end. Logarithmic time. */
  isLiveBefore(unit: number, block: Block, position: Instruction | undefined): boolean {
    const accesses = position && this.accessesIn(block).get(unit);
    if (position && accesses) {
      let low = 0;
      for (let high = accesses.instrs.length; low < high; ) {
        const middle = (low + high) >> 1;
        if (accesses.instrs[middle].comesBefore(position)) low = middle + 1;
        else high = middle;
      }
      if (low < accesses.reads.length) return accesses.reads[low];
    }
    return this.leaving.has(block.index, unit);
  }

  /**
   * The units of a register that are not reserved.
   *
   * @throws {@link FunctionError} if the target has no such register.
   */
  unitsOf(name: string, instr?: Instruction): readonly number[] {
    return this.unitsNumbered(REGISTER_NAMES.idOf(name), instr);
  }

  private unitsNumbered(nameId: number, instr: Instruction | undefined): readonly number[] {
    const units = this.tracked(nameId);
    if (units) return units;
    throw new FunctionError(this.fn, `${this.target.name} has no register $${REGISTER_NAMES.names[nameId]}`, instr);
  }

  /** By unit, 1 if anything reads it, or once did. */
  private findReads(): Int32Array {
    const { kinds, flags, values, operandCount } = this.fn.code;
    const isRead = zeros(this.target.unitCount);
    const note = (units: readonly number[] | undefined): void => {
      for (let at = 0; units && at < units.length; at++) isRead[units[at]] = 1;
    };
    for (let at = 0; at < operandCount; at++)
      if (kinds[at] === OperandKind.Physical && !(flags[at] & OperandFlag.Def)) note(this.tracked(values[at]));
    for (const { liveIns } of this.fn.blocks) for (const { name } of liveIns) note(this.unitsOf(name));
    return isRead;
  }

  /** Reads first, then writes. */
  private forEachAccess(instr: Instruction, visit: (units: readonly number[], reads: boolean) => void): void {
    if (instr.isDebug || instr.opcodeId === Op.Bundle) return;
    const { kinds, flags, values, firstOperands, endOperands } = this.fn.code;
    const first = firstOperands[instr.id];
    const end = endOperands[instr.id];
    let writes = false;
    for (let at = first; at < end; at++) {
      if (kinds[at] === OperandKind.Text) writes = true;
      if (kinds[at] !== OperandKind.Physical) continue;
      if (flags[at] & OperandFlag.Def) writes = true;
      else if (!(flags[at] & OperandFlag.Undef)) visit(this.unitsNumbered(values[at], instr), true);
    }
    if (!writes) return;
    visit(this.target.clobberedUnits(instr), false);
    for (let at = first; at < end; at++)
      if (kinds[at] === OperandKind.Physical && flags[at] & OperandFlag.Def)
        visit(this.unitsNumbered(values[at], instr), false);
  }

  private accessesIn(block: Block): Map<number, Accesses> {
    const known = this.accesses.get(block);
    if (known) return known;
    const byUnit = new Map<number, Accesses>();
    let instr = block.first as Instruction;
    const visit = (units: readonly number[], reads: boolean): void => {
      for (const unit of units) {
        const accesses = byUnit.get(unit) ?? { instrs: [], reads: [] };
        byUnit.set(unit, accesses);
        accesses.instrs.push(instr);
        accesses.reads.push(reads);
      }
    };
    for (instr of block.instructions()) this.forEachAccess(instr, visit);
    this.accesses.set(block, byUnit);
    return byUnit;
  }
}

/**
 * Liveness of physical registers.
 *
 * @example
 * ```ts
 * import { type Block, type FunctionContext, physicalLiveness } from "@ssara/mir-ir";
 *
 * export function isFreeAtEnd(context: FunctionContext, block: Block, name: string): boolean {
 *   const live = context.get(physicalLiveness);
 *   return live.unitsOf(name).every((unit) => !live.liveOut(block).includes(unit));
 * }
 * ```
 */
export const physicalLiveness: Analysis<PhysicalLiveness> = {
  name: "physical-liveness",
  compute: (context) => new PhysicalLiveness(context.fn, context.target, context.get(functionTable)),
};
