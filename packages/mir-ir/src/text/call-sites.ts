import type { Block } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";

/** The fields whose entries name a call by its block and its offset in that block. */
const FIELDS = ["callSites", "calledGlobals"];

/** Ties each entry to its instruction, so that it can follow when code is added before it. */
export function readCallSites(fn: MachineFunction): void {
  const contents = new Map<Block, Instruction[]>();
  const instructionAt = (block: Block | undefined, offset: number): Instruction | undefined => {
    if (block && !contents.has(block)) contents.set(block, block.instructions());
    return block && contents.get(block)?.[offset];
  };
  for (const key of FIELDS) {
    const entries = fn.fields.list(key);
    if (entries.length === 0) continue;
    const byNumber = new Map(fn.blocks.map((block) => [block.number, block]));
    for (const entry of entries) {
      const [bb, offset] = [Number(entry.bb), Number(entry.offset)];
      // llc reads `bb` as a place in the layout, but writes the block's number.
      const candidates = [instructionAt(fn.blocks[bb], offset), instructionAt(byNumber.get(bb), offset)];
      const instr = candidates.find(hasRegisterMask) ?? candidates[0] ?? candidates[1];
      if (instr) fn.callSites.set(entry, instr);
      else fn.fields.fail(key, `there is no instruction at offset ${entry.offset} of block ${entry.bb}`);
    }
  }
}

function hasRegisterMask(instr: Instruction | undefined): boolean {
  return instr?.operands.some((each) => each.kind === "text" && /^(csr_|CustomRegMask)/.test(each.text)) ?? false;
}

/** Brings the entries' positions up to date, and leaves out those whose instruction is gone. */
export function writeCallSites(fn: MachineFunction): void {
  if (fn.callSites.size === 0) return;
  const offsets = new Map<Instruction, number>();
  for (const block of new Set([...fn.callSites.values()].map((instr) => instr.block))) {
    for (const [offset, instr] of block?.instructions().entries() ?? []) offsets.set(instr, offset);
  }
  for (const key of FIELDS) {
    const entries = fn.fields.list(key);
    const updated = entries.flatMap((entry) => {
      const instr = fn.callSites.get(entry);
      if (!instr) return [entry];
      const [bb, offset] = [`${instr.block?.index}`, `${offsets.get(instr)}`];
      if (entry.bb === bb && entry.offset === offset) return [entry];
      fn.callSites.delete(entry);
      if (!instr.block) return [];
      const moved = { ...entry, bb, offset };
      fn.callSites.set(moved, instr);
      return [moved];
    });
    if (entries.some((entry, at) => entry !== updated[at])) fn.fields.set(key, updated);
  }
}
