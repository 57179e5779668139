import {
  type Block,
  type Divergence,
  divergence,
  dominators,
  type FunctionContext,
  type FunctionTable,
  type Instruction,
  type LaneRange,
  loopForest,
  type Operand,
  OperandFlag,
  type PhysicalOperand,
  type VirtualOperand,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import type { Mobility } from "./mobility.js";
import type { Place } from "./place.js";
import { isBefore } from "./regions.js";

/** Whether two runs of lanes share one. */
export function overlap(a: LaneRange, b: LaneRange): boolean {
  return a.first < b.first + b.count && b.first < a.first + a.count;
}

/** Tells whether what an instruction read is still to be had somewhere else. */
export class Availability {
  private knownSleep: Divergence | undefined;

  constructor(
    private readonly context: FunctionContext,
    private readonly table: FunctionTable,
    private readonly mobility: Mobility,
  ) {}

  /** No clone changes the mask, so this holds through all edits. */
  private get sleep(): Divergence {
    this.knownSleep ??= this.context.get(divergence);
    return this.knownSleep;
  }

  /** The lanes that the operand names. All, if the target does not know its class. */
  lanesOf({ register, subreg }: VirtualOperand): LaneRange {
    const { target } = this.context;
    const regClass = subreg ? target.regClass(register.className) : undefined;
    return (regClass && subreg && target.subregLanes(regClass, subreg)) || { first: 0, count: Infinity };
  }

  /** Whether the instruction runs before the place on every path. */
  dominates(instr: Instruction, { block, position }: Place): boolean {
    if (instr.block === block) return isBefore(instr, position);
    return instr.block !== undefined && this.context.get(dominators).dominates(instr.block, block);
  }

  /** Whether `operand` reads at the place what it reads in `reader`. */
  hasInput(reader: Instruction, operand: VirtualOperand, place: Place): boolean {
    if (this.driftsApart(operand.register, reader, place)) return false;
    const defs = this.table.defsOf(operand.register);
    // With one write, ahead of both places, this is SSA form.
    const here = { block: reader.block ?? place.block, position: reader };
    if (defs.length <= 1 && defs.every(({ instr }) => this.dominates(instr, here)))
      return defs.every(({ instr }) => this.dominates(instr, place));
    const lanes = this.lanesOf(operand);
    const writes = defs.filter(
      (def) => def.operand.has(OperandFlag.Undef) || overlap(lanes, this.lanesOf(def.operand)),
    );
    const writers = new Set(writes.map(({ instr }) => instr));
    return !writers.has(reader) && this.isUndisturbed(reader, place, (instr) => writers.has(instr));
  }

  /** Whether it is a scalar that threads read at different times in `reader`, and would read together at the place. */
  driftsApart(register: VirtualRegister, { block }: Instruction, place: Place): boolean {
    if (!block || this.mobility.isMasked(register)) return false;
    return this.table.defsOf(register).some(({ instr }) => this.changesBetweenThreads(instr, block, place.block));
  }

  /** Whether the physical register reads at the place what it reads in `reader`. */
  hasState(reader: Instruction, read: PhysicalOperand, place: Place): boolean {
    if (["mask", "steady"].includes(this.mobility.behaviourOf(read))) return true;
    const { target } = this.context;
    const units = target.registerUnits(read.name) ?? [];
    const meets = (others: readonly number[] | undefined): boolean => units.some((unit) => others?.includes(unit));
    const writes = (operand: Operand): boolean =>
      operand.kind === "physical" && operand.isDef && meets(target.registerUnits(operand.name));
    return this.isUndisturbed(
      reader,
      place,
      (instr) => instr.operands.some(writes) || meets(target.clobberedUnits(instr)),
    );
  }

  /** Whether vector code at the place runs for every thread that passes it, where the function's shape tells. */
  isAwake({ block, position }: Place): boolean {
    if (!this.context.target.mask) return true;
    const { sleep } = this;
    return !sleep.isSealed(block) && !isBefore(position, sleep.firstAwake(block));
  }

  /** Whether every thread that gets to the place ran the vector instruction, which dominates it. */
  coversThreads(instr: Instruction, { block, position }: Place): boolean {
    const { mask } = this.context.target;
    if (!mask || this.sleep.isStructured) return true;
    if (instr.block !== block) return false;
    for (let between = instr.next; between && between !== position; between = between.next) {
      const effect = mask.effectOf(between);
      if (effect && effect !== "narrow") return false;
    }
    return true;
  }

  /** Whether threads that read a scalar in `from` at different times are together in `to`. */
  private changesBetweenThreads({ block }: Instruction, from: Block, to: Block): boolean {
    const forest = this.context.get(loopForest);
    let loop = block && this.mobility.divergentLoopOf(block);
    for (; loop; loop = loop.parent && this.mobility.divergentLoopOf(loop.parent.header)) {
      if (forest.contains(loop, from) && !forest.contains(loop, to)) return true;
    }
    return false;
  }

  /** Whether every path to the place passes `source`, and after that nothing which `disturbs`. */
  private isUndisturbed(source: Instruction, place: Place, disturbs: (instr: Instruction) => boolean): boolean {
    if (place.position === source) return true;
    if (!this.dominates(source, place)) return false;
    const seen = new Set<Block>();
    const work = [place];
    for (let next = work.pop(); next; next = work.pop()) {
      let instr = next.position ? next.position.previous : next.block.last;
      for (; instr && instr !== source; instr = instr.previous) if (disturbs(instr)) return false;
      if (instr) continue;
      for (const block of next.block.predecessors) {
        if (!seen.has(block)) work.push({ block, position: undefined });
        seen.add(block);
      }
    }
    return true;
  }
}
