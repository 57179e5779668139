import {
  type Block,
  FunctionError,
  Instruction,
  isRegister,
  type MachineFunction,
  type Move,
  type Operand,
  OperandFlag,
  type RegisterOperand,
  type SlotAccess,
  type Target,
  type ThreadAccess,
} from "@ssara/mir-ir";
import { spoiledReads } from "./early-clobbers.js";
import { Frame } from "./frame.js";
import { Locations, NOWHERE } from "./locations.js";
import { type BlockCode, NONE, type PhiLane, Step } from "./step.js";
import { type Vocabulary, widensResult } from "./vocabulary.js";

const NO_PHIS: ReadonlyMap<number, PhiLane> = new Map();
const TUPLE_OPCODES = new Set(["REG_SEQUENCE", "INSERT_SUBREG", "SUBREG_TO_REG"]);

export function isExplicit(operand: Operand): boolean {
  return !isRegister(operand) || !operand.has(OperandFlag.Implicit);
}

/** Turns the instructions of one function into {@link Step}s. */
export class Decoder {
  readonly locations: Locations;
  private readonly frame: Frame;
  private readonly clobbers = new Map<readonly number[], { kept: number[]; lost: number[] }>();

  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    private readonly vocabulary: Vocabulary,
  ) {
    this.locations = new Locations(fn, target, vocabulary.locationBits);
    this.frame = new Frame(fn);
  }

  decode(block: Block): BlockCode {
    const steps: Step[] = [];
    let next: Block | undefined = this.fn.blocks[block.index + 1];
    let hasEnded = false;
    for (let instr = block.firstNonPhi(); instr; instr = instr.next) {
      if (instr.isDebug || instr.opcode === "BUNDLE") continue;
      const info = this.target.opcode(instr.opcode);
      const [first] = instr.operands;
      if (info?.isBarrier && info.isBranch && first?.kind === "block" && !hasEnded) {
        next = first.block;
        hasEnded = true;
        continue;
      }
      const restored = this.target.mask?.restoredAtBlockStart?.(instr);
      if (restored && !hasEnded) steps.unshift(this.restoreAtStart(instr, restored, steps));
      const step = this.decodeInstruction(instr);
      // Whatever follows a jump never runs.
      if (step && !hasEnded) steps.push(step);
      if (info?.isBarrier && info.isTerminator && !hasEnded) next = undefined;
    }
    return { phis: block.first?.isPhi ? this.decodePhis(block) : NO_PHIS, steps, next };
  }

  /**
   * Gives a step that is not a move the reads and writes of these operands.
   *
   * @param model The original of an effect, whose ties and early clobbers bind too.
   */
  bind(step: Step, operands: readonly RegisterOperand[], model: Instruction = step.instr): Step {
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
      if (operand.isDef) this.forgetOtherLanes(step, operand);
      for (const location of own) {
        if (operand.isDef) writes.push(location);
        else reads.push(operand.isRead ? location : NOWHERE);
      }
    }
    const clobbered = step.kind === "effect" ? this.target.clobberedUnits(instr) : NONE;
    if (clobbered.length > 0) {
      // What a callee leaves in a reserved register is part of the program's state.
      const { kept, lost } = this.clobbersOf(clobbered);
      step.forgets = step.forgets.length === 0 ? lost : [...step.forgets, ...lost];
      for (const location of kept) writes.push(location);
    }
    step.inputs = inputs;
    step.outputs = outputs;
    step.reads = reads;
    step.writes = writes;
    step.spoiled = spoiledReads(step, model, this.target, locations);
    return step;
  }

  /** The register operands of an effect that the machine reads or writes. */
  operandsOf(instr: Instruction): RegisterOperand[] {
    return instr.operands.filter(
      (operand): operand is RegisterOperand =>
        operand.kind === "virtual" || (operand.kind === "physical" && !widensResult(this.target, instr, operand)),
    );
  }

  moves(instr: Instruction, moves: readonly Move[]): Step | undefined {
    const { locations } = this;
    const step = new Step("move", instr);
    for (const { destination, source } of moves) {
      const to = locations.of(destination, instr);
      const from = locations.of(source, instr);
      if (to.length !== from.length || (locations.isMasked(from[0]) && !locations.isMasked(to[0]))) return undefined;
      this.forgetOtherLanes(step, destination);
      step.writes = step.writes.length === 0 ? to : [...step.writes, ...to];
      step.reads = step.reads.concat(this.readsOf(source, instr));
    }
    step.inputs = moves.map(({ source }) => source);
    step.outputs = moves.map(({ destination }) => destination);
    return step;
  }

  private restoreAtStart(instr: Instruction, saved: RegisterOperand, earlier: readonly Step[]): Step {
    const step = new Step("effect", instr);
    step.signature = this.vocabulary.signature("restore");
    step.maskEffect = "restore";
    step.writes = this.locations.mask;
    step.restores = this.readsOf(saved, instr).map((location) =>
      earlier.reduceRight((own, { kind, reads, writes, forgets }) => {
        if (!writes.includes(own)) return forgets.includes(own) ? NOWHERE : own;
        return kind === "move" ? reads[writes.indexOf(own)] : NOWHERE;
      }, location),
    );
    return step;
  }

  private decodeInstruction(instr: Instruction): Step | undefined {
    const { target, vocabulary } = this;
    if (instr.opcode === "KILL" || instr.opcode === "IMPLICIT_DEF") return this.decodeUndefinition(instr);
    if (TUPLE_OPCODES.has(instr.opcode)) return this.decodeTuple(instr);
    const maskEffect = target.mask?.effectOf(instr);
    if (!maskEffect) {
      const moves = target.movesOf(instr) ?? this.movesWithoutNotes(instr);
      const move = moves ? this.moves(instr, moves) : (this.decodeSlotAccess(instr) ?? this.decodeThreadAccess(instr));
      if (move) return move;
      if (vocabulary.isPure(instr, this.frame)) return this.decodeComputation(instr);
    }
    const step = this.bind(new Step("effect", instr), this.operandsOf(instr));
    step.maskEffect = maskEffect;
    step.signature = this.signatureOf(instr);
    return step;
  }

  /** LLVM hangs implicit definitions on a move to keep its place, or to make undefined lanes live. They write nothing. */
  private movesWithoutNotes(instr: Instruction): readonly Move[] | undefined {
    const isNote = (operand: Operand): boolean => operand.kind === "physical" && operand.isDef && !isExplicit(operand);
    if (!instr.operands.some(isNote)) return undefined;
    const operands = instr.operands.filter((operand) => !isNote(operand));
    return this.target.movesOf(new Instruction(instr.opcode, operands));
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

  private decodeSlotAccess(instr: Instruction): Step | undefined {
    const access = this.target.slotAccessOf(instr);
    if (!access || this.vocabulary.isExposed(this.frame.positionOf(access.slot))) return undefined;
    return this.transfer(instr, access, this.locations.ofSlot(access, instr));
  }

  private transfer(instr: Instruction, access: SlotAccess | ThreadAccess, slot: readonly number[]): Step {
    const step = new Step("move", instr);
    if (access.kind === "spill") {
      step.inputs = [access.register];
      step.reads = this.readsOf(access.register, instr);
      step.writes = slot;
    } else {
      step.outputs = [access.register];
      step.reads = slot;
      step.writes = this.locations.of(access.register, instr);
      this.forgetOtherLanes(step, access.register);
    }
    return step;
  }

  /** Where the original has such accesses, their registers are the program's own, and they are matched as effects. */
  private decodeThreadAccess(instr: Instruction): Step | undefined {
    const access = this.target.mask?.threadAccessOf?.(instr);
    if (!access || this.vocabulary.knows(instr.opcode)) return undefined;
    const step = this.transfer(instr, access, this.locations.ofThread(access, instr));
    if (access.kind === "spill") {
      const holder = this.locations.of(access.holder, instr);
      step.writes = [...step.writes, ...holder];
      step.reads = [...step.reads, ...holder.map(() => NOWHERE)];
    }
    return step;
  }

  /** A `KILL` becomes no code, so a physical register keeps what it held. */
  private decodeUndefinition(instr: Instruction): Step | undefined {
    const [result] = instr.operands;
    if (!result || !isRegister(result) || !result.isDef) return undefined;
    if (instr.opcode === "KILL" && result.kind === "physical") return undefined;
    const step = new Step("move", instr);
    step.forgets = this.locations.of(result, instr);
    this.forgetOtherLanes(step, result);
    return step;
  }

  private decodeTuple(instr: Instruction): Step {
    const { locations } = this;
    const [result, base] = instr.operands;
    const refuse = (): never => {
      throw new FunctionError(this.fn, `the operands of this ${instr.opcode} do not fit together`, instr);
    };
    if (result?.kind !== "virtual") return refuse();
    const step = new Step("move", instr);
    const writes = locations.of(result, instr);
    const isInsertion = instr.opcode === "INSERT_SUBREG" && base && isRegister(base);
    const reads = isInsertion ? [...this.readsOf(base, instr)] : writes.map(() => NOWHERE);
    const operands = instr.operands.filter(isExplicit);
    for (let at = instr.opcode === "REG_SEQUENCE" ? 1 : 2; at < operands.length; at += 2) {
      const [part, index] = [operands[at], operands[at + 1]];
      const to = index?.kind === "text" ? locations.ofIndex(result.register, index.text) : undefined;
      if (!to || !isRegister(part)) return refuse();
      const from = this.readsOf(part, instr);
      if (from.length !== to.length || (locations.isMasked(from[0]) && !locations.isMasked(to[0]))) return refuse();
      to.forEach((location, lane) => {
        reads[location - writes[0]] = from[lane];
      });
    }
    if (reads.length !== writes.length) return refuse();
    step.outputs = [result];
    step.reads = reads;
    step.writes = writes;
    return step;
  }

  private decodePhis(block: Block): Map<number, PhiLane> {
    const phis = new Map<number, PhiLane>();
    for (const instr of block.phis()) {
      const { operands } = instr;
      if (!isRegister(operands[0])) throw new FunctionError(this.fn, "a PHI must define a register", instr);
      this.locations.of(operands[0], instr).forEach((location, lane) => {
        const sources = new Map<Block, number>();
        for (let at = 1; at + 1 < operands.length; at += 2) {
          const [value, from] = [operands[at], operands[at + 1]];
          if (!isRegister(value) || from.kind !== "block") continue;
          sources.set(from.block, this.readsOf(value, instr)[lane] ?? NOWHERE);
        }
        phis.set(location, { instr, sources });
      });
    }
    return phis;
  }

  private readsOf(operand: RegisterOperand, instr: Instruction): readonly number[] {
    const locations = this.locations.of(operand, instr);
    return operand.isRead ? locations : locations.map(() => NOWHERE);
  }

  private forgetOtherLanes(step: Step, result: RegisterOperand): void {
    const { locations } = this;
    const isPartial = result.kind === "virtual" && result.subreg && result.has(OperandFlag.Undef);
    const lost =
      result.kind === "physical"
        ? locations.restOf(result, step.instr)
        : isPartial
          ? locations.ofRegister(result.register)
          : NONE;
    if (lost.length > 0) step.forgets = [...step.forgets, ...lost];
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
