import { type Pass, pressure } from "@ssara/pipeline";
import { heldPass } from "@ssara/pipeline/internal";
import type { Origin } from "./protocol.js";

/**
 * Keeps the gaps only if they lower the peak pressure. Without them, the result is also a right allocation of the MIR
 * that llc prints, so that `ssara check` and other tools can confirm it from that text alone.
 */
export function weighGapsPass(positions: readonly Origin[]): Pass {
  return heldPass("weigh-gaps", (context) => {
    if (positions.length === 0) return;
    const peaks = (): number[] => context.target.banks.map((bank) => context.get(pressure).peak(bank));
    const withGaps = peaks();
    const all = context.fn.blocks.flatMap((block) => block.instructions());
    const gaps = positions.map((at) => ({ instr: all[at], block: all[at].block, next: all[at].next }));
    for (const { instr } of gaps) instr.remove();
    context.invalidate();
    if (peaks().some((peak, bank) => peak > withGaps[bank]))
      for (const { instr, block, next } of gaps.reverse()) block?.insert(instr, next);
  });
}
