import { type LaneTable, laneTable } from "../analysis/lanes.js";
import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { isRegister, type RegisterOperand } from "../ir/operand.js";
import type { FunctionContext } from "../pass/context.js";
import type { CostModel, Timing } from "../target/costs.js";
import type { Target } from "../target/target.js";
import { costModel } from "./cost-model.js";
import { IssueClock } from "./issue-clock.js";

/** One run of an instruction. */
export interface Issue {
  readonly instr: Instruction;
  readonly timing: Timing;
  /** The cycles for which it waited for results. */
  readonly wait: number;
  /** The instruction whose result came last, if it waited for one. */
  readonly awaited: Instruction | undefined;
  /** The further cycles for which it waited for its pipe. */
  readonly queued: number;
}

/** An instruction's result on its way. */
interface Result {
  readonly instr: Instruction;
  readonly timing: Timing;
  readonly start: number;
}

/** What is still under way at the end of a block. Times count from that end. */
export interface InFlight {
  readonly block: Block;
  readonly free: Float64Array;
  readonly done: Float64Array;
  /** By place: a unit, or a lane numbered after all units. */
  readonly results: ReadonlyMap<number, Result>;
}

/** Follows one wave through blocks, before or after allocation. */
export class Wave {
  private readonly target: Target;
  private readonly costs: CostModel;
  private readonly lanes: LaneTable;
  private readonly results: (Result | undefined)[];
  private readonly written: number[] = [];
  private readonly places: number[] = [];

  constructor(context: FunctionContext) {
    this.target = context.target;
    this.costs = context.get(costModel);
    this.lanes = context.get(laneTable);
    this.results = new Array(this.target.unitCount + this.lanes.count).fill(undefined);
  }

  /** Runs a block, after the one that left `before`. */
  run(block: Block, before: InFlight | undefined): { issues: Issue[]; after: InFlight } {
    const clock = new IssueClock(this.costs);
    if (before) this.enter(block, before, clock);
    const waitedUntil = new Float64Array(this.costs.pipes.length);
    const issues: Issue[] = [];
    for (let instr = block.firstNonPhi(); instr; instr = instr.next) {
      if (instr.isDebug || this.lanes.isAlias(instr)) continue;
      const timing = this.costs.timingOf(instr);
      if (timing.issue > 0 || timing.awaits) issues.push(this.issue(instr, timing, clock, waitedUntil));
    }
    return { issues, after: this.leave(block, clock) };
  }

  private issue(instr: Instruction, timing: Timing, clock: IssueClock, waitedUntil: Float64Array): Issue {
    const { now } = clock;
    let ready = Math.max(now, clock.doneWith(timing.awaits));
    let awaited: Instruction | undefined;
    let waitCycles = 0;
    for (const operand of instr.operands) {
      if (!isRegister(operand) || !(operand.isRead || operand.isDef)) continue;
      for (const place of this.placesOf(operand)) {
        const result = this.results[place];
        if (!result) continue;
        const { pipe, latency, forwardedLatency = latency } = result.timing;
        const source = this.costs.pipes[pipe];
        // To overwrite a register, code must wait only for a load into it that the write could overtake.
        if (operand.isDef && (!source.waitCycles || pipe === timing.pipe)) continue;
        let arrival = result.start + (pipe === timing.pipe ? forwardedLatency : latency);
        if (source.waitCycles) {
          if (arrival <= waitedUntil[pipe]) continue;
          arrival = Math.max(arrival, clock.doneWith(source.awaits));
          waitedUntil[pipe] = arrival;
          waitCycles = source.waitCycles;
        }
        if (arrival > ready) [ready, awaited] = [arrival, result.instr];
      }
    }
    ready += waitCycles;
    const result = { instr, timing, start: clock.issue(timing, ready) };
    for (const operand of instr.operands) {
      if (isRegister(operand) && operand.isDef) for (const place of this.placesOf(operand)) this.put(place, result);
    }
    return { instr, timing, wait: ready - now, awaited, queued: clock.now - timing.issue - ready };
  }

  private enter(block: Block, before: InFlight, clock: IssueClock): void {
    clock.free.set(before.free);
    clock.done.set(before.done);
    for (const [place, result] of before.results) this.put(place, result);
    for (let phi = block.first; phi?.isPhi && before.results.size > 0; phi = phi.next) {
      const { operands } = phi;
      const input = operands[operands.findIndex((each) => each.kind === "block" && each.block === before.block) - 1];
      if (!input || !isRegister(input) || !isRegister(operands[0])) continue;
      const arriving = this.placesOf(input).map((place) => before.results.get(place));
      for (const [lane, place] of this.placesOf(operands[0]).entries()) this.put(place, arriving[lane]);
    }
  }

  private leave(block: Block, { now, free, done }: IssueClock): InFlight {
    const results = new Map<number, Result>();
    for (const place of this.written) {
      const result = this.results[place];
      if (result && result.start + result.timing.latency > now) {
        results.set(place, { ...result, start: result.start - now });
      }
      this.results[place] = undefined;
    }
    this.written.length = 0;
    return { block, free: free.map((time) => time - now), done: done.map((time) => time - now), results };
  }

  private put(place: number, result: Result | undefined): void {
    if (place < 0) return;
    if (!this.results[place]) this.written.push(place);
    this.results[place] = result;
  }

  /** A place for each lane, or -1 for an undefined one. The next call overwrites the list. */
  private placesOf(operand: RegisterOperand): readonly number[] {
    const { target, lanes, places } = this;
    if (operand.kind === "physical") return target.registerUnits(operand.name) ?? [];
    places.length = 0;
    const first = lanes.firstOf(operand);
    for (let lane = first, end = first + lanes.widthOf(operand); lane < end; lane++) {
      const value = lanes.values[lane];
      places.push(value < 0 ? -1 : target.unitCount + value);
    }
    return places;
  }
}
