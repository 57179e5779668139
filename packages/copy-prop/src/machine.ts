import {
  type Block,
  byOpcode,
  type FunctionContext,
  type Instruction,
  type OpcodeInfo,
  type Operand,
  OperandFlag,
  type PhysicalLiveness,
  type PhysicalOperand,
  physicalLiveness,
  type Target,
  tiedDefOf,
} from "@ssara/mir-ir/internal";
import { overlap, type Register, Registers } from "./registers.js";

/** An instruction that only copies one physical register to another. Renaming changes its operands in place. */
export interface Copy {
  readonly instr: Instruction;
  readonly destination: PhysicalOperand;
  readonly source: PhysicalOperand;
  /** It has no operands that only record the liveness of other registers. */
  readonly isPlain: boolean;
  /** It moves only as many bits as values of some class have, which the registers' names may not show. */
  readonly isPartial: boolean;
}

/** The questions about instructions that both walks ask. */
export class Machine {
  readonly target: Target;
  readonly registers: Registers;
  readonly infoOf: (instr: Instruction) => OpcodeInfo | undefined = byOpcode((name) => this.target.opcode(name));
  /** How many changes were made. */
  edits = 0;
  /** What later blocks really read, unless the function's own account of that is trusted. */
  readonly liveness: PhysicalLiveness | undefined;

  constructor(
    readonly context: FunctionContext,
    trustsLiveness: boolean,
  ) {
    this.liveness = trustsLiveness ? undefined : context.get(physicalLiveness);
    this.target = context.target;
    this.registers = new Registers(context);
  }

  /** The copies of a block, in order. */
  copiesIn(block: Block): Copy[] {
    const copies: Copy[] = [];
    for (let instr = block.first; instr; instr = instr.next) {
      const moves = this.target.movesOf(instr);
      const copy =
        moves?.length === 1 && !isInBundle(instr) && this.asCopy(instr, moves[0].destination, moves[0].source);
      if (copy) copies.push(copy);
    }
    return copies;
  }

  private asCopy(instr: Instruction, destination: Operand, source: Operand): Copy | undefined {
    // A move with rules of its own may be there for one of them, as to separate two instructions of a hazard.
    const info = this.infoOf(instr);
    if (info?.isTerminator || info?.hasFixedOperands) return undefined;
    if (destination.kind !== "physical" || source.kind !== "physical") return undefined;
    const to = this.registers.of(destination, instr);
    const from = this.registers.of(source, instr);
    if (to.isReserved || to.units.length !== from.units.length || (from.isMasked && !to.isMasked)) return undefined;
    const isPlain = instr.operands.every((operand) => {
      if (operand === destination || operand === source) return true;
      if (operand.kind !== "physical") return operand.kind !== "virtual";
      return !operand.isDef && this.registers.of(operand, instr).isReserved;
    });
    return { instr, destination, source, isPlain, isPartial: this.target.carriers?.keeps(instr) === false };
  }

  /** Whether no rule beyond the operand's class binds it to its register. */
  isRenamable(instr: Instruction, index: number): boolean {
    const operand = instr.operands[index];
    if (operand.kind !== "physical" || !operand.has(OperandFlag.Renamable) || isInBundle(instr)) return false;
    if (operand.has(OperandFlag.Implicit | OperandFlag.Undef)) return false;
    // As in LLVM, the opcode overrules the flag of a use.
    if (!operand.isDef && (this.infoOf(instr)?.hasFixedOperands ?? true)) return false;
    const register = this.registers.of(operand, instr);
    return instr.operands.every((other, at) => {
      if (other.kind !== "physical") return true;
      const tie = other.isDef ? -1 : tiedDefOf(this.target, instr, at);
      if (tie >= 0 && (at === index || tie === index)) return false;
      // An implicit operand may stand for the tuple that this one indexes into, and would have to change with it.
      return !other.has(OperandFlag.Implicit) || !overlap(register, this.registers.of(other, instr));
    });
  }

  /** Whether the definition is written before the instruction's inputs are read. */
  isEarlyClobber(instr: Instruction, index: number): boolean {
    const operand = instr.operands[index];
    if (operand.kind === "physical" && operand.has(OperandFlag.EarlyClobber)) return true;
    return this.infoOf(instr)?.earlyClobbers.includes(index) ?? false;
  }

  /** Whether an operand that passes the test names a part of the register. */
  names(instr: Instruction, register: Register, test: (operand: PhysicalOperand, index: number) => boolean): boolean {
    return instr.operands.some(
      (operand, index) =>
        operand.kind === "physical" && test(operand, index) && overlap(register, this.registers.of(operand, instr)),
    );
  }

  /** Records one change under the name of its statistic. */
  note(statistic: string): void {
    this.edits++;
    this.context.count(statistic);
  }
}

export function isInBundle(instr: Instruction): boolean {
  return instr.bundled || instr.next?.bundled === true;
}
