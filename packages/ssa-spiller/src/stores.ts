import { type Block, blockFrequencies, divergence, dominators, type Instruction, type Merge } from "@ssara/mir-ir";
import { cutStores } from "./cuts/store-cuts.js";
import { type Decisions, isDefinedAtEnd, type Job } from "./job.js";

/** A value that goes to its web's slot. */
export interface Store {
  readonly value: number;
  readonly block: Block;
  /** The instruction to go before, or none for the end of the block. */
  readonly position: Instruction | undefined;
  /** For the result of a terminator: the store belongs on the edge from `block` to this one, which must be split. */
  readonly successor?: Block;
}

/** How far up the dominator tree a store looks for a rarer block. */
const LONGEST_CLIMB = 256;

/**
 * Gives each value that is reloaded one store, at the rarest place between its definition and the point where it
 * leaves its register. A PHI that cannot be stored has its inputs stored instead, since they share its slot. A job with
 * a plan gets its stores from {@link cutStores}.
 */
export function placeStores(job: Job, decisions: Decisions): Store[] {
  return new StorePlacer(job, decisions).place();
}

class StorePlacer {
  private readonly frequencies: Float64Array;
  private readonly merges = new Map<number, Merge>();
  private readonly keptUntil: Map<number, Block>;
  /** By result of a terminator, the successors that expect it in its slot when they start. */
  private readonly dueOnEdges: Map<number, Set<Block>>;

  constructor(
    private readonly job: Job,
    private readonly decisions: Decisions,
  ) {
    const { context, model } = job;
    this.frequencies = context.get(blockFrequencies);
    this.keptUntil = new Map(decisions.keptUntil);
    this.dueOnEdges = new Map(decisions.evictedOnEdges);
    for (const block of context.fn.blocks) {
      for (const merge of model.mergesOf(block)) this.merges.set(merge.value, merge);
    }
  }

  place(): Store[] {
    const needed = new Set(this.decisions.loadedValues());
    if (!this.job.plan) return this.placeOnce(needed);
    const { stores, rest } = cutStores(this.job, this.decisions, needed);
    return [...stores, ...this.placeOnce(new Set(rest))];
  }

  private placeOnce(needed: Set<number>): Store[] {
    const throughInputs = new Set<number>();
    // The set grows as it is walked, since an input may be such a PHI too.
    for (const value of needed) {
      const merge = this.merges.get(value);
      if (!merge || this.canStore(value)) continue;
      throughInputs.add(value);
      this.storeInputs(merge, needed);
    }
    return [...needed].flatMap((value) => (throughInputs.has(value) ? [] : this.placesFor(value)));
  }

  private storeInputs({ inputs, phi: { block } }: Merge, needed: Set<number>): void {
    inputs.forEach((input, edge) => {
      if (input < 0 || !block) return;
      needed.add(input);
      const from = block.predecessors[edge];
      this.keepUntil(input, from);
      if (isDefinedAtEnd(this.job.model, from, input))
        this.dueOnEdges.set(input, new Set(this.dueOnEdges.get(input)).add(block));
    });
  }

  private keepUntil(value: number, block: Block): void {
    const { context } = this.job;
    this.keptUntil.set(
      value,
      context.get(dominators).commonDominator(this.keptUntil.get(value) ?? block, block) ?? context.fn.blocks[0],
    );
  }

  private homeOf(value: number): Block {
    const { context, model } = this.job;
    return model.lanes.definitionOf(model.lanes.registerOf(value))?.block ?? context.fn.blocks[0];
  }

  /** A PHI can be stored only while it has a register and all its threads are awake. */
  private canStore(value: number): boolean {
    const { context, capacity } = this.job;
    if (this.decisions.memoryMerges.has(value) || this.decisions.evictedAsleep.has(value)) return false;
    return !capacity.bank.masked || !context.get(divergence).isSealed(this.homeOf(value));
  }

  /**
   * A store right after the definition runs under its mask. A later one is safe at the awake top of a block that
   * every thread passes on its way to a reload, and only structured control flow lets dominance prove that.
   */
  private rarestBlock(value: number): Block {
    const { context, capacity } = this.job;
    const home = this.homeOf(value);
    const tree = context.get(dominators);
    const sleep = capacity.bank.masked ? context.get(divergence) : undefined;
    let block = this.keptUntil.get(value);
    if (!block || sleep?.isStructured === false || !tree.dominates(home, block)) return home;
    let rarest = home;
    for (let climbed = 0; block && block !== home && climbed < LONGEST_CLIMB; block = tree.parentOf(block), climbed++) {
      if (this.frequencies[block.index] < this.frequencies[rarest.index] && !sleep?.isSealed(block)) rarest = block;
    }
    return rarest;
  }

  private placesFor(value: number): Store[] {
    const { context, model, capacity } = this.job;
    const atTop = (block: Block): Store => ({
      value,
      block,
      position: capacity.bank.masked ? context.get(divergence).firstAwake(block) : block.firstNonPhi(),
    });
    const block = this.rarestBlock(value);
    const definition = model.lanes.definitionOf(model.lanes.registerOf(value));
    const step = definition && model.stepOf(definition);
    if (!step || block !== this.homeOf(value)) return [atTop(block)];
    if (!step.leavesBlock) return [{ value, block, position: step.last?.next }];
    return [...new Set(block.successors)].flatMap((next) => {
      const isDue = this.dueOnEdges.get(value)?.has(next);
      if (isDue && next.predecessors.length > 1) return { value, block, position: undefined, successor: next };
      return isDue || model.liveness.isLiveIn(next, value) ? atTop(next) : [];
    });
  }
}
