import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import type { FunctionContext } from "../pass/context.js";
import { checkFlow } from "./flow.js";
import { OperandChecker } from "./operands.js";
import { checkPhysicalReads, checkVirtualReads } from "./reads.js";

/** One mistake tends to cause many more, so the list ends here. */
const MOST_FAULTS = 50;

/** Notes a fault. Returns whether more are wanted. */
export type Report = (reason: string, instr?: Instruction) => boolean;

/**
 * The ways in which a function is malformed, up to 50, or none: edges that disagree with branches, misplaced or
 * incomplete PHIs, code after a terminator, unknown opcodes, classes, subregisters, registers and stack objects,
 * broken ties and early clobbers, and reads that some path reaches without a definition. In SSA form that last is a
 * use which its definition does not dominate. Reads of physical registers are checked where the function states
 * `tracksRegLiveness`. It changes nothing, and trusts no cached analysis.
 *
 * @example
 * ```ts
 * import { type Pass, verifyFunction } from "@ssara/mir-ir";
 *
 * export const verify: Pass = {
 *   name: "verify",
 *   run(context) {
 *     for (const fault of verifyFunction(context)) console.error(fault.message);
 *   },
 * };
 * ```
 */
export function verifyFunction({ fn, target }: FunctionContext): FunctionError[] {
  const [faults, report] = faultList(fn);
  const operands = new OperandChecker(fn, target, report);
  for (const block of fn.blocks) for (let instr = block.first; instr; instr = instr.next) operands.check(instr);
  // The remaining checks take it that every name is known.
  if (faults.length > 0) return faults;
  for (const block of fn.blocks) checkFlow(target, block, report);
  if (faults.length === 0) checkVirtualReads(fn, report);
  if (fn.fields.get("tracksRegLiveness") === "true") checkPhysicalReads(fn, target, report);
  return faults;
}

/**
 * The quick part of {@link verifyFunction}: the faults that a pass would not notice, and could turn into wrong code.
 * They are in edges, live-ins, the flags of physical registers, and the target's rules for virtual ones.
 */
export function verifyInput({ fn, target }: FunctionContext): FunctionError[] {
  const [faults, report] = faultList(fn);
  for (const block of fn.blocks) {
    for (let instr = block.first; instr; instr = instr.next) {
      // The pass that meets an unknown opcode names it.
      if (!target.opcode(instr.opcode)) return faults;
      const fault = target.faultIn?.(instr);
      if (fault && instr.operands.some(({ kind }) => kind === "virtual")) report(fault, instr);
    }
  }
  for (const block of fn.blocks) checkFlow(target, block, report);
  if (fn.fields.get("tracksRegLiveness") === "true") checkPhysicalReads(fn, target, report);
  return faults;
}

function faultList(fn: MachineFunction): [FunctionError[], Report] {
  const faults: FunctionError[] = [];
  const report: Report = (reason, instr) => {
    if (faults.length < MOST_FAULTS) faults.push(new FunctionError(fn, reason, instr));
    return faults.length < MOST_FAULTS;
  };
  return [faults, report];
}
