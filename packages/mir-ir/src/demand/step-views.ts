import type { Code } from "../ir/code.js";
import type { Instruction } from "../ir/instruction.js";
import type { VirtualOperand } from "../ir/operand.js";
import type { RegClass } from "../target/registers.js";
import { Role, StepFlag, type Steps } from "./steps.js";

/** A virtual operand of a {@link Step}. Its lanes must be in consecutive units that form a register of its class. */
export interface StepOperand {
  /** Its number in the columns. */
  readonly number: number;
  /** The instruction. */
  readonly instr: Instruction;
  /** The operand's position in it. */
  readonly index: number;
  /** The operand. */
  readonly operand: VirtualOperand;
  /** The class of what the operand names: for a subregister, narrower than the register's. */
  readonly regClass: RegClass;
  /** The number of its lowest lane in the {@link LaneTable}. */
  readonly lane: number;
  /** The use or the definition that must be in the same register. */
  tied: StepOperand | undefined;
  /** For a definition: whether it may share no unit with the step's other operands. */
  isEarly: boolean;
  /** For a use: another use that holds the same values, and so needs no units of its own. */
  host: StepOperand | undefined;
  /** For a use with a host: its first lane within the host. */
  offset: number;
}

/**
 * Instructions that no code may come between: one as a rule, or a bundle, a whole-wave or indexed region, or the
 * terminators of a block. PHIs, aliases and debug instructions make no step.
 */
export interface Step {
  /** Its place in the function, counting the blocks in reverse postorder. Each block leaves one number free at its top. */
  readonly number: number;
  /** The first instruction. Every block ends with a step for its terminators, which has none if they are missing. */
  readonly first: Instruction | undefined;
  /** The last instruction. */
  readonly last: Instruction | undefined;
  /** The uses of values from before the step, widest first. */
  readonly uses: readonly StepOperand[];
  /** The definitions. */
  readonly defs: readonly StepOperand[];
  /** Whether the uses only keep their values alive, as a `KILL`'s do, so that any place serves, or none. */
  readonly isLoose: boolean;
  /** Whether it writes the execution mask. */
  readonly changesMask: boolean;
  /** Whether it may switch threads on. */
  readonly wakes: boolean;
  /** Whether it runs on threads that the program switched off. */
  readonly isWholeWave: boolean;
  /** Whether it ends a block that has successors. */
  readonly leavesBlock: boolean;
  /** The lanes of its operands that have more than one, in all banks. */
  readonly tupleLanes: number;
  /** A bound on how far its demand can exceed the number of values in registers before it, in any bank. */
  mostAdded: number;
  /** The values that it reads for the last time, and those that it defines and nothing reads. */
  ends: readonly number[];
  /** The units that physical registers hold while the uses are read. */
  fixedBefore: readonly number[];
  /** The units that physical registers hold when the definitions are written. */
  fixedAfter: readonly number[];
  /** The units of physical early clobbers. No input may lie on them, not even with an undefined lane. */
  fixedEarly: readonly number[];
  /** The units in which no value outlasts it, such as those that a call does not preserve. */
  clobbered: readonly number[];
}

export function viewOf(steps: Steps, code: Code, number: number): Step {
  const { roles, ties, hosts } = steps;
  const base = steps.uses[number];
  const operands: StepOperand[] = [];
  for (let at = base; at < steps.uses[number + 1]; at++) {
    operands.push({
      number: at,
      instr: code.instrAt(steps.owners[at]),
      index: steps.indices[at],
      operand: steps.operandAt(at),
      regClass: steps.classOf(at),
      lane: steps.lanes[at],
      tied: undefined,
      isEarly: (roles[at] & Role.Early) !== 0,
      host: hosts[at] < 0 ? undefined : operands[hosts[at] - base],
      offset: steps.offsets[at],
    });
  }
  for (const each of operands) if (ties[each.number] >= 0) each.tied = operands[ties[each.number] - base];
  const flags = steps.flags[number];
  const { before, after, early, clobbered } = steps.fixed[number];
  const ends: number[] = [];
  for (let at = steps.ends[number]; at < steps.ends[number + 1]; at++) ends.push(steps.ended[at]);
  return {
    number,
    first: steps.firsts[number] < 0 ? undefined : code.instrAt(steps.firsts[number]),
    last: steps.lasts[number] < 0 ? undefined : code.instrAt(steps.lasts[number]),
    uses: operands.slice(0, steps.defs[number] - base),
    defs: operands.slice(steps.defs[number] - base),
    isLoose: (flags & StepFlag.Loose) !== 0,
    changesMask: (flags & StepFlag.ChangesMask) !== 0,
    wakes: (flags & StepFlag.Wakes) !== 0,
    isWholeWave: (flags & StepFlag.WholeWave) !== 0,
    leavesBlock: (flags & StepFlag.LeavesBlock) !== 0,
    tupleLanes: steps.tupleLanes[number],
    mostAdded: steps.mostAdded[number],
    ends,
    fixedBefore: before,
    fixedAfter: after,
    fixedEarly: early,
    clobbered,
  };
}

/** Whether the value is a lane of one of the step's results. */
export function isDefinedBy({ defs }: Step, value: number): boolean {
  for (let at = 0; at < defs.length; at++)
    if (value >= defs[at].lane && value < defs[at].lane + defs[at].regClass.lanes) return true;
  return false;
}
