import { type Block, FunctionError, type Instruction, Trait, UNDEFINED_VALUE, zeros } from "@ssara/mir-ir/internal";
import { type EvictionCandidate, furthestForCost } from "./eviction.js";
import { type Decisions, instrOrEnd, type Job, ON_EDGE } from "./job.js";
import type { Outlook } from "./outlook.js";
import { constantOf } from "./recompute.js";

/** Below all ranks that a policy gives, and above that of what cannot be stored at all. */
const IN_FLIGHT_RANK = -0.5;
/** Stands for a policy's 0. Its negative ranks keep their order below this, since those below 0 are the spiller's own. */
const ZERO_RANK = 2 ** -500;
/** Values that have no chance of saving a reload still differ by their distances. */
const LEAST_CHANCE = 2 ** -30;

/** Ranks values for eviction, and records where they leave their registers. */
export class Evictor {
  /** By value, where its next use is, in instructions from the top of the block that `cachedIn` names. */
  private readonly nextUse: Float64Array;
  private readonly cachedIn: Int32Array;
  /** By value, the frequency of its definition, less that of the stores so far; -1 if it needs none; NaN until asked. */
  private readonly storeCosts: Float64Array;
  /** By value, what {@link EvictionCandidate.definition} is, once asked. */
  private readonly definitions = new Map<number, Instruction>();
  private readonly candidate: { -readonly [Key in keyof EvictionCandidate]: EvictionCandidate[Key] };
  /** The place from which values are ranked, with the instructions of its block before it and in all. */
  private position: Instruction | undefined = undefined;
  private offset = 0;
  private length = 0;

  constructor(
    private readonly job: Job,
    private readonly decisions: Decisions,
    private readonly outlook: Outlook,
  ) {
    const { context, model } = job;
    this.nextUse = new Float64Array(model.lanes.count);
    this.cachedIn = zeros(model.lanes.count).fill(-1);
    this.storeCosts = new Float64Array(model.lanes.count).fill(Number.NaN);
    this.candidate = { context } as EvictionCandidate;
  }

  /** Ranks values as they stand after the block's PHIs. */
  standAtTop(block: Block): void {
    this.outlook.lookFromTop(block);
    [this.candidate.block, this.candidate.instruction] = [block, undefined];
    [this.position, this.offset, this.length] = [block.firstNonPhi(), 0, 0];
  }

  /** Ranks values as they stand before the instruction `next`, which has `offset` before it, for the sake of a step. */
  standAfter(block: Block, step: number, next: number, offset: number): void {
    const { context, model, traits } = this.job;
    if (this.candidate.block !== block || this.length === 0) {
      this.outlook.lookFromEnd(block);
      this.length = offset;
      for (let id = next; id >= 0; id = context.fn.code.nexts[id]) if (!(traits[id] & Trait.Debug)) this.length++;
    }
    this.candidate.block = block;
    this.candidate.instruction = instrOrEnd(context, model.steps.firsts[step]);
    this.position = instrOrEnd(context, next);
    this.offset = offset;
  }

  /** Call when the value is read, which moves its next use. */
  forget(value: number): void {
    this.cachedIn[value] = -1;
  }

  distance(value: number): number {
    const { position, offset } = this;
    const { block } = this.candidate;
    if (this.cachedIn[value] !== block.index) {
      const { distances, model } = this.job;
      const register = model.lanes.registerOf(value);
      const lane = value - model.lanes.baseOf(register);
      this.nextUse[value] =
        offset + (position ? distances.before(position, register, lane) : distances.atEnd(block, register, lane));
      this.cachedIn[value] = block.index;
    }
    return Math.max(0, this.nextUse[value] - offset);
  }

  /** The higher, the better to evict. */
  rank(value: number): number {
    const { context, model, policy, inFlight, frequencies } = this.job;
    if (inFlight.size > 0 && inFlight.has(value)) return IN_FLIGHT_RANK;
    const { candidate } = this;
    const frequency = frequencies[candidate.block.index];
    const distance = this.distance(value);
    const chance = distance < this.length - this.offset ? 1 : Math.max(LEAST_CHANCE, this.outlook.chances[value]);
    const stores = this.storeCostOf(value);
    const storeCost = chance * Math.max(0, Math.min(stores, frequency));
    const reloadCost = chance * frequency * (stores < 0 ? this.job.recomputePrice : 1);
    if (policy === furthestForCost) return (distance + 1) / (storeCost + reloadCost);

    const { lanes } = model;
    const register = lanes.registerOf(value);
    const lane = value - lanes.baseOf(register);
    const definition = this.definitionBehindCopies(value);
    Object.assign(candidate, {
      register,
      lane,
      lanes: 1n << BigInt(lane),
      distance,
      storeCost,
      reloadCost,
      definition,
    });
    const rank: unknown = policy(candidate);
    if (typeof rank === "number" && !Number.isNaN(rank)) return rank < 0 ? ZERO_RANK / (1 - rank) : ZERO_RANK + rank;
    const given = typeof rank === "string" ? JSON.stringify(rank) : String(rank);
    const cause = `the eviction policy ranked ${lanes.nameOf(value)} as ${given}, which is not a number`;
    throw new FunctionError(context.fn, cause, candidate.instruction);
  }

  private storeCostOf(value: number): number {
    if (Number.isNaN(this.storeCosts[value])) {
      const { lanes } = this.job.model;
      const home = lanes.definitionOf(lanes.registerOf(value))?.block;
      this.storeCosts[value] = constantOf(this.job, value) ? -1 : this.job.frequencies[home?.index ?? 0];
    }
    return this.storeCosts[value];
  }

  /** The value leaves its register at a step, or {@link ON_EDGE}. */
  record(value: number, block: Block, step: number): void {
    const { context, model, capacity, sleep, frequencies, hasLeft } = this.job;
    const { evictedAt, evictedAsleep, evictedIn } = this.decisions;
    const stores = this.storeCostOf(value);
    if (stores > 0) this.storeCosts[value] = Math.max(0, stores - frequencies[block.index]);
    if (!evictedAt.has(value)) evictedAt.set(value, { block, step });
    hasLeft[value] = 1;
    if (step === ON_EDGE) return;
    if (!evictedIn[block.index]?.push(value)) evictedIn[block.index] = [value];
    const first = model.steps.firsts[step];
    if (!capacity.bank.masked || first < 0 || !sleep.isEnteredAsleep(block)) return;
    const awake = sleep.firstAwake(block);
    if (awake && !context.fn.code.comesBefore(first, awake.id)) return;
    if (!evictedAsleep[block.index]?.push(value)) evictedAsleep[block.index] = [value];
  }

  private definitionBehindCopies(value: number): Instruction {
    const { lanes } = this.job.model;
    const passed = new Set<number>();
    let definition: Instruction | undefined;
    for (let current = value; current >= 0 && !passed.has(current); current = this.sourceOf(current)) {
      definition = this.definitions.get(current) ?? lanes.definitionOf(lanes.registerOf(current));
      if (this.definitions.has(current)) break;
      passed.add(current);
    }
    for (const each of passed) this.definitions.set(each, definition as Instruction);
    return definition as Instruction;
  }

  /** The value that this one is a copy of, if there is one. */
  private sourceOf(value: number): number {
    const { context, names: lanes } = this.job;
    const register = lanes.registerOf(value);
    const definition = lanes.definitionOf(register);
    for (const { destination, source } of (definition && context.target.movesOf(definition)) ?? []) {
      if (destination.kind !== "virtual" || destination.register !== register || source.kind !== "virtual") continue;
      if (source.isRead && lanes.widthOf(source) === lanes.sizeOf(register))
        return lanes.values[lanes.firstOf(source) + value - lanes.baseOf(register)];
    }
    return UNDEFINED_VALUE;
  }
}
