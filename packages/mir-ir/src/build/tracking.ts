/*
 * A tracked register gets a debug instruction after each of its definitions, which passes keep true and never let
 * change the code. It has numbers where LLVM's has metadata: the register's id, the lane, and its own place in the
 * order as built, since a scheduler may exchange two assignments.
 */
import { Instruction } from "../ir/instruction.js";
import { type Operand, OperandFlag, Operands, VirtualOperand } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import type { FunctionContext } from "../pass/context.js";

/** A note that a lane of a tracked register gets the value that `location` holds, or with `$noreg` an unknown one. */
export interface Assignment {
  readonly location: Operand;
  readonly registerId: number;
  readonly lane: number;
  readonly order: number;
}

export function noteAssignments({ fn, target }: FunctionContext, tracked: ReadonlySet<VirtualRegister>): void {
  let order = 0;
  const notesOn = ({ register }: VirtualOperand): Instruction[] => {
    const regClass = target.regClass(register.className);
    return Array.from({ length: regClass?.lanes ?? 0 }, (_, first) => {
      const part = regClass && regClass.lanes > 1 ? target.subregIndex(regClass, { first, count: 1 }) : undefined;
      const location = new VirtualOperand(register, OperandFlag.Debug, part);
      return new Instruction("DBG_VALUE", [
        location,
        Operands.text("$noreg"),
        ...[register.id, first, order++].map(Operands.immediate),
      ]);
    });
  };
  const code = fn.blocks.flatMap((block) => block.instructions().map((instr) => ({ block, instr })));
  const isTerminator = ({ instr }: (typeof code)[number]): boolean =>
    target.opcode(instr.opcode)?.isTerminator ?? false;
  // What a branch assigns is noted at the top of each successor, and so comes first there.
  for (const entry of [...code.filter(isTerminator), ...code.filter((each) => !isTerminator(each))]) {
    const { block, instr } = entry;
    for (const result of instr.operands) {
      if (result.kind !== "virtual" || !result.isDef || !tracked.has(result.register)) continue;
      for (const place of isTerminator(entry) ? block.successors : [block]) {
        const position = instr.isPhi || isTerminator(entry) ? place.firstNonPhi() : instr.next;
        for (const note of notesOn(result)) place.insert(note, position);
      }
    }
  }
}

export function assignmentIn({
  isDebug,
  operands: [location, , registerId, lane, order],
}: Instruction): Assignment | undefined {
  if (!isDebug || registerId?.kind !== "immediate" || lane?.kind !== "immediate" || order?.kind !== "immediate")
    return undefined;
  return { location, registerId: registerId.value, lane: lane.value, order: order.value };
}
