import type { Bank } from "./registers.js";

/** A number of waves, and what sets it. */
export interface WaveBound {
  /** The waves on one SIMD. */
  readonly waves: number;
  /** What sets them. `option` is one of {@link TargetOptions.limits}. */
  readonly cause: "registers" | "lds" | "work-group" | "attribute" | "option" | "processor";
  /** The bank whose registers do, if any. */
  readonly bank?: Bank;
  /** The same as a phrase for people. */
  readonly reason: string;
}

/** How a kernel is launched. Its waves start in whole work-groups, each of which takes its share of the LDS. */
export interface Launch {
  /** The threads of a work-group, if the function tells. */
  readonly groupSize: number | undefined;
  /** The bytes of LDS that the kernel declares. */
  readonly staticLds: number;
  /** The bytes that the launch adds. While they are unknown, no pass pays for a wave. */
  readonly dynamicLds: number | "unknown";
  /** Whether the kernel may spill to scratch for the sake of more waves. */
  readonly takesScratchForWaves: boolean;
  /** The numbers of waves that some use of registers leads to, ascending. */
  readonly tiers: readonly number[];
  /** The most waves, however few registers are used. */
  readonly ceiling: WaveBound;
  /** The waves that run if the whole budget is used, and what sets that budget. */
  readonly floor: WaveBound;
  /** What keeps this use of registers, by {@link Bank.index}, from more waves. */
  boundAt(registers: readonly number[]): WaveBound;
  /** The most bytes of LDS, static and dynamic together, with which so many waves can run. 0 if they cannot. */
  ldsFor(waves: number): number;
  /** The occupancy that the compiler prints for that use. It knows of no dynamic LDS, and counts parts of work-groups. */
  compilerWaves(registers: readonly number[]): number;
}
