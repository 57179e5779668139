import {
  type Block,
  blockOrder,
  divergence,
  FunctionError,
  functionTable,
  Instruction,
  isDebugOpcode,
  type LiveIn,
  NO_FIXED_UNITS,
  Op,
  OperandFlag,
  PhysicalOperand,
  physicalLiveness,
  type RegClass,
  Role,
  type StackObject,
  StepFlag,
  type Steps,
  Trait,
  zeros,
} from "@ssara/mir-ir/internal";
import { type Job, NONE } from "../job.js";
import type { Loan } from "../plan/loans.js";
import type { Plan } from "../plan/plan.js";
import type { UnitPool } from "../units.js";
import { Borders, NO_PLACEMENTS } from "./borders.js";
import { locateDebugValue } from "./debug-values.js";
import { checkEdgeHoldsCode, type EdgeCode, insertEdgeCode } from "./edges.js";
import { addLiveIns, LiveInNamer } from "./live-ins.js";
import { Mover } from "./mover.js";
import { OperandWriter } from "./operands.js";
import { Parking } from "./parking.js";
import { type Placement, RegisterFile } from "./register-file.js";
import { type Solution, Solver } from "./solver.js";

/** In place of a start: the use's values do not form a register of its class. */
const MISPLACED = -1000;

interface BankState {
  readonly pool: UnitPool;
  readonly mover: Mover;
  readonly solver: Solver;
  readonly borders: Borders;
  readonly namer: LiveInNamer;
  /** What the current step must leave alone. */
  pinned: readonly Placement[];
  /** What it keeps on the stack. */
  parking: Parking | undefined;
}

/** Walks the blocks in reverse postorder, follows the plan where it can, and moves values where it cannot. */
export class Scan {
  private readonly steps: Steps;
  private readonly traits: Int32Array;
  private readonly file: RegisterFile;
  /** Those that have values, as a list and by index. */
  private readonly banks: BankState[] = [];
  private readonly byIndex: BankState[] = [];
  private readonly writer: OperandWriter;
  private readonly edges: EdgeCode[] = [];
  private readonly slots = new Map<RegClass, StackObject[]>();
  /** Where live-ins are gathered, so that each block's list is made once, at its size. */
  private readonly named: LiveIn[] = [];
  /** By operand, its first unit. */
  private readonly starts: Int32Array;
  /** How many of the plan's moves it has come to. */
  private nextMove = 0;

  constructor(
    private readonly job: Job,
    plan: Plan,
  ) {
    const file = new RegisterFile(job, plan);
    this.steps = job.steps;
    this.traits = job.context.get(functionTable).traits;
    this.file = file;
    this.writer = new OperandWriter(job, file);
    this.starts = zeros(job.steps.uses[job.steps.count]);
    for (const pool of job.pools.filter(({ bank }) => job.model.hasValuesIn(bank))) {
      const mover = new Mover(job, pool, file);
      const solver = new Solver(job, pool, file, this.starts);
      const borders = new Borders(job, pool, file, mover);
      this.byIndex[pool.bank.index] = {
        pool,
        mover,
        solver,
        borders,
        namer: new LiveInNamer(job, pool),
        pinned: NO_PLACEMENTS,
        parking: undefined,
      };
      this.banks.push(this.byIndex[pool.bank.index]);
    }
  }

  run(): void {
    const { context } = this.job;
    const liveIns = new Map<Block, LiveIn[]>();
    for (const block of context.get(blockOrder).blocks) {
      for (const { borders } of this.banks) borders.enter(block);
      liveIns.set(block, this.nameAll(this.file.holders));
      this.visit(block);
    }
    for (const edge of this.edges) liveIns.set(insertEdgeCode(context, edge), edge.liveIns);
    for (const [block, added] of liveIns) addLiveIns(block, added);
  }

  private nameAll(values: Int32Array): LiveIn[] {
    let count = 0;
    for (const { namer } of this.banks) count = namer.list(values, this.named, count);
    return this.named.slice(0, count);
  }

  private visit(block: Block): void {
    const { model, code } = this.job;
    const { firsts, lasts } = this.steps;
    let id = block.firstId;
    for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++) {
      while (id >= 0 && id !== firsts[step]) id = this.passOver(id);
      id = lasts[step] < 0 ? NONE : code.nexts[lasts[step]];
      this.step(block, step, id);
    }
  }

  /** Handles a PHI, an alias or a debug instruction, and returns the next instruction. */
  private passOver(id: number): number {
    const { code, context, model } = this.job;
    const next = code.nexts[id];
    if (isDebugOpcode(code.opcodes[id])) locateDebugValue(context.target, model.lanes, this.file, code.instrAt(id));
    else code.discard(id);
    return next;
  }

  /** @param next The instruction after it, or NONE. */
  private step(block: Block, step: number, next: number): void {
    const { file, starts, writer, steps, job } = this;
    const { uses, defs, ends, ended, lanes, widths } = steps;
    const flags = steps.flags[step];
    const isBorder = (flags & (StepFlag.LeavesBlock | StepFlag.ChangesMask)) !== 0;
    file.reach(step);
    if (this.nextMove < file.plan.moves.length && file.plan.moves[this.nextMove].step === step)
      this.makeMoves(block, step);
    if (isBorder) this.crossBorder(block, step);
    const fixed = steps.fixed[step];
    const loan = fixed === NO_FIXED_UNITS ? undefined : file.plan.loans.get(step);
    const unsettled = this.tryInPlace(step) | (fixed === NO_FIXED_UNITS ? 0 : this.banksInTheWay(step, loan));
    for (let bank = 0; unsettled >> bank !== 0; bank++)
      if (unsettled & (1 << bank)) this.solve(block, step, this.byIndex[bank]);
    if (flags & StepFlag.LeavesBlock) this.defineUndefinedInputs(block, step);

    if (flags & StepFlag.Loose) writer.writeLoose(job.code.instrAt(steps.firsts[step]));
    else for (let use = uses[step]; use < defs[step]; use++) writer.write(step, use, this.startOfUse(step, use));
    for (let def = defs[step]; def < uses[step + 1]; def++) writer.write(step, def, starts[def]);

    const lent = loan && file.holders[loan.unit] === loan.value ? loan.unit : NONE;
    if (lent !== NONE) writer.keepAlive(job.code.instrAt(steps.firsts[step]), lent);
    for (const unit of fixed.after) if (unit !== lent) file.contents[unit] = file.holders[unit] = NONE;
    for (const unit of fixed.clobbered) file.contents[unit] = NONE;
    for (let def = defs[step]; def < uses[step + 1]; def++)
      for (let lane = 0; lane < widths[def]; lane++) file.put(starts[def] + lane, lanes[def] + lane);
    if (steps.firsts[step] !== steps.lasts[step]) this.finishInstructions(step);
    else if (flags & StepFlag.Copy && !writer.simplifyCopy(steps.firsts[step])) writer.chooseCopy(step);
    for (let at = ends[step]; at < ends[step + 1]; at++) file.release(ended[at]);
    if (!isBorder && unsettled === 0) return;
    for (const { parking, mover } of this.banks)
      parking?.fetchAll(mover, next < 0 ? undefined : job.code.instrAt(next));
    if (flags & StepFlag.LeavesBlock) this.finishEdges(block, step);
    for (const state of this.banks) {
      state.pinned = NO_PLACEMENTS;
      state.parking = undefined;
      if (state.pool.bank.masked && isBorder && !(flags & StepFlag.LeavesBlock)) file.forgetCopies(state.pool);
    }
  }

  /** Where the scan has strayed from the plan, a value's new unit may be taken. It then stays until it is in the way. */
  private makeMoves(block: Block, step: number): void {
    const { file } = this;
    const { moves, units } = file.plan;
    const { before } = this.steps.fixed[step];
    let open: Placement[] = [];
    for (; moves[this.nextMove]?.step === step; this.nextMove++) {
      const { value, unit } = moves[this.nextMove];
      units[value] = unit;
      if (unit !== NONE && file.isHeld(value) && file.homes[value] === NONE && !before.includes(unit))
        open.push([unit, value]);
    }
    for (let count = NONE; count !== open.length; ) {
      count = open.length;
      open = open.filter(
        ([unit], _, all) => file.holders[unit] === NONE || all.some(([, value]) => value === file.holders[unit]),
      );
    }
    for (const { pool, mover } of this.banks) {
      const own = open.filter(([unit]) => pool.ranks[unit] >= 0);
      if (own.length > 0) mover.moveBefore(block, step, own, own, "its register is needed for a tuple");
    }
  }

  private crossBorder(block: Block, step: number): void {
    for (const state of this.banks) {
      if (this.steps.flags[step] & StepFlag.LeavesBlock) state.pinned = state.borders.leave(block, step);
      else if (state.pool.bank.masked) state.pinned = state.borders.crossMask(block, step);
    }
  }

  /** Fills in `starts` if every operand can stay where it is or go where it was planned. Returns a bit for each bank in which not. */
  private tryInPlace(step: number): number {
    const { starts } = this;
    const { uses, defs, banks, hosts, roles, ties, lanes, flags } = this.steps;
    let unsettled = 0;
    for (let use = uses[step]; use < defs[step] && !(flags[step] & StepFlag.Loose); use++) {
      starts[use] = hosts[use] >= 0 || roles[use] !== Role.Read ? NONE : this.currentStart(step, use);
      if (starts[use] === MISPLACED) unsettled |= 1 << banks[use];
    }
    for (let def = defs[step]; def < uses[step + 1]; def++) {
      starts[def] = ties[def] >= 0 && starts[ties[def]] !== NONE ? starts[ties[def]] : this.file.plan.units[lanes[def]];
      if (!this.canDefine(step, def)) unsettled |= 1 << banks[def];
    }
    return unsettled;
  }

  /** A bit for each bank that has a value in a unit that the step takes, other than one that is lent there. */
  private banksInTheWay(step: number, loan: Loan | undefined): number {
    const { before, after, clobbered } = this.steps.fixed[step];
    return (
      this.banksHolding(before, false, loan) |
      this.banksHolding(after, true, loan) |
      this.banksHolding(clobbered, true, loan)
    );
  }

  private banksHolding(units: readonly number[], areWritten: boolean, loan: Loan | undefined): number {
    const { file } = this;
    let bits = 0;
    for (let at = 0; at < units.length; at++) {
      const value = file.holders[units[at]];
      if (value === NONE || (areWritten && file.ends(value)) || (units[at] === loan?.unit && value === loan.value))
        continue;
      bits |= 1 << this.job.banks[value];
    }
    return bits;
  }

  /** NONE if the use holds no value, and MISPLACED if its values do not form a register of its class. */
  private currentStart(step: number, use: number): number {
    const { job } = this;
    const { lanes, widths, hosts, offsets, defs, fixed } = this.steps;
    const { locations } = this.file;
    let start = MISPLACED;
    for (let at = 0; at < widths[use]; at++) {
      const value = job.values[lanes[use] + at];
      if (value < 0) continue;
      if (start !== MISPLACED && locations[value] !== start + at) return MISPLACED;
      start = locations[value] - at;
    }
    if (start === MISPLACED) return NONE;
    for (const unit of fixed[step].early) if (unit >= start && unit < start + widths[use]) return MISPLACED;
    for (let guest = use + 1; guest < defs[step]; guest++)
      if (hosts[guest] === use && !job.startsOf(guest).has(start + offsets[guest])) return MISPLACED;
    return job.startsOf(use).has(start) ? start : MISPLACED;
  }

  private canDefine(step: number, def: number): boolean {
    const { job, file } = this;
    const { uses, defs, widths, ties, roles, banks, fixed } = this.steps;
    const start = this.starts[def];
    const isEarly = (roles[def] & Role.Early) !== 0;
    if (!job.startsOf(def).has(start) || (ties[def] >= 0 && !job.startsOf(ties[def]).has(start))) return false;
    for (let other = isEarly ? uses[step] : defs[step]; other < def; other++)
      if (other !== ties[def] && this.overlaps(other, start, widths[def])) return false;
    const { before, after } = fixed[step];
    const { pinned } = this.byIndex[banks[def]];
    for (let unit = start; unit < start + widths[def]; unit++) {
      const holder = file.holders[unit];
      if (holder !== NONE && ((isEarly && ties[def] < 0) || !file.ends(holder))) return false;
      if (fixed[step] !== NO_FIXED_UNITS && (after.includes(unit) || (isEarly && before.includes(unit)))) return false;
      if (isPinned(pinned, unit)) return false;
    }
    return true;
  }

  private overlaps(operand: number, start: number, width: number): boolean {
    const own = this.starts[operand];
    return own >= 0 && own < start + width && start < own + this.steps.widths[operand];
  }

  private solve(block: Block, step: number, state: BankState): void {
    const { pool, solver, mover, pinned } = state;
    const { fn, target } = this.job.context;
    // Scalar moves can be undone on the edges, if the terminators need the room.
    const attempt = (): Solution | undefined =>
      solver.solve(step, pinned) ??
      (pool.bank.masked || pinned.length === 0 ? undefined : solver.solve(step, NO_PLACEMENTS));
    let solution = attempt() ?? (this.widenOperands(step, pool) ? attempt() : undefined);
    if (!solution) state.parking = new Parking(this.job, pool, this.file, this.slots, block, step);
    solution ??= state.parking?.makeRoom(() => solver.solve(step, NO_PLACEMENTS));
    if (!solution) {
      const { limit, reason } = target.budget(pool.bank);
      const cause = `the operands' classes leave no way to place them in ${pool.bank.name} registers`;
      throw new FunctionError(fn, `${cause}, of which the budget is ${limit} (${reason})`, this.job.firstOf(step));
    }
    mover.moveBefore(
      block,
      step,
      solution.copies,
      solution.relocations,
      "the next instruction needs its operands in place",
    );
  }

  /** Lets each operand take any register that its instruction can, apart from the others. Returns whether one gained. */
  private widenOperands(step: number, pool: UnitPool): boolean {
    const { steps } = this;
    const { context, code } = this.job;
    const { uses, hosts, owners, indices, banks } = steps;
    let isFreer = false;
    for (let at = uses[step]; at < uses[step + 1]; at++) {
      const regClass = steps.classOf(at);
      const widest =
        banks[at] === pool.bank.index && context.target.widestClass?.(code.instrAt(owners[at]), indices[at], regClass);
      if (!widest) continue;
      const gains = pool.startsOf(widest).units.length > pool.startsOf(regClass).units.length;
      const leavesHost = hosts[at] >= 0 && !(code.flags[steps.rowOf(hosts[at])] & OperandFlag.Implicit);
      // The model is not used again after this pass.
      if (gains) steps.classNumbers[at] = steps.numberOf(widest);
      if (leavesHost) [hosts[at], steps.offsets[at]] = [NONE, 0];
      isFreer ||= gains || leavesHost;
    }
    return isFreer;
  }

  private startOfUse(step: number, use: number): number {
    const { hosts, ties, offsets } = this.steps;
    const owner = hosts[use] < 0 ? use : hosts[use];
    const start = this.starts[ties[owner] < 0 ? owner : ties[owner]];
    return (start === NONE ? this.startOfUndefined(step, owner) : start) + offsets[use];
  }

  /** Any register of the class will do for an undefined use. One that the step writes would look like an input. */
  private startOfUndefined(step: number, use: number): number {
    const { job, steps } = this;
    const width = steps.widths[use];
    const isApart = (start: number): boolean => {
      for (let def = steps.defs[step]; def < steps.uses[step + 1]; def++)
        if (this.overlaps(def, start, width)) return false;
      return !steps.fixed[step].early.some((unit) => unit >= start && unit < start + width);
    };
    const { units } = job.startsOf(use);
    if (units.length > 0) return units.find(isApart) ?? units[0];
    const cause = `no register of the class ${steps.classOf(use).name} is within the budget`;
    throw new FunctionError(job.context.fn, cause, job.code.instrAt(steps.owners[use]));
  }

  /** For a step of several instructions. */
  private finishInstructions(step: number): void {
    const { code } = this.job;
    for (let id = this.steps.firsts[step], end = code.nexts[this.steps.lasts[step]], next = id; id !== end; id = next) {
      next = code.nexts[id];
      if (this.traits[id] & (Trait.Debug | Trait.Alias)) this.passOver(id);
      else this.writer.writeInternalUses(code.instrAt(id));
      if (code.opcodes[id] === Op.Copy) this.writer.simplifyCopy(id);
    }
  }

  /** Later passes take a register that is live into a block, and defined on no path from here, for a fault. */
  private defineUndefinedInputs(block: Block, step: number): void {
    const { file, job, steps } = this;
    const { target } = job.context;
    const units: number[] = [];
    for (const next of block.successors) {
      const merges = job.model.mergesOf(next);
      const edge = merges.length > 0 ? next.predecessors.indexOf(block) : NONE;
      for (const { value, inputs } of merges) {
        if (inputs[edge] >= 0) continue;
        const unit = file.homes[value];
        const { pool, pinned } = this.byIndex[job.banks[value]];
        const regClass = target.plainClass(pool.bank, 1);
        let isTaken = units.includes(unit) || file.holders[unit] !== NONE || isPinned(pinned, unit);
        for (let use = steps.uses[step]; use < steps.defs[step]; use++) isTaken ||= this.overlaps(use, unit, 1);
        if (!regClass || isTaken) continue;
        const result = new PhysicalOperand(
          target.registerName(regClass, unit),
          OperandFlag.Def | OperandFlag.Renamable,
        );
        block.insert(new Instruction("IMPLICIT_DEF", [result]), job.firstOf(step));
        file.contents[unit] = NONE;
        units.push(unit);
      }
    }
  }

  private finishEdges(from: Block, step: number): void {
    const { file } = this;
    for (const { pool, borders } of this.banks) {
      borders.homeResults(from, step);
      if (pool.bank.masked && this.job.context.get(divergence).isSealed(from)) file.forgetCopies(pool);
    }
    for (const to of from.successors.length > 1 ? new Set(from.successors) : from.successors)
      if (!this.banks.every(({ borders }) => borders.isReady(from, to))) this.addEdge(from, to);
  }

  private addEdge(from: Block, to: Block): void {
    const { file } = this;
    const { context, model } = this.job;
    const isLive = (unit: number): boolean => context.get(physicalLiveness).liveIn(to).includes(unit);
    const code: Instruction[] = [];
    const live = zeros(file.holders.length).fill(NONE);
    for (const { pool, borders, mover, parking } of this.banks) {
      const isFetched = ([unit, value]: Placement): unknown =>
        parking?.parked.has(value) && file.contents[unit] !== value;
      const all = borders.wantedOn(from, to);
      const wanted = all.filter((placement) => !isFetched(placement));
      const moves = mover.codeFor(wanted, model.fixedAtBorders, isLive, `bb.${to.number} expects it there`);
      if (parking) for (const [unit, value] of all.filter(isFetched)) moves.push(parking.reload(unit, value));
      if (moves.length > 0) checkEdgeHoldsCode(context, model, from, to, pool.bank);
      code.push(...moves);
      for (const [unit, value] of wanted) live[file.contents[unit] === value ? unit : file.locations[value]] = value;
    }
    // Where the code goes to the top of `to`, these become its live-ins, so its undefined PHIs count too.
    for (const { value, inputs } of to.predecessors.length === 1 ? model.mergesOf(to) : [])
      if (inputs[0] < 0 && live[file.homes[value]] === NONE) live[file.homes[value]] = value;
    if (code.length > 0) this.edges.push({ from, to, code, liveIns: this.nameAll(live) });
  }
}

function isPinned(pinned: readonly Placement[], unit: number): boolean {
  for (let at = 0; at < pinned.length; at++) if (pinned[at][0] === unit) return true;
  return false;
}
