import type { Block, LiveIn } from "../ir/block.js";
import type { MachineFunction } from "../ir/function.js";
import type { Instruction } from "../ir/instruction.js";
import type { RegisterOperand } from "../ir/operand.js";
import type { StackObject } from "../ir/register.js";
import type { Carriers } from "./carriers.js";
import type { CostModel } from "./costs.js";
import type { DualIssue } from "./dual-issue.js";
import type { EffectOrder } from "./effect-order.js";
import type { LateLoads } from "./late-loads.js";
import type { RegisterParts } from "./register-parts.js";
import type { Bank, Budget, LaneRange, RegClass } from "./registers.js";
import type { BitwiseResult, Hazards, MaskModel, Move, Occupancy, OpcodeInfo, SlotAccess } from "./semantics.js";
import type { SlotOperands } from "./slot-operands.js";
import type { SlowResults } from "./slow-results.js";

/** The opcodes, registers and processors of one target in one build of LLVM, as `ssara plugin` dumps them. */
export interface LlvmTables {
  /** `amdgcn`, `riscv64` or `x86_64`. */
  readonly architecture: string;
  /** The tables by name. Their form is that of the version of ssara that made them. */
  readonly entries: Readonly<Record<string, string | number>>;
}

/** Overrides for what a file says of its machine, as llc's flags of the same names. */
export interface TargetOptions {
  /** The target triple. */
  readonly triple?: string;
  /** The processor. */
  readonly cpu?: string;
  /** Features, such as `+wavefrontsize64,-xnack`. */
  readonly features?: string;
  /** The most registers to use, by {@link Bank.name}. These can only lower the function's own budget. */
  readonly limits?: Readonly<Record<string, number>>;
  /**
   * The bytes of LDS that each kernel's launch asks for, by its symbol or its name in C++. The key `*` stands for all
   * kernels that have dynamic LDS and state no size.
   */
  readonly dynamicLds?: Readonly<Record<string, number>>;
  /** Whether a kernel may spill to scratch for the sake of more waves. True by default. */
  readonly scratchForWaves?: boolean;
  /** The tables of the LLVM that made the code, in place of those that the target ships for LLVM 21, 22 and 23. */
  readonly tables?: LlvmTables;
}

/**
 * All that a pass knows of the machine, as one function sees it.
 *
 * Registers are made of *units*, the smallest parts that are allocated apart. Units are numbered densely over the
 * whole machine, and two registers alias exactly when they share one. A virtual register has one *lane* for each
 * unit that it will take.
 *
 * Methods that make instructions return them outside any block.
 */
export interface Target {
  /** The processor's name, for messages. */
  readonly name: string;
  /** The banks, in the order in which to spill them: one bank's spills may lower a later one's budget. */
  readonly banks: readonly Bank[];
  /** How many units there are, counting those in no bank, such as flags. */
  readonly unitCount: number;
  /** The execution mask, on a machine that has one. */
  readonly mask?: MaskModel;
  /** How register use limits the waves in flight, on a machine where it does. */
  readonly occupancy?: Occupancy;
  /** The function attributes that the compiler must be given with the allocated code, since the budgets assume them. */
  readonly amendedAttributes?: ReadonlyMap<string, string>;
  /** @hidden What close dependences cost in instructions, on a machine where they do. */
  readonly hazards?: Hazards;
  /** What code costs in cycles. Passes ask the analysis {@link costModel}, which has a default. */
  readonly costs?: CostModel;
  /** @hidden Which moves carry which values, on a machine where one unit is not always moved alike. */
  readonly carriers?: Carriers;
  /** A register that ignores what is written to it, and so can take unused results. */
  readonly zeroRegister?: string;
  /** Which effects may pass each other. Without it, all keep their order. */
  readonly effectOrder?: EffectOrder;
  /** @hidden The loads that the program waits for by itself, in a function that has any. */
  readonly lateLoads?: LateLoads;
  /** @hidden The instructions that neither the hardware nor the compiler waits for, in a function that has any. */
  readonly slowResults?: SlowResults;
  /** @hidden The operands that may be spill slots, on a machine that has any. */
  readonly slotOperands?: SlotOperands;
  /** @hidden The parts of a unit, on a machine where writing one may keep or clear the others. */
  readonly registerParts?: RegisterParts;

  /** The same machine as another function sees it, such as a clone. For its own function, it gives itself. */
  forFunction?(fn: MachineFunction): Target;

  /** The class of this name, unless it is unknown or has no register in a bank. */
  regClass(name: string): RegClass | undefined;
  /** The lanes of `regClass` that a subregister index touches, unless the class has no such subregister. */
  subregLanes(regClass: RegClass, index: string): LaneRange | undefined;
  /** The index that selects exactly these lanes in every register of the class, if there is one. */
  subregIndex(regClass: RegClass, lanes: LaneRange): string | undefined;
  /** The smallest class that holds this subregister of every register in `regClass`. */
  subregClass(regClass: RegClass, index: string): RegClass | undefined;
  /** The usual class for `lanes` whole units of a bank, as copies and spills take them, if there is one. */
  plainClass(bank: Bank, lanes: number): RegClass | undefined;

  /** The units of a physical register, lowest lane first, unless the name is unknown. */
  registerUnits(name: string): readonly number[] | undefined;
  /** The width of a physical register, on a machine where narrower names share a unit and a move keeps only their bits. */
  registerBits?(name: string): number | undefined;
  /** The units that a live-in register's lane mask selects. Without an answer, all of its units count. */
  liveInUnits?(liveIn: LiveIn): readonly number[] | undefined;
  /** The register of the class that starts at `firstUnit`, which must be one of {@link RegClass.firstUnits}. */
  registerName(regClass: RegClass, firstUnit: number): string;
  /** Whether the unit is closed to allocation and has no tracked liveness, as a stack pointer. */
  isReserved(unit: number): boolean;
  /** Whether the unit, though reserved, holds no value of the program, so that a swap may pass through it. */
  isTemporary?(unit: number): boolean;
  /** Whether the unit reads the same everywhere, as a zero register. */
  isConstant(unit: number): boolean;
  /** The units that the instruction may change without naming them: those that a call's mask does not preserve, or state that inline assembly sets. */
  clobberedUnits(instr: Instruction): readonly number[];
  /** What may be allocated in a bank. It follows the function's spill slots, so ask again after spilling. */
  budget(bank: Bank): Budget;
  /** Lowers a bank's budget to so many registers for the rest of the allocation, as when an occupancy is chosen. */
  lowerBudget?(bank: Bank, limit: number, reason: string): void;
  /** First units that would give this operand a shorter encoding, best first. */
  preferredUnits?(instr: Instruction, operandIndex: number): readonly number[] | undefined;
  /** The indices of uses that would give a shorter encoding if the result took the register of one of them. */
  preferredTies?(instr: Instruction): readonly number[] | undefined;
  /** @hidden What it takes for the instruction to issue together with another, if it can. */
  dualIssueOf?(instr: Instruction): DualIssue | undefined;

  /** The facts about an opcode, unless it is unknown. */
  opcode(name: string): OpcodeInfo | undefined;
  /** What is wrong with the instruction's operands, as a phrase for people, if anything. The verifier and the checker ask. */
  faultIn?(instr: Instruction): string | undefined;
  /** For an instruction after which register operands are offset by an index, the one in its block that ends that. */
  endOfIndexing?(instr: Instruction): Instruction | undefined;
  /** Whether the physical register is in the class that the opcode demands of this operand, if it demands one. */
  fitsOperand?(opcode: string, operandIndex: number, name: string): boolean | undefined;
  /**
   * The class of all registers that an operand can take, where that may be more than its virtual register's
   * `regClass`. Assignment turns to it when two operands would otherwise need the same register.
   */
  widestClass?(instr: Instruction, operandIndex: number, regClass: RegClass): RegClass;
  /** Whether the operand may be changed to this physical register, as far as the instruction is concerned. */
  acceptsRegister(instr: Instruction, operandIndex: number, name: string): boolean;
  /**
   * Whether running the instruction again on the same register inputs, implicit ones included, gives the same
   * results and does nothing else. So it is not convergent, cannot trap, and reads only memory that never changes.
   */
  isRecomputable(instr: Instruction): boolean;
  /** The same, given that the execution mask is the same too, as it is for a move between two changes of the mask. */
  isReorderable?(instr: Instruction): boolean;
  /**
   * For a load that an allocator may narrow when it recomputes it: a name that it shares with all loads that read from
   * the same registers' address in the same way, and how many lanes past that address its result starts.
   */
  loadWindowOf?(instr: Instruction): readonly [family: string, firstLane: number] | undefined;
  /**
   * The other ways to write the instruction, such as with its operands commuted or in another bank's encoding. Each has
   * the instruction's own operand objects, and does the same if they hold the same values. The checker accepts any of them.
   */
  variantsOf?(instr: Instruction): readonly Instruction[];
  /**
   * A plainer instruction with the same explicit results, where several opcodes compute one thing. It has only the
   * implicit results that may be read. The checker compares these forms.
   */
  plainFormOf?(instr: Instruction): Instruction | undefined;
  /**
   * For an instruction on physical registers whose result is tied to an input: one that reads that input from the
   * unit of `source` instead, and so needs no copy before it.
   */
  untiedFormOf?(instr: Instruction, source: string): Instruction | undefined;
  /** For an instruction that a reload was folded into: that reload, and the instruction as it was, which reads its result. */
  unfoldReload?(instr: Instruction): readonly [reload: Instruction, user: Instruction] | undefined;
  /** What the instruction copies, if copying is all that it does: one move, or two for a swap. */
  movesOf(instr: Instruction): readonly Move[] | undefined;
  /**
   * The results that the instruction computes bit by bit, all from the inputs as they were before it. The checker
   * follows a thread's bit through saved masks with these, and recognizes swaps made of exclusive ors.
   */
  bitwiseResultsOf?(instr: Instruction): readonly BitwiseResult[] | undefined;
  /** What the instruction stores to or loads from a spill slot, if that is all that it does. */
  slotAccessOf(instr: Instruction): SlotAccess | undefined;

  /** A copy between registers of one size. It takes the operands as they are, and changes no other register. */
  copy(destination: RegisterOperand, source: RegisterOperand): Instruction;
  /**
   * Exchanges two physical registers of one {@link plainClass}, if that can be done without harm to the units that
   * `isLive` reports.
   */
  swap(first: string, second: string, isLive: (unit: number) => boolean): Instruction[] | undefined;
  /** Adds a spill slot for a register of this class to the function. */
  createSlot(regClass: RegClass): StackObject;
  /** Stores a register of this class in a slot made for it. */
  spill(source: RegisterOperand, regClass: RegClass, slot: StackObject): Instruction;
  /** Loads a register of this class from a slot made for it. */
  reload(destination: RegisterOperand, regClass: RegClass, slot: StackObject): Instruction;
  /** An unconditional branch. */
  jump(destination: Block): Instruction;

  /** Brings the function's target-specific fields in line with its code. Called once registers are physical. */
  finish?(): void;
}
