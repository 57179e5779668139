import type { Pipe } from "@ssara/mir-ir";
import type { Processor } from "../subtarget.js";

export const VECTOR = 0;
export const SCALAR = 1;
export const MATRIX = 2;
export const TRANSCENDENTAL = 3;
export const MEMORY = 4;
export const LDS = 5;
export const SCALAR_MEMORY = 6;
export const EXPORT = 7;

/** LLVM's tables give 20 clocks for both, which leaves out the way to the shared unit and back. These are assumptions. */
export const LDS_LATENCY = 64;
export const SCALAR_MEMORY_LATENCY = 48;
/** How many one-dword accesses a wave is taken to have under way at most: the range of its wait counter. */
const MOST_IN_FLIGHT = 64;
/** Before gfx10 `lgkmcnt` has four bits, so a wait cannot leave more accesses than this under way. */
const MOST_LGKM = 15;
/** The wait states between a vector instruction and an MFMA that reads its result. */
const MATRIX_WAIT_STATES = 2;
/** In traces of gfx1100 and gfx1200, a vector result reaches an access after 17 clocks, and the vector ALU after 5. */
const VECTOR_TO_MEMORY = 12;

/** The figures of a processor that LLVM's scheduling tables lack, in clocks. */
export interface Rates {
  /** The clocks between two instructions of one wave. LLVM's tables count in these. */
  readonly slot: number;
  /** How many times a vector instruction issues: twice for 64 threads on a SIMD of 32. */
  readonly passes: number;
  /** What one dword for each thread takes of a SIMD's share of the vector cache's bandwidth, and of the LDS's. */
  readonly memoryDword: number;
  readonly ldsDword: number;
  /** The most dwords that one scratch instruction of a spill moves. */
  readonly spillDwords: number;
  readonly pipes: readonly Pipe[];
}

export function ratesOf({ generation, waveSize, features }: Processor): Rates {
  const isRdna = generation >= 10;
  const slot = isRdna ? 1 : 4;
  // The SIMDs of a compute unit share its bytes per clock. gfx950's LDS reads twice as fast at best, which is not counted on.
  const clocksAt = (bytesPerClock: number): number => (4 * waveSize * (isRdna ? 2 : 4)) / bytesPerClock;
  const memoryDword = clocksAt(isRdna ? 128 : 64);
  const ldsDword = clocksAt(128);
  const hasFlatScratch = features.has("architected-flat-scratch") || features.has("enable-flat-scratch");
  const afterVector = (clocks: number): number[] =>
    Array.from({ length: EXPORT + 1 }, (_, pipe) => (pipe === VECTOR || pipe === TRANSCENDENTAL ? clocks : 0));
  const inputDelays = isRdna ? afterVector(VECTOR_TO_MEMORY) : undefined;
  return {
    slot,
    passes: isRdna ? waveSize / 32 : 1,
    memoryDword,
    ldsDword,
    spillDwords: hasFlatScratch ? 4 : 1,
    pipes: [
      { name: "vector" },
      { name: "scalar" },
      { name: "matrix", inputDelays: afterVector(MATRIX_WAIT_STATES * slot) },
      { name: "transcendental" },
      { name: "memory", backlog: MOST_IN_FLIGHT * memoryDword, waitCycles: slot, inputDelays },
      {
        name: "lds",
        backlog: MOST_IN_FLIGHT * ldsDword,
        depth: isRdna ? undefined : MOST_LGKM,
        waitCycles: slot,
        inputDelays,
      },
      // Scalar loads return in any order, and before gfx12 they share their counter with the LDS.
      { name: "scalar-memory", waitCycles: slot, awaits: generation >= 12 ? [SCALAR_MEMORY] : [SCALAR_MEMORY, LDS] },
      { name: "export" },
    ],
  };
}
