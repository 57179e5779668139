import type { Move, Target } from "@ssara/mir-ir";
import type { Decoder } from "./decoder.js";
import type { Step } from "./step.js";

const EXCLUSIVE_OR = 0b0110;
const STEPS_PER_SWAP = 3;

/**
 * Replaces each `a ^= b; b ^= a; a ^= b` by the swap that it is. Only exclusive ors that the original block lacks
 * count, since allocation can give three of its own that shape by chance.
 */
export function foldSwaps(target: Target, decoder: Decoder, steps: Step[], original: readonly Step[]): Step[] {
  const isSame = (a: Move["source"], b: Move["source"], { instr }: Step): boolean =>
    decoder.locations.of(a, instr)[0] === decoder.locations.of(b, instr)[0];

  const inPlace = (step: Step): Move | undefined => {
    const [result] = target.bitwiseResultsOf?.(step.instr) ?? [];
    if (result?.table !== EXCLUSIVE_OR || result.inputs.length !== 2) return undefined;
    const { destination, inputs } = result;
    const [a, b] = inputs;
    if (!a || !b || isSame(a, b, step)) return undefined;
    if (isSame(destination, a, step)) return { destination, source: b };
    return isSame(destination, b, step) ? { destination, source: a } : undefined;
  };
  const mirrors = (a: Move, b: Move, step: Step): boolean =>
    isSame(a.destination, b.source, step) && isSame(a.source, b.destination, step);

  const swapAt = (at: number): Step | undefined => {
    const { kind, signature, writes } = steps[at];
    if (kind !== "compute" || at + 2 >= steps.length) return undefined;
    const last = steps[at + 2];
    if (steps[at + 1].signature !== signature || last.signature !== signature || last.writes[0] !== writes[0])
      return undefined;
    const [first, second, third] = steps.slice(at, at + STEPS_PER_SWAP).map(inPlace);
    if (!first || !second || !third || !mirrors(first, second, last) || !mirrors(second, third, last)) return undefined;
    const swap = decoder.moves.decodeMoves(last.instr, [first, second]);
    // The flags that the last one sets.
    if (swap) swap.forgets = last.writes.filter((location) => !swap.writes.includes(location));
    return swap;
  };

  let surplus: Map<number, number> | undefined;
  const countSurplus = (): Map<number, number> => {
    const counts = new Map<number, number>();
    for (const { signature } of steps) counts.set(signature, (counts.get(signature) ?? 0) + 1);
    for (const { signature } of original) counts.set(signature, (counts.get(signature) ?? 0) - 1);
    return counts;
  };
  const folded: Step[] = [];
  for (let at = 0; at < steps.length; at++) {
    const swap = swapAt(at);
    if (swap) surplus ??= countSurplus();
    if (swap && (surplus?.get(steps[at].signature) ?? 0) > 0) {
      folded.push(swap);
      at += STEPS_PER_SWAP - 1;
    } else folded.push(steps[at]);
  }
  return folded;
}
