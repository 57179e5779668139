import {
  type Instruction,
  type LaneTable,
  type MachineFunction,
  OperandFlag,
  type Target,
  tiedDefOf,
  type VirtualOperand,
} from "@ssara/mir-ir";

/**
 * The place of an `undef` use can matter: it may be the base of an indexed read, or have to equal another operand. So
 * where one instruction names lanes both ways, it reads them both times, and later passes keep the two together.
 */
export function agreeOnUndef(target: Target, lanes: LaneTable, instr: Instruction): void {
  const { operands } = instr;
  const contains = (outer: VirtualOperand, inner: VirtualOperand): boolean =>
    lanes.firstOf(outer) <= lanes.firstOf(inner) &&
    lanes.firstOf(inner) + lanes.widthOf(inner) <= lanes.firstOf(outer) + lanes.widthOf(outer);
  for (let at = 0; at < operands.length && !instr.isPhi; at++) {
    const use = operands[at];
    if (use.kind !== "virtual" || use.isDef || use.isRead) continue;
    const isImplicit = use.has(OperandFlag.Implicit);
    if (lanes.isAlias(instr) || (!isImplicit && tiedDefOf(target, instr, at) >= 0)) continue;
    const isRead = operands.some(
      (other) =>
        other.kind === "virtual" && other.isRead && (contains(other, use) || (isImplicit && contains(use, other))),
    );
    use.set(OperandFlag.Undef, !isRead);
  }
}

/** Takes the `dead` flag off each result that is read after all. The function must be in SSA form. */
export function reviveResults(fn: MachineFunction): void {
  const isRead = new Uint8Array(fn.registers.length);
  const dead: VirtualOperand[] = [];
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      const { operands } = instr;
      for (let at = 0; at < operands.length && !instr.isDebug; at++) {
        const operand = operands[at];
        if (operand.kind !== "virtual") continue;
        if (operand.flags & OperandFlag.Dead) dead.push(operand);
        else if (operand.isRead) isRead[operand.register.id] = 1;
      }
    }
  }
  for (const result of dead) if (isRead[result.register.id]) result.set(OperandFlag.Dead, false);
}
