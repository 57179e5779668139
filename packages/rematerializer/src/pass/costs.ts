import { type Block, blockFrequencies, type FunctionContext } from "@ssara/mir-ir";
import { isNaming } from "../mobility.js";
import type { RematListener, RematRegister } from "../remat-register.js";

/** Frequencies are rounded to multiples of this, so that sums of costs are exact and a move between equals costs 0. */
const FREQUENCY_STEP = 1 / 64;

/** Prices all that the pass does, in instructions run: each counts as often as its block's frequency says. */
export class Costs implements RematListener {
  /** What the edits so far have added. */
  added = 0;
  private whole: number | undefined;

  /** By block index, how often it runs. */
  readonly weights: Float64Array;

  constructor(private readonly context: FunctionContext) {
    const rounded = (frequency: number): number => Math.max(1, Math.round(frequency / FREQUENCY_STEP)) * FREQUENCY_STEP;
    this.weights = context.get(blockFrequencies).map(rounded);
  }

  /** What the function cost before the edits. */
  get total(): number {
    if (this.whole !== undefined) return this.whole;
    let sum = 0;
    for (const block of this.context.fn.blocks) {
      let count = 0;
      for (let instr = block.firstNonPhi(); instr; instr = instr.next) if (!instr.isDebug && !isNaming(instr)) count++;
      sum += count * this.weightOf(block);
    }
    this.whole = Math.max(1, sum - this.added);
    return this.whole;
  }

  weightOf(block: Block): number {
    return this.weights[block.index];
  }

  /** How many machine instructions the definition becomes. */
  sizeOf({ register, definitions: [instr] }: RematRegister): number {
    if (isNaming(instr)) return 0;
    const regClass = this.context.target.regClass(register.className);
    const isMove = instr.opcode === "COPY" || this.context.target.opcode(instr.opcode)?.isCheap;
    return regClass?.bank.masked && isMove ? Math.ceil(regClass.lanes / regClass.bank.unitsPerRegister) : 1;
  }

  created(handle: RematRegister): void {
    this.added += this.costOf(handle);
  }

  willDelete(handle: RematRegister): void {
    this.added -= this.costOf(handle);
  }

  private costOf(handle: RematRegister): number {
    return this.sizeOf(handle) * this.weightOf(handle.region.block);
  }
}
