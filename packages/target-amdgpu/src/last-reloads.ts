import type { Block, Instruction, MachineFunction, SlotAccess } from "@ssara/mir-ir/internal";
import { writesExec } from "./exec-mask.js";

/** LLVM's flag on a memory operand for `TH_LOAD_LU`. */
const LAST_USE = '("amdgpu-last-use" ';

/** Sets of slots, as bits. */
interface Needs {
  /** Those that the threads which are on will still read. */
  live: bigint;
  /** Those that threads may read which are switched off, and which no store before the next change of EXEC reaches. */
  held: bigint;
}

/**
 * Marks each reload after which nothing reads its slot, as LLVM's `AMDGPUMarkLastScratchLoad` does for Greedy's spills.
 * From gfx12 on, the cache may then drop the line without writing it back.
 */
export function markLastReloads(fn: MachineFunction, accessOf: (instr: Instruction) => SlotAccess | undefined): void {
  const inScratch = fn.stack.filter(({ type, stackId }) => type === "spill-slot" && stackId !== "sgpr-spill");
  if (inScratch.length === 0) return;
  const slots = new Set(inScratch.map(({ id }) => id));
  const matters = (instr: Instruction): boolean => writesExec(instr) || slots.has(accessOf(instr)?.slot ?? -1);
  const events = fn.blocks.map((block) => block.instructions().filter(matters));
  const atTops = fn.blocks.map((): Needs => ({ live: 0n, held: 0n }));
  const isLast = new Map<Instruction, boolean>();
  const pending = new Set<Block>(fn.blocks.toReversed());
  for (const block of pending) {
    pending.delete(block);
    const needs: Needs = { live: 0n, held: 0n };
    for (const { index } of block.successors) {
      needs.live |= atTops[index].live;
      needs.held |= atTops[index].held;
    }
    for (const instr of events[block.index].toReversed()) {
      const access = accessOf(instr);
      const bit = access ? 1n << BigInt(access.slot) : 0n;
      if (!access) needs.held |= needs.live;
      else if (access.kind === "spill") needs.live &= ~bit;
      else {
        isLast.set(instr, ((needs.live | needs.held) & bit) === 0n);
        needs.live |= bit;
      }
    }
    if (needs.live === atTops[block.index].live && needs.held === atTops[block.index].held) continue;
    atTops[block.index] = needs;
    for (const predecessor of block.predecessors) pending.add(predecessor);
  }
  for (const [instr, last] of isLast) if (last) instr.memory = instr.memory.replace(/^\((?=load )/, LAST_USE);
}
