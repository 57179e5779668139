import type { MachineFunction } from "@ssara/mir-ir";

const FLAG = "nomerge";

/**
 * llc prints the flag `nomerge` but cannot read it. A label of its own keeps an instruction from being merged as well,
 * since instructions with different labels are never alike.
 */
export function labelUnmergeable(fn: MachineFunction): void {
  let count = 0;
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      if (!instr.flags.includes(FLAG)) continue;
      instr.flags = instr.flags.replace(new RegExp(`${FLAG} | ?${FLAG}`), "");
      if (instr.annotations.includes("pre-instr-symbol")) continue;
      const owner = fn.name.replace(/[^\w]/g, (char) => `.${char.charCodeAt(0)}.`);
      const label = `pre-instr-symbol <mcsymbol .L${FLAG}${count++}.${owner}>`;
      instr.annotations = instr.annotations ? `${label}, ${instr.annotations}` : label;
    }
  }
}
