import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { RegisterOperand } from "../ir/operand.js";
import type { Launch } from "./launch.js";
import type { Bank } from "./registers.js";

/** What holds for every instruction with one opcode. */
export interface OpcodeInfo {
  /** It belongs to the run of instructions that ends a block. */
  readonly isTerminator: boolean;
  /** It may go to another block. */
  readonly isBranch: boolean;
  /** Control never goes on to the next instruction. */
  readonly isBarrier: boolean;
  /** It calls a function. */
  readonly isCall: boolean;
  /** It leaves the function. */
  readonly isReturn: boolean;
  /** It may read memory. */
  readonly mayLoad: boolean;
  /** It may write memory. */
  readonly mayStore: boolean;
  /** It has effects that its operands do not show. */
  readonly hasSideEffects: boolean;
  /** Its result depends on which threads run it together. */
  readonly isConvergent: boolean;
  /** It becomes no machine code. */
  readonly isMeta: boolean;
  /** It costs no more than a copy. */
  readonly isCheap: boolean;
  /** Its registers obey rules beyond their classes, so they must not be marked `renamable`. */
  readonly hasFixedOperands: boolean;
  /** Pairs of operand indices, a definition and a use, that must be one register. */
  readonly ties: readonly (readonly [def: number, use: number])[];
  /** Indices of the definitions that are written before the inputs are read. */
  readonly earlyClobbers: readonly number[];
}

/** One register's value going to another. Both are operands of the instruction. */
export interface Move {
  /** The register written. */
  readonly destination: RegisterOperand;
  /** The register read. */
  readonly source: RegisterOperand;
}

/** A result of which each bit depends only on the same bit of the inputs. */
export interface BitwiseResult {
  /** The register written. */
  readonly destination: RegisterOperand;
  /** At most three registers of the same size. `undefined` stands for bits that come from elsewhere. */
  readonly inputs: readonly (RegisterOperand | undefined)[];
  /** The truth table: its bit `n` is the result when input `i` is bit `i` of `n`. Exclusive or is `0b0110`. */
  readonly table: number;
}

/** A spill or a reload. */
export interface SlotAccess {
  /** Which of the two it is. */
  readonly kind: "spill" | "reload";
  /** The operand that is stored or loaded. */
  readonly register: RegisterOperand;
  /** The slot's {@link StackObject.id}. */
  readonly slot: number;
  /** The lane of the slot that goes with the register's lowest lane. */
  readonly firstLane: number;
  /** How many bits it stores or loads, if that is not what the register's name has. */
  readonly bits?: number;
}

/** A spill of an unmasked register into one thread's copy of a masked one, or a reload from there. */
export interface ThreadAccess {
  /** Which of the two it is. */
  readonly kind: "spill" | "reload";
  /** The unmasked register. */
  readonly register: RegisterOperand;
  /** The masked register. */
  readonly holder: RegisterOperand;
  /** The thread's number. */
  readonly thread: number;
}

/**
 * What an instruction does to the execution mask.
 *
 * - `narrow`: threads can only be switched off.
 * - `restore`: threads can only be switched on.
 * - `replace`: either may happen.
 * - `enter-whole-wave`, `leave-whole-wave`: between these, code also runs on threads that the program switched off.
 */
export type MaskEffect = "narrow" | "restore" | "replace" | "enter-whole-wave" | "leave-whole-wave";

/** The execution mask of a machine that runs many threads in step. */
export interface MaskModel {
  /** The units of the mask register. */
  readonly units: readonly number[];
  /** What the instruction does to the mask, if anything. */
  effectOf(instr: Instruction): MaskEffect | undefined;
  /** The successor that the block goes to only when no thread is on, if it has one. */
  idleSuccessor(block: Block): Block | undefined;
  /** Whether the instruction writes its masked registers in threads that are off, outside whole-wave code too. */
  writesIdleThreads(instr: Instruction): boolean;
  /** The first input of a whole-wave instruction, if it takes that only from the threads that the program has on. */
  activeInputOf?(instr: Instruction): RegisterOperand | undefined;
  /** The input of a whole-wave instruction that names the threads that the program has on. It is read even if marked `undef`. */
  savedMaskInputOf?(instr: Instruction): RegisterOperand | undefined;
  /** For an instruction that also switches threads on at the start of its block, the register that names them. */
  restoredAtBlockStart?(instr: Instruction): RegisterOperand | undefined;
  /** What the instruction keeps in one thread of a masked register, or fetches from there, whatever the mask is. */
  threadAccessOf?(instr: Instruction): ThreadAccess | undefined;
  /** Whether it is a spill, a reload or a copy to its first operand from its second that reaches all threads, on or off. */
  movesAllThreads?(instr: Instruction): boolean;
  /** Whether it takes its masked inputs from all four threads of a quad, on or off, as a texture sample does. */
  readsQuads?(instr: Instruction): boolean;
  /** Whether it switches on the rest of each quad in which a thread is on. */
  completesQuads?(instr: Instruction): boolean;
  /** The code, between instructions that switch all threads on and put the mask back. It is kept in a new virtual register. */
  inAllThreads?(code: readonly Instruction[]): Instruction[];
  /** Sets a physical register aside for values that own it in all threads. Its units become reserved. */
  reserveWholeWave(name: string): void;
}

/** How register use limits the waves in flight. */
export interface Occupancy {
  /** The waves for the given use of registers, by {@link Bank.index}, under the function's other limits too. */
  waves(registers: readonly number[]): number;
  /** The most registers of a bank that allow `waves`, with the other banks used as in `registers`. 0 if none do. */
  registersFor(bank: Bank, waves: number, registers: readonly number[]): number;
  /** Which occupancies can be launched and what bounds them, on a machine with work-groups. */
  readonly launch?: Launch;
}

/** Where a later stage adds a waiting instruction because one instruction reads another's result too soon. An estimate. */
export interface Hazards {
  /** How many instructions each wait adds. One wait covers all results up to the one that it is for. */
  readonly cost: number;
  /** How many instructions must stand between this one and a reader of its result in the bank. */
  gapAfter(instr: Instruction, bank: Bank): number;
  /** Whether the instruction counts as one of those. */
  fillsGap(instr: Instruction): boolean;
}
