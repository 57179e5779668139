import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { isRegister } from "../ir/operand.js";
import type { Target } from "./target.js";

/** The index of the definition that a use must share its register with, or -1. */
export function tiedDefOf(target: Target, instr: Instruction, useIndex: number): number {
  const operand = instr.operands[useIndex];
  if (isRegister(operand) && operand.tiedTo >= 0) return operand.tiedTo;
  const ties = target.opcode(instr.opcode)?.ties;
  if (ties) for (let at = 0; at < ties.length; at++) if (ties[at][1] === useIndex) return ties[at][0];
  return -1;
}

/** The first of the instructions that end a block, or the head of its bundle. */
export function firstTerminator(target: Target, block: Block): Instruction | undefined {
  let first: Instruction | undefined;
  for (let instr = block.last; instr; instr = instr.previous) {
    if (instr.isDebug) continue;
    let terminates = target.opcode(instr.opcode)?.isTerminator;
    while (instr.bundled && instr.previous) {
      instr = instr.previous;
      terminates ||= target.opcode(instr.opcode)?.isTerminator;
    }
    if (!terminates) break;
    first = instr;
  }
  return first;
}

/** Whether control can run off the end of the block's instructions. */
export function runsOffEnd(target: Target, block: Block): boolean {
  let last = block.last;
  while (last?.isDebug) last = last.previous;
  for (; last; last = last.bundled ? last.previous : undefined) if (target.opcode(last.opcode)?.isBarrier) return false;
  return true;
}

/** Gives the blocks of a parsed function that list no successors their fall-through edges, as llc does. */
export function resolveSuccessors(fn: MachineFunction, target: Target): void {
  for (const block of fn.blocks) {
    if (!block.mayFallThrough) continue;
    block.mayFallThrough = false;
    const next = fn.blocks[block.index + 1];
    if (runsOffEnd(target, block) && !block.successors.includes(next)) block.addSuccessor(next);
  }
}

/** Whether {@link splitEdge} can split the edge: a jump table, an indirect branch or an unwinder may own it. */
export function canSplitEdge(target: Target, from: Block, to: Block): boolean {
  if (/landing-pad|inlineasm-br-indirect-target/.test(to.label)) return false;
  for (let instr = firstTerminator(target, from); instr; instr = instr.next) {
    if (instr.operands.some((operand) => operand.kind === "block" && operand.block === to)) return true;
  }
  return from.parent.blocks[from.index + 1] === to && runsOffEnd(target, from);
}

/** Puts a new block on an edge. It holds only a jump, and PHIs in `to` name it. */
export function splitEdge(target: Target, from: Block, to: Block): Block {
  const fn = from.parent;
  if (!canSplitEdge(target, from, to)) {
    throw new FunctionError(fn, `the edge from bb.${from.number} to bb.${to.number} cannot be split`, from.last);
  }
  const fallsInto = fn.blocks[from.index + 1] === to && runsOffEnd(target, from);
  // At the end it disturbs no fall-through and renumbers nothing. llc lays the blocks out later.
  const middle = fn.createBlock(fallsInto ? from : undefined);
  const rename = (instr: Instruction, old: Block): void => {
    instr.operands = instr.operands.map((operand) =>
      operand.kind === "block" && operand.block === old ? { kind: "block", block: middle } : operand,
    );
  };
  for (let instr = firstTerminator(target, from); instr; instr = instr.next) rename(instr, to);
  for (const phi of to.phis()) rename(phi, from);
  from.replaceSuccessor(to, middle);
  middle.addSuccessor(to);
  middle.liveIns = [...to.liveIns];
  middle.insert(target.jump(to));
  return middle;
}
