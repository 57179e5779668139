import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { Analysis, FunctionContext } from "../pass/context.js";
import type { Bank } from "../target/registers.js";
import { type Liveness, liveness } from "./liveness.js";

/** How many lanes of virtual registers are live at once, in units of each bank. */
export class Pressure {
  private readonly liveness: Liveness;
  private readonly bankCount: number;
  private readonly blockPeaks: Int32Array;
  private readonly peaks: Int32Array;
  private readonly isLive: Uint8Array;

  /** @internal */
  constructor(context: FunctionContext) {
    this.liveness = context.get(liveness);
    this.bankCount = context.target.banks.length;
    this.isLive = new Uint8Array(this.liveness.lanes.count);
    this.blockPeaks = new Int32Array(context.fn.blocks.length * this.bankCount);
    this.peaks = new Int32Array(this.bankCount);
    for (const block of context.fn.blocks) {
      const note = (_instr: Instruction | undefined, live: ArrayLike<number>): void => {
        for (let bank = 0, at = block.index * this.bankCount; bank < this.bankCount; bank++, at++) {
          if (live[bank] > this.blockPeaks[at]) this.blockPeaks[at] = live[bank];
          if (live[bank] > this.peaks[bank]) this.peaks[bank] = live[bank];
        }
      };
      this.walkBackwards(block, note);
    }
  }

  /** The most that are live between any two instructions. */
  peak(bank: Bank): number {
    return this.peaks[bank.index];
  }

  /** The same within one block. */
  peakIn(block: Block, bank: Bank): number {
    return this.blockPeaks[block.index * this.bankCount + bank.index];
  }

  /**
   * Reports the pressure, by {@link Bank.index}, at the block's end (with no instruction) and then just before each
   * instruction, last to first. The array is reused between calls.
   */
  walkBackwards(block: Block, visit: (instr: Instruction | undefined, live: ArrayLike<number>) => void): void {
    const { isLive } = this;
    const { banks } = this.liveness.lanes;
    const live = new Int32Array(this.bankCount);
    const add = (value: number): void => {
      live[banks[value]] += 1 - isLive[value];
      isLive[value] = 1;
    };
    const remove = (value: number): void => {
      live[banks[value]] -= isLive[value];
      isLive[value] = 0;
    };
    for (const value of this.liveness.liveOut(block)) add(value);
    visit(undefined, live);
    for (let instr = block.last; instr; instr = instr.previous) {
      this.liveness.forEachWrite(instr, remove);
      this.liveness.forEachRead(instr, add);
      visit(instr, live);
    }
    for (const value of this.liveness.liveIn(block)) isLive[value] = 0;
  }
}

/** Register pressure. {@link demandModel} adds what ties, clobbers and fixed registers cost. */
export const pressure: Analysis<Pressure> = { name: "pressure", compute: (context) => new Pressure(context) };
