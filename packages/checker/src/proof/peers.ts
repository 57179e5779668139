import { type Step, steps } from "../code/step.js";
import { scratch } from "../store/arena.js";
import { EMPTY, type List, ListBuilder } from "../store/lists.js";
import { type Claim, claims, NO_CLAIM } from "./claims.js";
import type { Prover } from "./prover.js";
import { type Value, values } from "./values.js";

/** Claims that two computations have equal inputs. */
export function claimInputs(before: Value, after: Value): Claim {
  return claims.add(values.computed(before, 0, EMPTY), values.computed(after, 0, EMPTY), NO_CLAIM);
}

/**
 * The effects that differ only in their registers and may pass each other, such as the matrix instructions of a block.
 * Their order does not tell which is which, so the proof pairs them as it meets their results.
 */
export class Peers {
  /** By step, the effect as a computation. */
  private readonly computations = scratch(steps.count);
  private readonly allocated = new ListBuilder();

  add(step: Step, model: Step, inputs: List): Value {
    if (step !== model) this.allocated.push(step);
    this.computations[step] = values.computation(step, inputs, 0);
    return this.computations[step];
  }

  /** A load must have a right address even if nothing reads its result. Gives a false claim for each effect that has not. */
  *unproved(prover: Prover): Generator<Claim> {
    const { computations, allocated } = this;
    let originals: Map<Step, Value[]> | undefined;
    for (let at = allocated.length - 1; at >= 0; at--) {
      const step = allocated.items[at];
      const own = computations[step];
      if (values.partner[own]) continue;
      const likeliest = computations[steps.partner[step]];
      if (prover.holds(claimInputs(likeliest, own))) continue;
      originals ??= this.originalsByPeers();
      const others = originals.get(steps.peers[step]) ?? [];
      const isPartner = (model: Value): boolean => !prover.isExhausted && prover.holds(claimInputs(model, own));
      if (!others.some(isPartner)) yield claimInputs(likeliest, own);
    }
  }

  /** By their first peer, all of the original's effects, those that nothing is paired with first. */
  private originalsByPeers(): Map<Step, Value[]> {
    const { computations, allocated } = this;
    const all = [...allocated.items.subarray(0, allocated.length)];
    const paired = new Set(all.map((step) => values.partner[computations[step]]));
    const originals = new Map<Step, Value[]>();
    const isPaired = (step: Step): number => Number(paired.has(computations[steps.partner[step]]));
    for (const step of all.sort((a, b) => isPaired(a) - isPaired(b))) {
      const model = computations[steps.partner[step]];
      if (!originals.get(steps.peers[step])?.push(model)) originals.set(steps.peers[step], [model]);
    }
    return originals;
  }
}
