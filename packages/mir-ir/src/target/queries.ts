import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { isInlineAsm, Op } from "../ir/opcode.js";
import { isRegister, Operands } from "../ir/operand.js";
import type { Target } from "./target.js";

/** The index of the definition that a use must share its register with, or -1. */
export function tiedDefOf(target: Target, instr: Instruction, useIndex: number): number {
  const operand = instr.operands[useIndex];
  if (isRegister(operand) && operand.tiedTo >= 0) return operand.tiedTo;
  const ties = target.opcode(instr.opcode)?.ties;
  if (ties) for (let at = 0; at < ties.length; at++) if (ties[at][1] === useIndex) return ties[at][0];
  return -1;
}

function isAsmGotoLabel(block: Block): boolean {
  return block.isAsmGotoLabel;
}

/** The first of the instructions that end a block, or the head of its bundle. An `asm goto` is one of them. */
export function firstTerminator(target: Target, block: Block): Instruction | undefined {
  // LLVM lets code follow it, but what is added there would be missed on the way to its labels.
  if (block.successors.some(isAsmGotoLabel)) {
    for (let instr = block.last; instr; instr = instr.previous) if (instr.opcodeId === Op.InlineAsmBranch) return instr;
  }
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

/** The blocks that an `asm goto` in the block may jump to. The code after it is not run on those edges. */
export function asmGotoLabels(target: Target, block: Block): Block[] {
  const asm = firstTerminator(target, block);
  return asm?.opcodeId === Op.InlineAsmBranch
    ? asm.operands.flatMap((each) => (each.kind === "block" ? each.block : []))
    : [];
}

/** Whether an unwinder enters the block, from a call in a predecessor. */
export function isLandingPad(block: Block): boolean {
  return block.isLandingPad;
}

/** The call from which control leaves the block for a landing pad. The code after it is not run on that edge. */
export function unwindingCall(target: Target, block: Block): Instruction | undefined {
  let call = block.successors.some(isLandingPad) ? block.last : undefined;
  while (call && !target.opcode(call.opcode)?.isCall && !isInlineAsm(call)) call = call.previous;
  return call;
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

/** Whether a branch of `from` names `to`, or control falls into it. */
function leadsDirectly(target: Target, from: Block, to: Block): boolean {
  for (let instr = firstTerminator(target, from); instr; instr = instr.next) {
    if (instr.operands.some((operand) => operand.kind === "block" && operand.block === to)) return true;
  }
  return from.parent.blocks[from.index + 1] === to && runsOffEnd(target, from);
}

/** Whether the block ends in a branch that names no destination, as one through a jump table does. */
function branchesIndirectly(target: Target, block: Block): boolean {
  for (let instr = firstTerminator(target, block); instr; instr = instr.next) {
    if (target.opcode(instr.opcode)?.isBranch && !instr.operands.some(({ kind }) => kind === "block")) return true;
  }
  return false;
}

/** Whether all entries for `to` in the jump tables serve this edge, and nothing else can take it. */
function ownsTableEntries(target: Target, from: Block, to: Block): boolean {
  return (
    branchesIndirectly(target, from) &&
    !/address-taken/.test(to.label) &&
    from.parent.jumpTables.some((table) => table.includes(to)) &&
    to.predecessors.every((other) => other === from || !branchesIndirectly(target, other))
  );
}

/** Whether {@link splitEdge} can split the edge: a shared jump table, a block's address or an unwinder may own it. */
export function canSplitEdge(target: Target, from: Block, to: Block): boolean {
  if (isLandingPad(to)) return false;
  return leadsDirectly(target, from, to) || ownsTableEntries(target, from, to);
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
  // Within a call's sequence the stack pointer has moved, and llc must know how far to reach a slot.
  const callFrame = /[(,] ?(call-frame-size \d+)/.exec(to.label)?.[1];
  if (callFrame) middle.label = ` (${callFrame})`;
  const rename = (instr: Instruction, old: Block): void => {
    instr.operands = instr.operands.map((operand) =>
      operand.kind === "block" && operand.block === old ? Operands.block(middle) : operand,
    );
  };
  if (asmGotoLabels(target, from).includes(to)) middle.label = " (inlineasm-br-indirect-target)";
  for (let instr = firstTerminator(target, from); instr; instr = instr.next) rename(instr, to);
  for (const phi of to.phis()) rename(phi, from);
  for (const table of ownsTableEntries(target, from, to) ? fn.jumpTables : [])
    for (let at = table.indexOf(to); at >= 0; at = table.indexOf(to, at)) table[at] = middle;
  from.replaceSuccessor(to, middle);
  middle.addSuccessor(to);
  middle.liveIns = [...to.liveIns];
  middle.insert(target.jump(to));
  return middle;
}
