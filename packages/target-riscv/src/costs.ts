import type { Bank, CostModel, OpcodeInfo, Timing } from "@ssara/mir-ir";
import { MODELS, TIMINGS } from "./generated/schedules.js";
import { GPR } from "./registers.js";
import type { Subtarget } from "./subtarget.js";
import { byName, fieldsOf, listOf } from "./table.js";

/** A processor that LLVM has no scheduling model for is timed as this plain in-order one. */
const PLAIN_PROCESSOR = "rocket-rv64";
const NO_TIME: Timing = { issue: 0, pipe: 0, busy: 0, latency: 0 };

/** The costs of the processor that the function is tuned for. */
export function costsOf({ cpu, attributes }: Subtarget, opcode: (name: string) => OpcodeInfo | undefined): CostModel {
  const tuned = fieldsOf(MODELS, attributes.get("tune-cpu") ?? cpu);
  const [model, width, window, resources] = tuned ?? fieldsOf(MODELS, PLAIN_PROCESSOR) ?? [];
  const issue = 1 / Number(width);
  // An out-of-order processor goes on for this long before a late result holds it up.
  const hidden = Number(window) * issue;
  const scheduleOf = (name: string): string[] => listOf(fieldsOf(TIMINGS, name)?.[Number(model)]);
  const timingOf = byName((name): Timing => {
    const info = opcode(name);
    if (info?.isMeta) return NO_TIME;
    const own = scheduleOf(name);
    const [pipe, busy, latency] = (own.length > 0 ? own : scheduleOf(info?.mayLoad ? "LW" : "ADDI")).map(Number);
    return { issue, pipe, busy, latency: Math.max(0, latency - hidden) };
  });
  const inBank = (bank: Bank, integer: string, float: string): Timing => timingOf(bank === GPR ? integer : float);
  return {
    pipes: listOf(resources).map((name) => ({ name: name.toLowerCase(), backlog: hidden })),
    timingOf: (instr) => timingOf(instr.opcode),
    copy: (to) => inBank(to, "ADDI", "FSGNJ_D"),
    spill: (bank) => inBank(bank, "SD", "FSD"),
    reload: (bank) => inBank(bank, "LD", "FLD"),
  };
}
