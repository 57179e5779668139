import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag } from "../ir/operand.js";
import { type Analysis, functionTable } from "../pass/context.js";
import type { LaneTable } from "../table/lane-table.js";
import type { FunctionTable } from "../table/table.js";
import { Trait } from "../table/traits.js";
import { keepsRest } from "../target/register-parts.js";
import type { Target } from "../target/target.js";
import { blockOrder } from "./block-order.js";
import { laneTable } from "./lanes.js";
import { LiveSetSolver, type LiveSets } from "./live-sets.js";

/** Which values are live into and out of blocks. A value is a lane number from {@link LaneTable.values}. */
export class Liveness {
  private readonly entering: LiveSets;
  private readonly leaving: LiveSets;

  /** @internal */
  constructor(
    blocks: readonly Block[],
    table: FunctionTable,
    /** The numbering that the values belong to. */
    readonly lanes: LaneTable,
    private readonly target: Target,
  ) {
    const solver = new LiveSetSolver(blocks, table.lanes.count);
    for (const block of blocks) reportAccesses(table, block, solver);
    ({ liveIn: this.entering, liveOut: this.leaving } = solver.solve());
  }

  /** The values that are live at the top, before the PHIs, ascending. */
  liveIn(block: Block): readonly number[] {
    return this.entering.of(block.index);
  }

  /** The values that are live at the end, the inputs of successors' PHIs among them, ascending. */
  liveOut(block: Block): readonly number[] {
    return this.leaving.of(block.index);
  }

  /** Whether the value is in {@link Liveness.liveIn}. */
  isLiveIn(block: Block, value: number): boolean {
    return this.entering.has(block.index, value);
  }

  /** Whether the value is in {@link Liveness.liveOut}. */
  isLiveOut(block: Block, value: number): boolean {
    return this.leaving.has(block.index, value);
  }

  /** Visits each value that the instruction reads. PHIs, aliases and debug instructions read none. */
  forEachRead(instr: Instruction, visit: (value: number) => void): void {
    const { lanes } = this;
    if (instr.isDebug || instr.isPhi || lanes.isAlias(instr)) return;
    const { operands } = instr;
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" || !(operand.isRead || keepsRest(this.target, instr, operand))) continue;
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
}

function reportAccesses(table: FunctionTable, block: Block, solver: LiveSetSolver): void {
  const { traits, firstRows, endRows } = table;
  const { lanes, widths, flags, places } = table.rows;
  const { values } = table.lanes;
  const { code } = block.parent;
  for (let id = block.firstId; id >= 0; id = code.nexts[id]) {
    if (traits[id] & (Trait.Debug | Trait.Alias)) continue;
    for (let row = firstRows[id]; row < endRows[id]; row++) {
      if (flags[row] !== 0 && !table.keepsRest(row)) continue;
      for (let lane = lanes[row], end = lane + widths[row]; lane < end; lane++) {
        if (values[lane] < 0) continue;
        if (traits[id] & Trait.Phi) solver.readAtEnd(values[lane], places[row]);
        else solver.read(values[lane], block.index);
      }
    }
    for (let row = firstRows[id]; row < endRows[id]; row++) {
      if (!(flags[row] & OperandFlag.Def)) continue;
      for (let lane = lanes[row], end = lane + widths[row]; lane < end; lane++) solver.write(lane, block.index);
    }
  }
}

/**
 * Lane-exact liveness of virtual registers, in SSA form or not.
 *
 * @example
 * ```ts
 * import { type Block, type FunctionContext, liveness } from "@ssara/mir-ir";
 *
 * export function liveInto(context: FunctionContext, block: Block): string[] {
 *   const live = context.get(liveness);
 *   return live.liveIn(block).map((value) => live.lanes.nameOf(value));
 * }
 * ```
 */
export const liveness: Analysis<Liveness> = {
  name: "liveness",
  compute: (context) =>
    new Liveness(context.get(blockOrder).blocks, context.get(functionTable), context.get(laneTable), context.target),
};
