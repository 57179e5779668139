/**
 * Rewrites instructions so that they need fewer registers and copies.
 *
 *     %2 = ADD %0(tied), %1             %2 = ADD %1(tied), %0
 *     %3 = ATOMIC_ADD %2, %0     =>     $zero = ATOMIC_ADD %2, %0
 *
 * A tied operand that lives on must be copied, so an operand that dies takes its place if the instruction commutes.
 * A result that nothing reads goes to the zero register if its class has that.
 */
import {
  type FunctionContext,
  functionTable,
  heldPass,
  Instruction,
  liveness,
  type Operand,
  OperandFlag,
  type Pass,
  PhysicalOperand,
  SparseSet,
  splitDebugValue,
  Trait,
} from "@ssara/mir-ir/internal";
import { forwardCopies } from "./forward-copies.js";

/** The pass `choose-forms`: forwards copies, commutes operands to meet ties, and discards unused results, in SSA form only. */
export function chooseFormsPass(): Pass {
  return heldPass("choose-forms", (context) => {
    const { lanes, anyTraits } = context.get(functionTable);
    if (!lanes.isSsa) return;
    // A copy of a value in flight marks where it lands.
    if (!context.target.lateLoads) forwardCopies(context);
    if (anyTraits & Trait.Tied && context.target.variantsOf) commuteForTies(context);
    discardUnusedResults(context);
  });
}

function commuteForTies(context: FunctionContext): void {
  const { fn, target } = context;
  const { traits, infos, instrs } = context.get(functionTable);
  const isOpen = (instr: Instruction): boolean =>
    (traits[instr.id] & Trait.Tied) !== 0 &&
    !instr.bundled &&
    !instr.next?.bundled &&
    infos[instr.id]?.ties.length === 1;
  const formsOf = (instr: Instruction): Instruction[] => {
    const [[, use]] = infos[instr.id]?.ties ?? [];
    const tied = instr.operands[use];
    return (target.variantsOf?.(instr) ?? []).filter(
      ({ operands }) => operands[use] !== tied && (target.registerParts || areAlike(operands[use], tied)),
    );
  };
  // On most machines no tied operand commutes, which one instruction of each opcode shows.
  const commutes = new Map<number, boolean>();
  const mayCommute = (instr: Instruction): boolean => {
    if (!isOpen(instr)) return false;
    const [[, use]] = infos[instr.id]?.ties ?? [];
    const known =
      commutes.get(instr.opcodeId) ??
      target.variantsOf?.(instr).some(({ operands }) => operands[use] !== instr.operands[use]) ??
      false;
    commutes.set(instr.opcodeId, known);
    return known;
  };
  const isCommuting = fn.blocks.map(() => false);
  instrs.forEach((instr, id) => {
    if (traits[id] & Trait.Tied && instr?.block && mayCommute(instr)) isCommuting[instr.block.index] = true;
  });
  const blocks = fn.blocks.filter(({ index }) => isCommuting[index]);
  if (blocks.length === 0) return;

  const analysis = context.get(liveness);
  const { lanes } = analysis;
  const live = new SparseSet();
  const livesOn = (operand: Operand): boolean =>
    operand.kind === "virtual" && operand.isRead && live.has(lanes.values[lanes.firstOf(operand)]);
  const betterFormOf = (instr: Instruction): Instruction | undefined => {
    const [[, use]] = infos[instr.id]?.ties ?? [];
    return livesOn(instr.operands[use]) ? formsOf(instr).find(({ operands }) => !livesOn(operands[use])) : undefined;
  };
  const end = (value: number): unknown => live.delete(value);
  const begin = (value: number): unknown => live.add(value);
  const changes: (readonly [Instruction, Instruction])[] = [];
  for (const block of blocks) {
    live.reset(lanes.count);
    for (const value of analysis.liveOut(block)) live.add(value);
    for (let instr = block.last; instr && !instr.isPhi; instr = instr.previous) {
      const form = mayCommute(instr) && betterFormOf(instr);
      if (form) changes.push([instr, form]);
      analysis.forEachWrite(instr, end);
      analysis.forEachRead(instr, begin);
    }
  }
  for (const [instr, form] of changes) {
    const [[, use]] = infos[instr.id]?.ties ?? [];
    const [old, fresh] = [instr.operands[use], form.operands[use]];
    if (old.kind === "virtual" && fresh.kind === "virtual") [old.tiedTo, fresh.tiedTo] = [fresh.tiedTo, old.tiedTo];
    instr.replaceBy(new Instruction(form.opcode, form.operands));
    context.count("commuted");
  }
}

/** Whether each operand can stand where the other does. */
function areAlike(a: Operand, b: Operand): boolean {
  return (
    a.kind === "virtual" &&
    b.kind === "virtual" &&
    a.register.classId === b.register.classId &&
    a.subregId === b.subregId
  );
}

function discardUnusedResults(context: FunctionContext): void {
  const { fn, target } = context;
  const [zero] = (target.zeroRegister && target.registerUnits(target.zeroRegister)) || [];
  if (zero === undefined) return;
  const table = context.get(functionTable);
  for (const register of fn.registers) {
    const instr = table.lanes.definitionOf(register);
    const info = instr && table.infos[instr.id];
    // A pseudo-instruction may use an early clobber as scratch. What is pure and unused is better removed.
    if (!instr || !info || info.isCall || info.isTerminator || table.traits[instr.id] & Trait.Tied) continue;
    if (!(info.mayLoad || info.mayStore || info.hasSideEffects)) continue;
    const uses = table.usesOf(register);
    if (uses.some((use) => !use.instr.isDebug)) continue;
    const [{ operand, index }] = table.defsOf(register);
    const regClass = table.lanes.classOf(register);
    const hasZero = regClass.lanes === 1 && regClass.firstUnits.includes(zero);
    if (!hasZero || operand.has(OperandFlag.EarlyClobber) || info.earlyClobbers.includes(index)) continue;
    const name = target.registerName(regClass, zero);
    if (!target.acceptsRegister(instr, index, name)) continue;
    for (const use of uses) splitDebugValue(use.instr, use.operand, [], 0);
    instr.setOperand(index, new PhysicalOperand(name, OperandFlag.Def | OperandFlag.Dead));
  }
}
