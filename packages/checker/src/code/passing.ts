import type { EffectOrder } from "@ssara/mir-ir";
import { scratch } from "../store/arena.js";
import { itemAt, type List, type ListBuilder, lengthOf } from "../store/lists.js";
import { PairMap } from "../store/pair-map.js";
import type { Machine } from "./machine.js";
import { NO_STEP, type Step, steps, Trait } from "./step.js";

/** An effect is looked for among at most this many that have gone ahead of it. */
const MOST_PASSED = 8192;
const EVERY_CHAIN = -1;
const UNASKED = -2;
const CHAIN_COUNT = 32;

/** Undoes, in the list of a block's effects, the moves that the target's {@link EffectOrder} allows. */
export class Passing {
  /** By effect, its chains, and 1 if it is passive. */
  private readonly chains = scratch(steps.count, UNASKED);
  private readonly passive = scratch(steps.count);
  /** By effect, a number that changes with each block, and with each step that writes a reserved register. */
  private readonly epochs = scratch(steps.count);
  private epoch = 0;
  /** By chain, the block's last effect in the original that is not passive. */
  private readonly closers = scratch(CHAIN_COUNT);
  /** By signature and epoch, the original's first passive effect that has no closer after it yet. */
  private readonly firstPeers = new PairMap();

  constructor(
    private readonly order: EffectOrder,
    private readonly machine: Machine,
  ) {}

  /** Starts on a pair of blocks. The effects of a pair that is not entered can neither pass nor have peers. */
  enter(before: List, after: List): void {
    this.closers.fill(NO_STEP);
    for (const code of [before, after]) {
      this.epoch++;
      for (let at = 0; at < lengthOf(code); at++) {
        const step = itemAt(code, at);
        if (steps.has(step, Trait.Effect)) this.epochs[step] = this.epoch;
        if (this.writesReserved(step)) this.epoch++;
      }
    }
  }

  /** The position after the last effect from `start` on that can be the model's partner: all before that may pass it. */
  endOfReach(model: Step, { items, length }: ListBuilder, start: number): number {
    const { epochs, passive } = this;
    const chains = this.chainsOf(model);
    const end = Math.min(length, start + MOST_PASSED);
    for (let at = start; at < end; at++) {
      const step = items[at];
      // Reserved registers are read unseen, so the effects must all have seen the same ones.
      if (epochs[step] !== epochs[items[start]]) return at;
      if (this.chainsOf(step) & chains && !(passive[model] && passive[step])) return at + 1;
      if (steps.signature[step] === steps.signature[model]) return at + 1;
    }
    return end;
  }

  /** Whether an effect with another signature may be the model, written in another way. */
  mayBeVariant(step: Step, model: Step): boolean {
    if (this.chainsOf(step) !== this.chainsOf(model)) return false;
    return !this.passive[model] || steps.instrOf(step).opcodeId !== steps.instrOf(model).opcodeId;
  }

  /** Brings an effect from one position to an earlier one. */
  bringForward({ items }: ListBuilder, from: number, to: number): void {
    const effect = items[from];
    for (let at = from; at >= to; at--) {
      steps.mark(items[at], Trait.Passed);
      items[at] = at > to ? items[at - 1] : effect;
    }
  }

  /** Whether an effect moved on the strength of a freedom that its original does not have, as after losing `volatile`. */
  isUnfounded(step: Step, model: Step): boolean {
    return steps.has(step, Trait.Passed) && !this.isAsFree(step, model);
  }

  /** Takes note of a pair, in the original's order, and gives it its peers. */
  notePair(model: Step, step: Step): void {
    const { closers, epochs } = this;
    if (epochs[model] === 0) return;
    let closer = 0;
    for (let left = this.chainsOf(model); left !== 0; left &= left - 1) {
      const chain = Math.clz32(left & -left);
      if (!this.passive[model] || !this.isAsFree(step, model)) closers[chain] = model;
      closer = Math.max(closer, closers[chain]);
    }
    if (closer === model) return;
    const first = this.firstPeers.get(steps.signature[model], epochs[model]);
    const isPeer = first > closer && epochs[steps.partner[first]] === epochs[step] && this.isAsFree(first, model);
    if (isPeer) steps.peers[first] = steps.peers[steps.partner[first]] = steps.peers[model] = steps.peers[step] = first;
    else this.firstPeers.set(steps.signature[model], epochs[model], model);
  }

  private isAsFree(step: Step, model: Step): boolean {
    return this.chainsOf(step) === this.chainsOf(model) && this.passive[step] === this.passive[model];
  }

  private chainsOf(step: Step): number {
    if (this.chains[step] === UNASKED) {
      const instr = steps.instrOf(step);
      const isFixed = steps.has(step, Trait.ChangesMask | Trait.Unwinds) || this.writesReserved(step);
      this.chains[step] = isFixed ? EVERY_CHAIN : this.order.chainsOf(instr);
      this.passive[step] = this.chains[step] !== EVERY_CHAIN && this.order.isPassive?.(instr) ? 1 : 0;
    }
    return this.chains[step];
  }

  private writesReserved(step: Step): boolean {
    const writes = steps.writes[step];
    for (let at = 0; at < lengthOf(writes); at++) if (this.machine.isGuarded(itemAt(writes, at))) return true;
    return false;
  }
}
