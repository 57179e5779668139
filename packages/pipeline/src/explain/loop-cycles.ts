import {
  blockFrequencies,
  type CycleShares,
  cycleEstimate,
  FunctionContext,
  loopForest,
  parseMir,
} from "@ssara/mir-ir";
import type { PipelineOptions } from "../options.js";
import { resolveTarget } from "../targets.js";

/** The cost model's estimate for one function. */
export interface FunctionCycles {
  /** The function's name. */
  readonly name: string;
  /** The processor's time for each wave. */
  readonly cycles: CycleShares;
  /** Its loops, each after the one around it. */
  readonly loops: readonly {
    /** What MIR says of its first block, such as `bb.5.for.body`. */
    readonly header: string;
    /** 1 for an outermost loop. */
    readonly depth: number;
    /** How many rounds it is taken to make in one run of the function. */
    readonly rounds: number;
    /** The cycles of all those rounds, with the loops in it. */
    readonly cycles: CycleShares;
  }[];
}

/**
 * Estimates the cycles of each function of a `.mir` file as it stands, whichever allocator made it.
 *
 * @throws {@link MirError} if the text is not MIR, or there is no description of its target.
 */
export function estimateCycles(
  mir: string,
  options: Pick<PipelineOptions, "target" | "analyses"> = {},
): FunctionCycles[] {
  const functions = parseMir(mir).functions.filter(({ blocks }) => blocks.length > 0);
  return functions.map((fn) => {
    const context = new FunctionContext(fn, resolveTarget(fn, options.target), options);
    const { total, work, spills, copies, waits, ofLoop } = context.get(cycleEstimate);
    const loops = context.get(loopForest).loops.map((loop) => ({
      header: `bb.${loop.header.number}${loop.header.label}`,
      depth: loop.depth,
      rounds: context.get(blockFrequencies)[loop.header.index],
      cycles: ofLoop(loop),
    }));
    return { name: fn.name, cycles: { total, work, spills, copies, waits }, loops };
  });
}
