import {
  type Block,
  blockFrequencies,
  divergence,
  type Loop,
  loopForest,
  type Step,
  zeros,
} from "@ssara/mir-ir/internal";
import type { Evictor } from "./evictor.js";
import { type Decisions, isDefinedAtEnd, type Job } from "./job.js";
import { LoopReads, peakOf } from "./loop-reads.js";
import { type ExitSet, ORIGINAL, type Residents } from "./residents.js";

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

/** Chooses which values are in registers at the top of each block, and reconciles the edges with that. */
export class EntrySets {
  /** The latest version given out. */
  version = ORIGINAL;
  private readonly exits: (ExitSet | undefined)[];
  private readonly waiting: Int32Array;
  /** By block, what the blocks that it leads back to expect in registers. */
  private readonly expected = new Map<Block, Map<number, Block>>();
  /** By value, while a block is entered: how many predecessors have it in the version that the first has. */
  private readonly holders: Int32Array;
  private reads: LoopReads | undefined = undefined;

  constructor(
    private readonly job: Job,
    private readonly decisions: Decisions,
    private readonly evictor: Evictor,
    /** By value, the index of the block being entered if the value is live into it. */
    private readonly liveIn: Int32Array,
  ) {
    const { blocks } = job.context.fn;
    this.holders = zeros(job.model.lanes.count);
    this.exits = blocks.map(() => undefined);
    this.waiting = Int32Array.from(blocks, (block) => block.successors.length);
  }

  /** The values that must be in registers at the block's end, each with the successor that expects it. */
  expectedAtEnd(block: Block): ReadonlyMap<number, Block> | undefined {
    return this.expected.get(block);
  }

  leave(block: Block, exit: ExitSet): void {
    const forest = this.job.context.get(loopForest);
    for (const next of block.successors) {
      if (!forest.isBackEdge(block, next)) continue;
      const expected = this.expected.get(block);
      for (const value of exit.values) {
        if (expected?.get(value) !== next && this.job.model.liveness.isLiveIn(next, value))
          this.evictor.record(value, block, undefined);
      }
      this.waiting[block.index]--;
    }
    if (this.waiting[block.index] > 0) this.exits[block.index] = exit;
  }

  /** Fills `residents` with the values that the block starts with in registers. */
  enter(block: Block, residents: Residents): void {
    const { model, capacity } = this.job;
    const isHeader = block.predecessors.some((from) => !this.exits[from.index]);
    residents.clear();
    const followsPlan = this.job.plan !== undefined && block.predecessors.length > 1;
    let candidates = this.candidatesOf(
      block,
      isHeader || followsPlan ? model.liveness.liveIn(block) : this.takeAgreed(block, residents),
    );
    const certain = residents.size + candidates.filter(({ lacking }) => lacking.length === 0).length;
    // What the predecessors agree on must compete with the rest after all.
    if (
      residents.size > 0 &&
      (certain > capacity.sizeAtBorders || candidates.some((each) => this.comesFromTerminator(block, each)))
    ) {
      residents.clear();
      candidates = this.candidatesOf(block, model.liveness.liveIn(block));
    }
    if (candidates.length > 0) this.choose(block, candidates, isHeader, residents);
    for (const { index } of block.predecessors)
      if (this.exits[index] && --this.waiting[index] === 0) this.exits[index] = undefined;
  }

  /**
   * Takes the values that all predecessors have in one version, and returns the others that any of them has, ascending.
   * A value that none has stays in memory, and needs no thought.
   */
  private takeAgreed(block: Block, residents: Residents): number[] {
    const { holders, liveIn } = this;
    const { predecessors } = block;
    for (const { index } of predecessors) {
      const { values, versions } = this.exits[index] as ExitSet;
      for (let at = 0; at < values.length; at++) {
        const value = values[at];
        if (liveIn[value] !== block.index) continue;
        if (!residents.has(value)) {
          residents.set(value, versions[at]);
          holders[value] = 1;
        } else if (residents.versionOf(value) === versions[at]) holders[value]++;
      }
    }
    const disputed: number[] = [];
    for (const value of this.job.inFlight)
      if (liveIn[value] === block.index && !residents.has(value)) disputed.push(value);
    for (let at = residents.size - 1; at >= 0; at--) {
      const value = residents.at(at);
      if (holders[value] < predecessors.length && residents.delete(value)) disputed.push(value);
    }
    return disputed.sort((a, b) => a - b);
  }

  /** Adds the best candidates to `residents`, and makes each edge agree with the outcome. */
  private choose(block: Block, candidates: Candidate[], isHeader: boolean, residents: Residents): void {
    const { context, capacity, aim } = this.job;
    const planned = this.chooseByPlan(block, candidates);
    const loop = isHeader && !planned ? context.get(loopForest).loopOf(block) : undefined;
    const fits = loop !== undefined && peakOf(this.job, loop) <= aim;
    const wanted =
      planned ?? (loop ? this.chooseForLoop(block, candidates, loop) : this.chooseForJoin(block, candidates));
    const spare = block.predecessors.map((from) => this.spareAtEnd(from, residents.size));
    const isDispatched = this.isDispatchedTo(block) && !(planned && this.job.model.sharesDispatch(block));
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
  }

  /**
   * Whether one branch, such as a computed goto, leads to this join and to others over edges that can hold no code.
   * The PHIs of all of them would need registers at that branch together, so they are merged in memory,
   * unless a plan gives them all the same values.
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

  /** The values given, and the lanes of the PHIs, as far as they are in the bank. */
  private candidatesOf(block: Block, values: readonly number[]): Candidate[] {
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
        const found = exits[edge]?.versionOf(input);
        if (found === undefined) lacking.push(edge);
        else agree &&= version === undefined || version === found;
        version = found ?? version;
      }
      candidates.push({ value, inputs, lacking, version: agree ? version : undefined, rank: 0 });
    };
    for (const value of values) add(value, undefined);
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

  private chooseByPlan(block: Block, candidates: Candidate[]): Candidate[] | undefined {
    const { plan } = this.job;
    if (!plan || block.predecessors.length < 2) return undefined;
    const urgent = candidates.filter((each) => this.comesFromTerminator(block, each));
    for (const candidate of urgent) candidate.rank = -1;
    return [...urgent, ...candidates.filter(({ value, rank }) => rank === 0 && plan.wantsAtTop(block, value))];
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
  private chooseForLoop(block: Block, candidates: Candidate[], loop: Loop): Candidate[] {
    const peak = peakOf(this.job, loop);
    const isAtHand = (each: Candidate): boolean => each.lacking.length === 0 && !this.comesFromTerminator(block, each);
    if (peak < this.job.aim && candidates.every(isAtHand)) return candidates;
    this.reads ??= new LoopReads(this.job);
    const { reads } = this;
    reads.survey(loop);
    const isUsed = (each: Candidate): boolean =>
      each.inputs !== undefined ||
      reads.has(each.value) ||
      this.job.inFlight.has(each.value) ||
      this.comesFromTerminator(block, each);
    const passing = candidates.filter((candidate) => !isUsed(candidate));
    const room = this.job.aim - (peak - passing.length);
    const used = candidates.filter(isUsed);
    const kept = room > 0 ? passing.filter(({ lacking }) => lacking.length === 0) : [];
    // If all of them fit, their order does not matter, and no next use need be found.
    if (kept.length < room && used.every(isAtHand)) return [...used, ...kept];
    // Out of a register at the header, such a value costs one reload for each round, however near its use. A PHI costs a store too.
    const isStreamed = ({ inputs, rank, value }: Candidate): number =>
      Number(rank >= 0 && !inputs && reads.isInOneStretch(value));
    const wanted = this.sorted(block, used).sort((a, b) => isStreamed(a) - isStreamed(b));
    return [...wanted, ...this.sorted(block, kept).slice(0, room)];
  }

  private tailOf(block: Block): Step {
    const steps = this.job.model.stepsOf(block);
    return steps[steps.length - 1];
  }

  /** Whether the value outlasts the terminators in a unit that they need anyway. A result may count on an input's. */
  private hasRoomAtEnd(block: Block, value: number): boolean {
    const { model, capacity } = this.job;
    const tail = this.tailOf(block);
    const { uses, defs, clobbered } = tail;
    if (isDefinedAtEnd(model, block, value)) return true;
    const { bank } = capacity;
    if (bank.masked || clobbered.length > 0 || defs.some(({ regClass }) => regClass.bank === bank)) return false;
    return uses.some(({ lane, regClass }) => model.lanes.values.subarray(lane, lane + regClass.lanes).includes(value));
  }

  /** How many values a predecessor can take beside those `taken`. If it is unfinished or has one successor, it can drop others. */
  private spareAtEnd(from: Block, taken: number): number {
    const { capacity } = this.job;
    const exit = this.exits[from.index];
    const tail = this.tailOf(from);
    // A tuple result can take the place of an input only if no lane of that is to stay.
    const hasTupleResult = tail.defs.some(({ regClass }) => regClass.lanes > 1);
    const spare = capacity.size - capacity.demand(tail.number, 0, () => hasTupleResult);
    return !exit || from.successors.length === 1 ? spare - taken : spare - exit.values.length;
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
      const canDropOthers = !this.exits[from.index] || from.successors.length === 1;
      return canDropOthers ? input >= 0 && !this.hasRoomAtEnd(from, input) : lacking.includes(edge);
    });
    if (takesRoom.some((takes, edge) => takes && spare[edge] <= 0)) return false;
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
        if (exit?.versionOf(input) !== undefined || inputs) this.evictor.record(input, from, undefined);
      } else if (!exit)
        this.expected.set(from, (this.expected.get(from) ?? new Map<number, Block>()).set(input, block));
      else if (exit.versionOf(input) === undefined) {
        const step = this.tailOf(from);
        this.decisions.reloads.push({ block: from, step, value: input, definition: undefined, successor: block });
        exit.add(input, ++this.version);
      }
    });
  }
}
