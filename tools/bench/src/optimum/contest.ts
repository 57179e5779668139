import { FunctionContext, loopForest, parseMir } from "@ssara/mir-ir";
import { allocate, checkModule, targetFor } from "@ssara/pipeline";
import { sum, weightAt } from "../numbers.js";
import { llc } from "../tools.js";

/** Skeletons are for this processor, which has neither AGPRs to spill to nor halves of registers. */
export const SKELETON_CPU = "gfx900";

export function contextOf(mir: string): FunctionContext {
  const { functions } = parseMir(mir);
  const fn = functions[functions.length - 1];
  return new FunctionContext(fn, targetFor(fn));
}

/** Our spill traffic on a skeleton. The allocation is proved right first. */
export function ourTraffic(mir: string): number {
  const ours = allocate(mir).mir;
  const [fault] = checkModule(parseMir(mir), parseMir(ours), { requirePhysical: true });
  if (fault) throw new Error(fault.message);
  return trafficOf(ours);
}

export async function greedysTraffic(mir: string): Promise<number> {
  return trafficOf(await llc(SKELETON_CPU, ["-x=mir", "-run-pass=greedy,virtregrewriter"], mir));
}

/** The dwords that allocated MIR stores to and loads from spill slots, weighted by loop depth. */
function trafficOf(mir: string): number {
  const context = contextOf(mir);
  const { fn, target } = context;
  return sum(
    fn.blocks.map((block) => {
      const dwords = block.instructions().map((instr) => {
        const register = target.slotAccessOf(instr)?.register;
        return register?.kind === "physical" ? (target.registerUnits(register.name)?.length ?? 0) : 0;
      });
      return sum(dwords) * weightAt(context.get(loopForest).depthOf(block));
    }),
  );
}
