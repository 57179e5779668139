import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { LaneMask } from "../ir/lane-mask.js";
import type { VirtualRegister } from "../ir/register.js";
import type { PressureTracker } from "../table/pressure-tracker.js";
import type { FunctionContext } from "./context.js";

/**
 * Some lanes of one virtual register, as passes and analyses name them to each other. `VRegMaskPair` of
 * `@ssara/vregmask` implements it, and `VRegMaskSet` takes it.
 */
export interface RegisterLanes {
  /** The register. */
  readonly register: VirtualRegister;
  /** The lanes. */
  readonly lanes: LaneMask;
}

/**
 * How far each lane is from its next use, in instructions along the shortest path. Leaving a loop adds a large
 * weight. A dead lane has the distance `Infinity`.
 */
export interface NextUseDistances {
  /** The distance from just before `instr`: 0 if `instr` reads the lane. */
  before(instr: Instruction, register: VirtualRegister, lane: number): number;
  /** The distance from the end of the block. A PHI's use counts on its edge, so it is 0 here. */
  atEnd(block: Block, register: VirtualRegister, lane: number): number;
}

/**
 * Restores SSA form for registers that have many or partial definitions. Afterwards each definition writes a whole
 * register of its own, and each use reads the lanes that reached it.
 */
export type SsaRepair = (context: FunctionContext, registers: Iterable<VirtualRegister>) => void;

/** Tells which values of a function in SSA form can be computed again in place of a reload. */
export interface Recomputation {
  /**
   * The instruction that defines the register, if a clone of it gives the same value wherever the register is live,
   * provided that the clone's virtual inputs are at hand. It defines no other virtual register.
   */
  definitionOf(register: VirtualRegister): Instruction | undefined;
  /** Whether a clone of that instruction may stand before `position`, or at the block's end, without harm to a live physical register. */
  canPlace(definition: Instruction, block: Block, position: Instruction | undefined): boolean;
}

/** What a new order of a block must achieve. Pressures are in units. */
export interface ScheduleAim {
  /** The {@link Bank.index} of the bank whose peak is to fall. */
  readonly bank: number;
  /** A peak that is low enough. */
  readonly goal: number;
  /** By {@link Bank.index}, what the peaks of the other banks may rise to. */
  readonly caps: readonly number[];
  /** Whether loads may get nearer to their uses, which exposes their latency. */
  readonly movesLoads: boolean;
}

/** New orders for some blocks, not yet applied. */
export interface Relaxation {
  /** How many more waiting instructions they need than the original orders, weighted by block frequency. */
  readonly cost: number;
  /** Puts the blocks in those orders. Afterwards, earlier orders can only be undone all together. */
  apply(): void;
}

/** Reorders the blocks of one function in SSA form. It tells the tracker that it was given of each new order. */
export interface BlockScheduler {
  /** How many blocks are in a new order. */
  readonly changedBlocks: number;
  /** Gives the block an order with a lower peak, if it finds one, and returns a function that undoes that. */
  lower(block: Block, aim: ScheduleAim): (() => void) | undefined;
  /**
   * Prepares to bring the blocks that were reordered for a bank back as near to their original orders as some limits
   * allow. The result takes the limits, by {@link Bank.index}, and may be asked about several until one is applied.
   */
  relaxer(bank: number): (limits: readonly number[]) => Relaxation;
}

/** Makes a {@link BlockScheduler}. It must only move instructions within their blocks. */
export type Scheduler = (context: FunctionContext, pressure: PressureTracker) => BlockScheduler;
