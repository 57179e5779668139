import {
  type Block,
  FunctionError,
  firstPartOf,
  Instruction,
  isRegister,
  type MachineFunction,
  type Move,
  Op,
  type Operand,
  OperandFlag,
  type RegisterOperand,
  type SlotAccess,
  type Target,
  type TextOperand,
  type ThreadAccess,
  VirtualOperand,
} from "@ssara/mir-ir/internal";
import { concat, EMPTY, itemAt, type List, lengthOf, listOf, repeated, toArray } from "../store/lists.js";
import type { Frame } from "./frame.js";
import { type Locations, NOWHERE } from "./locations.js";
import type { PartDecoder } from "./part-decoder.js";
import { isExplicit, NO_STEP, type PhiLane, type Step, steps, Trait } from "./step.js";
import type { Vocabulary, Word } from "./vocabulary.js";

function isNoNote(operand: Operand): boolean {
  return operand.kind !== "physical" || !operand.isDef || isExplicit(operand);
}

function subregNamedBy({ text }: TextOperand): string {
  return text.replace("%subreg.", "");
}

function endsWithImplicitResult({ operands }: Instruction): boolean {
  for (let at = operands.length - 1; at > 0; at--) {
    const operand = operands[at];
    if (!isRegister(operand) || !(operand.flags & OperandFlag.Implicit)) break;
    if (operand.flags & OperandFlag.Def) return true;
  }
  return false;
}

/** Reads the instructions that only carry values from place to place, or drop them. For any other it gives no step. */
export class MoveDecoder {
  constructor(
    private readonly fn: MachineFunction,
    private readonly target: Target,
    private readonly vocabulary: Vocabulary,
    private readonly locations: Locations,
    private readonly frame: Frame,
    private readonly parts: PartDecoder | undefined,
  ) {}

  /** The step of a copy or a swap. */
  decodeCopy(instr: Instruction, word: Word): Step {
    const partial = this.parts?.decodeMove(instr);
    if (partial) return partial;
    const moves = this.target.movesOf(instr) ?? this.movesWithoutNotes(instr, word);
    return moves ? this.decodeMoves(instr, moves) : NO_STEP;
  }

  /** The step of a spill, a reload or a copy of all threads. */
  decodeTransfer(instr: Instruction): Step {
    const step = this.decodeSlotAccess(instr) || this.decodeThreadAccess(instr);
    if (!this.target.mask?.movesAllThreads?.(instr)) return step;
    const [destination, source] = instr.operands;
    const isCopy = source && isRegister(destination) && isRegister(source);
    const move = isCopy ? this.decodeMoves(instr, [{ destination, source }]) : step;
    if (move) steps.mark(move, Trait.MovesAllThreads);
    return move;
  }

  decodeMoves(instr: Instruction, moves: readonly Move[]): Step {
    const { locations } = this;
    const step = steps.add(Trait.Move, instr);
    for (let at = 0; at < moves.length; at++) {
      const { destination, source } = moves[at];
      const to = locations.of(destination, instr);
      if (!this.canCarry(locations.of(source, instr), to)) return NO_STEP;
      steps.alsoForget(step, locations.lostBy(destination, instr));
      steps.writes[step] = concat(steps.writes[step], to);
      steps.reads[step] = concat(steps.reads[step], locations.readsOf(source, instr));
      steps.addOperand(step, destination);
      steps.addOperand(step, source);
    }
    return step;
  }

  /** A `KILL` becomes no code, so a physical register keeps what it held. */
  decodeUndefinition(instr: Instruction): Step {
    const result = instr.operands.at(0);
    if (!result || !isRegister(result) || !result.isDef) return NO_STEP;
    if (instr.opcodeId === Op.Kill && result.kind === "physical") return NO_STEP;
    const step = steps.add(Trait.Move, instr);
    steps.forgets[step] = concat(this.locations.of(result, instr), this.locations.lostBy(result, instr));
    return step;
  }

  /** An `EXTRACT_SUBREG` of a virtual register is a copy of that part. */
  decodeExtraction(instr: Instruction): Step {
    const [result, whole, index] = instr.operands;
    if (whole?.kind !== "virtual" || whole.subreg || index?.kind !== "text") return NO_STEP;
    const copy = new Instruction("COPY", [
      result,
      new VirtualOperand(whole.register, whole.flags, subregNamedBy(index)),
    ]);
    Object.assign(copy, { block: instr.block, line: instr.line });
    const step = this.decodeCopy(copy, this.vocabulary.wordOf(copy));
    if (step) steps.setInstr(step, instr);
    return step;
  }

  decodeTuple(instr: Instruction): Step {
    const { locations } = this;
    const [result, base] = instr.operands;
    const refuse = (): never => {
      throw new FunctionError(this.fn, `the operands of this ${instr.opcode} do not fit together`, instr);
    };
    if (result?.kind !== "virtual") return refuse();
    const writes = locations.of(result, instr);
    const isInsertion = instr.opcodeId === Op.InsertSubreg && base && isRegister(base);
    const reads = toArray(isInsertion ? locations.readsOf(base, instr) : repeated(NOWHERE, lengthOf(writes)));
    const operands = instr.operands.filter(isExplicit);
    for (let at = firstPartOf(instr); at < operands.length; at += 2) {
      const [part, index] = [operands[at], operands[at + 1]];
      const to = index?.kind === "text" ? locations.ofIndex(result.register, subregNamedBy(index)) : undefined;
      if (to === undefined || !isRegister(part)) return refuse();
      const from = locations.readsOf(part, instr);
      if (!this.canCarry(from, to)) return refuse();
      for (let lane = 0; lane < lengthOf(to); lane++) reads[itemAt(to, lane) - itemAt(writes, 0)] = itemAt(from, lane);
    }
    if (reads.length !== lengthOf(writes)) return refuse();
    const step = steps.addMove(instr, listOf(reads), writes);
    steps.addOperand(step, result);
    return step;
  }

  decodePhis(block: Block): Map<number, PhiLane> {
    const phis = new Map<number, PhiLane>();
    for (const instr of block.phis()) {
      const { operands } = instr;
      if (!isRegister(operands[0])) throw new FunctionError(this.fn, "a PHI must define a register", instr);
      const all = (operand: RegisterOperand): List =>
        this.parts ? this.locations.unitOf(operand, instr) : this.locations.of(operand, instr);
      toArray(all(operands[0])).forEach((location, lane) => {
        const sources = new Map<Block, number>();
        for (let at = 1; at + 1 < operands.length; at += 2) {
          const [value, from] = [operands[at], operands[at + 1]];
          if (!isRegister(value) || from.kind !== "block") continue;
          sources.set(from.block, itemAt(value.isRead ? all(value) : EMPTY, lane));
        }
        phis.set(location, { instr, sources });
      });
    }
    return phis;
  }

  private canCarry(from: List, to: List): boolean {
    return lengthOf(from) === lengthOf(to) && (this.locations.areMasked(to) || !this.locations.areMasked(from));
  }

  /** LLVM hangs implicit definitions on a move to keep its place, or to make undefined lanes live. They write nothing. */
  private movesWithoutNotes(instr: Instruction, word: Word): readonly Move[] | undefined {
    if (!endsWithImplicitResult(instr)) return undefined;
    const kept = instr.operands.filter(isNoNote);
    word.probe ??= new Instruction(instr.opcode, kept);
    word.probe.operands = kept;
    return this.target.movesOf(word.probe);
  }

  private decodeSlotAccess(instr: Instruction): Step {
    const access = this.target.slotAccessOf(instr);
    if (!access || this.vocabulary.isExposed(this.frame.positionOf(access.slot))) return NO_STEP;
    const slot = this.locations.ofSlot(access, instr);
    return this.parts?.decodeAccess(instr, access, slot) ?? this.transfer(instr, access, slot);
  }

  /** Where the original has such accesses, their registers are the program's own, and they are matched as effects. */
  private decodeThreadAccess(instr: Instruction): Step {
    const access = this.target.mask?.threadAccessOf?.(instr);
    if (!access || this.vocabulary.wordOf(instr).implicit) return NO_STEP;
    const holder = this.locations.of(access.holder, instr);
    if (lengthOf(holder) !== this.locations.widthOf(access.register, instr)) return NO_STEP;
    const places = toArray(holder);
    for (let at = 0; at < places.length; at++) places[at] = this.locations.ofThread(places[at], access.thread);
    const step = this.transfer(instr, access, listOf(places));
    if (access.kind === "spill") {
      steps.writes[step] = concat(steps.writes[step], holder);
      steps.reads[step] = concat(steps.reads[step], repeated(NOWHERE, places.length));
    }
    return step;
  }

  private transfer(instr: Instruction, { kind, register }: SlotAccess | ThreadAccess, slot: List): Step {
    const { locations } = this;
    const step =
      kind === "spill"
        ? steps.addMove(instr, locations.readsOf(register, instr), slot)
        : steps.addMove(instr, slot, locations.of(register, instr));
    if (kind === "reload") steps.alsoForget(step, locations.lostBy(register, instr));
    steps.addOperand(step, register);
    return step;
  }
}
