import {
  type Bank,
  type CostModel,
  type CycleEstimate,
  costModel,
  estimateCycles,
  type FunctionContext,
  fillableIn,
  withMemoryLatency,
} from "@ssara/mir-ir/internal";

/** Memory latencies are the least certain part of the model, so a choice must pay with them halved and doubled. */
const LATENCY_FACTORS = [0.5, 2];
/** A function that spills has the registers to fill this share of the stalls that another would. */
const FILLED_WHEN_FULL = 0.8;
/** The share of a reload's latency that stays exposed. */
const EXPOSED_LATENCY = 1 / 48;

/** An occupancy, with the work that it adds to the function. */
export interface Load {
  readonly waves: number;
  /** The dwords that a run stores to scratch and reloads. */
  readonly accesses: number;
}

/** The function as it came, under one assumption about memory. */
interface Outlook {
  readonly costs: CostModel;
  readonly estimate: CycleEstimate;
  readonly fillable: number;
}

/** Foretells the cycles that a function will take in the end, from its estimate before allocation. */
export class Forecast {
  private readonly outlooks: Outlook[] = [];

  constructor(
    private readonly context: FunctionContext,
    private readonly bank: Bank,
  ) {}

  /** The cycles of one load as a share of another's, at the latency that favours it least, or the first above `most`. */
  shareOf(from: Load, to: Load, most = Infinity): number {
    let share = 0;
    for (let at = 0; at < LATENCY_FACTORS.length && share <= most; at++) {
      this.outlooks[at] ??= this.outlookAt(LATENCY_FACTORS[at]);
      share = Math.max(share, this.cyclesOf(to, this.outlooks[at]) / this.cyclesOf(from, this.outlooks[at]));
    }
    return share;
  }

  private outlookAt(factor: number): Outlook {
    const costs = withMemoryLatency(this.context.get(costModel), factor);
    const estimate = estimateCycles(this.context, costs);
    return { costs, estimate, fillable: fillableIn(this.context.fn, estimate) };
  }

  private cyclesOf({ waves, accesses }: Load, { costs, estimate, fillable }: Outlook): number {
    if (accesses === 0) return estimate.totalWith(waves, fillable);
    const { alone, busy } = estimate;
    const { pipe, issue, latency, busy: held } = costs.reload(this.bank, this.bank.unitsPerRegister);
    const most = Math.max(...busy, busy[pipe] + accesses * held);
    const filled = FILLED_WHEN_FULL * fillable;
    const ofOne = Math.max(most, alone - filled + accesses * (issue + EXPOSED_LATENCY * latency));
    return costs.overlap?.(ofOne, most, waves) ?? ofOne;
  }
}
