import type { Instruction } from "@ssara/mir-ir";
import type { Subtarget } from "../subtarget.js";
import { LDS, MEMORY, SCALAR_MEMORY } from "./rates.js";

const LOCAL = [LDS, SCALAR_MEMORY];
export const ALL_MEMORY: readonly number[] = [MEMORY, ...LOCAL];

/** The bits of `vmcnt` and `lgkmcnt` in the operand of `s_waitcnt`. */
const COUNTER_BITS = { beforeGfx11: { memory: 0xc00f, local: 0x3f00 }, fromGfx11: { memory: 0xfc00, local: 0x03f0 } };

/** The pipes that a fence or an explicit wait lets run dry. */
export function awaitedBy({ generation, features }: Subtarget, { opcode, operands }: Instruction): readonly number[] {
  if (opcode === "ATOMIC_FENCE") {
    // A work-group that stays on one compute unit sees that unit's vector accesses in order without a wait.
    return generation >= 10 && !features.has("cumode") ? ALL_MEMORY : LOCAL;
  }
  const counts = operands[0]?.kind === "immediate" ? operands[0].value : 0;
  const bits = generation >= 11 ? COUNTER_BITS.fromGfx11 : COUNTER_BITS.beforeGfx11;
  return [...(counts & bits.memory ? [] : [MEMORY]), ...(counts & bits.local ? [] : LOCAL)];
}
