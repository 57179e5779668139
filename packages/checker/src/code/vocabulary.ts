import {
  type Instruction,
  isRegister,
  type MachineFunction,
  OperandFlag,
  type PhysicalOperand,
  type Target,
} from "@ssara/mir-ir";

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

/** By {@link StackObject.id}, the position in the frame. */
export function framePositions({ stack }: MachineFunction): Map<number, number> {
  return new Map(stack.map(({ id }, position) => [id, position]));
}

/** What both functions are read by: numbers for signatures, and what the original says of each opcode. */
export class Vocabulary {
  private readonly signatures = new Map<string, number>();
  private readonly implicitOperands = new Map<string, PhysicalOperand[]>();
  private readonly readsHiddenVirtuals = new Set<string>();
  /** By position in the frame: llc closes the gaps in the numbering when it prints a function. */
  private readonly exposedObjects = new Set<number>();

  constructor(
    original: MachineFunction,
    private readonly target: Target,
  ) {
    const positions = framePositions(original);
    original.stack.forEach(({ type }, position) => {
      if (type !== "spill-slot") this.exposedObjects.add(position);
    });
    for (const block of original.blocks) {
      for (let instr = block.first; instr; instr = instr.next) if (!instr.isDebug) this.learn(instr, positions);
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

  /** Whether the opcode takes virtual registers as implicit inputs, which only their position can identify. */
  takesImplicitVirtuals(opcode: string): boolean {
    return this.readsHiddenVirtuals.has(opcode);
  }

  /** Whether more than spills and reloads can reach the stack object. */
  isExposed(position: number | undefined): boolean {
    return position !== undefined && this.exposedObjects.has(position);
  }

  private learn(instr: Instruction, positions: ReadonlyMap<number, number>): void {
    const { opcode, operands } = instr;
    const known = this.implicitOperands.get(opcode);
    const isPresent = ({ name, isDef }: PhysicalOperand): boolean =>
      operands.some((operand) => operand.kind === "physical" && operand.name === name && operand.isDef === isDef);
    if (!known) this.implicitOperands.set(opcode, this.writtenImplicitOperands(instr));
    else if (!known.every(isPresent)) this.implicitOperands.set(opcode, known.filter(isPresent));
    for (const operand of operands) {
      if (operand.kind === "stack" && !this.target.slotAccessOf(instr))
        this.exposedObjects.add(positions.get(operand.id) ?? -1);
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
