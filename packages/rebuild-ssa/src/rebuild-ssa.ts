/**
 * Rebuilds SSA form from what llc prints before register allocation, where PHI elimination, two-address lowering and
 * coalescing have left registers with many and partial definitions.
 *
 *     %0 = A                        %0 = A
 *   loop:                         loop:
 *     %0.sub1 = B %0.sub1    =>     %1 = PHI %0.sub1, entry, %2, loop
 *                                   %2 = B %1
 *
 * Only the lanes that change get PHIs, so pressure stays as it was. Ties stay on their operands.
 */
import {
  divergence,
  dominators,
  type FunctionContext,
  laneTable,
  nonSsaRegisters,
  OperandFlag,
  type Pass,
  type SsaRepair,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { markArrivals } from "./arrivals.js";
import { agreeOnUndef, reviveResults } from "./flags.js";
import { copyForeignPhiInputs, lowerSubregisterPseudos } from "./hidden-moves.js";
import { passValuesToPads } from "./landing-pads.js";

/** What {@link rebuildSsaPass} needs. */
export interface RebuildSsaOptions {
  /** Renames the definitions and places the PHIs. */
  readonly repairSsa: SsaRepair;
}

/** The pass `rebuild-ssa`: turns a function into pruned SSA form with no subregister definitions. */
export function rebuildSsaPass({ repairSsa }: RebuildSsaOptions): Pass {
  return {
    name: "rebuild-ssa",
    run(context) {
      const { fn } = context;
      lowerSubregisterPseudos(context);
      copyForeignPhiInputs(context);
      keepWaterfallInputs(context);
      context.invalidate();
      passValuesToPads(context);
      markArrivals(context);
      const registers = new Set(clean(context));
      for (const register of nonSsaRegisters(fn)) registers.add(register);
      repairSsa(context, registers);
      reviveResults(fn);
      fn.fields.set("isSSA", "true");
      fn.fields.set("noPhis", "false");
      return undefined;
    },
  };
}

/**
 * Drops kill flags, which later passes would outdate, and bundle headers' copies of virtual operands. Returns the
 * registers whose one definition does not dominate a use: on some path they are undefined, which takes a PHI to say.
 */
function clean(context: FunctionContext): VirtualRegister[] {
  const lanes = context.get(laneTable);
  const tree = context.get(dominators);
  const undominated: VirtualRegister[] = [];
  for (const block of context.fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      if (instr.opcode === "BUNDLE") instr.operands = instr.operands.filter(({ kind }) => kind !== "virtual");
      agreeOnUndef(context.target, lanes, instr);
      const { operands } = instr;
      for (let at = 0; at < operands.length; at++) {
        const operand = operands[at];
        if (operand.kind !== "virtual" || operand.isDef) continue;
        operand.flags &= ~OperandFlag.Kill;
        const def = lanes.definitionOf(operand.register);
        const source = instr.isPhi ? operands[at + 1] : undefined;
        const isDominated =
          source?.kind === "block"
            ? def?.block && tree.dominates(def.block, source.block)
            : def && tree.precedes(def, instr);
        if (!isDominated && operand.isRead) undominated.push(operand.register);
      }
    }
  }
  return undominated;
}

/**
 * LLVM ends a waterfall loop's inputs with IMPLICIT_DEF, because the threads that ran are done with them. The threads
 * that go round again still need them, in the same registers, so here they stay live.
 */
function keepWaterfallInputs(context: FunctionContext): void {
  const sleep = context.get(divergence);
  if (sleep.isStructured) return;
  for (const block of context.fn.blocks) {
    if (!sleep.wakesAtEnd(block) || block.successors.every((next) => sleep.isAwakeOn(block, next))) continue;
    for (const instr of block.instructions()) {
      const [result] = instr.operands;
      if (instr.opcode !== "IMPLICIT_DEF" || result?.kind !== "virtual") continue;
      if (context.target.regClass(result.register.className)?.bank.masked) instr.remove();
    }
  }
}
