import {
  type Bank,
  blockFrequencies,
  type CostModel,
  type CycleEstimate,
  costModel,
  cycleEstimate,
  type FunctionContext,
  fillableIn,
  type Instruction,
  memoized,
  type Timing,
  worthOfWaves,
} from "@ssara/mir-ir/internal";

/** Frequencies are rounded to multiples of this, so that sums of costs are exact and a move between equals costs 0. */
const FREQUENCY_STEP = 1 / 64;
/** So are the prices of instructions. None is free, since it takes space even where its time is hidden. */
const PRICE_STEP = 1 / 4;
/** Prices are slopes, which hold only for a few instructions. So no access is worth more than this many plain ones. */
const DEAREST_ACCESS = 4;

/** By block index, how often it runs. */
export function weightsOf(context: FunctionContext): Float64Array {
  return context.get(blockFrequencies).map((each) => inSteps(each, FREQUENCY_STEP));
}

function inSteps(amount: number, step: number): number {
  return Math.max(1, Math.round(amount / step)) * step;
}

/** Prices by the function's {@link cycleEstimate} before the pass. The unit is what one more plain instruction would add. */
export class Costs {
  readonly estimate: CycleEstimate;
  readonly model: CostModel;
  /** The unit, in cycles. */
  readonly unit: number;
  private readonly fillable: number;
  private readonly priceOf = memoized((timing: Timing) =>
    inSteps(this.estimate.priceOf(timing) / this.unit, PRICE_STEP),
  );

  constructor(context: FunctionContext) {
    this.model = context.get(costModel);
    this.estimate = context.get(cycleEstimate);
    this.unit = this.estimate.movePrice();
    this.fillable = fillableIn(context.fn, this.estimate);
  }

  /** What one run of the instruction costs. */
  sizeOf(instr: Instruction): number {
    return this.priceOf(this.model.timingOf(instr));
  }

  /** The cycles that more waves save. */
  worthOf(from: number, to: number): number {
    return worthOfWaves(this.estimate, from, to, this.fillable);
  }

  /** The most that they may save, as a share of the function's cycles: if none of its stalls can be filled. */
  mostGainOf(from: number, to: number): number {
    return worthOfWaves(this.estimate, from, to) / this.estimate.total;
  }

  /** What a store or a reload of one lane costs, in a function that runs so many of them, to the stack or to another bank. */
  accessCost(bank: Bank, accesses: number, overflow: Bank | undefined): number {
    const timing = overflow ? this.model.copy(bank, overflow, 1) : this.model.reload(bank, 1);
    const price = this.estimate.priceOf(timing, accesses / bank.unitsPerRegister) / this.unit;
    return Math.min(price, DEAREST_ACCESS) / bank.unitsPerRegister;
  }
}
