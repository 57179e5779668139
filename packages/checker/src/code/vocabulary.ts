import {
  type Instruction,
  isRegister,
  type MachineFunction,
  OperandFlag,
  type PhysicalOperand,
  type Target,
} from "@ssara/mir-ir";
import { Frame } from "./frame.js";
import { unitsSetByUnwinder } from "./landing-pads.js";

/** Whether an implicit definition only tells liveness that the explicit one is part of a larger register. */
export function widensResult(target: Target, instr: Instruction, operand: PhysicalOperand): boolean {
  if (!operand.isDef || !operand.has(OperandFlag.Implicit)) return false;
  const units = target.registerUnits(operand.name) ?? [];
  for (const result of instr.operands) {
    if (result.kind !== "physical" || !result.isDef || result.has(OperandFlag.Implicit)) continue;
    const own = target.registerUnits(result.name) ?? [];
    if (own.length < units.length && units.includes(own[0])) return true;
  }
  return false;
}

/** What both functions are read by: numbers for signatures, and what the original says of each opcode. */
export class Vocabulary {
  /** What the unwinder sets on entering a landing pad. */
  readonly unwinderUnits: readonly number[];
  private readonly signatures = new Map<string, number>();
  private readonly implicitOperands = new Map<string, PhysicalOperand[]>();
  /** By opcode, then by flags and memory operands. */
  private readonly purity = new Map<string, Map<string, boolean>>();
  private readonly readsHiddenVirtuals = new Set<string>();
  /** By position in the frame. */
  private readonly exposedObjects = new Set<number>();

  constructor(
    original: MachineFunction,
    private readonly target: Target,
    /** The size of one location in bits. */
    readonly locationBits: number,
  ) {
    this.unwinderUnits = unitsSetByUnwinder(original, target);
    const frame = new Frame(original);
    original.stack.forEach(({ type }, position) => {
      if (type !== "spill-slot") this.exposedObjects.add(position);
    });
    for (const block of original.blocks) {
      for (let instr = block.first; instr; instr = instr.next) if (!instr.isDebug) this.learn(instr, frame);
    }
  }

  signature(text: string): number {
    let signature = this.signatures.get(text);
    if (signature === undefined) {
      signature = this.signatures.size + 1;
      this.signatures.set(text, signature);
    }
    return signature;
  }

  /**
   * The implicit operands that the machine reads and writes: those that every instruction with the opcode has in the
   * original. Allocators add others for the sake of liveness.
   */
  implicitOperandsOf(instr: Instruction): readonly PhysicalOperand[] {
    return this.implicitOperands.get(instr.opcode) ?? this.writtenImplicitOperands(instr);
  }

  /** Whether the original has the opcode. */
  knows(opcode: string): boolean {
    return this.purity.has(opcode);
  }

  /**
   * Whether the results depend only on the inputs and the mask. The proof tracks every register, so an instruction is
   * pure if one like it in the original is, whatever a target thinks of recomputing from physical ones.
   */
  isPure(instr: Instruction, frame: Frame): boolean {
    // Only its position identifies an implicit virtual register.
    if (this.readsHiddenVirtuals.has(instr.opcode)) return false;
    return this.purity.get(instr.opcode)?.get(instr.flags + frame.rename(instr.memory)) ?? this.isPureToTarget(instr);
  }

  private isPureToTarget(instr: Instruction): boolean {
    return this.target.isReorderable?.(instr) ?? this.target.isRecomputable(instr);
  }

  /** Whether more than spills and reloads can reach the stack object. */
  isExposed(position: number): boolean {
    return this.exposedObjects.has(position);
  }

  private learn(instr: Instruction, frame: Frame): void {
    const { opcode, operands } = instr;
    const purity = this.purity.get(opcode) ?? new Map<string, boolean>();
    const form = instr.flags + frame.rename(instr.memory);
    if (!purity.get(form)) this.purity.set(opcode, purity.set(form, this.isPureToTarget(instr)));
    const known = this.implicitOperands.get(opcode);
    const isPresent = ({ name, isDef }: PhysicalOperand): boolean =>
      operands.some((operand) => operand.kind === "physical" && operand.name === name && operand.isDef === isDef);
    if (!known) this.implicitOperands.set(opcode, this.writtenImplicitOperands(instr));
    else if (!known.every(isPresent)) this.implicitOperands.set(opcode, known.filter(isPresent));
    for (const operand of operands) {
      if (operand.kind === "stack" && !this.target.slotAccessOf(instr))
        this.exposedObjects.add(frame.positionOf(operand.id));
      if (operand.kind === "virtual" && operand.isRead && operand.has(OperandFlag.Implicit)) {
        this.readsHiddenVirtuals.add(opcode);
      }
    }
  }

  private writtenImplicitOperands(instr: Instruction): PhysicalOperand[] {
    return instr.operands.filter(
      (operand): operand is PhysicalOperand =>
        isRegister(operand) &&
        operand.kind === "physical" &&
        operand.has(OperandFlag.Implicit) &&
        !widensResult(this.target, instr, operand),
    );
  }
}
