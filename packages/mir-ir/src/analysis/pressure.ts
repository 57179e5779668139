import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { Analysis, FunctionContext } from "../pass/context.js";
import { PressureTracker } from "../table/pressure-tracker.js";
import type { Bank } from "../target/registers.js";

/** How many lanes of virtual registers are live at once, in units of each bank. */
export class Pressure {
  /** What measured it. A pass that edits the function may go on with this, in place of measuring again. */
  readonly tracker: PressureTracker;
  private readonly peaks: readonly number[];

  /** @internal */
  constructor(context: FunctionContext) {
    this.tracker = new PressureTracker(context);
    this.peaks = context.target.banks.map(({ index }) => this.tracker.peak(index));
  }

  /** The most that are live between any two instructions. */
  peak(bank: Bank): number {
    return this.peaks[bank.index];
  }

  /** The same within one block. */
  peakIn(block: Block, bank: Bank): number {
    return this.tracker.peaks[bank.index][block.index];
  }

  /**
   * Reports the pressure, by {@link Bank.index}, at the block's end (with no instruction) and then just before each
   * instruction, last to first. The array is reused between calls.
   */
  walkBackwards(block: Block, visit: (instr: Instruction | undefined, live: ArrayLike<number>) => void): void {
    this.tracker.walkBackwards(block, visit);
  }
}

/**
 * Register pressure. `demandModel` adds what ties, clobbers and fixed registers cost.
 *
 * @example
 * ```ts
 * import { type Bank, type Block, type FunctionContext, pressure } from "@ssara/mir-ir";
 *
 * export function fullestBlock(context: FunctionContext, bank: Bank): Block | undefined {
 *   const live = context.get(pressure);
 *   return context.fn.blocks.find((block) => live.peakIn(block, bank) === live.peak(bank));
 * }
 * ```
 */
export const pressure: Analysis<Pressure> = { name: "pressure", compute: (context) => new Pressure(context) };
