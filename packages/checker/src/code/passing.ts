import type { EffectOrder } from "@ssara/mir-ir";
import type { Locations } from "./locations.js";
import type { Step } from "./step.js";

/** An effect is looked for among at most this many that have gone ahead of it. */
const MOST_PASSED = 4096;
const EVERY_CHAIN = -1;

/** Undoes, in the list of a block's effects, the moves that the target's {@link EffectOrder} allows. */
export class Passing {
  /** The effects that have passed another, or been passed. */
  private readonly moved = new Set<Step>();
  /** By effect, how many steps before it in the block write a reserved register. Made when first needed. */
  private epochs: Map<Step, number> | undefined;

  constructor(
    private readonly order: EffectOrder,
    private readonly steps: readonly Step[],
    private readonly locations: Locations,
  ) {}

  /**
   * Brings to `position` the next effect that shares a chain with the model, if it fits the model. Within a chain the
   * order is the original's, so no other can be its partner.
   */
  bringForward(model: Step, effects: Step[], position: number, fits: (step: Step) => boolean): void {
    const chains = this.chainsOf(model);
    const end = Math.min(effects.length, position + MOST_PASSED);
    let at = position;
    while (at < end && !(this.chainsOf(effects[at]) & chains)) at++;
    if (at === position || at === end || !fits(effects[at])) return;
    const passed = effects.slice(position, at + 1);
    // Reserved registers are read unseen, so the effects must all have seen the same ones.
    const epoch = this.epochOf(effects[at]);
    if (passed.some((step) => this.epochOf(step) !== epoch)) return;
    for (const step of passed) this.moved.add(step);
    effects.copyWithin(position + 1, position, at);
    effects[position] = passed[passed.length - 1];
  }

  /** Whether an effect moved on the strength of chains that its original does not have, as after losing `volatile`. */
  isUnfounded(step: Step, model: Step): boolean {
    return this.moved.has(step) && this.chainsOf(step) !== this.chainsOf(model);
  }

  private chainsOf(step: Step): number {
    const isFixed = step.restores || step.maskEffect || step.unwinds || this.writesReserved(step);
    return isFixed ? EVERY_CHAIN : this.order.chainsOf(step.instr);
  }

  private writesReserved({ writes }: Step): boolean {
    return writes.some((location) => this.locations.isGuarded(location));
  }

  private epochOf(effect: Step): number | undefined {
    if (!this.epochs) {
      this.epochs = new Map();
      let epoch = 0;
      for (const step of this.steps) {
        if (step.kind === "effect") this.epochs.set(step, epoch);
        if (this.writesReserved(step)) epoch++;
      }
    }
    return this.epochs.get(effect);
  }
}
