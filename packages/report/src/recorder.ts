/**
 * Watches an allocation and explains it in terms of its input.
 *
 * The function is recorded first: its text, and where each value is live. Passes then explain what they add through
 * remarks, and since instructions keep their identity, each addition can be put beside the input's instruction that
 * it serves:
 *
 *     12  %0 = A           spill %0: no register was free for it
 *     13  %1 = B
 *     14  USE %0           reload %0: the next instruction reads it
 */
import type { FunctionContext, Instruction, MirModule, Remark } from "@ssara/mir-ir";
import type { BankReport, FunctionReport } from "./model.js";
import { DebugInfo } from "./record/debug-info.js";
import { type Explanation, eventsOf, placeOf, totalsOf } from "./record/events.js";
import { occupiedRegisters } from "./record/occupied.js";
import { Origins } from "./record/origins.js";
import { type Snapshot, takeSnapshot } from "./record/snapshot.js";
import { nextWaveOf, tiersOf } from "./record/waves.js";

interface Recording {
  readonly snapshot: Snapshot;
  readonly origins: Origins;
  readonly explanations: Map<Instruction, Explanation>;
}

/** Makes a {@link FunctionReport} for each function of a module, one after the other. */
export class ReportRecorder {
  private readonly debugInfo: DebugInfo;
  private recording: Recording | undefined = undefined;

  /** @param module Gives the debug information. */
  constructor(module?: MirModule) {
    this.debugInfo = new DebugInfo(module);
  }

  /** Records a function that has at least one block, before it is allocated. */
  start(context: FunctionContext): void {
    const snapshot = takeSnapshot(context, this.debugInfo);
    this.recording = { snapshot, origins: new Origins(context), explanations: new Map() };
  }

  /** Takes what a context's `onRemark` hears. */
  remark({ kind, instr, value, reason }: Remark): void {
    if (!this.recording) return;
    const { origins, explanations } = this.recording;
    explanations.set(instr, { kind, value: origins.translate(value), reason: origins.translate(reason) });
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
    const banks = target.banks.map((bank): BankReport => {
      const { limit, reason, units } = target.budget(bank);
      const pressure = snapshot.listing.pressure[bank.name];
      const peak = pressure.reduce((a, b) => Math.max(a, b), 0);
      return {
        name: bank.name,
        limit,
        reason,
        available: Math.floor(units.length / bank.unitsPerRegister),
        peak,
        peakAt: placeOf(snapshot.listing, pressure.indexOf(peak)),
        used: used[bank.index],
        tiers: tiersOf(target, bank, used),
      };
    });
    const events = eventsOf(context, snapshot, explanations);
    return {
      name: fn.name,
      target: target.name,
      instructions: snapshot.rows.size,
      hasCalls: [...snapshot.rows.keys()].some(({ opcode }) => target.opcode(opcode)?.isCall),
      waves: target.occupancy?.waves(used),
      nextWave: nextWaveOf(target, used),
      banks: banks.filter(({ limit }) => limit > 0),
      totals: totalsOf(events),
      events,
      listing: { ...snapshot.listing, occupied: occupiedRegisters(context, snapshot) },
    };
  }
}
