import {
  type Instruction,
  type MachineFunction,
  type OpcodeInfo,
  type Operand,
  OperandFlag,
  type PhysicalOperand,
  type Target,
} from "@ssara/mir-ir";
import { Frame } from "./frame.js";
import { unitsSetByUnwinder } from "./landing-pads.js";
import { EMPTY_SIGNATURE, Signatures } from "./signatures.js";

/** Whether an implicit definition only tells liveness of another register that overlaps the explicit one. */
export function widensResult(target: Target, instr: Instruction, operand: PhysicalOperand): boolean {
  if (!operand.isDef || !operand.has(OperandFlag.Implicit)) return false;
  const units = target.registerUnits(operand.name) ?? [];
  for (const result of instr.operands) {
    if (result.kind !== "physical" || !result.isDef || result.has(OperandFlag.Implicit)) continue;
    const own = target.registerUnits(result.name) ?? [];
    if ((own.length < units.length || target.registerParts) && units.includes(own[0])) return true;
  }
  return false;
}

/** What the target and the original say of an opcode. */
export interface Word {
  readonly info: OpcodeInfo | undefined;
  readonly signature: number;
  /**
   * The implicit operands that the machine reads and writes: those that every instruction with the opcode has in the
   * original, if it has any such instruction. Allocators add others for the sake of liveness.
   */
  implicit: readonly PhysicalOperand[] | undefined;
  /** By flags and memory operands. */
  readonly purity: Map<string, boolean>;
  /** By operand index, the registers that were found to be in the class that it demands. */
  readonly fitting: (Set<string> | undefined)[];
  /** Only its position identifies an implicit virtual register. */
  readsHiddenVirtuals: boolean;
}

/** What both functions are read by: numbers for signatures, and what the original says of each opcode. */
export class Vocabulary {
  readonly signatures: Signatures = new Signatures();
  /** What the unwinder sets on entering a landing pad. */
  readonly unwinderUnits: readonly number[];
  private readonly words = new Map<string, Word>();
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

  wordOf(opcode: string): Word {
    let word = this.words.get(opcode);
    if (!word) {
      const signature = this.signatures.extend(EMPTY_SIGNATURE, opcode);
      const info = this.target.opcode(opcode);
      word = { info, signature, implicit: undefined, purity: new Map(), fitting: [], readsHiddenVirtuals: false };
      this.words.set(opcode, word);
    }
    return word;
  }

  /**
   * Whether the results depend only on the inputs and the mask. The proof tracks every register, so an instruction is
   * pure if one like it in the original is, whatever a target thinks of recomputing from physical ones.
   */
  isPure(instr: Instruction, word: Word, frame: Frame): boolean {
    return !word.readsHiddenVirtuals && (word.purity.get(formOf(instr, frame)) ?? this.isPureToTarget(instr));
  }

  /** Whether more than spills and reloads can reach the stack object. */
  isExposed(position: number): boolean {
    return this.exposedObjects.has(position);
  }

  writtenImplicitOperands(instr: Instruction): PhysicalOperand[] {
    return instr.operands.filter(
      (operand): operand is PhysicalOperand =>
        operand.kind === "physical" && operand.has(OperandFlag.Implicit) && !widensResult(this.target, instr, operand),
    );
  }

  private isPureToTarget(instr: Instruction): boolean {
    return this.target.isReorderable?.(instr) ?? this.target.isRecomputable(instr);
  }

  private learn(instr: Instruction, frame: Frame): void {
    const { operands } = instr;
    const word = this.wordOf(instr.opcode);
    const form = formOf(instr, frame);
    if (!word.purity.get(form)) word.purity.set(form, this.isPureToTarget(instr));
    const known = word.implicit ?? this.writtenImplicitOperands(instr);
    let inOrder = 0;
    for (let at = 0, count = operands.length; at < count; at++) {
      const operand = operands[at];
      const { kind } = operand;
      if (kind === "virtual") {
        if (operand.flags & OperandFlag.Implicit && operand.isRead && !this.target.registerParts)
          word.readsHiddenVirtuals = true;
      } else if (kind === "physical") {
        if (inOrder < known.length && isSame(operand, known[inOrder])) inOrder++;
      } else if (kind === "stack" && !this.target.slotAccessOf(instr))
        this.exposedObjects.add(frame.positionOf(operand.id));
    }
    word.implicit =
      inOrder === known.length ? known : known.filter((each) => operands.some((own) => isSame(own, each)));
  }
}

function formOf({ flags, memory }: Instruction, frame: Frame): string {
  return memory === "" ? flags : flags + frame.rename(memory);
}

/** Whether both read, or both write, one physical register. */
export function isSame(operand: Operand, { name, flags }: PhysicalOperand): boolean {
  return operand.kind === "physical" && operand.name === name && ((operand.flags ^ flags) & OperandFlag.Def) === 0;
}
