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
  completePartialWrites,
  divergence,
  dominators,
  type FunctionContext,
  functionTable,
  heldPass,
  laneTable,
  MirError,
  Op,
  OperandFlag,
  type Pass,
  type SsaRepair,
  Trait,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";
import { markArrivals } from "./arrivals.js";
import { endBlocksAtAsmGotos } from "./asm-goto.js";
import { forwardCopiesInFlight } from "./copies-in-flight.js";
import { agreeOnUndef, reviveResults } from "./flags.js";
import { copyForeignPhiInputs, lowerSubregisterPseudos } from "./hidden-moves.js";
import { passValuesToPads } from "./landing-pads.js";
import { refuseLateResults } from "./late-results.js";

/** What {@link rebuildSsaPass} needs. */
export interface RebuildSsaOptions {
  /** Renames the definitions and places the PHIs. */
  readonly repairSsa: SsaRepair;
}

/**
 * The pass `rebuild-ssa`: turns a function into pruned SSA form with no subregister definitions.
 *
 * @throws `MirError` that names the package to install, if `repairSsa` is missing.
 */
export function rebuildSsaPass(options: RebuildSsaOptions): Pass {
  const repairSsa = options?.repairSsa;
  if (typeof repairSsa !== "function")
    throw new MirError("rebuildSsaPass needs the option repairSsa: install @ssara/ssa-updater, which exports it");
  const rebuild = (context: FunctionContext): void => {
    const { fn } = context;
    const { code } = fn;
    endBlocksAtAsmGotos(context);
    lowerSubregisterPseudos(context);
    for (const block of context.target.registerParts ? fn.blocks : [])
      for (let id = block.firstId; id >= 0; id = code.nexts[id])
        if (code.writesPart(id)) completePartialWrites(context.target, code.instrAt(id));
    copyForeignPhiInputs(context);
    keepWaterfallInputs(context);
    context.invalidate();
    passValuesToPads(context);
    markArrivals(context);
    cleanOperands(context);
    const registers = registersToRepair(context);
    refuseLateResults(context, registers);
    repairSsa(context, registers);
    context.invalidate();
    forwardCopiesInFlight(context);
    reviveResults(context);
    fn.fields.set("isSSA", "true");
    fn.fields.set("noPhis", "false");
  };
  return heldPass("rebuild-ssa", rebuild);
}

/** Drops kill flags, which later passes would outdate, and bundle headers' copies of virtual operands. */
function cleanOperands(context: FunctionContext): void {
  const lanes = context.get(laneTable);
  const { instrs, traits } = context.get(functionTable);
  for (const instr of instrs) {
    if (!instr || !(traits[instr.id] & Trait.HasLivenessFlags || instr.opcodeId === Op.Bundle)) continue;
    if (instr.opcodeId === Op.Bundle) instr.operands = instr.operands.filter(({ kind }) => kind !== "virtual");
    agreeOnUndef(context.target, lanes, instr);
    for (const operand of instr.operands) if (operand.kind === "virtual") operand.flags &= ~OperandFlag.Kill;
  }
}

/**
 * The registers that are defined in part or more than once, and those whose one definition does not dominate a use.
 * On some path the latter are undefined, which takes a PHI to say.
 */
function registersToRepair(context: FunctionContext): VirtualRegister[] {
  const { blocks, registers } = context.fn;
  const table = context.get(functionTable);
  const { rows, instrs, lanes } = table;
  const tree = context.get(dominators);
  return registers.filter((register) => {
    if (!table.isInSsaForm(register)) return true;
    const definition = lanes.definitionOf(register);
    for (let row = rows.heads[register.id]; row >= 0; row = rows.next[row]) {
      const user = instrs[rows.owners[row]];
      if (!user || rows.flags[row] !== 0) continue;
      if (!definition?.block) return true;
      const place = blocks[rows.places[row]];
      const isLocal = place === definition.block;
      if (isLocal ? !user.isPhi && !definition.comesBefore(user) : !tree.dominates(definition.block, place))
        return true;
    }
    return false;
  });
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
      if (instr.opcodeId !== Op.ImplicitDef || result?.kind !== "virtual") continue;
      if (context.target.regClass(result.register.className)?.bank.masked) instr.remove();
    }
  }
}
