import { type Instruction, type MachineFunction, type Operand, OperandFlag } from "@ssara/mir-ir";
import { isZeroRegister } from "./moves.js";
import type { Opcode } from "./opcodes.js";

/** LLVM's flags miss the opcodes that read their own address or a reservation, and those that only give names. */
const UNREPEATABLE = /^(AUIPC|LR_|PHI|G_|PseudoLA_TLS|PseudoTLS)/;

function isPure(name: string, opcode: Opcode): boolean {
  const { mayStore, hasSideEffects, isCall, isTerminator, isConvergent, defCount, flags } = opcode;
  if (mayStore || hasSideEffects || isCall || isTerminator || isConvergent) return false;
  return defCount === 1 && !flags.includes("NotDuplicable") && !UNREPEATABLE.test(name);
}

/** Whether all that a load reads is constant: the constant pool, invariant memory, or an argument on the stack. */
function readsConstant(fn: MachineFunction, { memory }: Instruction): boolean {
  if (/\b(volatile|monotonic|acquire|seq_cst)\b|\), \(/.test(memory)) return false;
  if (/^\(dereferenceable invariant load |\) from (constant-pool|jump-table|got)\b/.test(memory)) return true;
  const argument = /\) from %fixed-stack\.(\d+)/.exec(memory)?.[1];
  return (
    argument !== undefined &&
    fn.fields.list("fixedStack").some(({ id, isImmutable }) => id === argument && isImmutable === "true")
  );
}

/** Whether running the instruction again on the same registers gives the same result, and does nothing else. */
export function isRecomputable(fn: MachineFunction, instr: Instruction, opcode: Opcode | undefined): boolean {
  // A label on an instruction can be defined only once.
  if (!opcode || !isPure(instr.opcode, opcode) || instr.annotations.includes("instr-symbol")) return false;
  if (opcode.flags.includes("MayRaiseFPException") && !instr.flags.includes("nofpexcept")) return false;
  if (instr.opcode === "COPY") return isZeroRegister(instr.operands[1]);
  // Code that is free of exceptions also runs under the default rounding mode. No other state is as steady.
  const isSteady = (operand: Operand): boolean =>
    operand.kind !== "physical" ||
    !operand.has(OperandFlag.Implicit) ||
    (operand.name === "frm" && !operand.isDef && instr.flags.includes("nofpexcept"));
  return instr.operands.every(isSteady) && (!opcode.mayLoad || readsConstant(fn, instr));
}
