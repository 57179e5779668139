import { type Block, dominators, type Loop, loopForest, Role, zeros } from "@ssara/mir-ir/internal";
import type { Evictor } from "./evictor.js";
import { type Decisions, isDefinedAtEnd, isInBank, type Job, ON_EDGE } from "./job.js";
import type { LoopPlan, LoopPlans } from "./loop-plans.js";
import type { Outlook } from "./outlook.js";
import { ORIGINAL, type Residents } from "./residents.js";

/** Chances are guesses, and a reload that waits for its use may be folded into it. So an early one must gain more. */
const TRUST = 0.5;
/** In place of a version. */
const MIXED = -1;
const NO_EDGES: readonly number[] = [];

/** The values that must be in registers at a block's end, each with the successor that expects it. */
export type Expected = Map<number, Block>;

/** The values that are in registers at the end of a block, each followed by its version. */
type Exit = number[];

/** A value that is live at the top of a block. */
interface Candidate {
  readonly value: number;
  /** For a PHI lane, its input on each edge. */
  readonly inputs: readonly number[] | undefined;
  /** The finished predecessors that do not have it in a register, as positions in the block's list. */
  lacking: readonly number[];
  /** Its version in those that have it, if any does. */
  version: number | undefined;
  /** Whether a predecessor's terminator defines it, so that it cannot be stored before it gets here. */
  isUrgent: boolean;
  rank: number;
}

/** Chooses which values are in registers at the top of each block, and reconciles the edges with that. */
export class EntrySets {
  /** By block index, from when it is finished until its successors have been entered. */
  private readonly exits: (Exit | undefined)[];
  private readonly waiting: Int32Array;
  private readonly expected: (Expected | undefined)[];
  /** By value, a count or a stamp for the block being entered, and its version in one predecessor. */
  private readonly marks: Int32Array;
  private readonly versions: Int32Array;
  private stamp = 0;
  /** What the first handler of a computed goto starts with. */
  private dispatched: Set<number> | undefined = undefined;

  constructor(
    private readonly job: Job,
    private readonly decisions: Decisions,
    private readonly evictor: Evictor,
    private readonly plans: LoopPlans,
    private readonly outlook: Outlook,
    private readonly residents: Residents,
    /** By value, the index of the block being entered if the value is live into it. */
    private readonly liveIn: Int32Array,
  ) {
    const { blocks } = job.context.fn;
    [this.marks, this.versions] = [zeros(job.model.lanes.count), zeros(job.model.lanes.count)];
    this.exits = new Array(blocks.length).fill(undefined);
    this.expected = new Array(blocks.length).fill(undefined);
    this.waiting = zeros(blocks.length);
  }

  /** What the blocks that it leads back to expect. */
  expectedAtEnd(block: Block): Expected | undefined {
    return this.expected[block.index];
  }

  /** @param values - Those that end the block in registers, and any of other banks. */
  leave(block: Block, values: ArrayLike<number>): void {
    const { job } = this;
    const exit: Exit = [];
    for (let at = 0; at < values.length; at++)
      if (isInBank(job, values[at])) exit.push(values[at], this.residents.versionOf(values[at]));
    for (const next of block.successors) {
      if (!job.context.get(loopForest).isBackEdge(block, next)) this.waiting[block.index]++;
      else {
        for (let at = 0; at < exit.length; at += 2)
          if (this.expectedAtEnd(block)?.get(exit[at]) !== next && job.model.liveness.isLiveIn(next, exit[at]))
            this.evictor.record(exit[at], block, ON_EDGE);
      }
    }
    if (this.waiting[block.index] > 0) this.exits[block.index] = exit;
  }

  /** Fills the residents with the values that the block starts with in registers. */
  enter(block: Block): void {
    const { residents } = this;
    const { model, capacity } = this.job;
    let isHeader = false;
    for (const { index } of block.predecessors) isHeader ||= !this.exits[index];
    residents.clear();
    const disputed = isHeader ? model.liveness.liveIn(block) : this.takeAgreed(block);
    if (disputed.length + model.mergesOf(block).length > 0 || residents.size > capacity.sizeAtBorders) {
      let candidates = this.candidatesOf(block, disputed);
      const certain = candidates.reduce((count, { lacking }) => count + Number(lacking.length === 0), residents.size);
      // What the predecessors agree on must compete with the rest after all.
      if (residents.size > 0 && (certain > capacity.sizeAtBorders || candidates.some(({ isUrgent }) => isUrgent))) {
        residents.clear();
        candidates = this.candidatesOf(block, model.liveness.liveIn(block));
      }
      if (candidates.length > 0) this.choose(block, candidates, isHeader);
    }
    for (const { index } of block.predecessors)
      if (this.exits[index] && --this.waiting[index] === 0) this.exits[index] = undefined;
  }

  /**
   * Takes the values that all predecessors have in one version, and returns the others that any of them has, ascending.
   * A value that none has stays in memory, and needs no thought.
   */
  private takeAgreed({ index, predecessors }: Block): readonly number[] {
    const { versions: holders, liveIn, residents } = this;
    for (const from of predecessors) {
      const exit = this.exits[from.index] as Exit;
      for (let at = 0; at < exit.length; at += 2) {
        const value = exit[at];
        if (liveIn[value] !== index) continue;
        if (!residents.has(value)) {
          residents.set(value, exit[at + 1]);
          holders[value] = 1;
        } else if (residents.versionOf(value) === exit[at + 1]) holders[value]++;
      }
    }
    if (predecessors.length === 1 && this.job.inFlight.size === 0) return NO_EDGES;
    const disputed = [...this.job.inFlight].filter((value) => liveIn[value] === index && !residents.has(value));
    for (let at = residents.size - 1; at >= 0; at--) {
      const value = residents.at(at);
      if (holders[value] < predecessors.length && residents.delete(value)) disputed.push(value);
    }
    return disputed.sort((a, b) => a - b);
  }

  /** The values given, and the lanes of the PHIs, as far as they are in the bank. */
  private candidatesOf(block: Block, values: readonly number[]): Candidate[] {
    const { job, marks, versions } = this;
    const candidates: Candidate[] = [];
    const add = (value: number, inputs?: readonly number[]): void => {
      if (isInBank(job, value))
        candidates.push({ value, inputs, lacking: NO_EDGES, version: undefined, isUrgent: false, rank: 0 });
    };
    for (const value of values) add(value);
    for (const { value, inputs } of job.model.mergesOf(block)) add(value, inputs);
    for (let edge = 0; edge < block.predecessors.length && candidates.length > 0; edge++) {
      const from = block.predecessors[edge];
      const exit = this.exits[from.index];
      const stamp = ++this.stamp;
      for (let at = 0; exit && at < exit.length; at += 2) {
        marks[exit[at]] = stamp;
        versions[exit[at]] = exit[at + 1];
      }
      for (const candidate of candidates) {
        const input = inputOf(candidate, edge);
        const { version, lacking } = candidate;
        candidate.isUrgent ||= isDefinedAtEnd(job.model, from, input);
        if (!exit || input < 0) continue;
        if (marks[input] === stamp)
          candidate.version = (version ?? versions[input]) === versions[input] ? versions[input] : MIXED;
        else if (lacking === NO_EDGES) candidate.lacking = [edge];
        else (lacking as number[]).push(edge);
      }
    }
    return candidates;
  }

  /** Adds the best candidates to the residents, and makes each edge agree with the outcome. */
  private choose(block: Block, candidates: Candidate[], isHeader: boolean): void {
    const { residents, job } = this;
    const { context, model, capacity, aim, peaks } = job;
    const plan = isHeader ? this.plans.at(block) : undefined;
    const loop = plan && context.get(loopForest).loopOf(block);
    const fits = !isHeader || (loop?.blocks.every(({ index }) => peaks[index] <= aim) ?? false);
    const prices = this.pricesOnEdges(block, candidates);
    let wanted = plan ? this.chooseForLoop(block, candidates, plan) : this.chooseForJoin(block, candidates, prices);
    if (loop && !fits && capacity.bank.masked && job.sleep.isInWaterfall(block))
      wanted = this.chooseForWaterfall(loop, candidates, wanted);
    const { dispatched } = this;
    const isHandler = model.sharesDispatch(block);
    if (isHandler && dispatched)
      wanted = candidates.filter(({ value, isUrgent }) => isUrgent || dispatched.has(model.twinOf(value)));
    const hasNoPhis = !isHandler && this.isDispatchedTo(block);
    const spare = block.predecessors.map((from, edge) => (prices[edge] < Infinity ? Infinity : this.spareAtEnd(from)));
    for (const candidate of wanted) {
      const { value, inputs, lacking, version = MIXED, isUrgent } = candidate;
      const isSame = lacking.length === 0 && version !== MIXED;
      if (hasNoPhis && (isHeader || inputs || !isSame) && !isUrgent) continue;
      const headroom = isHeader && !isUrgent && !job.inFlight.has(value) ? capacity.size - aim : 0;
      if (residents.size >= capacity.sizeAtBorders - headroom) break;
      if (!this.reachesAllThreads(block, candidate, fits) || !this.takeRoom(block, candidate, spare)) continue;
      residents.set(value, inputs ? ORIGINAL : isSame && fits ? version : ++residents.latestVersion);
    }
    if (isHandler) this.dispatched ??= new Set(Array.from(residents.list(), (value) => model.twinOf(value)));
    for (const candidate of candidates) this.reconcile(block, candidate, prices);
  }

  /** By edge, what a reload costs in a block of its own. A tuple that is built for a PHI would stand ahead of that. */
  private pricesOnEdges(block: Block, candidates: readonly Candidate[]): number[] {
    const { edges, names } = this.job;
    const prices = block.predecessors.map(() => Infinity);
    for (const { lacking } of candidates)
      for (const edge of lacking) prices[edge] = edges.priceOn(block.predecessors[edge], block);
    if (prices.every((price) => price === Infinity)) return prices;
    const operands = block.phis().flatMap((phi) => phi.operands);
    return operands.some((each) => each.kind === "virtual" && names.aliases[each.register.id])
      ? prices.fill(Infinity)
      : prices;
  }

  /**
   * Whether one branch leads to this join and to others over edges that can hold no code. The PHIs of all of them would
   * need registers at that branch together, so they are merged in memory.
   */
  private isDispatchedTo(block: Block): boolean {
    const { model, capacity } = this.job;
    const isRigid = (from: Block, to: Block): boolean => model.isRigid(from, to, capacity.bank);
    const forks = (from: Block): boolean =>
      from.successors.some((other) => other !== block && other.predecessors.length > 1) &&
      isRigid(from, block) &&
      from.successors.some((other) => other !== block && isRigid(from, other));
    return !capacity.bank.masked && block.predecessors.some(forks);
  }

  /** The urgent first, and then the nearest use. */
  private sorted(block: Block, candidates: Candidate[]): Candidate[] {
    const { webs } = this.job;
    if (candidates.length < 2) return candidates;
    this.evictor.standAtTop(block);
    for (const candidate of candidates) candidate.rank = candidate.isUrgent ? -1 : this.evictor.rank(candidate.value);
    return candidates.sort((a, b) => a.rank - b.rank || webs.of(a.value) - webs.of(b.value));
  }

  /** A value that some predecessors lack is reloaded in those, if that costs less than what the others would lose. */
  private chooseForJoin(block: Block, candidates: Candidate[], prices: readonly number[]): Candidate[] {
    const { context, frequencies, inFlight, capacity, prologue } = this.job;
    const { predecessors } = block;
    const everywhere = candidates.filter(({ lacking }) => lacking.length === 0 && predecessors.length > 0);
    if (everywhere.length === candidates.length && everywhere.length <= capacity.sizeAtBorders) return everywhere;
    const frequency = frequencies[block.index];
    const needsFrame = prologue.index > 0 && !context.get(dominators).dominates(prologue, block);
    this.outlook.lookFromTop(block);
    const partial = candidates.filter(({ value, lacking, version, inputs, isUrgent }) => {
      if (lacking.length === 0) return false;
      if (isUrgent || inFlight.has(value)) return true;
      let reloads = 0;
      for (const edge of lacking) reloads += Math.min(prices[edge], frequencies[predecessors[edge].index]);
      // In memory, a PHI would cost a store on each edge that has it in a register, besides the reload.
      const loss = this.outlook.chances[value] * frequency * (inputs ? 1 : TRUST);
      return version !== undefined && (needsFrame || reloads <= loss);
    });
    const urgent = this.sorted(block, partial).filter(({ value, isUrgent }) => isUrgent || inFlight.has(value));
    return [...urgent, ...this.sorted(block, everywhere), ...partial.slice(urgent.length)];
  }

  /** What the plan wants comes first. What only passes through stays as far as the plan has room for it. */
  private chooseForLoop(block: Block, candidates: Candidate[], plan: LoopPlan): Candidate[] {
    const { webs, inFlight, capacity, aim } = this.job;
    const isUsed = ({ value, isUrgent }: Candidate): boolean =>
      isUrgent || inFlight.has(value) || plan.used.has(webs.of(value));
    const used = candidates.filter(isUsed);
    const passing = candidates.filter(
      (each) => each.lacking.length === 0 && !isUsed(each) && !plan.leftOut.has(webs.of(each.value)),
    );
    const room = plan.passing - plan.surplus;
    // If all of them fit, their order does not matter, and no next use need be found.
    const fit = passing.length <= room && used.length + passing.length < capacity.sizeAtBorders + aim - capacity.size;
    if (fit && used.every(({ lacking, isUrgent }) => lacking.length === 0 && !isUrgent)) return [...used, ...passing];
    return [...this.sorted(block, used), ...this.sorted(block, passing).slice(0, room)];
  }

  /**
   * The threads that wait for a later round keep their registers as they were at the top, and miss any reload. So the
   * loop starts with no more than it can keep throughout.
   */
  private chooseForWaterfall({ blocks }: Loop, candidates: Candidate[], wanted: Candidate[]): Candidate[] {
    const { model, capacity, webs } = this.job;
    const { steps, lanes } = model;
    const named = new Set<number>();
    let excess = 0;
    for (const block of blocks) {
      excess = Math.max(excess, this.job.peaks[block.index] - capacity.size);
      for (let step = model.firstStepOf(block); step <= model.lastStepOf(block); step++) {
        // No eviction makes room for tuples that find none in an empty bank.
        if (capacity.demand(step, 1, (value) => !steps.endsAt(step, value)) > capacity.size) return [];
        for (let at = steps.uses[step]; at < steps.uses[step + 1]; at++)
          for (const value of lanes.values.subarray(steps.lanes[at], steps.lanes[at] + steps.widths[at]))
            if (value >= 0) named.add(webs.of(value));
      }
    }
    const passes = ({ value }: Candidate): boolean => !named.has(webs.of(value));
    const room = candidates.filter((each) => passes(each) && !each.inputs).length - excess;
    const kept = wanted.filter((each) => passes(each) && !each.inputs).slice(0, room);
    const fitsAnyway = candidates.filter((each) => !passes(each) || (each.inputs && wanted.includes(each)));
    return room < 0 ? [] : [...fitsAnyway, ...kept];
  }

  /** Sleeping threads take part in no reload and no merge of versions. */
  private reachesAllThreads(block: Block, { inputs, lacking, version = MIXED }: Candidate, fits: boolean): boolean {
    const { sleep, capacity } = this.job;
    if (!capacity.bank.masked) return true;
    const isSealed = sleep.isSealed(block) || block.predecessors.some((from) => sleep.isSealed(from));
    if (isSealed && (lacking.length > 0 || (!inputs && (version === MIXED || !fits)))) return false;
    const wakesUnknown = (from: Block): boolean =>
      !this.exits[from.index] && !sleep.isAwakeOn(from, block) && sleep.wakesAtEnd(from);
    if (sleep.threadsFollowEdges || !block.predecessors.some(wakesUnknown)) return true;
    return fits && (inputs !== undefined || (lacking.length === 0 && version === ORIGINAL));
  }

  /** How many more values a predecessor can take. If it is unfinished or has one successor, it can drop others. */
  private spareAtEnd(from: Block): number {
    const { model, capacity } = this.job;
    const { defs, uses, widths } = model.steps;
    const exit = this.exits[from.index];
    const tail = model.lastStepOf(from);
    // A tuple result can take the place of an input only if no lane of that is to stay.
    let hasTupleResult = false;
    for (let def = defs[tail]; def < uses[tail + 1]; def++) hasTupleResult ||= widths[def] > 1;
    const spare = capacity.size - capacity.demand(tail, 0, hasTupleResult ? () => true : () => false);
    return spare - (!exit || from.successors.length === 1 ? this.residents.size : exit.length / 2);
  }

  /** Whether the candidate can be in a register on every edge. If so, takes the room for it. */
  private takeRoom({ predecessors }: Block, candidate: Candidate, spare: number[]): boolean {
    const takesRoom = (edge: number): boolean => {
      const [from, input] = [predecessors[edge], inputOf(candidate, edge)];
      const canDropOthers = !this.exits[from.index] || from.successors.length === 1;
      return canDropOthers ? input >= 0 && !this.hasRoomAtEnd(from, input) : candidate.lacking.includes(edge);
    };
    for (let edge = 0; edge < spare.length; edge++) if (spare[edge] <= 0 && takesRoom(edge)) return false;
    for (let edge = 0; edge < spare.length; edge++) if (takesRoom(edge)) spare[edge]--;
    return true;
  }

  /** Whether the value outlasts the terminators in a unit that they need anyway. A result may count on an input's. */
  private hasRoomAtEnd(block: Block, value: number): boolean {
    const { model, capacity } = this.job;
    const { uses, lanes, widths, banks, roles, fixed } = model.steps;
    const tail = model.lastStepOf(block);
    if (isDefinedAtEnd(model, block, value)) return true;
    let isRead = false;
    for (let at = uses[tail]; at < uses[tail + 1] && !capacity.bank.masked; at++) {
      if (roles[at] & Role.Def && banks[at] === capacity.bank.index) return false;
      for (let lane = lanes[at]; lane < lanes[at] + widths[at]; lane++) isRead ||= model.lanes.values[lane] === value;
    }
    return isRead && fixed[tail].clobbered.length === 0;
  }

  private reconcile(block: Block, candidate: Candidate, prices: readonly number[]): void {
    const { residents, decisions } = this;
    const { value, inputs, lacking } = candidate;
    const isResident = residents.has(value);
    if (inputs && !isResident) {
      decisions.memoryMerges.add(value);
      this.job.hasLeft[value] = 1;
    }
    for (let edge = 0, lacks = 0; edge < block.predecessors.length; edge++) {
      const [from, input] = [block.predecessors[edge], inputOf(candidate, edge)];
      const exit = this.exits[from.index];
      const isLacking = lacking[lacks] === edge;
      if (isLacking) lacks++;
      if (input < 0) continue;
      if (!isResident) {
        if (inputs || (exit && !isLacking)) this.evictor.record(input, from, ON_EDGE);
      } else if (!exit) this.expected[from.index] = (this.expected[from.index] ?? new Map()).set(input, block);
      else if (isLacking && !exit.some((each, at) => each === input && at % 2 === 0)) {
        const step = prices[edge] < Infinity ? ON_EDGE : this.job.model.lastStepOf(from);
        decisions.reloads.push({ block: from, step, value: input, definition: undefined, successor: block });
        if (step !== ON_EDGE) exit.push(input, ++residents.latestVersion);
      }
    }
  }
}

function inputOf({ value, inputs }: Candidate, edge: number): number {
  return inputs ? inputs[edge] : value;
}
