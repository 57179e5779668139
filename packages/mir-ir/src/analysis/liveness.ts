import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag } from "../ir/operand.js";
import type { Analysis } from "../pass/context.js";
import { type LaneTable, laneTable } from "./lanes.js";
import { indexInSorted, LiveSetSolver } from "./live-sets.js";

/** Which values are live at the borders of blocks. A value is a lane number from {@link LaneTable.values}. */
export class Liveness {
  private readonly entering: number[][];
  private readonly leaving: number[][];

  /** @internal */
  constructor(
    fn: MachineFunction,
    /** The numbering that the values belong to. */
    readonly lanes: LaneTable,
  ) {
    const solver = new LiveSetSolver(fn.blocks, lanes.count);
    for (const block of fn.blocks) this.report(block, solver);
    ({ liveIn: this.entering, liveOut: this.leaving } = solver.solve());
  }

  /** The values that are live at the top, before the PHIs, ascending. */
  liveIn(block: Block): readonly number[] {
    return this.entering[block.index];
  }

  /** The values that are live at the end, the inputs of successors' PHIs among them, ascending. */
  liveOut(block: Block): readonly number[] {
    return this.leaving[block.index];
  }

  /** Whether the value is in {@link Liveness.liveIn}. */
  isLiveIn(block: Block, value: number): boolean {
    return indexInSorted(this.entering[block.index], value) >= 0;
  }

  /** Whether the value is in {@link Liveness.liveOut}. */
  isLiveOut(block: Block, value: number): boolean {
    return indexInSorted(this.leaving[block.index], value) >= 0;
  }

  /** Visits each value that the instruction reads. PHIs, aliases and debug instructions read none. */
  forEachRead(instr: Instruction, visit: (value: number) => void): void {
    const { lanes } = this;
    if (instr.isDebug || instr.isPhi || lanes.isAlias(instr)) return;
    const { operands } = instr;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" || !operand.isRead) continue;
      for (let lane = lanes.firstOf(operand), end = lane + lanes.widthOf(operand); lane < end; lane++) {
        if (lanes.values[lane] >= 0) visit(lanes.values[lane]);
      }
    }
  }

  /** Visits each lane whose old contents the instruction ends: for an `undef` definition, the whole register's. */
  forEachWrite(instr: Instruction, visit: (value: number) => void): void {
    const { lanes } = this;
    if (lanes.isAlias(instr)) return;
    const { operands } = instr;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" || !operand.isDef) continue;
      const isWhole = operand.has(OperandFlag.Undef);
      let lane = isWhole ? lanes.baseOf(operand.register) : lanes.firstOf(operand);
      for (const end = lane + (isWhole ? lanes.sizeOf(operand.register) : lanes.widthOf(operand)); lane < end; lane++) {
        visit(lane);
      }
    }
  }

  /** What {@link Liveness.forEachRead} and {@link Liveness.forEachWrite} visit, in one loop: this runs after every pass. */
  private report(block: Block, solver: LiveSetSolver): void {
    const { lanes } = this;
    const { values, firstLanes } = lanes;
    const { index } = block;
    const { settledIn } = solver;
    for (let instr = block.first; instr; instr = instr.next) {
      if (instr.isDebug || lanes.isAlias(instr)) continue;
      if (instr.isPhi) this.readPhiInputs(instr, solver);
      const { operands } = instr;
      let defsEnd = 0;
      for (let at = 0, count = operands.length; at < count; at++) {
        const operand = operands[at];
        if (operand.kind !== "virtual") continue;
        const { flags, subreg, register } = operand;
        if (flags & OperandFlag.Def) defsEnd = at + 1;
        if (flags & (OperandFlag.Def | OperandFlag.Undef) || instr.isPhi) continue;
        let lane = subreg ? lanes.firstOf(operand) : firstLanes[register.id];
        for (const end = subreg ? lane + lanes.widthOf(operand) : firstLanes[register.id + 1]; lane < end; lane++) {
          const value = values[lane];
          if (value >= 0 && settledIn[value] !== index) solver.read(value, index);
        }
      }
      for (let at = 0; at < defsEnd; at++) {
        const operand = operands[at];
        if (operand.kind !== "virtual" || !(operand.flags & OperandFlag.Def)) continue;
        const isPart = operand.subreg && !(operand.flags & OperandFlag.Undef);
        const { id } = operand.register;
        let lane = isPart ? lanes.firstOf(operand) : firstLanes[id];
        for (const end = isPart ? lane + lanes.widthOf(operand) : firstLanes[id + 1]; lane < end; lane++)
          solver.write(lane, index);
      }
    }
  }

  private readPhiInputs({ operands }: Instruction, solver: LiveSetSolver): void {
    const { lanes } = this;
    for (let at = 1; at + 1 < operands.length; at += 2) {
      const input = operands[at];
      const source = operands[at + 1];
      if (input.kind !== "virtual" || !input.isRead || source.kind !== "block") continue;
      for (let lane = lanes.firstOf(input), end = lane + lanes.widthOf(input); lane < end; lane++) {
        if (lanes.values[lane] >= 0) solver.readAtEnd(lanes.values[lane], source.block.index);
      }
    }
  }
}

/** Lane-exact liveness of virtual registers, in SSA form or not. */
export const liveness: Analysis<Liveness> = {
  name: "liveness",
  compute: (context) => new Liveness(context.fn, context.get(laneTable)),
};
