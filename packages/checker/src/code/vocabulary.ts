import {
  type Instruction,
  type MachineFunction,
  OPCODE_NAMES,
  type OpcodeInfo,
  type Operand,
  OperandFlag,
  type PhysicalOperand,
  type Target,
} from "@ssara/mir-ir/internal";
import { PairMap } from "../store/pair-map.js";
import { Frame } from "./frame.js";
import { unitsSetByUnwinder } from "./landing-pads.js";
import { Signatures } from "./signatures.js";

/** Whether an implicit definition only tells liveness of another register that overlaps the explicit one. */
export function widensResult(target: Target, { operands }: Instruction, operand: PhysicalOperand): boolean {
  if (!operand.isDef || !operand.has(OperandFlag.Implicit)) return false;
  for (let at = 0; at < operands.length; at++) {
    const result = operands[at];
    if (result.kind !== "physical" || !result.isDef || result.has(OperandFlag.Implicit)) continue;
    const units = target.registerUnits(operand.name);
    const own = target.registerUnits(result.name);
    if (units && own && (own.length < units.length || target.registerParts) && units.includes(own[0])) return true;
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
  /** Whether some instruction of the original with the opcode is pure. */
  mayBePure: boolean;
  /** Only its position identifies an implicit virtual register. */
  readsHiddenVirtuals: boolean;
  /** An instruction in no block, with which to ask the target about other operands. */
  probe: Instruction | undefined;
}

/** What both functions are read by: numbers for signatures, and what the original says of each opcode. */
export class Vocabulary {
  readonly signatures: Signatures = new Signatures();
  /** What the unwinder sets on entering a landing pad. */
  readonly unwinderUnits: readonly number[];
  private readonly words = OPCODE_NAMES.facts((name) => this.newWord(name));
  /** The forms of the original's pure instructions, and once they are needed, of all: by opcode, then flags and memory operands. */
  private readonly pureForms = new PairMap();
  private allForms: PairMap | undefined = undefined;
  private readonly frame: Frame;
  /** By position in the frame. */
  private readonly exposedObjects = new Set<number>();

  constructor(
    private readonly original: MachineFunction,
    private readonly target: Target,
  ) {
    this.unwinderUnits = unitsSetByUnwinder(original, target);
    this.frame = new Frame(original);
    original.stack.forEach(({ type }, position) => {
      if (type !== "spill-slot") this.exposedObjects.add(position);
    });
    for (const block of original.blocks) {
      for (let instr = block.first; instr; instr = instr.next) if (!instr.isDebug) this.learn(instr);
    }
  }

  wordOf(instr: Instruction): Word {
    return this.words(instr.opcodeId);
  }

  /**
   * Whether the results depend only on the inputs and the mask. The proof tracks every register, so an instruction is
   * pure if one like it in the original is, whatever a target thinks of recomputing from physical ones.
   */
  isPure(instr: Instruction, word: Word, frame: Frame): boolean {
    if (word.readsHiddenVirtuals) return false;
    if (this.hasPureForm(instr, word, frame)) return true;
    if (!this.isPureToTarget(instr)) return false;
    if (!word.implicit) return true;
    this.allForms ??= this.findAllForms();
    return !this.allForms.get(word.signature, this.formOf(instr, frame));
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

  private newWord(opcode: string): Word {
    const signature = this.signatures.named(opcode);
    const info = this.target.opcode(opcode);
    return { info, signature, implicit: undefined, mayBePure: false, readsHiddenVirtuals: false, probe: undefined };
  }

  private isPureToTarget(instr: Instruction): boolean {
    return this.target.isReorderable?.(instr) ?? this.target.isRecomputable(instr);
  }

  private formOf({ flags, memory }: Instruction, frame: Frame): number {
    if (memory !== "") return this.signatures.numberOf(flags + frame.rename(memory));
    return flags === "" ? 0 : this.signatures.numberOf(flags);
  }

  private hasPureForm(instr: Instruction, word: Word, frame: Frame): boolean {
    return word.mayBePure && this.pureForms.get(word.signature, this.formOf(instr, frame)) > 0;
  }

  private findAllForms(): PairMap {
    const forms = new PairMap();
    for (const block of this.original.blocks) {
      for (let instr = block.first; instr; instr = instr.next)
        forms.set(this.wordOf(instr).signature, this.formOf(instr, this.frame), 1);
    }
    return forms;
  }

  private learn(instr: Instruction): void {
    const { operands } = instr;
    const word = this.wordOf(instr);
    if (!this.hasPureForm(instr, word, this.frame) && this.isPureToTarget(instr)) {
      word.mayBePure = true;
      this.pureForms.set(word.signature, this.formOf(instr, this.frame), 1);
    }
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
        this.exposedObjects.add(this.frame.positionOf(operand.id));
    }
    word.implicit = inOrder === known.length ? known : alsoAmong(known, operands);
  }
}

function alsoAmong(known: readonly PhysicalOperand[], operands: readonly Operand[]): PhysicalOperand[] {
  return known.filter((each) => operands.some((own) => isSame(own, each)));
}

/** Whether both read, or both write, one physical register. */
export function isSame(operand: Operand, { nameId, flags }: PhysicalOperand): boolean {
  return operand.kind === "physical" && operand.nameId === nameId && ((operand.flags ^ flags) & OperandFlag.Def) === 0;
}
