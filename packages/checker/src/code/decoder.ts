import {
  type Block,
  type Instruction,
  isRegister,
  type MachineFunction,
  type RegisterOperand,
  type Target,
  unwindingCall,
} from "@ssara/mir-ir";
import { Frame } from "./frame.js";
import { isUnwinderEntry } from "./landing-pads.js";
import { Locations, NOWHERE } from "./locations.js";
import { MoveDecoder } from "./move-decoder.js";
import { type BlockCode, isExplicit, NONE, type PhiLane, Step } from "./step.js";
import { type Vocabulary, widensResult } from "./vocabulary.js";

const NO_PHIS: ReadonlyMap<number, PhiLane> = new Map();
const TUPLE_OPCODES = new Set(["REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG"]);

/** Turns the instructions of one function into {@link Step}s. */
export class Decoder {
  readonly locations: Locations;
  readonly moves: MoveDecoder;
  private readonly frame: Frame;
  private readonly clobbers = new Map<readonly number[], { kept: number[]; lost: number[] }>();

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    private readonly vocabulary: Vocabulary,
  ) {
    this.locations = new Locations(fn, target, vocabulary.locationBits);
    this.frame = new Frame(fn);
    this.moves = new MoveDecoder(fn, target, vocabulary, this.locations, this.frame);
  }

  decode(block: Block): BlockCode {
    const steps: Step[] = [];
    let next: Block | undefined = this.fn.blocks[block.index + 1];
    const unwinding = unwindingCall(this.target, block);
    let hasEnded = false;
    for (let instr = block.firstNonPhi(); instr; instr = instr.next) {
      if (instr.isDebug || instr.opcode === "BUNDLE" || this.target.lateLoads?.isAdded(instr)) continue;
      const info = this.target.opcode(instr.opcode);
      const [first] = instr.operands;
      if (info?.isBarrier && info.isBranch && first?.kind === "block" && !hasEnded) {
        next = first.block;
        hasEnded = true;
        continue;
      }
      const restored = this.target.mask?.restoredAtBlockStart?.(instr);
      if (restored && !hasEnded) steps.unshift(this.restoreAtStart(instr, restored, steps));
      const step = this.unfoldReload(instr, hasEnded ? [] : steps) ?? this.decodeInstruction(this.unfoldSlots(instr));
      if (step && instr === unwinding) step.unwinds = true;
      // Whatever follows a jump never runs.
      if (step && !hasEnded) steps.push(step);
      if (info?.isBarrier && info.isTerminator && !hasEnded) next = undefined;
    }
    return { phis: block.first?.isPhi ? this.moves.decodePhis(block) : NO_PHIS, steps, next };
  }

  /** Gives a step that is not a move the reads and writes of these operands. */
  bind(step: Step, operands: readonly RegisterOperand[]): Step {
    const { locations } = this;
    const { instr } = step;
    const inputs: RegisterOperand[] = [];
    const outputs: RegisterOperand[] = [];
    const reads: number[] = [];
    const writes: number[] = [];
    step.forgets = NONE;
    for (const operand of operands) {
      const own = locations.of(operand, instr);
      step.isMasked ||= locations.isMasked(own[0]);
      (operand.isDef ? outputs : inputs).push(operand);
      if (operand.isDef) step.alsoForget(locations.lostBy(operand, instr));
      for (const location of own) {
        if (operand.isDef) writes.push(location);
        else reads.push(operand.isRead ? location : NOWHERE);
      }
    }
    const clobbered = step.kind === "effect" ? this.target.clobberedUnits(instr) : NONE;
    if (clobbered.length > 0) {
      // What a callee leaves in a reserved register is part of the program's state.
      const { kept, lost } = this.clobbersOf(clobbered);
      step.alsoForget(lost);
      for (const location of kept) writes.push(location);
    }
    if (isUnwinderEntry(instr)) writes.push(...locations.ofUnits(this.vocabulary.unwinderUnits));
    step.inputs = inputs;
    step.outputs = outputs;
    step.reads = reads;
    step.writes = writes;
    return step;
  }

  /** The register operands of an effect that the machine reads or writes. */
  operandsOf(instr: Instruction): RegisterOperand[] {
    return instr.operands.filter(
      (operand): operand is RegisterOperand =>
        operand.kind === "virtual" || (operand.kind === "physical" && !widensResult(this.target, instr, operand)),
    );
  }

  /** The other ways to write a step's instruction that have this signature. */
  variantsOf(step: Step, signature: number): readonly Instruction[] {
    if (step.restores || step.signature <= 0) return NONE;
    return this.target.variantsOf?.(step.instr).filter((variant) => this.signatureOf(variant) === signature) ?? NONE;
  }

  /** Adds the step of the reload that is folded into an instruction, and gives the step of the rest. */
  private unfoldReload(instr: Instruction, steps: Step[]): Step | undefined {
    const parts = this.target.unfoldReload?.(instr);
    const reload = parts && this.moves.decode(parts[0]);
    const user = reload && this.decodeInstruction(parts[1]);
    if (!user) return undefined;
    reload.instr = user.instr = instr;
    steps.push(reload);
    return user;
  }

  /** The instruction with a stand-in for each spill slot that it names in place of a register. */
  private unfoldSlots(instr: Instruction): Instruction {
    const unfolded = this.target.slotOperands?.unfold(instr);
    if (!unfolded) return instr;
    for (const { slot } of unfolded.slots.values())
      if (this.vocabulary.isExposed(this.frame.positionOf(slot))) return instr;
    for (const [operand, { slot, bits }] of unfolded.slots) this.locations.addStandIn(operand, slot, bits);
    // Messages name the block.
    unfolded.instr.block = instr.block;
    return unfolded.instr;
  }

  private restoreAtStart(instr: Instruction, saved: RegisterOperand, earlier: readonly Step[]): Step {
    const step = new Step("effect", instr);
    step.signature = this.vocabulary.signature("restore");
    step.maskEffect = "restore";
    step.writes = this.locations.mask;
    step.restores = this.locations.readsOf(saved, instr).map((location) =>
      earlier.reduceRight((own, { kind, reads, writes, forgets }) => {
        if (!writes.includes(own)) return forgets.includes(own) ? NOWHERE : own;
        return kind === "move" ? reads[writes.indexOf(own)] : NOWHERE;
      }, location),
    );
    return step;
  }

  private decodeInstruction(instr: Instruction): Step | undefined {
    const { target, vocabulary } = this;
    if (instr.opcode === "KILL" || instr.opcode === "IMPLICIT_DEF") return this.moves.decodeUndefinition(instr);
    if (TUPLE_OPCODES.has(instr.opcode)) return this.moves.decodeTuple(instr);
    const maskEffect = target.mask?.effectOf(instr);
    if (!maskEffect) {
      const move = this.moves.decode(instr);
      if (move) return move;
      if (vocabulary.isPure(instr, this.frame) || this.changesWidth(instr)) return this.decodeComputation(instr);
    }
    const step = this.bind(new Step("effect", instr), this.operandsOf(instr));
    step.maskEffect = maskEffect;
    step.signature = this.signatureOf(instr);
    return step;
  }

  /** A copy into a vector register of another size is no move, but it has no effect either. */
  private changesWidth(instr: Instruction): boolean {
    const [destination, source] = instr.operands;
    if (instr.opcode !== "COPY" || !source || !isRegister(destination) || !isRegister(source)) return false;
    const [written, read] = [this.locations.of(destination, instr), this.locations.of(source, instr)];
    return written.length !== read.length && this.locations.isMasked(written[0]);
  }

  private decodeComputation(instr: Instruction): Step {
    const step = new Step("compute", instr);
    const operands: RegisterOperand[] = [];
    for (const operand of instr.operands) if (isRegister(operand) && isExplicit(operand)) operands.push(operand);
    for (const operand of this.vocabulary.implicitOperandsOf(instr)) {
      // The mask only says which threads get the result.
      if (!operand.isDef && this.locations.mask.includes(this.locations.of(operand, instr)[0])) step.isMasked = true;
      else operands.push(operand);
    }
    const window = this.target.loadWindowOf?.(instr);
    step.signature = window ? this.vocabulary.signature(window[0]) : this.signatureOf(instr);
    if (window)
      step.firstResult = (window[1] * (this.locations.bankOf(operands[0])?.unitBits ?? 0)) / this.locations.bits;
    return this.bind(step, operands);
  }

  private signatureOf(instr: Instruction): number {
    let text = instr.opcode;
    for (const operand of instr.operands) {
      if (operand.kind === "immediate") text += `,${operand.value}`;
      // llc numbers metadata anew each time that it prints a module.
      else if (operand.kind === "text")
        text += operand.text.startsWith("!") ? ",!" : `,"${this.frame.rename(operand.text)}`;
      else if (operand.kind === "stack") text += `,${this.frame.nameOf(operand.id)}`;
      else if (operand.kind === "block") text += ",b";
      else if (isExplicit(operand)) text += `,${operand.isDef ? "d" : "u"}${this.locations.of(operand, instr).length}`;
    }
    return this.vocabulary.signature(text);
  }

  private clobbersOf(units: readonly number[]): { kept: number[]; lost: number[] } {
    let clobbers = this.clobbers.get(units);
    if (!clobbers) {
      const all = this.locations.ofUnits(units);
      const isKept = (location: number): boolean =>
        this.locations.isGuarded(location) && !this.locations.isMasked(location);
      clobbers = { kept: all.filter(isKept), lost: all.filter((location) => !isKept(location)) };
      this.clobbers.set(units, clobbers);
    }
    return clobbers;
  }
}
