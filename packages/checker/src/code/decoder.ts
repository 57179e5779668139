import {
  type Block,
  type Instruction,
  isRegister,
  type MachineFunction,
  Op,
  type RegisterOperand,
  type Target,
  type UnfoldedInstruction,
  unwindingCall,
} from "@ssara/mir-ir/internal";
import { includes, indexOf, itemAt, ListBuilder, lengthOf, listOf, repeated, slice, toArray } from "../store/lists.js";
import { Binder } from "./binder.js";
import { Frame } from "./frame.js";
import { Locations, NOWHERE } from "./locations.js";
import type { Machine } from "./machine.js";
import { MoveDecoder } from "./move-decoder.js";
import { PartDecoder } from "./part-decoder.js";
import {
  type BlockCode,
  isExplicit,
  NO_STEP,
  NONE,
  type PhiLane,
  type Step,
  steps,
  TRAIT_OF_EFFECT,
  Trait,
  UNMATCHED,
} from "./step.js";
import { UnnamedWrites } from "./unnamed-writes.js";
import type { Vocabulary, Word } from "./vocabulary.js";

const NO_PHIS: ReadonlyMap<number, PhiLane> = new Map();
const ALWAYS_READABLE = /\bdereferenceable\b|\bfrom (constant-pool|got|jump-table|%(fixed-)?stack\.)/;

/** Where the value that a location has after a step was before it. */
function sourceBefore(location: number, step: Step): number {
  const at = indexOf(steps.writes[step], location);
  if (at < 0) return includes(steps.forgets[step], location) ? NOWHERE : location;
  return steps.has(step, Trait.Move) ? itemAt(steps.reads[step], at) : NOWHERE;
}

/** Turns the instructions of one function into {@link Step}s. */
export class Decoder {
  readonly locations: Locations;
  readonly moves: MoveDecoder;
  readonly binder: Binder;
  private readonly frame: Frame;
  private readonly unnamed: UnnamedWrites;
  /** The restores that instructions imply, each with the steps between it and its instruction. */
  private readonly restores = new Map<Step, readonly Step[]>();
  private readonly parts: PartDecoder | undefined;
  /** The steps of the block in hand. */
  private readonly code = new ListBuilder();

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    private readonly machine: Machine,
    private readonly vocabulary: Vocabulary,
  ) {
    this.locations = new Locations(fn, target, machine);
    this.frame = new Frame(fn);
    this.parts = target.registerParts && new PartDecoder(target, target.registerParts, machine, this.locations);
    this.moves = new MoveDecoder(fn, target, vocabulary, this.locations, this.frame, this.parts);
    this.unnamed = new UnnamedWrites(target, machine, this.locations, vocabulary.unwinderUnits);
    this.binder = new Binder(target, machine, vocabulary, this.locations, this.frame, this.unnamed);
  }

  /** The code of each block, by its index. */
  decode(): BlockCode[] {
    const blocks = this.fn.blocks.map((block) => this.decodeBlock(block));
    this.unnamed.finish();
    for (const [step, earlier] of this.restores)
      steps.savedIn[step] = listOf(
        toArray(steps.savedIn[step]).map((saved) => earlier.reduceRight(sourceBefore, saved)),
      );
    return blocks;
  }

  private decodeBlock(block: Block): BlockCode {
    const { target } = this;
    const unwinding = unwindingCall(target, block);
    const start = block.firstNonPhi();
    let next: Block | undefined = this.fn.blocks.at(block.index + 1);
    let firstTerminator: Instruction | undefined;
    let runs = false;
    for (let instr = block.first; instr; instr = instr.next) {
      runs ||= instr === start;
      if (!runs || instr.isDebug || instr.opcodeId === Op.Bundle) continue;
      if (target.lateLoads?.isAdded(instr) || target.slowResults?.isAdded(instr) || target.effectOrder?.isPin(instr))
        continue;
      const word = this.vocabulary.wordOf(instr);
      const { info } = word;
      if (info?.isTerminator) firstTerminator ??= instr;
      const first = info?.isBarrier && info.isBranch ? instr.operands[0] : undefined;
      if (first?.kind === "block") {
        next = first.block;
        // Whatever follows a jump never runs.
        runs = false;
        continue;
      }
      const step = this.addSteps(instr, word);
      if (step && (instr === unwinding || instr.opcodeId === Op.InlineAsmBranch)) steps.mark(step, Trait.Unwinds);
      if (info?.isBarrier && info.isTerminator) next = undefined;
    }
    const phis = block.first?.isPhi ? this.moves.decodePhis(block) : NO_PHIS;
    return { phis, steps: this.code.finish(), next, firstTerminator };
  }

  /** Adds the steps of an instruction to the block, and gives the main one. */
  private addSteps(instr: Instruction, word: Word): Step {
    const { target, code } = this;
    const restored = target.mask?.restoredAtBlockStart?.(instr);
    if (restored) this.restoreAtStart(instr, restored);
    const step = this.unfoldReload(instr) || this.decodePlainly(instr, word);
    if (!step) return NO_STEP;
    code.push(step);
    if (target.mask?.writesIdleThreads(instr)) steps.mark(step, Trait.WritesIdleThreads);
    const completion = !steps.has(step, Trait.Move) && this.parts?.completionOf(step);
    if (completion) code.push(completion);
    return step;
  }

  /** Adds the step of the reload that is folded into an instruction, and gives the step of the rest. */
  private unfoldReload(instr: Instruction): Step {
    const parts = this.target.unfoldReload?.(instr);
    const reload = parts && this.moves.decodeTransfer(parts[0]);
    const user = parts && reload && this.decodeInstruction(parts[1], this.vocabulary.wordOf(parts[1]), false);
    if (!reload || !user) return NO_STEP;
    steps.setInstr(reload, instr);
    steps.setInstr(user, instr);
    this.code.push(reload);
    return user;
  }

  /**
   * The step of an instruction in its plainest form, with a stand-in for each spill slot or constant that it names in
   * place of a register. Adds the steps that must come before that.
   */
  private decodePlainly(written: Instruction, word: Word): Step {
    const { target, parts } = this;
    const instr = parts?.takeKeptPart(written, this.code) ?? written;
    const unfolded = this.unfold(instr);
    const plain = target.plainFormOf?.(unfolded?.instr ?? instr);
    const form = plain ?? unfolded?.instr;
    if (!form) return this.decodeInstruction(instr, word, false);
    // Messages name the block and the line.
    form.block = instr.block;
    form.line = instr.line;
    // This step does nothing but stand for the instruction as it is written, which the rules for operands bind.
    const rules = steps.add(Trait.Move, instr);
    for (const operand of instr.operands)
      if (isRegister(operand) && isExplicit(operand)) steps.addOperand(rules, operand);
    if (plain && parts) steps.alsoForget(rules, parts.destroyedBy(instr, plain));
    this.code.push(rules);
    if (unfolded?.constant) this.loadConstant(instr, unfolded.constant);
    const step = this.decodeInstruction(form, this.vocabulary.wordOf(form), plain !== undefined);
    if (step && (plain || unfolded?.constant)) steps.mark(step, Trait.Derived);
    return step;
  }

  private unfold(instr: Instruction): UnfoldedInstruction | undefined {
    const unfolded = this.target.slotOperands?.unfold(instr);
    if (!unfolded) return undefined;
    for (const { slot } of unfolded.slots.values())
      if (this.vocabulary.isExposed(this.frame.positionOf(slot))) return undefined;
    for (const [operand, { slot, bits }] of unfolded.slots) this.locations.addStandIn(operand, slot, bits);
    return unfolded;
  }

  /** All loads from one constant address agree on the bits that they share. Bits that are not read equal anything. */
  private loadConstant(instr: Instruction, constant: NonNullable<UnfoldedInstruction["constant"]>): void {
    const all = this.locations.addTemporary(constant.operand, constant.registerBits);
    const count = this.machine.countIn(constant.bits);
    const { fill, address } = constant;
    const signature = fill === undefined ? this.vocabulary.signatures.named("a constant") : 0;
    const load = steps.add(Trait.Derived | (fill === undefined ? Trait.Compute : Trait.Move), instr, signature);
    if (fill === undefined) this.binder.bind(load, address, NONE);
    else steps.reads[load] = repeated(this.machine.zero + fill, count);
    steps.writes[load] = slice(all, 0, count);
    this.code.push(load);
    if (count >= lengthOf(all)) return;
    const rest = steps.add(Trait.Compute, instr, UNMATCHED);
    steps.writes[rest] = slice(all, count);
    this.code.push(rest);
  }

  private restoreAtStart(instr: Instruction, saved: RegisterOperand): void {
    const earlier = toArray(this.code.finish());
    const signature = this.vocabulary.signatures.named("restore at the start");
    const step = steps.add(Trait.Effect | Trait.Restores | Trait.Implied, instr, signature);
    steps.writes[step] = this.machine.mask;
    steps.savedIn[step] = this.locations.readsOf(saved, instr);
    this.restores.set(step, earlier);
    for (const each of [step, ...earlier]) this.code.push(each);
  }

  /** @param isPlainForm Whether its implicit operands count as they are, whatever others of its opcode have. */
  private decodeInstruction(instr: Instruction, word: Word, isPlainForm: boolean): Step {
    const { moves } = this;
    const { opcodeId } = instr;
    if (opcodeId === Op.Kill || opcodeId === Op.ImplicitDef) return moves.decodeUndefinition(instr);
    if (opcodeId === Op.RegSequence || opcodeId === Op.InsertSubreg || opcodeId === Op.SubregToReg)
      return this.parts?.decodeMove(instr) || moves.decodeTuple(instr);
    const maskEffect = this.target.mask?.effectOf(instr);
    if (!maskEffect) {
      const copy = opcodeId === Op.ExtractSubreg ? moves.decodeExtraction(instr) : moves.decodeCopy(instr, word);
      if (copy) return copy;
      const isPure = this.vocabulary.isPure(instr, word, this.frame);
      const transfer = isPure && !word.info?.mayLoad ? NO_STEP : moves.decodeTransfer(instr);
      if (transfer) return transfer;
      if (isPure || (opcodeId === Op.Copy && this.changesWidth(instr)))
        return this.decodeComputation(instr, word, isPlainForm);
    }
    const traits = maskEffect ? Trait.Effect | TRAIT_OF_EFFECT[maskEffect] : Trait.Effect;
    return this.binder.bind(steps.add(traits, instr, word.signature), instr.operands, undefined);
  }

  /** A copy into a vector register of another size is no move, but it has no effect either. */
  private changesWidth(instr: Instruction): boolean {
    const { locations } = this;
    const [destination, source] = instr.operands;
    if (!source || !isRegister(destination) || !isRegister(source)) return false;
    const written = locations.of(destination, instr);
    return lengthOf(written) !== locations.widthOf(source, instr) && locations.areMasked(written);
  }

  private decodeComputation(instr: Instruction, word: Word, isPlainForm: boolean): Step {
    const { vocabulary } = this;
    const implicit = (isPlainForm ? undefined : word.implicit) ?? vocabulary.writtenImplicitOperands(instr);
    const step = this.binder.bind(steps.add(Trait.Compute, instr, word.signature), instr.operands, implicit);
    if (!word.info?.mayLoad) return step;
    if (!ALWAYS_READABLE.test(instr.memory)) steps.mark(step, Trait.MayFault);
    const window = this.target.loadWindowOf?.(instr);
    if (window) {
      const unitBits = this.locations.bankOf(steps.operandsOf(step)[0])?.unitBits ?? 0;
      steps.signature[step] = vocabulary.signatures.named(`window of ${window[0]}`);
      steps.firstResult[step] = (window[1] * unitBits) / this.machine.bits;
    }
    return step;
  }
}
