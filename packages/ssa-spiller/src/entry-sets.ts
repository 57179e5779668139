import { type Block, blockFrequencies, divergence, type Loop, loopForest, type Step } from "@ssara/mir-ir";
import type { Evictor } from "./evictor.js";
import { type Decisions, isDefinedAtEnd, type Job } from "./job.js";

/** The values in registers, each with its version: 0 as first defined, and a new number after each reload or merge. */
export type Residents = Map<number, number>;

export const ORIGINAL = 0;

/** A value that some predecessors lack is reloaded in them only if they run at most this often, beside the join. */
const RARE_ENOUGH = 0.5;

/** A value that is live at the top of a block. */
interface Candidate {
  readonly value: number;
  /** For a PHI lane, its input on each edge. */
  readonly inputs: readonly number[] | undefined;
  /** The finished predecessors that do not have it in a register, as positions in the block's list. */
  readonly lacking: readonly number[];
  /** Its version, if that is the same in all those that have it. */
  readonly version: number | undefined;
  rank: number;
}

interface LoopFacts {
  readonly peak: number;
  readonly reads: ReadonlySet<number>;
}

/** Chooses which values are in registers at the top of each block, and reconciles the edges with that. */
export class EntrySets {
  /** The latest version given out. */
  version = ORIGINAL;
  private readonly exits: (Residents | undefined)[];
  private readonly waiting: Int32Array;
  /** By block index, what the blocks that it leads back to expect in registers. */
  private readonly expected = new Map<Block, Map<number, Block>>();

  constructor(
    private readonly job: Job,
    private readonly decisions: Decisions,
    private readonly evictor: Evictor,
  ) {
    const { blocks } = job.context.fn;
    this.exits = blocks.map(() => undefined);
    this.waiting = Int32Array.from(blocks, (block) => block.successors.length);
  }

  /** The values that must be in registers at the block's end, each with the successor that expects it. */
  expectedAtEnd(block: Block): ReadonlyMap<number, Block> | undefined {
    return this.expected.get(block);
  }

  leave(block: Block, residents: Residents): void {
    const forest = this.job.context.get(loopForest);
    for (const next of block.successors) {
      if (!forest.isBackEdge(block, next)) continue;
      const expected = this.expected.get(block);
      for (const value of this.job.model.liveness.liveIn(next)) {
        if (residents.has(value) && expected?.get(value) !== next) this.evictor.record(value, block, undefined);
      }
      this.waiting[block.index]--;
    }
    if (this.waiting[block.index] > 0) this.exits[block.index] = residents;
  }

  enter(block: Block): Residents {
    const { context, capacity, aim } = this.job;
    const candidates = this.candidatesOf(block);
    const isHeader = block.predecessors.some((from) => !this.exits[from.index]);
    const loop = isHeader ? context.get(loopForest).loopOf(block) : undefined;
    const facts = loop && this.factsOf(loop);
    const fits = facts !== undefined && facts.peak <= aim;
    const wanted = facts ? this.chooseForLoop(block, candidates, facts) : this.chooseForJoin(block, candidates);
    const residents: Residents = new Map();
    const spare = block.predecessors.map((from) => this.spareAtEnd(from));
    const isDispatched = this.isDispatchedTo(block);
    for (const candidate of wanted) {
      const needsPhi = isHeader || candidate.inputs || candidate.lacking.length > 0 || candidate.version === undefined;
      if (isDispatched && needsPhi && !this.comesFromTerminator(block, candidate)) continue;
      if (residents.size >= capacity.sizeAtBorders - (isHeader && candidate.rank >= 0 ? capacity.size - aim : 0)) break;
      if (!this.admit(block, candidate, spare, fits || !isHeader)) continue;
      const { value, inputs, lacking, version } = candidate;
      const isSame = lacking.length === 0 && version !== undefined && (!isHeader || fits);
      residents.set(value, inputs ? ORIGINAL : isSame ? version : ++this.version);
    }
    for (const candidate of candidates) this.reconcile(block, candidate, residents.has(candidate.value));
    for (const { index } of block.predecessors)
      if (this.exits[index] && --this.waiting[index] === 0) this.exits[index] = undefined;
    return residents;
  }

  /**
   * Whether one branch, such as a computed goto, leads to this join and to others over edges that can hold no code.
   * The PHIs of all of them would need registers at that branch together, so they are merged in memory.
   */
  private isDispatchedTo(block: Block): boolean {
    const { model, capacity } = this.job;
    const isRigid = (from: Block, to: Block): boolean => model.isRigid(from, to, capacity.bank);
    return (
      !capacity.bank.masked &&
      block.predecessors.some(
        (from) => isRigid(from, block) && from.successors.some((other) => other !== block && isRigid(from, other)),
      )
    );
  }

  private candidatesOf(block: Block): Candidate[] {
    const { model, capacity } = this.job;
    const exits = block.predecessors.map(({ index }) => this.exits[index]);
    const candidates: Candidate[] = [];
    const add = (value: number, inputs: readonly number[] | undefined): void => {
      if (model.lanes.banks[value] !== capacity.bank.index) return;
      const lacking: number[] = [];
      let version: number | undefined;
      let agree = true;
      for (let edge = 0; edge < exits.length; edge++) {
        const input = inputs ? inputs[edge] : value;
        if (!exits[edge] || input < 0) continue;
        const found = exits[edge]?.get(input);
        if (found === undefined) lacking.push(edge);
        else agree &&= version === undefined || version === found;
        version = found ?? version;
      }
      candidates.push({ value, inputs, lacking, version: agree ? version : undefined, rank: 0 });
    };
    for (const value of model.liveness.liveIn(block)) add(value, undefined);
    for (const { value, inputs } of model.mergesOf(block)) add(value, inputs);
    return candidates;
  }

  /** Nearest use first. What a terminator defines comes before all, since it cannot be stored in its own block. */
  private sorted(block: Block, candidates: Candidate[]): Candidate[] {
    const top = block.firstNonPhi();
    for (const candidate of candidates) {
      candidate.rank = this.comesFromTerminator(block, candidate)
        ? -1
        : this.evictor.rank(candidate.value, block, top, 0);
    }
    return candidates.sort((a, b) => a.rank - b.rank || a.value - b.value);
  }

  private comesFromTerminator(block: Block, { value, inputs }: Candidate): boolean {
    return block.predecessors.some((from, edge) => isDefinedAtEnd(this.job.model, from, inputs ? inputs[edge] : value));
  }

  private chooseForJoin(block: Block, candidates: Candidate[]): Candidate[] {
    const { predecessors } = block;
    const frequencies = this.job.context.get(blockFrequencies);
    const everywhere = candidates.filter(({ lacking }) => lacking.length === 0 && predecessors.length > 0);
    const partial = candidates.filter((candidate) => {
      const { lacking, inputs } = candidate;
      if (lacking.length === 0) return false;
      if (this.comesFromTerminator(block, candidate) || this.job.inFlight.has(candidate.value)) return true;
      if (lacking.length === (inputs?.filter((input) => input >= 0).length ?? predecessors.length)) return false;
      // In memory, a PHI would cost a store on each edge that has it in a register, besides the reload.
      const cost = lacking.reduce((sum, edge) => sum + frequencies[predecessors[edge].index], 0);
      return cost <= (inputs ? 1 : RARE_ENOUGH) * frequencies[block.index];
    });
    if (partial.length === 0 && everywhere.length <= this.job.capacity.sizeAtBorders) return everywhere;
    const urgent = this.sorted(block, partial).filter(({ rank }) => rank < 0);
    return [...urgent, ...this.sorted(block, everywhere), ...partial.slice(urgent.length)];
  }

  /** What the loop reads comes first. What only passes through stays if the loop never needs its register. */
  private chooseForLoop(block: Block, candidates: Candidate[], { peak, reads }: LoopFacts): Candidate[] {
    const isUsed = (each: Candidate): boolean =>
      each.inputs !== undefined ||
      reads.has(each.value) ||
      this.job.inFlight.has(each.value) ||
      this.comesFromTerminator(block, each);
    const passing = candidates.filter((candidate) => !isUsed(candidate));
    const room = this.job.aim - (peak - passing.length);
    const kept = this.sorted(
      block,
      passing.filter(({ lacking }) => lacking.length === 0),
    );
    return [...this.sorted(block, candidates.filter(isUsed)), ...kept.slice(0, Math.max(0, room))];
  }

  private factsOf(loop: Loop): LoopFacts {
    const { model, peaks } = this.job;
    const forest = this.job.context.get(loopForest);
    const reads = new Set<number>();
    let peak = 0;
    for (const block of loop.blocks) {
      peak = Math.max(peak, peaks[block.index]);
      for (const { uses, isLoose } of model.stepsOf(block)) {
        for (const { operand, lane, regClass } of isLoose ? [] : uses) {
          for (let at = 0; operand.isRead && at < regClass.lanes; at++) reads.add(model.lanes.values[lane + at]);
        }
      }
      for (const { inputs } of model.mergesOf(block)) {
        block.predecessors.forEach((from, edge) => {
          if (forest.contains(loop, from)) reads.add(inputs[edge]);
        });
      }
    }
    return { peak, reads };
  }

  private tailOf(block: Block): Step {
    const steps = this.job.model.stepsOf(block);
    return steps[steps.length - 1];
  }

  /** Whether the value outlasts the terminators in a unit that they need anyway. A result may count on an input's. */
  private hasRoomAtEnd(block: Block, value: number): boolean {
    const { model, capacity } = this.job;
    const { uses, defs, clobbered } = this.tailOf(block);
    if (isDefinedAtEnd(model, block, value)) return true;
    if (clobbered.length > 0 || defs.some(({ regClass }) => regClass.bank === capacity.bank)) return false;
    return uses.some(({ lane, regClass }) => model.lanes.values.subarray(lane, lane + regClass.lanes).includes(value));
  }

  /** How many values a predecessor can still take. If it is unfinished or has one successor, it can drop others. */
  private spareAtEnd(from: Block): number {
    const { capacity } = this.job;
    const exit = this.exits[from.index];
    const spare = capacity.size - capacity.demand(this.tailOf(from), 0, () => false);
    return !exit || from.successors.length === 1 ? spare : spare - exit.size;
  }

  /** Whether the candidate can be in a register on every edge. If so, takes the room for it. */
  private admit(block: Block, candidate: Candidate, spare: number[], isUndisturbed: boolean): boolean {
    const { inputs, lacking, version } = candidate;
    const { predecessors } = block;
    if (this.job.capacity.bank.masked) {
      const sleep = this.job.context.get(divergence);
      // Sleeping threads take part in no reload and no merge of versions.
      const isSealed = sleep.isSealed(block) || predecessors.some((from) => sleep.isSealed(from));
      if (isSealed && (lacking.length > 0 || (!inputs && (version === undefined || !isUndisturbed)))) return false;
      const isWaterfall = predecessors.some(
        (from) => !this.exits[from.index] && !sleep.isAwakeOn(from, block) && sleep.wakesAtEnd(from),
      );
      if (isWaterfall && (!isUndisturbed || (!inputs && (lacking.length > 0 || version !== ORIGINAL)))) return false;
    }
    // A latch needs room for the operands of its branch beside all that the header expects.
    const takesRoom = predecessors.map((from, edge) => {
      const input = inputs ? inputs[edge] : candidate.value;
      if (!this.exits[from.index]) return input >= 0 && !this.hasRoomAtEnd(from, input);
      return from.successors.length === 1 ? input >= 0 : lacking.includes(edge);
    });
    const mustFit = (edge: number): boolean => lacking.includes(edge) || !this.exits[predecessors[edge].index];
    if (takesRoom.some((takes, edge) => takes && spare[edge] <= 0 && mustFit(edge))) return false;
    takesRoom.forEach((takes, edge) => {
      if (takes) spare[edge]--;
    });
    return true;
  }

  private reconcile(block: Block, { value, inputs }: Candidate, isResident: boolean): void {
    if (inputs && !isResident) this.decisions.memoryMerges.add(value);
    block.predecessors.forEach((from, edge) => {
      const input = inputs ? inputs[edge] : value;
      const exit = this.exits[from.index];
      if (input < 0) return;
      if (!isResident) {
        if (exit?.has(input) || inputs) this.evictor.record(input, from, undefined);
        if (!inputs && isDefinedAtEnd(this.job.model, from, input)) {
          const { evictedOnEdges } = this.decisions;
          evictedOnEdges.set(input, (evictedOnEdges.get(input) ?? new Set<Block>()).add(block));
        }
      } else if (!exit)
        this.expected.set(from, (this.expected.get(from) ?? new Map<number, Block>()).set(input, block));
      else if (!exit.has(input)) {
        const step = this.tailOf(from);
        this.decisions.reloads.push({ block: from, step, value: input, definition: undefined, successor: block });
        exit.set(input, ++this.version);
      }
    });
  }
}
