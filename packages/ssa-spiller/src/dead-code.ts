import {
  type FunctionContext,
  functionTable,
  type Instruction,
  isRegister,
  Op,
  OperandFlag,
  SparseSet,
  splitDebugValue,
  type Target,
  Trait,
  type VirtualRegister,
} from "@ssara/mir-ir/internal";

/**
 * Removes the aliases that nothing reads, and likewise the PHIs, copies, reloads and recomputable definitions of affected
 * registers: an original whose uses all recompute it, or a value that a loop is given and evicts before its first use.
 */
export function removeDeadCode(context: FunctionContext, affected: readonly VirtualRegister[]): void {
  const { fn, target } = context;
  const table = context.get(functionTable);
  const { rows, traits, firstRows, endRows, lanes } = table;
  // The ids of the instructions that are dead unless a live one reads them.
  const doomed = new SparseSet();
  doomed.reset(fn.instructionIds);
  for (const register of affected) {
    const instr = lanes.definitionOf(register);
    if (!instr || rows.registers[firstRows[instr.id]] !== register.id) continue;
    if (isRemovable(target, instr)) doomed.add(instr.id);
  }
  for (let id = 0; id < fn.instructionIds; id++) if (traits[id] & Trait.Alias && fn.code.homes[id] >= 0) doomed.add(id);
  const live: number[] = [];
  for (let at = 0; at < doomed.size; at++) {
    let row = rows.heads[rows.registers[firstRows[doomed.at(at)]]];
    while (
      row >= 0 &&
      (rows.flags[row] !== 0 || traits[rows.owners[row]] & Trait.Debug || doomed.has(rows.owners[row]))
    )
      row = rows.next[row];
    if (row >= 0) live.push(doomed.at(at));
  }
  for (const id of live) {
    if (!doomed.delete(id)) continue;
    for (let row = firstRows[id]; row < endRows[id]; row++) {
      const input = rows.flags[row] === 0 ? lanes.definitionOf(fn.registers[rows.registers[row]]) : undefined;
      if (input && doomed.has(input.id)) live.push(input.id);
    }
  }
  const dead = Array.from({ length: doomed.size }, (_, at) => doomed.at(at));
  const uses = dead.flatMap((id) => table.usesOf(fn.registers[rows.registers[firstRows[id]]]));
  for (const { instr, operand } of uses) if (instr.isDebug) splitDebugValue(instr, operand, [], 0);
  for (const id of dead) fn.code.instrAt(id).remove();
}

function isRemovable(target: Target, instr: Instruction): boolean {
  const [result] = instr.operands;
  if (result.kind !== "virtual" || !result.isDef || instr.bundled || instr.next?.bundled) return false;
  if (instr.opcodeId === Op.Copy) return instr.operands.length === 2 && instr.operands[1].kind === "virtual";
  if (instr.isPhi || target.slotAccessOf(instr)?.kind === "reload") return true;
  const writesNothingElse = instr.operands.every(
    (other) =>
      other === result ||
      !isRegister(other) ||
      !other.isDef ||
      (other.kind === "physical" && other.has(OperandFlag.Dead)),
  );
  return writesNothingElse && target.isRecomputable(instr);
}
