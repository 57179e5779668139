import type { Block, RegisterOperand, Target } from "@ssara/mir-ir";
import type { ErrorList } from "./check-error.js";
import type { Both, Side } from "./code/side.js";

/** By location, how many bits outlasted the narrowest move that its value came through. Intact ones are absent. */
type Cuts = Map<number, number>;

/**
 * Where narrower names share a unit, the proof of values takes a move under any of them for a move of the whole. This
 * finds the values that pass through a narrow move or slot on some path, and are then read at a greater width.
 */
export function checkNarrowMoves({ before, after }: Both<Side>, target: Target, errors: ErrorList): void {
  // Through a subregister, the original may itself read more bits than it wrote.
  if (!target.registerBits || before.blocks.some(({ steps }) => steps.some(({ outputs }) => outputs.some(isPart))))
    return;
  const bitsOf = (operand: RegisterOperand | undefined): number | undefined =>
    operand?.kind === "physical" ? target.registerBits?.(operand.name) : undefined;

  const walk = (block: Block, cuts: Cuts, reports: boolean): Cuts => {
    for (const { kind, instr, inputs, outputs, reads, writes, forgets } of after.blocks[block.index].steps) {
      for (const input of reports && kind !== "move" && cuts.size > 0 ? inputs : []) {
        const kept = Math.min(...after.locations.of(input, instr).map((location) => cuts.get(location) ?? Infinity));
        const bits = bitsOf(input) ?? 0;
        if (input.isRead && kept < bits)
          errors.add("value", instr, `it reads ${bits} bits of a value of which a move or a spill kept only ${kept}`);
      }
      const width = bitsOf(outputs[0] ?? inputs[0]) ?? Infinity;
      const moved = kind === "move" ? reads.map((location) => Math.min(width, cuts.get(location) ?? Infinity)) : [];
      for (const location of forgets) cuts.delete(location);
      writes.forEach((location, at) => {
        if (moved[at] < after.locations.bits) cuts.set(location, moved[at]);
        else cuts.delete(location);
      });
    }
    return cuts;
  };

  const entries = new Map<Block, Cuts>([[after.fn.blocks[0], new Map()]]);
  const pending = new Set(entries.keys());
  for (const block of pending) {
    pending.delete(block);
    const exit = walk(block, new Map(entries.get(block)), false);
    for (const next of block.successors) {
      const entry: Cuts = entries.get(next) ?? new Map();
      if (!entries.has(next)) pending.add(next);
      entries.set(next, entry);
      for (const [location, bits] of exit) {
        if (bits >= (entry.get(location) ?? Infinity)) continue;
        entry.set(location, bits);
        pending.add(next);
      }
    }
  }
  for (const [block, cuts] of entries) walk(block, cuts, true);
}

function isPart(operand: RegisterOperand): boolean {
  return operand.kind === "virtual" && operand.subreg !== undefined;
}
