import type { Instruction } from "../ir/instruction.js";
import type { Bank } from "./registers.js";

/** A part of the processor that works on one instruction at a time: a processor resource, in LLVM's terms. */
export interface Pipe {
  /** A short lower-case name, such as `matrix`. */
  readonly name: string;
  /** How many cycles of work may queue up for it before a wave must wait to issue more. None by default. */
  readonly backlog?: number;
  /** How many of its instructions a wave can have under way, if its counter for them is that short. */
  readonly depth?: number;
  /** By the pipe that gives an input, the further cycles until this one can read it. */
  readonly inputDelays?: readonly number[];
  /** The cycles of the instruction with which code waits for its results, if the hardware does not wait by itself. */
  readonly waitCycles?: number;
  /** For a pipe whose results come in any order: the pipes that must have finished before one can be read. */
  readonly awaits?: readonly number[];
}

/** What one instruction takes, in clock cycles. */
export interface Timing {
  /** The cycles until the wave can issue its next instruction. */
  readonly issue: number;
  /** The index in {@link CostModel.pipes} of the pipe that it loads. */
  readonly pipe: number;
  /** The cycles for which it holds that pipe: the inverse of its rate. */
  readonly busy: number;
  /** The cycles from its start in the pipe until its results can be read. */
  readonly latency: number;
  /** The same for a reader in the same pipe, if that is less. */
  readonly forwardedLatency?: number;
  /** The pipes that must have finished before it issues, as for a fence or a call. */
  readonly awaits?: readonly number[];
  /** Another pipe, beside which it cannot run. It waits until that is free, unless it has a `splitIssue`. */
  readonly rival?: number;
  /** What `issue` is while the rival works, if the compiler then splits it into instructions that can run beside that. */
  readonly splitIssue?: number;
}

/** What code costs on a processor, in clock cycles. */
export interface CostModel {
  /** The pipes. There is at least one. */
  readonly pipes: readonly Pipe[];
  /** What the instruction takes. A pseudo-instruction takes what it will be expanded to. */
  timingOf(instr: Instruction): Timing;
  /** What a copy of so many lanes takes. */
  copy(to: Bank, from: Bank, lanes: number): Timing;
  /** What one store of so many lanes to a spill slot takes. */
  spill(bank: Bank, lanes: number): Timing;
  /** What one load of so many lanes from a spill slot takes. */
  reload(bank: Bank, lanes: number): Timing;
  /**
   * The processor's time for each wave when it holds `waves` of them, given the time of one that runs alone and the
   * part of that for which it holds its most loaded pipe. Without it, waves hide nothing.
   */
  overlap?(alone: number, busy: number, waves: number): number;
}
