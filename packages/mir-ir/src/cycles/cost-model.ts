import type { Analysis } from "../pass/context.js";
import { weaklyMemoized } from "../support/memoized.js";
import type { CostModel, Timing } from "../target/costs.js";
import type { Bank } from "../target/registers.js";
import type { Target } from "../target/target.js";

/** What LLVM takes a load to cost on a processor that has no scheduling model. */
const LOAD_LATENCY = 4;

/**
 * The target's {@link Target.costs}. Without those, each instruction takes one cycle and a load's result four.
 * Replace this analysis to give every pass other costs.
 */
export const costModel: Analysis<CostModel> = {
  name: "cost-model",
  graphOnly: true,
  compute: ({ target }) => target.costs ?? plainCosts(target),
};

/**
 * The same costs with the latency of every memory access multiplied by a factor. Latencies are the least certain part
 * of a model, so a choice that pays at both 0.5 and 2 does not rest on them. Accesses are the instructions of the pipes
 * that have {@link Pipe.waitCycles}: on AMDGPU, those to global memory, scratch, the LDS and the scalar cache.
 */
export function withMemoryLatency(costs: CostModel, factor: number): CostModel {
  if (!(factor > 0 && factor < Infinity)) throw new RangeError(`the factor must be a positive number, not ${factor}`);
  const scaledAccess = weaklyMemoized((timing: Timing): Timing => ({ ...timing, latency: factor * timing.latency }));
  const scaled = (timing: Timing): Timing =>
    costs.pipes[timing.pipe].waitCycles === undefined ? timing : scaledAccess(timing);
  return {
    ...costs,
    timingOf: (instr) => scaled(costs.timingOf(instr)),
    spill: (bank, lanes) => scaled(costs.spill(bank, lanes)),
    reload: (bank, lanes) => scaled(costs.reload(bank, lanes)),
  };
}

function plainCosts(target: Target): CostModel {
  const run = (count: number, latency = 1): Timing => ({
    issue: count,
    pipe: 0,
    busy: count,
    latency: Math.max(0, count - 1 + latency),
  });
  const [nothing, plain, load] = [run(0), run(1), run(1, LOAD_LATENCY)];
  const registers = (bank: Bank, lanes: number): number => Math.ceil(lanes / bank.unitsPerRegister);
  return {
    pipes: [{ name: "issue" }],
    timingOf(instr) {
      const info = target.opcode(instr.opcode);
      return info?.isMeta ? nothing : info?.mayLoad ? load : plain;
    },
    copy: (to, _from, lanes) => run(registers(to, lanes)),
    spill: (bank, lanes) => run(registers(bank, lanes)),
    reload: (bank, lanes) => run(registers(bank, lanes), LOAD_LATENCY),
  };
}
