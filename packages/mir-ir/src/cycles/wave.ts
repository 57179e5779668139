import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag } from "../ir/operand.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import type { FunctionTable } from "../table/table.js";
import { Trait } from "../table/traits.js";
import type { CostModel, Timing } from "../target/costs.js";
import type { Target } from "../target/target.js";
import { costModel } from "./cost-model.js";
import { IssueClock } from "./issue-clock.js";

/** One run of an instruction. */
export interface Issue {
  readonly instr: Instruction;
  readonly timing: Timing;
  /** The cycle of its block in which its pipe starts on it. */
  start: number;
  /** The cycles for which it waited for results. */
  wait: number;
  /** The instruction whose result came last, if it waited for one. */
  awaited: Instruction | undefined;
  /** The further cycles for which it waited for its pipe. */
  queued: number;
}

/** What is still under way at the end of a block. Times count from that end. */
export interface InFlight {
  readonly block: Block;
  readonly free: Float64Array;
  readonly done: Float64Array;
  /** By place: a unit, or a value numbered after all units. */
  readonly results: ReadonlyMap<number, Issue>;
}

/** Follows one wave through blocks, before or after allocation. */
export class Wave {
  private readonly target: Target;
  private readonly costs: CostModel;
  private readonly table: FunctionTable;
  /** By place, the instruction that last wrote it. */
  private readonly results: (Issue | undefined)[];
  private readonly written: number[] = [];
  /** By pipe, up to when its results have been waited for. */
  private readonly waitedUntil: Float64Array;
  private clock: IssueClock;
  /** The cycles of the waiting instruction that the instruction in hand needs. */
  private waitCycles = 0;

  constructor(context: FunctionContext) {
    this.target = context.target;
    this.costs = context.get(costModel);
    this.table = context.get(functionTable);
    this.results = new Array(this.target.unitCount + this.table.lanes.count).fill(undefined);
    this.waitedUntil = new Float64Array(this.costs.pipes.length);
    this.clock = new IssueClock(this.costs);
  }

  /** Runs a block, after the one that left `before`. */
  run(block: Block, before: InFlight | undefined): { issues: Issue[]; after: InFlight } {
    this.clock = new IssueClock(this.costs);
    this.waitedUntil.fill(0);
    if (before) this.enter(block, before);
    const issues: Issue[] = [];
    for (let instr = block.first; instr; instr = instr.next) {
      if (this.table.traits[instr.id] & (Trait.Phi | Trait.Debug | Trait.Alias)) continue;
      const timing = this.costs.timingOf(instr);
      if (timing.issue > 0 || timing.awaits) issues.push(this.issue(instr, timing));
    }
    return { issues, after: this.leave(block) };
  }

  private issue(instr: Instruction, timing: Timing): Issue {
    const { clock } = this;
    const { now } = clock;
    const wait = Math.max(0, clock.doneWith(timing.awaits) - now);
    const issue: Issue = { instr, timing, start: 0, wait, awaited: undefined, queued: 0 };
    this.waitCycles = 0;
    this.visitPlaces(issue, false);
    issue.wait += this.waitCycles;
    issue.start = clock.issue(timing, now + issue.wait);
    issue.queued = clock.now - timing.issue - now - issue.wait;
    this.visitPlaces(issue, true);
    return issue;
  }

  /** Waits for the places that an instruction names or, once it has issued, writes its results. */
  private visitPlaces(issue: Issue, hasIssued: boolean): void {
    const { target, table } = this;
    const { rows, lanes } = table;
    const { id, operands } = issue.instr;
    for (let row = table.firstRows[id]; row < table.endRows[id]; row++) {
      const flags = rows.flags[row];
      if (hasIssued ? !(flags & OperandFlag.Def) : flags === OperandFlag.Undef) continue;
      for (let lane = rows.lanes[row], end = lane + rows.widths[row]; lane < end; lane++)
        if (lanes.values[lane] >= 0) this.visit(target.unitCount + lanes.values[lane], issue, flags !== 0, hasIssued);
    }
    // Reserved registers are set seldom, and by short instructions.
    if (!(table.traits[id] & Trait.Fixed)) return;
    for (const operand of operands) {
      if (operand.kind !== "physical" || !(operand.isDef || (operand.isRead && !hasIssued))) continue;
      for (const unit of target.registerUnits(operand.name) ?? [])
        if (!target.isReserved(unit)) this.visit(unit, issue, operand.isDef, hasIssued);
    }
  }

  private visit(place: number, issue: Issue, isDef: boolean, hasIssued: boolean): void {
    const result = this.results[place];
    if (hasIssued) this.put(place, issue);
    if (hasIssued || !result) return;
    const { pipe, latency, forwardedLatency = latency } = result.timing;
    const { waitCycles, awaits } = this.costs.pipes[pipe];
    const isSamePipe = pipe === issue.timing.pipe;
    // To overwrite a register, code must wait only for a load into it that the write could overtake.
    if (isDef && (!waitCycles || isSamePipe)) return;
    let arrival = result.start + (isSamePipe ? forwardedLatency : latency);
    if (waitCycles) {
      if (arrival <= this.waitedUntil[pipe]) return;
      arrival = Math.max(arrival, this.clock.doneWith(awaits));
      this.waitedUntil[pipe] = arrival;
      this.waitCycles = waitCycles;
    }
    if (arrival - this.clock.now <= issue.wait) return;
    issue.wait = arrival - this.clock.now;
    issue.awaited = result.instr;
  }

  private enter(block: Block, before: InFlight): void {
    const { rows, lanes, firstRows, endRows } = this.table;
    const { unitCount } = this.target;
    this.clock.free.set(before.free);
    this.clock.done.set(before.done);
    for (const [place, result] of before.results) this.put(place, result);
    for (let phi = block.first; phi?.isPhi && before.results.size > 0; phi = phi.next) {
      const first = firstRows[phi.id];
      let row = first + 1;
      while (row < endRows[phi.id] && rows.places[row] !== before.block.index) row++;
      for (let lane = 0; row < endRows[phi.id] && lane < rows.widths[row]; lane++) {
        const value = lanes.values[rows.lanes[row] + lane];
        if (value >= 0) this.put(unitCount + rows.lanes[first] + lane, before.results.get(unitCount + value));
      }
    }
  }

  private leave(block: Block): InFlight {
    const { now, free, done } = this.clock;
    const results = new Map<number, Issue>();
    for (const place of this.written) {
      const result = this.results[place];
      if (result && result.start + result.timing.latency > now)
        results.set(place, { ...result, start: result.start - now });
      this.results[place] = undefined;
    }
    this.written.length = 0;
    return { block, free: free.map((time) => time - now), done: done.map((time) => time - now), results };
  }

  private put(place: number, result: Issue | undefined): void {
    if (!this.results[place]) this.written.push(place);
    this.results[place] = result;
  }
}
