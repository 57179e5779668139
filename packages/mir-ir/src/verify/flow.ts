import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { firstTerminator, runsOffEnd } from "../target/queries.js";
import type { Target } from "../target/target.js";
import type { Report } from "./verify.js";

/** Checks the order of a block's instructions, and that its edges, branches and PHIs agree. */
export function checkFlow(target: Target, block: Block, report: Report): void {
  const terminator = firstTerminator(target, block);
  const body = block.firstNonPhi();
  for (let instr = block.first; instr && instr !== body; instr = instr.next) checkPhi(block, instr, report);
  for (let instr = body; instr && instr !== terminator; instr = instr.next) {
    if (instr.isPhi) report("a PHI must come before all other instructions of its block", instr);
    else if (target.opcode(instr.opcode)?.isTerminator) report("other instructions follow this terminator", instr);
  }
  if (block.first?.bundled) report("the first instruction of a block cannot continue a bundle", block.first);
  checkEdges(target, block, terminator, report);
}

function checkPhi(block: Block, phi: Instruction, report: Report): void {
  const { operands } = phi;
  const missing = new Set(block.predecessors);
  const result = operands[0];
  if (result?.kind !== "virtual" || !result.isDef || result.subreg) {
    report("a PHI must define one whole virtual register", phi);
  }
  for (let at = 1; at < operands.length; at += 2) {
    const source = operands[at + 1];
    if (operands[at].kind !== "virtual" || source?.kind !== "block") {
      report("a PHI's inputs must be pairs of a virtual register and a block", phi);
      return;
    }
    if (!missing.delete(source.block) && !block.predecessors.includes(source.block)) {
      report(`bb.${source.block.number} is not a predecessor`, phi);
    }
  }
  for (const { number } of missing) report(`the PHI has no input for bb.${number}`, phi);
}

function checkEdges(target: Target, block: Block, terminator: Instruction | undefined, report: Report): void {
  const name = `bb.${block.number}`;
  const successors = new Set(block.successors);
  if (successors.size < block.successors.length) report(`${name} lists a successor twice`);
  const unexplained = new Set(successors);
  let branches = false;
  let isOpaque = false;
  for (let instr = terminator; instr; instr = instr.next) {
    const info = target.opcode(instr.opcode);
    const named = instr.operands.flatMap((operand) => (operand.kind === "block" ? [operand.block] : []));
    for (const destination of named) {
      unexplained.delete(destination);
      if (!successors.has(destination)) report(`bb.${destination.number} is not among the block's successors`, instr);
    }
    branches ||= named.length > 0;
    // An indirect branch may go to any successor, and llc lets a block that returns keep its edges.
    isOpaque ||= named.length === 0 && Boolean(info?.isBranch || info?.isBarrier);
  }
  if (runsOffEnd(target, block)) {
    const next: Block | undefined = block.parent.blocks[block.index + 1];
    unexplained.delete(next);
    // Without a branch or an edge, the block ends in code that is never left, such as a call of `abort`.
    if (branches && !successors.has(next)) {
      const into = next ? `into bb.${next.number}, which is not among its successors` : "off the end of the function";
      report(`${name} can fall ${into}`, block.last);
    }
  }
  for (const { number, label } of isOpaque ? [] : unexplained) {
    if (!/landing-pad|inlineasm-br-indirect-target/.test(label)) {
      report(`${name} lists the successor bb.${number}, but neither branches nor falls to it`);
    }
  }
}
