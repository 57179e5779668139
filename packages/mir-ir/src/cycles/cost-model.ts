import type { Analysis } from "../pass/context.js";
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
