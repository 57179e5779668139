import type { Instruction } from "../ir/instruction.js";
import { isInlineAsm, Op } from "../ir/opcode.js";
import type { Operand } from "../ir/operand.js";
import type { FunctionContext } from "../pass/context.js";
import { tiedDefOf } from "../target/queries.js";
import type { SlowResults } from "../target/slow-results.js";
import { blockOrder } from "./block-order.js";

/** The first instruction on some path to touch a physical register that one of the {@link SlowResults} has kept busy. */
export interface BusyAccess {
  /** The instruction. */
  readonly instr: Instruction;
  /** The one that keeps the register busy. */
  readonly source: Instruction;
  /** By how many wait states it comes too early. 0 if it is late enough where it stands. */
  readonly missing: number;
}

interface Busy {
  readonly source: Instruction;
  readonly states: number;
}

/** By unit for those that are being written, and by its complement for those that are being read. */
type BusyUnits = Map<number, Busy>;

/** @param statesIn How many wait states to count for an instruction. */
export function findBusyAccesses(
  context: FunctionContext,
  slow: SlowResults,
  statesIn: (instr: Instruction) => number,
): BusyAccess[] {
  const { target } = context;
  const { blocks } = context.get(blockOrder);
  const unitsOf = (operand: Operand): readonly number[] =>
    (operand.kind === "physical" && target.registerUnits(operand.name)) || [];
  const entering = blocks.map((): BusyUnits => new Map());
  const accesses = new Map<Instruction, BusyAccess>();

  for (let changed = true; changed; ) {
    changed = false;
    for (const block of blocks) {
      // Within a block, `states` counts from its top.
      const busy = new Map(entering[block.index]);
      let now = 0;
      for (let instr = block.first; instr; instr = instr.next) {
        if (instr.isDebug) continue;
        const started = slow.busyAfter(instr);
        let access = accesses.get(instr);
        for (const operand of busy.size > 0 && started.length === 0 ? touchedBy(context, instr) : []) {
          const units = unitsOf(operand);
          for (const key of operand.kind === "physical" && operand.isDef
            ? [...units, ...units.map((unit) => ~unit)]
            : units) {
            const known = busy.get(key);
            const missing = Math.max(0, (known?.states ?? 0) - now);
            if (known && missing > (access?.missing ?? -1)) access = { instr, source: known.source, missing };
            busy.delete(key);
          }
        }
        if (access) accesses.set(instr, access);
        now += (access?.missing ?? 0) + statesIn(instr);
        for (const { operand, states, isWritten } of started)
          for (const unit of unitsOf(operand))
            busy.set(isWritten ? unit : ~unit, { source: instr, states: now + states });
      }
      for (const { index } of block.successors) {
        for (const [key, { source, states }] of busy) {
          const left = Math.max(0, states - now);
          if (left <= (entering[index].get(key)?.states ?? -1)) continue;
          entering[index].set(key, { source, states: left });
          changed = true;
        }
      }
    }
  }
  return [...accesses.values()];
}

/** The program times what its own assembly reads. Only the registers of new values there are the allocator's choice. */
function touchedBy({ target }: FunctionContext, instr: Instruction): readonly Operand[] {
  const { opcode, operands } = instr;
  if (!isInlineAsm(instr)) return target.opcode(opcode)?.isMeta || instr.opcodeId === Op.Bundle ? [] : operands;
  const tied = operands.map((_, index) => tiedDefOf(target, instr, index));
  return operands.filter((operand, index) => operand.kind === "physical" && operand.isDef && !tied.includes(index));
}
