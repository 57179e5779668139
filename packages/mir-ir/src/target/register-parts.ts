import type { Instruction } from "../ir/instruction.js";
import { type Operand, OperandFlag, type RegisterOperand, VirtualOperand } from "../ir/operand.js";
import { tiedDefOf } from "./queries.js";
import type { RegClass } from "./registers.js";
import type { Target } from "./target.js";

/** An instruction that only brings some low bits to a register. */
export interface BitMove {
  /** The register written. What becomes of its other bits is for {@link RegisterParts.restAfter} to say. */
  readonly destination: RegisterOperand;
  /** The register read, or what all the bits are. */
  readonly source: RegisterOperand | 0 | 1;
  /** How many bits at most. The narrower register may have fewer. */
  readonly bits: number;
}

/**
 * On a machine where instructions write parts of a unit, as `al`, `ah` and `eax` are of `rax`: what those parts are. Each
 * starts at bit 0 or 8, and ends at a power of two. {@link Target.registerBits} gives their widths.
 */
export interface RegisterParts {
  /** The lowest bit of its unit that a physical register names. */
  firstBitOf(name: string): number;
  /** How many bits a value of the class has. Its register's name may have more. */
  valueBits(regClass: RegClass): number;
  /** What the bits of a result's unit that the instruction does not compute hold afterwards. A whole virtual register keeps none. */
  restAfter(instr: Instruction, result: RegisterOperand): "kept" | "zeroed" | "undefined";
  /** What the instruction moves, if that is all that it does apart from destroying flags. It may cross banks. */
  bitMoveOf(instr: Instruction): BitMove | undefined;
}

/**
 * On a machine with {@link Target.registerParts}, makes each write of a part of a virtual register define all of it,
 * as SSA form needs. Where the rest is kept, the old value becomes an input that shares the result's register.
 *
 *     %0.low = SET    =>    undef %0.low = SET implicit %0(tied-def 0)
 */
export function completePartialWrites(target: Target, instr: Instruction): void {
  const { registerParts } = target;
  const { operands } = instr;
  for (let at = 0, count = registerParts ? operands.length : 0; at < count; at++) {
    const result = operands[at];
    if (result.kind !== "virtual" || !result.isDef || !result.subreg || result.has(OperandFlag.Undef)) continue;
    if (keepsRest(target, instr, result)) readOldValue(target, instr, result, at);
    result.set(OperandFlag.Undef, true);
  }
}

function readOldValue(target: Target, instr: Instruction, result: VirtualOperand, resultIndex: number): void {
  const old = new VirtualOperand(result.register, OperandFlag.Implicit);
  const tied = instr.operands.find((_, index) => tiedDefOf(target, instr, index) === resultIndex);
  if (tied?.kind === "virtual") tied.set(OperandFlag.Undef, false);
  else old.tiedTo = resultIndex;
  instr.addOperand(old);
}

/** Whether a definition leaves nothing of its register's old value. */
export function definesWhole(target: Pick<Target, "registerParts">, { subreg, flags }: VirtualOperand): boolean {
  return !subreg || (target.registerParts !== undefined && (flags & OperandFlag.Undef) !== 0);
}

/** Whether the operand writes a part of a lane and keeps the rest, and so needs the old value as a read does. */
export function keepsRest(target: Pick<Target, "registerParts">, instr: Instruction, operand: Operand): boolean {
  return operand.kind === "virtual" && operand.isDef && target.registerParts?.restAfter(instr, operand) === "kept";
}
