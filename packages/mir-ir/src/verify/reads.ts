import { LiveSetSolver } from "../analysis/live-sets.js";
import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag } from "../ir/operand.js";
import type { VirtualRegister } from "../ir/register.js";
import type { Target } from "../target/target.js";
import type { Report } from "./verify.js";

/** As in LLVM, a tuple may be read once any part of it is defined. A register that is live into the entry is not. */
export function checkVirtualReads(fn: MachineFunction, report: Report): void {
  const solver = new LiveSetSolver(fn.blocks, fn.registers.length);
  const definitions = new Uint32Array(fn.registers.length);
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      if (instr.isDebug) continue;
      const { operands } = instr;
      for (let at = 0; at < operands.length; at++) {
        const operand = operands[at];
        if (operand.kind !== "virtual" || !operand.isRead) continue;
        const source = instr.isPhi ? operands[at + 1] : undefined;
        if (source?.kind === "block") solver.readAtEnd(operand.register.id, source.block.index);
        else solver.read(operand.register.id, block.index);
      }
      for (const operand of operands) {
        if (operand.kind !== "virtual" || !operand.isDef) continue;
        solver.write(operand.register.id, block.index);
        definitions[operand.register.id]++;
      }
    }
  }
  for (const id of solver.solve().liveIn.of(0)) {
    const register = fn.registers[id];
    const cause = ["it is never defined", "its definition does not dominate this use"][definitions[id]];
    const reason = `%${register.name} is read, but ${cause ?? "some path reaches this use without defining it"}`;
    if (!report(reason, firstUndefinedRead(fn, register))) return;
  }
}

function firstUndefinedRead(fn: MachineFunction, register: VirtualRegister): Instruction | undefined {
  const reached = new Set([fn.blocks[0]]);
  for (const block of reached) {
    let instr = block.first;
    for (; instr; instr = instr.next) {
      const mentions = instr.operands.flatMap((each) =>
        each.kind === "virtual" && each.register === register ? [each] : [],
      );
      if (!instr.isPhi && !instr.isDebug && mentions.some(({ isRead }) => isRead)) return instr;
      if (mentions.some(({ isDef }) => isDef)) break;
    }
    for (const successor of instr ? [] : block.successors) {
      reached.add(successor);
      for (const phi of successor.phis()) {
        const input = phi.operands[phi.operands.findIndex((each) => each.kind === "block" && each.block === block) - 1];
        if (input?.kind === "virtual" && input.register === register && input.isRead) return phi;
      }
    }
  }
  return undefined;
}

/**
 * Some part of each physical register that is read must be in the block's `liveins`, or written earlier in it, and
 * not be marked `killed` or `dead` since.
 */
export function checkPhysicalReads(fn: MachineFunction, target: Target, report: Report): void {
  const definedIn = new Int32Array(target.unitCount).fill(-1);
  for (const block of fn.blocks) {
    const define = (name: string): void => {
      for (const unit of target.registerUnits(name) ?? []) definedIn[unit] = block.index;
    };
    const holdsValue = (unit: number): boolean => definedIn[unit] === block.index || target.isReserved(unit);
    for (const { name } of block.liveIns) {
      if (target.registerUnits(name)) define(name);
      else report(`bb.${block.number} lists the live-in $${name}, which ${target.name} does not have`);
    }
    for (let instr = block.first; instr; instr = instr.next) {
      if (instr.isDebug) continue;
      for (const operand of instr.operands) {
        if (operand.kind !== "physical" || !operand.isRead || operand.has(OperandFlag.Internal)) continue;
        const units = target.registerUnits(operand.name);
        if (
          !units?.length ||
          units.some(holdsValue) ||
          isCoveredByImplicitRead(target, instr, operand.name, holdsValue)
        )
          continue;
        const cause = units.some((unit) => definedIn[unit] === endedIn(block))
          ? "an earlier instruction marks it as killed or dead"
          : "it is not live into the block and holds no value here";
        if (!report(`$${operand.name} is read, but ${cause}`, instr)) return;
      }
      for (const unit of target.clobberedUnits(instr)) definedIn[unit] = -1;
      const isAlone = !instr.bundled && !instr.next?.bundled;
      for (const operand of instr.operands) {
        if (operand.kind !== "physical" || !isAlone || !operand.has(OperandFlag.Kill | OperandFlag.Dead)) continue;
        for (const unit of target.registerUnits(operand.name) ?? []) definedIn[unit] = endedIn(block);
      }
      for (const operand of instr.operands)
        if (operand.kind === "physical" && operand.isDef && !(isAlone && operand.has(OperandFlag.Dead)))
          define(operand.name);
    }
  }
}

/** In place of a block's index: a flag has ended the unit's value in that block. */
function endedIn({ index }: Block): number {
  return -2 - index;
}

/** LLVM lets an undefined part be read if the instruction also reads, implicitly, a defined tuple around it. */
function isCoveredByImplicitRead(
  target: Target,
  instr: Instruction,
  name: string,
  holdsValue: (unit: number) => boolean,
): boolean {
  const [first] = target.registerUnits(name) ?? [];
  return instr.operands.some((operand) => {
    if (operand.kind !== "physical" || operand.isDef || !operand.has(OperandFlag.Implicit)) return false;
    const units = target.registerUnits(operand.name) ?? [];
    return units.includes(first) && units.some(holdsValue);
  });
}
