import {
  type FunctionContext,
  type Instruction,
  isRegister,
  OperandFlag,
  splitDebugValue,
  type VirtualRegister,
} from "@ssara/mir-ir";

/**
 * Removes the PHIs, reloads and recomputable definitions of affected registers that nothing reads: an original whose
 * uses all recompute it, or a value that a loop is given and evicts before its first use.
 */
export function removeDeadCode(
  { fn, target }: FunctionContext,
  isAffected: (register: VirtualRegister) => boolean,
): void {
  const removable = new Map<VirtualRegister, Instruction>();
  const isRead = new Uint8Array(fn.registers.length);
  const debugInstrs: Instruction[] = [];
  const work: VirtualRegister[] = [];
  const markReads = ({ operands }: Instruction): void => {
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" || !operand.isRead || isRead[operand.register.id]) continue;
      isRead[operand.register.id] = 1;
      if (isAffected(operand.register)) work.push(operand.register);
    }
  };
  const isPure = (instr: Instruction): boolean =>
    instr.isPhi ||
    instr.opcode === "REG_SEQUENCE" ||
    target.slotAccessOf(instr)?.kind === "reload" ||
    (target.isRecomputable(instr) &&
      instr.operands.every(
        (other, at) =>
          at === 0 || !isRegister(other) || !other.isDef || (other.kind === "physical" && other.has(OperandFlag.Dead)),
      ));
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      const result = instr.operands[0];
      const isCandidate =
        result?.kind === "virtual" &&
        result.isDef &&
        isAffected(result.register) &&
        !instr.bundled &&
        !instr.next?.bundled;
      if (instr.isDebug) debugInstrs.push(instr);
      else if (isCandidate && isPure(instr)) removable.set(result.register, instr);
      else markReads(instr);
    }
  }
  for (let register = work.pop(); register; register = work.pop()) {
    const definition = removable.get(register);
    removable.delete(register);
    if (definition) markReads(definition);
  }
  for (const instr of removable.values()) instr.remove();
  for (const instr of debugInstrs) {
    for (const operand of instr.operands)
      if (operand.kind === "virtual" && removable.has(operand.register)) splitDebugValue(instr, operand, [], 0);
  }
}
