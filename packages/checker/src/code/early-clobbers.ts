import { type Instruction, isRegister, OperandFlag, type Target, tiedDefOf } from "@ssara/mir-ir";
import type { Locations } from "./locations.js";
import { NONE, type Step } from "./step.js";

/**
 * The positions in a step's reads that an early-clobber result overwrites first. That is a fault only where the
 * original has a value: LLVM lets such a result share a register with the undefined lanes of an input.
 */
export function spoiledReads(step: Step, model: Instruction, target: Target, locations: Locations): readonly number[] {
  const { instr, inputs, outputs } = step;
  const always = target.opcode(instr.opcode)?.earlyClobbers ?? NONE;
  let spoiled: readonly number[] = NONE;
  for (const result of outputs) {
    const index = instr.operands.indexOf(result);
    const original = model.operands[index] ?? result;
    const flags = result.flags | (isRegister(original) ? original.flags : 0);
    if ((flags & OperandFlag.EarlyClobber) === 0 && !always.includes(index)) continue;
    const written = locations.of(result, instr);
    let lane = 0;
    for (const input of inputs) {
      const at = instr.operands.indexOf(input);
      const isExempt = at < 0 || tiedDefOf(target, model, at) === index;
      for (const location of locations.of(input, instr)) {
        if (!isExempt && written.includes(location) && !locations.isConstant(location)) spoiled = [...spoiled, lane];
        lane++;
      }
    }
  }
  return spoiled;
}
