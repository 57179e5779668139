import {
  type Block,
  blockFrequencies,
  type CycleEstimate,
  cycleEstimate,
  type EffectOrder,
  type FunctionContext,
  functionTable,
  type Instruction,
  PressureTracker,
  Trait,
} from "@ssara/mir-ir";
import { GraphBuilder } from "../build-graph.js";
import { applyOrder, rearrange } from "../rearrange.js";
import { allowances, demandPeaks, limitsFor } from "./limits.js";
import { retime } from "./retime.js";

/** A block keeps its order unless a new one saves this share of the function's time. */
const LEAST_GAIN = 0.005;
/** How often a block is ordered, with lower limits each time, before it keeps its old order. */
const MOST_ROUNDS = 3;

/** A block in a new order. */
interface Change {
  readonly block: Block;
  readonly former: readonly Instruction[];
  /** The cycles that a wave alone saves, by the block's frequency. */
  readonly saved: number;
}

/** Gives blocks faster orders that fit the function's registers, and can take those back. */
export class Retimer {
  /** The blocks that stall for long enough to be worth a new order. */
  readonly stalling: readonly Block[];
  /** Of the function in its old order. */
  private readonly estimate: CycleEstimate;
  private allowed: readonly number[] | undefined;
  private changes: Change[] = [];

  constructor(
    private readonly context: FunctionContext,
    private readonly effectOrder: EffectOrder,
    blocks: readonly Block[],
    private readonly slack: number,
  ) {
    this.estimate = context.get(cycleEstimate);
    this.stalling = blocks.filter((block) => this.isWorthwhile(this.estimate.stallsIn(block)));
  }

  /** How many blocks the last {@link Retimer.retime} reordered. */
  get retimed(): number {
    return this.changes.length;
  }

  /** Lets each block take a share of its spare registers, and returns the cycles that the function gains. */
  retime(share: number): number {
    const { context, effectOrder, slack } = this;
    this.allowed ??= allowances(context, effectOrder);
    const { allowed } = this;
    const frequencies = context.get(blockFrequencies);
    this.changes = [];
    /** The blocks still to order, each with the units, by bank, to take off its limits. */
    let pending = new Map(this.stalling.map((block) => [block, allowed.map(() => 0)]));
    for (let round = 0; round < MOST_ROUNDS && pending.size > 0; round++) {
      const builder = new GraphBuilder(context, new PressureTracker(context), effectOrder);
      const tried: { change: Change; less: number[] }[] = [];
      for (const [block, less] of pending) {
        const { graph, order, saved } = retime(context, builder, block, (each) =>
          limitsFor(each, allowed, less, slack, share),
        );
        if (!this.isWorthwhile(frequencies[block.index] * saved)) continue;
        tried.push({ change: { block, former: block.instructions(), saved: frequencies[block.index] * saved }, less });
        applyOrder(block, graph, order);
      }
      if (tried.length === 0) break;
      for (const { change } of tried) this.pin(change.block);
      // Pressure leaves out what ties, early clobbers and alignment take, so the demand has the last word.
      context.invalidate();
      const peaks = demandPeaks(context, allowed);
      pending = new Map();
      for (const { change, less } of tried) {
        const { block, former } = change;
        const excess = allowed.map((units, bank) => Math.max(0, peaks[bank][block.index] - units));
        if (excess.every((units) => units === 0)) this.changes.push(change);
        else {
          refill(block, former);
          pending.set(
            block,
            excess.map((units, bank) => units + 2 * less[bank]),
          );
        }
      }
      if (pending.size > 0) context.invalidate();
    }
    return this.estimate.worthOf(this.changes.reduce((sum, { saved }) => sum + saved, 0));
  }

  /** Brings the old orders back, and returns a function that brings back the new ones. */
  undo(): () => void {
    const newer = this.changes.map(({ block }) => ({ block, instrs: block.instructions() }));
    for (const { block, former } of this.changes) refill(block, former);
    this.context.invalidate();
    return () => {
      for (const { block, instrs } of newer) refill(block, instrs);
      this.context.invalidate();
    };
  }

  private isWorthwhile(saved: number): boolean {
    return this.estimate.worthOf(saved) >= LEAST_GAIN * this.estimate.total;
  }

  /** Puts a pin on each side of the instructions that need them. */
  private pin(block: Block): void {
    const { effectOrder } = this;
    const { traits, infos } = this.context.get(functionTable);
    let previous: Instruction | undefined;
    for (const instr of block.instructions()) {
      if (infos[instr.id]?.isTerminator) break;
      if (traits[instr.id] & (Trait.Phi | Trait.Debug | Trait.Alias)) continue;
      const isPinned = previous && (effectOrder.needsPins(previous) || effectOrder.needsPins(instr));
      if (isPinned && !instr.bundled) block.insert(effectOrder.pin(), previous?.next);
      previous = instr;
    }
  }
}

/** Leaves just these instructions in the block, which takes out or puts back its pins. */
function refill(block: Block, instrs: readonly Instruction[]): void {
  const kept = new Set(instrs);
  for (const instr of block.instructions()) if (!kept.has(instr)) instr.remove();
  rearrange(block, instrs, undefined);
}
