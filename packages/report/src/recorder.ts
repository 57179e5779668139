/**
 * Watches an allocation and explains it in terms of its input.
 *
 * The function is recorded first: its text, and where each value is live. Passes then explain what they add through
 * remarks, and since instructions keep their identity, each addition can be put beside the input's instruction that
 * it serves:
 *
 *     12  %0 = A           spill %0: no register was free for it
 *     13  %1 = B
 *     14  USE %0           reload %0: line 14 reads it
 */
import type { FunctionContext, Instruction, MirModule, Operand, Remark } from "@ssara/mir-ir";
import type { FunctionReport } from "./model.js";
import { reportOnBank } from "./record/banks.js";
import { candidatesOf } from "./record/candidates.js";
import { cyclesSpent, rounded } from "./record/cycles.js";
import { type Explanation, eventsOf, totalsOf } from "./record/events.js";
import { occupiedRegisters } from "./record/occupied.js";
import { Origins } from "./record/origins.js";
import { type Snapshot, takeSnapshot } from "./record/snapshot.js";
import { occupancyOf } from "./record/waves.js";
import { DebugInfo, type SourceFileName } from "./source/debug-info.js";

/** What a {@link ReportRecorder} cannot learn from the function itself. */
export interface RecorderOptions {
  /** Gives the lines of a source file that the debug information names but does not hold, if it can. */
  readonly readSource?: (file: SourceFileName) => readonly string[] | undefined;
  /**
   * Gives the operands that hold what a store writes, as opposed to where. Without an answer all of them count as data,
   * so that only the addresses of loads are reported as addresses.
   */
  readonly storedOperands?: (store: Instruction, context: FunctionContext) => readonly Operand[] | undefined;
}

interface Recording {
  readonly snapshot: Snapshot;
  readonly origins: Origins;
  readonly explanations: Map<Instruction, Explanation>;
}

/** Makes a {@link FunctionReport} for each function of a module, one after the other. */
export class ReportRecorder {
  private readonly debugInfo: DebugInfo;
  /** By function, the registers that it and its callees use. llc prints callees first. */
  private readonly usedBy = new Map<string, readonly number[]>();
  private recording: Recording | undefined = undefined;

  /** @param module Gives the debug information. */
  constructor(
    module?: MirModule,
    private readonly options: RecorderOptions = {},
  ) {
    this.debugInfo = new DebugInfo(module, options.readSource);
  }

  /** Records a function that has at least one block, before it is allocated. */
  start(context: FunctionContext): void {
    const snapshot = takeSnapshot(context, this.debugInfo, this.options.storedOperands);
    this.recording = { snapshot, origins: new Origins(context), explanations: new Map() };
  }

  /** Takes what a context's `onRemark` hears. */
  remark({ kind, instr, value, reason }: Remark): void {
    if (!this.recording) return;
    const { origins, explanations } = this.recording;
    const lane = origins.rangeNamed(value)?.first;
    explanations.set(instr, { kind, value: origins.translate(value), reason: origins.translate(reason), lane });
    origins.adopt(instr, value);
  }

  /** Call it after each pass, so that the registers that the pass made are reported under the input's names. */
  passEnded(): void {
    this.recording?.origins.survey();
  }

  /**
   * Compares the allocated function with the recorded one.
   *
   * @param used How many registers the allocation uses, by bank index.
   */
  finish(context: FunctionContext, used: readonly number[]): FunctionReport {
    if (!this.recording) throw new RangeError("no function is being recorded");
    const { snapshot, explanations } = this.recording;
    this.recording = undefined;
    const { fn, target } = context;
    const spent = cyclesSpent(context, snapshot, explanations);
    const events = eventsOf(context, snapshot, explanations, spent.byAddition);
    const totals = totalsOf(events);
    for (const { at, cycles } of events) spent.byRow[at.row] += cycles;
    const banks = target.banks.map((bank) => reportOnBank(context, snapshot, bank, used, totals));
    const callees = [...new Set(snapshot.calls.map(({ callee = "" }) => callee))].flatMap((name) => {
      const known = this.usedBy.get(name);
      return known ? { name, used: known } : [];
    });
    this.usedBy.set(
      fn.name,
      used.map((own, bank) => callees.reduce((most, callee) => Math.max(most, callee.used[bank]), own)),
    );
    const report: FunctionReport = {
      name: fn.name,
      declaration: snapshot.declaration,
      target: target.name,
      instructions: snapshot.rows.size,
      hasCalls: [...snapshot.rows.keys()].some(({ opcode }) => target.opcode(opcode)?.isCall),
      ...occupancyOf(context, snapshot, banks, callees),
      memorySpills: totals.reduce((sum, { kind, inMemory }) => sum + (kind === "spill" ? inMemory : 0), 0),
      scratch: fn.stack.reduce((sum, { stackId, size }) => sum + (stackId === "default" ? size : 0), 0),
      cycles: spent.all,
      loops: spent.loops,
      budgets: [],
      candidates: [],
      banks: banks.filter(({ limit }) => limit > 0),
      totals,
      events,
      listing: {
        ...snapshot.listing,
        occupied: occupiedRegisters(context, snapshot),
        cycles: spent.byRow.map(rounded),
      },
    };
    return { ...report, candidates: candidatesOf(context, report) };
  }
}
