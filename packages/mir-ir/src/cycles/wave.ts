import type { Block } from "../ir/block.js";
import { type Code, OperandKind } from "../ir/code.js";
import type { Instruction } from "../ir/instruction.js";
import { REGISTER_NAMES } from "../ir/names.js";
import { OperandFlag } from "../ir/operand.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import type { FunctionTable } from "../table/table.js";
import { Trait } from "../table/traits.js";
import type { CostModel, Timing } from "../target/costs.js";
import type { Target } from "../target/target.js";
import { delayBetween, IssueClock } from "./issue-clock.js";

/** What is still under way at the end of a block. Times count from that end. */
interface InFlight {
  /** By pipe, when it is free, and then when it is done. */
  readonly pipes: readonly number[];
  /** Triples of a place, the issue that writes it, and when that started. */
  readonly results: readonly number[];
}

/**
 * Follows one wave through blocks, before or after allocation. An _issue_ is the number of an instruction that becomes
 * machine code, and a _place_ is a unit, or a value numbered after all units.
 */
export class Wave {
  /** By block index, its first issue. One more entry closes the last block. */
  readonly firsts: Int32Array;
  /** By issue, like the rest. */
  readonly instrs: Instruction[] = [];
  readonly timings: Timing[] = [];
  /** The cycles for which it waited for results, on its latest run. */
  readonly waits: Float64Array;
  /** The further cycles for which it waited for its pipe. */
  readonly queued: Float64Array;
  /** The issue whose result came last, or -1 if it waited for none. */
  readonly awaited: Int32Array;
  private readonly target: Target;
  private readonly code: Code;
  /** By physical register, its units that are not reserved. */
  private readonly unitsOf: (register: number) => readonly number[];
  private readonly costs: CostModel;
  private readonly table: FunctionTable;
  private readonly clock: IssueClock;
  private readonly ids: Int32Array;
  private readonly ends: (InFlight | undefined)[];
  /** By place, one more than the issue that last wrote it, and when its pipe started on that. */
  private readonly writers: Int32Array;
  private readonly starts: Float64Array;
  private readonly written: Int32Array;
  private writtenCount = 0;
  /** By pipe, up to when its results have been waited for. */
  private readonly waitedUntil: number[];
  /** The cycles of the waiting instruction that the instruction in hand needs. */
  private waitCycles = 0;

  constructor(context: FunctionContext, costs: CostModel) {
    const { fn, target } = context;
    this.target = target;
    this.code = fn.code;
    this.unitsOf = REGISTER_NAMES.facts((name) =>
      (target.registerUnits(name) ?? []).filter((unit) => !target.isReserved(unit)),
    );
    this.costs = costs;
    this.table = context.get(functionTable);
    const { traits, lanes } = this.table;
    this.firsts = zeros(fn.blocks.length + 1);
    this.ids = zeros(this.table.instrs.length);
    for (const block of fn.blocks) {
      for (let instr = block.first; instr; instr = instr.next) {
        if (traits[instr.id] & (Trait.Phi | Trait.Debug | Trait.Alias)) continue;
        const timing = this.costs.timingOf(instr);
        if (timing.issue === 0 && !timing.awaits) continue;
        this.ids[this.instrs.length] = instr.id;
        this.instrs.push(instr);
        this.timings.push(timing);
      }
      this.firsts[block.index + 1] = this.instrs.length;
    }
    const { length } = this.instrs;
    const places = target.unitCount + lanes.count;
    const times = new Float64Array(2 * length + places);
    this.waits = times.subarray(0, length);
    this.queued = times.subarray(length, 2 * length);
    this.starts = times.subarray(2 * length);
    this.awaited = zeros(length);
    this.writers = zeros(places);
    this.written = zeros(places);
    this.waitedUntil = this.costs.pipes.map(() => 0);
    this.clock = new IssueClock(this.costs);
    this.ends = fn.blocks.map(() => undefined);
  }

  hasRun({ index }: Block): boolean {
    return this.ends[index] !== undefined;
  }

  /** Runs a block, after the latest run of `from`. */
  run(block: Block, from: Block | undefined): void {
    const { clock, timings, waits, queued, awaited } = this;
    this.enter(block, from);
    for (let issue = this.firsts[block.index], end = this.firsts[block.index + 1]; issue < end; issue++) {
      const timing = timings[issue];
      const { now } = clock;
      waits[issue] = Math.max(0, clock.doneWith(timing.awaits) - now);
      awaited[issue] = -1;
      this.waitCycles = 0;
      this.awaitOperands(issue);
      waits[issue] += this.waitCycles;
      const start = clock.issue(timing, now + waits[issue]);
      queued[issue] = clock.now - timing.issue - now - waits[issue];
      this.writeResults(issue, start);
    }
    this.leave(block);
  }

  private awaitOperands(issue: number): void {
    const { table, writers } = this;
    const { flags, lanes, widths } = table.rows;
    const { values } = table.lanes;
    const { unitCount } = this.target;
    const id = this.ids[issue];
    for (let row = table.firstRows[id], rowEnd = table.endRows[id]; row < rowEnd; row++) {
      if (flags[row] === OperandFlag.Undef) continue;
      for (let lane = lanes[row], end = lane + widths[row], last = 0; lane < end; lane++) {
        const place = unitCount + values[lane];
        if (values[lane] < 0 || writers[place] === last) continue;
        last = writers[place];
        this.awaitPlace(place, issue, flags[row] !== 0);
      }
    }
    // Reserved registers are set seldom, and by short instructions.
    if (!(table.traits[id] & Trait.Fixed)) return;
    const { code } = this;
    for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++) {
      const isDef = (code.flags[at] & OperandFlag.Def) !== 0;
      if (code.kinds[at] !== OperandKind.Physical || (!isDef && code.flags[at] & OperandFlag.Undef)) continue;
      const units = this.unitsOf(code.values[at]);
      for (let unit = 0; unit < units.length; unit++) this.awaitPlace(units[unit], issue, isDef);
    }
  }

  private awaitPlace(place: number, issue: number, isDef: boolean): void {
    const writer = this.writers[place] - 1;
    if (writer < 0) return;
    const { pipe } = this.timings[writer];
    const { waitCycles, awaits } = this.costs.pipes[pipe];
    const isSamePipe = pipe === this.timings[issue].pipe;
    // To overwrite a register, code must wait only for a load into it that the write could overtake.
    if (isDef && (!waitCycles || isSamePipe)) return;
    let arrival = this.starts[place] + delayBetween(this.costs, this.timings[writer], this.timings[issue]);
    if (waitCycles) {
      if (arrival <= this.waitedUntil[pipe]) return;
      arrival = Math.max(arrival, this.clock.doneWith(awaits));
      this.waitedUntil[pipe] = arrival;
      this.waitCycles = waitCycles;
    }
    if (arrival - this.clock.now <= this.waits[issue]) return;
    this.waits[issue] = arrival - this.clock.now;
    this.awaited[issue] = writer;
  }

  private writeResults(issue: number, start: number): void {
    const { target, table, code } = this;
    const { flags, lanes, widths } = table.rows;
    const id = this.ids[issue];
    for (let row = table.firstRows[id], rowEnd = table.endRows[id]; row < rowEnd; row++) {
      if (!(flags[row] & OperandFlag.Def)) continue;
      for (let lane = lanes[row], end = lane + widths[row]; lane < end; lane++)
        this.put(target.unitCount + lane, issue, start);
    }
    if (!(table.traits[id] & Trait.Fixed)) return;
    for (let at = code.firstOperands[id]; at < code.endOperands[id]; at++) {
      if (code.kinds[at] !== OperandKind.Physical || !(code.flags[at] & OperandFlag.Def)) continue;
      const units = this.unitsOf(code.values[at]);
      for (let unit = 0; unit < units.length; unit++) this.put(units[unit], issue, start);
    }
  }

  private enter(block: Block, from: Block | undefined): void {
    const { clock, writers, starts } = this;
    const before = from && this.ends[from.index];
    clock.restart();
    for (let pipe = 0; pipe < this.waitedUntil.length; pipe++) {
      this.waitedUntil[pipe] = 0;
      clock.free[pipe] = before ? before.pipes[2 * pipe] : 0;
      clock.done[pipe] = before ? before.pipes[2 * pipe + 1] : 0;
    }
    if (!before || before.results.length === 0) return;
    this.putAll(before.results);
    const { rows, lanes, firstRows, endRows } = this.table;
    const { unitCount } = this.target;
    const merged: number[] = [];
    for (let phi = block.first; phi?.isPhi; phi = phi.next) {
      const first = firstRows[phi.id];
      let row = first + 1;
      while (row < endRows[phi.id] && rows.places[row] !== from.index) row++;
      for (let lane = 0; row < endRows[phi.id] && lane < rows.widths[row]; lane++) {
        const input = unitCount + lanes.values[rows.lanes[row] + lane];
        const result = unitCount + rows.lanes[first] + lane;
        if (input >= unitCount && writers[input] + writers[result] > 0)
          merged.push(result, writers[input] - 1, starts[input]);
      }
    }
    this.putAll(merged);
  }

  private leave(block: Block): void {
    const { writers, starts, written } = this;
    const { now, free, done } = this.clock;
    const results: number[] = [];
    for (let at = 0; at < this.writtenCount; at++) {
      const place = written[at];
      const writer = writers[place] - 1;
      if (writer >= 0 && starts[place] + this.timings[writer].latency > now)
        results.push(place, writer, starts[place] - now);
      writers[place] = 0;
    }
    this.writtenCount = 0;
    const pipes: number[] = [];
    for (let pipe = 0; pipe < free.length; pipe++) pipes.push(free[pipe] - now, done[pipe] - now);
    this.ends[block.index] = { pipes, results };
  }

  private putAll(triples: readonly number[]): void {
    for (let at = 0; at < triples.length; at += 3) this.put(triples[at], triples[at + 1], triples[at + 2]);
  }

  private put(place: number, issue: number, start: number): void {
    if (this.writers[place] === 0) this.written[this.writtenCount++] = place;
    this.writers[place] = issue + 1;
    this.starts[place] = start;
  }
}
