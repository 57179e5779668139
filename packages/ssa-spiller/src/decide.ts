import { type Block, blockOrder, FunctionError, Role, StepFlag, Trait, zeros } from "@ssara/mir-ir/internal";
import { Companions } from "./companions.js";
import { EntrySets, type Expected } from "./entry-sets.js";
import { Evictor } from "./evictor.js";
import { foldableIn } from "./folds.js";
import { Decisions, idAfter, instrOrEnd, isInBank, type Job, type Reload } from "./job.js";
import { LoopPlans } from "./loop-plans.js";
import { Outlook } from "./outlook.js";
import { constantOf, recomputeConstants, tryRecomputing } from "./recompute.js";
import { ORIGINAL, Residents } from "./residents.js";

/** Reloads that are at most this many steps apart form a run. */
const LONGEST_GAP = 8;
/** A run gets one free unit for this many lanes that it has reloaded, which bounds the spills that this adds. */
const LANES_PER_FREE = 4;
const NONE: readonly number[] = [];

/** Walks the function once, and decides which values of the job's bank are in registers at each step. */
export function decide(job: Job): Decisions {
  const walk = new Walk(job);
  for (const block of job.context.get(blockOrder).blocks) walk.visit(block);
  recomputeConstants(job, walk.decisions.reloads);
  return walk.decisions;
}

class Walk {
  readonly decisions: Decisions;
  private readonly evictor: Evictor;
  private readonly entries: EntrySets;
  private readonly residents: Residents;
  /** Only a bank with wide accesses has them. */
  private readonly companions: Companions | undefined;
  /** By value, the last step that read it, and the last after which it has no register. */
  private readonly readAt: Int32Array;
  private readonly leavesAt: Int32Array;
  /** By value, the index of the block in which it is live at the current step. For all banks. */
  private readonly liveIn: Int32Array;
  private readonly ranks: Float64Array;
  private block: Block;
  private versionAtTop = ORIGINAL;
  /** The lanes that the latest run of reloads has had so far, and its last step. */
  private runLanes = 0;
  private runEnd = 0;

  /** The step in hand, and how many instructions of the block stand before its end. */
  private step = 0;
  private offset = 0;
  /** Its uses that read from memory. */
  private folded: number[] | undefined = undefined;
  /** What must be in registers after it, if it ends its block. */
  private expected: Expected | undefined = undefined;
  /** The values that have a register until it has read them. */
  private readonly leaving: Int32Array;
  private leavingCount = 0;
  /** The values that were reloaded for it only as companions, and so must outlast it. */
  private brought: readonly number[] = NONE;
  private readonly survives: (value: number) => boolean;

  constructor(private readonly job: Job) {
    const { count } = job.model.lanes;
    const plans = new LoopPlans(job);
    const outlook = new Outlook(job, plans);
    this.decisions = new Decisions(job.context.fn.blocks.length);
    this.evictor = new Evictor(job, this.decisions, outlook);
    this.residents = new Residents(count, job.webs);
    [this.block] = job.context.fn.blocks;
    [this.readAt, this.leavesAt, this.leaving] = [zeros(count), zeros(count), zeros(count)];
    this.liveIn = zeros(count).fill(-1);
    const survives = (value: number): boolean => this.leavesAt[value] !== this.step;
    this.survives = survives;
    const hasCompanions = job.widestAccess > job.capacity.bank.unitsPerRegister && job.inFlight.size === 0;
    this.companions = hasCompanions ? new Companions(job, this.residents, this.liveIn) : undefined;
    this.ranks = new Float64Array(count);
    this.entries = new EntrySets(job, this.decisions, this.evictor, plans, outlook, this.residents, this.liveIn);
  }

  visit(block: Block): void {
    const { residents, liveIn, job } = this;
    const { context, model, capacity, traits, sleep } = job;
    const entering = model.liveness.liveIn(block);
    for (let at = 0; at < entering.length; at++) liveIn[entering[at]] = block.index;
    this.entries.enter(block);
    for (const { value } of model.mergesOf(block)) liveIn[value] = block.index;
    this.decisions.residentAtTop[block.index] = residents.list();
    this.block = block;
    this.versionAtTop = residents.latestVersion;
    const fits = job.peaks[block.index] <= job.aim && (!capacity.bank.masked || sleep.threadsFollowEdges);
    if (fits && residents.size === model.liveAtTopOf(block, capacity.bank)) {
      this.entries.leave(block, model.liveness.liveOut(block));
      return;
    }
    this.companions?.enter(block);
    const { nexts } = context.fn.code;
    let id = block.firstId;
    this.offset = 0;
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++) {
      for (const end = idAfter(job, step); id >= 0 && id !== end; id = nexts[id]) {
        if (traits[id] & Trait.Debug) this.noteDebugUses(id);
        else if (!(traits[id] & Trait.Phi)) this.offset++;
      }
      this.pass(step);
    }
    this.entries.leave(block, residents.list());
  }

  private noteDebugUses(id: number): void {
    const { context, names } = this.job;
    const instr = context.fn.code.instrAt(id);
    for (const operand of instr.operands) {
      const value = operand.kind === "virtual" ? names.values[names.firstOf(operand)] : -1;
      if (isInBank(this.job, value) && this.liveIn[value] === this.block.index && !this.residents.has(value))
        this.decisions.absences.push({ instr, value });
    }
  }

  private pass(step: number): void {
    const { residents, block, liveIn, job } = this;
    const { model, capacity } = job;
    const { flags, uses, defs, ends, ended, lanes, widths, banks } = model.steps;
    const { reloads } = this.decisions;
    const firstReload = reloads.length;
    this.step = step;
    this.leavingCount = 0;
    this.expected = flags[step] & StepFlag.LeavesBlock ? this.entries.expectedAtEnd(block) : undefined;
    this.folded = undefined;
    if (this.mayFold()) this.chooseFolds();
    this.reloadOperands();
    this.brought = (reloads.length > firstReload && this.companions?.of(reloads.slice(firstReload))) || NONE;
    for (let at = 0; at < this.brought.length; at++) this.bringIn(this.brought[at], undefined);
    for (let at = ends[step]; at < ends[step + 1]; at++) if (residents.has(ended[at])) this.markLeaving(ended[at]);
    if (flags[step] & StepFlag.Wakes && capacity.bank.masked) this.dropUnsafe();
    const aim = this.aimFor(reloads.length - firstReload);
    if (capacity.mayExceed(step, residents.size, aim)) this.makeRoom(aim);
    if (reloads.length > firstReload) {
      const own = reloads.slice(firstReload);
      for (const reload of own) tryRecomputing(job, reload, own, residents, liveIn);
    }
    for (let at = 0; at < this.leavingCount; at++) residents.delete(this.leaving[at]);
    for (let def = defs[step]; def < uses[step + 1]; def++) {
      for (let value = lanes[def]; value < lanes[def] + widths[def]; value++) {
        liveIn[value] = block.index;
        this.companions?.noteLive(value);
        if (banks[def] === capacity.bank.index) residents.set(value, ORIGINAL);
      }
    }
    for (let at = ends[step]; at < ends[step + 1]; at++) {
      liveIn[ended[at]] = -1;
      residents.delete(ended[at]);
    }
  }

  /**
   * In a full bank, a reload can start only when the one before it has been used, so a run of them takes a whole
   * latency for each. A few registers therefore stay free during such a run.
   */
  private aimFor(reloaded: number): number {
    const { aim, freeForReloads, capacity, sleep } = this.job;
    // What a waterfall loop starts with must stay.
    if (capacity.bank.masked && sleep.isInWaterfall(this.block)) return capacity.size;
    if (reloaded === 0 || this.expected) return aim;
    if (this.step - this.runEnd > LONGEST_GAP) this.runLanes = 0;
    const free = Math.min(freeForReloads, Math.floor(this.runLanes / LANES_PER_FREE));
    this.runLanes += reloaded;
    this.runEnd = this.step;
    return aim - free;
  }

  /** Whether the step reads a value that is in memory, or may have more operands than fit. */
  private mayFold(): boolean {
    const { job, step } = this;
    const { uses, defs, lanes } = job.model.steps;
    if (!job.context.target.slotOperands || uses[step] === defs[step]) return false;
    for (let use = uses[step]; use < defs[step]; use++) {
      const value = job.model.lanes.values[lanes[use]];
      if (isInBank(job, value) && !this.residents.has(value)) return true;
    }
    return job.capacity.mayExceed(step, 0, job.capacity.size);
  }

  /** The uses whose values are in memory read their slots, and so do as many more as the other operands need room for. */
  private chooseFolds(): void {
    const { residents, block, step, job } = this;
    const { context, capacity, model } = job;
    const { uses, defs, lanes, widths, ties, firsts } = model.steps;
    const { values } = model.lanes;
    const foldable = foldableIn(context, model, step, capacity.bank);
    if (!foldable) return;
    const untied = new Set(foldable.uses.filter((use) => ties[use] < 0));
    const groups = new Map<number, number[]>();
    for (const use of untied) if (!groups.get(values[lanes[use]])?.push(use)) groups.set(values[lanes[use]], [use]);
    for (let use = uses[step]; use < defs[step]; use++)
      for (let lane = 0; !untied.has(use) && lane < widths[use]; lane++) groups.delete(values[lanes[use] + lane]);
    const folded = job.folds.get(firsts[step]) ?? [];
    const fold = (value: number, group: readonly number[]): void => {
      if (value < 0 || folded.length + group.length > foldable.most) return;
      folded.push(...group);
      job.folds.set(firsts[step], folded);
      this.folded = folded;
      for (const use of group) this.decisions.folds.push({ block, use, value });
      this.evictor.forget(value);
      if (residents.delete(value)) this.evictor.record(value, block, step);
    };
    for (const [value, group] of groups)
      if (value >= 0 && !residents.has(value) && !(foldable.most === 1 && constantOf(job, value))) fold(value, group);
    for (const [value, group] of groups)
      if (residents.has(value) && capacity.demand(step, 0, () => false, folded) > capacity.size) fold(value, group);
  }

  private reloadOperands(): void {
    const { residents, step, job } = this;
    const { steps } = job.model;
    const { uses, defs, lanes, widths, banks, roles } = steps;
    const { values } = job.model.lanes;
    const isLoose = steps.flags[step] & StepFlag.Loose;
    for (let use = uses[step]; use < defs[step]; use++) {
      if (banks[use] !== job.capacity.bank.index || !(roles[use] & Role.Read) || this.folded?.includes(use)) continue;
      for (let lane = lanes[use]; lane < lanes[use] + widths[use]; lane++) {
        const value = values[lane];
        if (value < 0) continue;
        this.evictor.forget(value);
        if (!isLoose) this.readAt[value] = step;
        if (residents.has(value)) continue;
        if (isLoose) this.noteAbsence(value);
        else this.bringIn(value, undefined);
      }
    }
    if (!this.expected) return;
    for (const [value, successor] of this.expected)
      if (!residents.has(value) && !steps.defines(step, value)) this.bringIn(value, successor);
  }

  private noteAbsence(value: number): void {
    const { context, model } = this.job;
    this.decisions.absences.push({ instr: context.fn.code.instrAt(model.steps.firsts[this.step]), value });
  }

  private bringIn(value: number, successor: Reload["successor"]): void {
    this.residents.set(value, ++this.residents.latestVersion);
    this.decisions.reloads.push({ block: this.block, step: this.step, value, definition: undefined, successor });
  }

  private markLeaving(value: number): void {
    this.leavesAt[value] = this.step;
    this.leaving[this.leavingCount++] = value;
  }

  private mayLeave(value: number): boolean {
    return (
      this.residents.has(value) && this.survives(value) && !this.expected?.has(value) && !this.brought.includes(value)
    );
  }

  /** A reload missed the threads that were asleep, so its register is no good once they wake. */
  private dropUnsafe(): void {
    const { residents } = this;
    const lastSafe = this.job.sleep.threadsFollowEdges ? this.versionAtTop : ORIGINAL;
    if (residents.latestVersion === lastSafe) return;
    for (const value of residents.list()) {
      if (residents.versionOf(value) <= lastSafe || !this.mayLeave(value)) continue;
      if (!this.job.inFlight.has(value) || this.decisions.evictedAt.has(value)) this.evict(value);
    }
  }

  /** A value that the step reads keeps its register until then. */
  private evict(value: number): void {
    this.evictor.record(value, this.block, this.step);
    if (this.readAt[value] === this.step) this.markLeaving(value);
    else {
      this.residents.delete(value);
      if (this.job.model.steps.flags[this.step] & StepFlag.Loose) this.noteAbsence(value);
    }
  }

  private demand(): number {
    return this.job.capacity.demand(this.step, this.residents.size - this.leavingCount, this.survives, this.folded);
  }

  private makeRoom(aim: number): void {
    const { residents, evictor, ranks, step, job } = this;
    let current = this.demand();
    if (current <= aim) return;
    evictor.standAfter(this.block, step, idAfter(job, step), this.offset);
    // An eviction changes no other value's rank.
    for (let at = 0; at < residents.size; at++)
      if (this.mayLeave(residents.at(at))) ranks[residents.at(at)] = evictor.rank(residents.at(at));
    for (; current > aim; current = this.demand()) {
      let best = -1;
      let fallback = -1;
      for (let at = 0; at < residents.size; at++) {
        const value = residents.at(at);
        if (best >= 0 && !(ranks[value] > ranks[best] || (ranks[value] === ranks[best] && value < best))) continue;
        if (!this.mayLeave(value)) continue;
        if (this.readAt[value] !== step || this.wouldHelp(value, current)) best = value;
        else fallback = Math.max(fallback, value);
      }
      if ((best < 0 || job.inFlight.has(best)) && current <= job.capacity.size) return;
      if (best < 0 && fallback < 0) this.refuse(current);
      this.evictWithCompanions(best < 0 ? fallback : best);
    }
  }

  /** Evicting an operand helps only if a definition can take its place. */
  private wouldHelp(value: number, current: number): boolean {
    this.markLeaving(value);
    const demand = this.demand();
    this.leavesAt[value] = 0;
    this.leavingCount--;
    return demand < current;
  }

  /**
   * Half a register costs as much to store and load as all of it, and neighbours that the same instruction reads next
   * share wide accesses, and leave one wide gap.
   */
  private evictWithCompanions(value: number): void {
    const { model, capacity, webs, widestEviction } = this.job;
    const { owners, firstLanes } = model.lanes;
    const { unitsPerRegister } = capacity.bank;
    const web = webs.of(value);
    const place = web - firstLanes[owners[web]];
    const first = web - (place % widestEviction);
    const distance = this.evictor.distance(value);
    this.evict(value);
    for (let lane = first; lane < first + widestEviction; lane++) {
      const other = owners[lane] === owners[web] ? this.residents.ofWeb(lane) : -1;
      if (other < 0 || !this.mayLeave(other)) continue;
      const isHalf = Math.floor((lane - web + place) / unitsPerRegister) === Math.floor(place / unitsPerRegister);
      const further = this.evictor.distance(other) - distance;
      if (further === 0 || (isHalf && further > 0)) this.evict(other);
    }
  }

  private refuse(demand: number): never {
    const { context, capacity, model } = this.job;
    const { name, unitsPerRegister } = capacity.bank;
    const { limit, reason } = context.target.budget(capacity.bank);
    const [needed, free] = [Math.ceil(demand / unitsPerRegister), Math.floor(capacity.size / unitsPerRegister)];
    const reserved = free < limit ? `, of which ${free} can be allocated` : "";
    const cause = `this instruction needs ${needed} ${name} registers at once, but the budget is ${limit}${reserved} (${reason})`;
    throw new FunctionError(context.fn, cause, instrOrEnd(context, model.steps.firsts[this.step]) ?? this.block.last);
  }
}
