import {
  type Analysis,
  blockFrequencies,
  costModel,
  estimateCycles,
  FunctionContext,
  loopForest,
  parseMir,
  withMemoryLatency,
} from "@ssara/mir-ir";
import { amdgpuTarget } from "@ssara/target-amdgpu";
import { sum, weightAt } from "../numbers.js";
import { liftAssembly } from "./lift.js";

/** The cost model's estimate as it stands, and with the latencies of all memory halved and doubled. */
export interface Cycles {
  readonly cycles: number;
  readonly fastMemory: number;
  readonly slowMemory: number;
}

/** Assembly has no branch probabilities, and so the way in which a compiler lays out its branches must not count. */
const byLoopDepth: Analysis<Float64Array> = {
  ...blockFrequencies,
  compute: (context) =>
    Float64Array.from(context.fn.blocks, (block) => weightAt(context.get(loopForest).depthOf(block))),
};

/** The SIMD's time for each wave of finished code, summed over its functions. */
export async function cyclesOf(assembly: string, cpu: string, waves: number): Promise<Cycles> {
  const { functions } = parseMir(await liftAssembly(assembly, cpu));
  const contexts = functions.map(
    (fn) => new FunctionContext(fn, amdgpuTarget(fn, { cpu }), { analyses: [byLoopDepth] }),
  );
  const withLatency = (factor: number): number =>
    sum(contexts.map((each) => estimateCycles(each, withMemoryLatency(each.get(costModel), factor)).totalWith(waves)));
  return { cycles: withLatency(1), fastMemory: withLatency(0.5), slowMemory: withLatency(2) };
}
