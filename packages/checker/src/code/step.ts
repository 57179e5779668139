import {
  type Block,
  type Instruction,
  isRegister,
  type MaskEffect,
  type Operand,
  OperandFlag,
  type RegisterOperand,
} from "@ssara/mir-ir";
import { MOST_KEPT, NO_ENTRIES, Table } from "../store/arena.js";
import { concat, EMPTY, type List } from "../store/lists.js";

/** An instruction as reads and writes of locations: a row of {@link steps}. */
export type Step = number;
export const NO_STEP: Step = 0;

export const NONE: readonly never[] = [];

/** The signature of an effect that has no partner. It is reported once, and its results then count as right. */
export const UNMATCHED = -3;

export function isExplicit(operand: Operand): boolean {
  return !isRegister(operand) || !operand.has(OperandFlag.Implicit);
}

/** What the checker makes of an instruction. Each step has one of the first three. */
export enum Trait {
  /** Each of its writes gets what the read at the same position held. */
  Move = 1 << 0,
  /** The results are a function of the inputs, wherever and however often it runs. */
  Compute = 1 << 1,
  /** It must be in both functions, in the same order. */
  Effect = 1 << 2,
  Narrows = 1 << 3,
  Restores = 1 << 4,
  ReplacesMask = 1 << 5,
  EntersWholeWave = 1 << 6,
  LeavesWholeWave = 1 << 7,
  /** It is the restore that a later instruction implies at the start of its block. */
  Implied = 1 << 8,
  /** It runs thread by thread, so that its unmasked results depend on which threads are on. */
  Masked = 1 << 9,
  /** It is a move that also reaches the threads that are off. */
  MovesAllThreads = 1 << 10,
  /** Its instruction writes the threads that are off, outside whole-wave code too. */
  WritesIdleThreads = 1 << 11,
  /** It may run on threads that the program has switched off. */
  InWholeWave = 1 << 12,
  /** Control may leave the block here: from a call to a landing pad, or from an `asm goto` to its labels. */
  Unwinds = 1 << 13,
  /** It is a computation that reads memory which may be there only on some paths. */
  MayFault = 1 << 14,
  /** It only spells out a part of what an instruction does, so that the rules for operands do not bind it. */
  Derived = 1 << 15,
  NamesBlock = 1 << 16,
  /** It is an effect that has passed another, or been passed. */
  Passed = 1 << 17,

  /** Threads may fall asleep or wake here. */
  SwitchesThreads = Narrows | Restores | ReplacesMask,
  ChangesMask = SwitchesThreads | EntersWholeWave | LeavesWholeWave,
}

export const TRAIT_OF_EFFECT: Readonly<Record<MaskEffect, Trait>> = {
  narrow: Trait.Narrows,
  restore: Trait.Restores,
  replace: Trait.ReplacesMask,
  "enter-whole-wave": Trait.EntersWholeWave,
  "leave-whole-wave": Trait.LeavesWholeWave,
};

/** The steps of both functions. */
class Steps extends Table {
  traits: Int32Array = NO_ENTRIES;
  /** Equal in two steps that do the same but for their registers. */
  signature: Int32Array = NO_ENTRIES;
  /** Lists of locations. */
  reads: Int32Array = NO_ENTRIES;
  writes: Int32Array = NO_ENTRIES;
  /** The locations that it leaves undefined. They lose their values before `writes` get theirs. */
  forgets: Int32Array = NO_ENTRIES;
  /** For an implied restore, where the threads are saved. */
  savedIn: Int32Array = NO_ENTRIES;
  /** The number of its first result among those of all steps with its signature: a narrow load gives some of a wide one's. */
  firstResult: Int32Array = NO_ENTRIES;
  /** For an effect, the same one in the other function. */
  partner: Int32Array = NO_ENTRIES;
  /** For an effect that may have changed places with others that look the same, the original's first of those. */
  peers: Int32Array = NO_ENTRIES;
  /** Its range of {@link operands}, which are those behind its reads and writes, in order. */
  firstOperand: Int32Array = NO_ENTRIES;
  endOperand: Int32Array = NO_ENTRIES;
  private readonly instrs: (Instruction | undefined)[] = [undefined];
  private readonly operands: (RegisterOperand | undefined)[] = [];
  private operandCount = 0;
  private anyTraits = 0;

  add(traits: number, instr: Instruction, signature = 0): Step {
    if (this.count >= this.capacity) this.grow();
    const step = this.count++;
    this.instrs[step] = instr;
    this.traits[step] = traits;
    this.anyTraits |= traits;
    this.signature[step] = signature;
    this.reads[step] = this.writes[step] = this.forgets[step] = EMPTY;
    this.firstResult[step] = 0;
    this.partner[step] = this.peers[step] = NO_STEP;
    this.dropOperands(step);
    return step;
  }

  addMove(instr: Instruction, reads: List, writes: List): Step {
    const step = this.add(Trait.Move, instr);
    this.reads[step] = reads;
    this.writes[step] = writes;
    return step;
  }

  dropLast(): void {
    this.instrs[--this.count] = undefined;
  }

  /** Whether it has any of the traits. */
  has(step: Step, traits: number): boolean {
    return (this.traits[step] & traits) !== 0;
  }

  /** Whether some step of either function has, or once had, any of the traits. */
  anyHas(traits: number): boolean {
    return (this.anyTraits & traits) !== 0;
  }

  mark(step: Step, traits: number): void {
    this.traits[step] |= traits;
    this.anyTraits |= traits;
  }

  unmark(step: Step, traits: number): void {
    this.traits[step] &= ~traits;
  }

  instrOf(step: Step): Instruction {
    return this.instrs[step] as Instruction;
  }

  setInstr(step: Step, instr: Instruction): void {
    this.instrs[step] = instr;
  }

  /** Signature 0 is that of no other computation. */
  becomeComputation(step: Step, signature: number): void {
    this.traits[step] = (this.traits[step] & ~Trait.Effect) | Trait.Compute;
    this.signature[step] = signature;
  }

  alsoForget(step: Step, locations: List): void {
    this.forgets[step] = concat(this.forgets[step], locations);
  }

  dropOperands(step: Step): void {
    this.firstOperand[step] = this.endOperand[step] = this.operandCount;
  }

  /** The step must be the last that was added, or whose operands were dropped. */
  addOperand(step: Step, operand: RegisterOperand): void {
    this.operands[this.operandCount++] = operand;
    this.endOperand[step] = this.operandCount;
  }

  operandAt(position: number): RegisterOperand {
    return this.operands[position] as RegisterOperand;
  }

  /** The position of one of the step's operands, or -1. */
  positionOf(step: Step, operand: RegisterOperand): number {
    for (let at = this.firstOperand[step]; at < this.endOperand[step]; at++)
      if (this.operands[at] === operand) return at;
    return -1;
  }

  operandsOf(step: Step): RegisterOperand[] {
    return this.operands.slice(this.firstOperand[step], this.endOperand[step]) as RegisterOperand[];
  }

  inputsOf(step: Step): RegisterOperand[] {
    return this.operandsOf(step).filter(({ isDef }) => !isDef);
  }

  outputsOf(step: Step): RegisterOperand[] {
    return this.operandsOf(step).filter(({ isDef }) => isDef);
  }

  protected override release(): void {
    if (this.count > MOST_KEPT) this.instrs.length = this.operands.length = 1;
    this.instrs.fill(undefined, 0, this.count);
    this.operands.fill(undefined, 0, this.operandCount);
    this.operandCount = this.anyTraits = 0;
    super.release();
  }
}

export const steps: Steps = new Steps();

/** One location that a PHI defines. */
export interface PhiLane {
  readonly instr: Instruction;
  readonly sources: ReadonlyMap<Block, number>;
}

/** A decoded block. */
export interface BlockCode {
  readonly phis: ReadonlyMap<number, PhiLane>;
  steps: List;
  /** Where control goes when no conditional branch is taken. */
  readonly next: Block | undefined;
  readonly firstTerminator: Instruction | undefined;
}
