import {
  type Block,
  blockFrequencies,
  type Capacity,
  type DemandModel,
  type Divergence,
  divergence,
  type FunctionContext,
  flights,
  functionTable,
  type Instruction,
  type LaneTable,
  laneTable,
  type NextUseDistances,
  type Recomputation,
  Trait,
} from "@ssara/mir-ir/internal";
import { Edges } from "./edges.js";
import { type EvictionPolicy, furthestForCost } from "./eviction.js";
import { type Prices, pricesOf } from "./prices.js";
import type { SpillOptions } from "./spill.js";
import { Webs } from "./webs.js";

/** What the banks of one function share while they are spilled. The code does not change until all have decided. */
export interface Round {
  readonly context: FunctionContext;
  readonly model: DemandModel;
  /** The lanes of the operands as they are now. The model may be from before aliases were moved, which changes no value. */
  readonly names: LaneTable;
  /** By instruction id, its `Trait` bits. */
  readonly traits: Int32Array;
  readonly frequencies: Float64Array;
  readonly edges: Edges;
  readonly sleep: Divergence;
  /** Where the frame is set up. A block that this does not dominate should touch no slot. */
  readonly prologue: Block;
  /** The values that a load may still be writing. They leave their registers only if nothing else can. */
  readonly inFlight: ReadonlySet<number>;
  readonly distances: NextUseDistances;
  readonly recomputation: Recomputation | undefined;
  readonly policy: EvictionPolicy;
  /** By value, 1 once it has been in memory. */
  readonly hasLeft: Uint8Array;
  /** By instruction id, its uses that read their values' slots. */
  readonly folds: Map<number, number[]>;
}

/** All that is known when one bank is spilled. */
export interface Job extends Round, Prices {
  readonly capacity: Capacity;
  readonly webs: Webs;
  /** By block index, the demand if nothing were spilled. */
  readonly peaks: Int32Array;
}

export function roundFor(context: FunctionContext, model: DemandModel, options: SpillOptions, prologue: Block): Round {
  return {
    context,
    model,
    prologue,
    names: context.get(laneTable),
    traits: context.get(functionTable).traits,
    frequencies: context.get(blockFrequencies),
    edges: new Edges(context),
    sleep: context.get(divergence),
    inFlight: context.get(flights).values,
    distances: context.get(options.nextUse),
    recomputation: options.recomputation && context.get(options.recomputation),
    policy: options.evictionPolicy ?? furthestForCost,
    hasLeft: new Uint8Array(model.lanes.count),
    folds: new Map(),
  };
}

export function jobFor(round: Round, capacity: Capacity): Job {
  const { context, model } = round;
  const webs = new Webs(context, model, capacity.bank);
  const peaks = model.peaks(capacity);
  return { capacity, webs, peaks, ...round, ...pricesOf(context, capacity, peaks) };
}

/** In place of a step: on an edge out of the block. */
export const ON_EDGE = 0;

/** A value that comes back into a register just before a step. */
export interface Reload {
  readonly block: Block;
  readonly step: number;
  readonly value: number;
  /** The instruction to run again, in place of a load. */
  definition: Instruction | undefined;
  /** The successor that wants the value in a register, if the step itself does not read it. */
  readonly successor: Block | undefined;
}

/** Which values of a bank are in registers where. Stores follow from it. */
export class Decisions {
  readonly reloads: Reload[] = [];
  /** The uses that name their value's slot, and so need no reload. */
  readonly folds: { readonly block: Block; readonly use: number; readonly value: number }[] = [];
  /** The PHI lanes that are merged in their slots. */
  readonly memoryMerges = new Set<number>();
  /** By value, the first step at which it had to leave. */
  readonly evictedAt = new Map<number, { readonly block: Block; readonly step: number }>();
  /** By block index: the values in registers at its top, and those that leave theirs within it. */
  readonly residentAtTop: Int32Array[];
  readonly evictedIn: (number[] | undefined)[];
  /** By block index, the values that lose their register before its threads are all awake. */
  readonly evictedAsleep: (number[] | undefined)[];
  /** The loose steps and debug instructions that name a value while it is in memory. */
  readonly absences: { readonly instr: Instruction; readonly value: number }[] = [];

  constructor(blockCount: number) {
    this.residentAtTop = new Array(blockCount);
    this.evictedIn = new Array(blockCount).fill(undefined);
    this.evictedAsleep = new Array(blockCount).fill(undefined);
  }

  /** The values that are read from their slots, by a reload or as an operand. */
  loadedValues(): number[] {
    return [...this.reloads.filter(({ definition }) => !definition), ...this.folds].map(({ value }) => value);
  }
}

export function isInBank({ model, capacity }: Job, value: number): boolean {
  return value >= 0 && model.lanes.banks[value] === capacity.bank.index;
}

/** Whether the block's terminators define the value, so that no code for it can stand in that block. */
export function isDefinedAtEnd(model: DemandModel, block: Block, value: number): boolean {
  return model.steps.defines(model.lastStepOf(block), value);
}

/** None for -1, which stands for the end of a block. */
export function instrOrEnd({ fn }: FunctionContext, id: number): Instruction | undefined {
  return id < 0 ? undefined : fn.code.instrAt(id);
}

/** The id of the instruction after a step, or -1. */
export function idAfter({ context, model }: Round, step: number): number {
  const last = model.steps.lasts[step];
  return last < 0 ? -1 : context.fn.code.nexts[last];
}

/** Where code for the instruction `id`, or for the block's end, goes: before the aliases that make up its operands. */
export function idBeforeAliases(traits: Int32Array, block: Block, id: number): number {
  const { previous, bundled } = block.parent.code;
  let position = id;
  for (let at = id < 0 ? block.lastId : previous[id]; at >= 0 && !bundled[at]; at = previous[at]) {
    if (traits[at] & Trait.Alias) position = at;
    else if (!(traits[at] & Trait.Debug)) break;
  }
  return position;
}
