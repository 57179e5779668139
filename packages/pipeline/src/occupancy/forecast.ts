import {
  type Bank,
  type CostModel,
  costModel,
  estimateCycles,
  type FunctionContext,
  withMemoryLatency,
} from "@ssara/mir-ir/internal";

/** Memory latencies are the least certain part of the model, so a choice must pay with them halved and doubled. */
const LATENCY_FACTORS = [0.5, 2];
/** The share of the input's stalls that `hide-latency` fills. In a function that spills, it lacks the registers for that. */
const FILLED_STALLS = 1 / 3;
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
  /** The cycles of a wave that runs alone, and those of them in which it stalls. */
  readonly alone: number;
  readonly stalls: number;
  readonly busy: readonly number[];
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
    const stalls = this.context.fn.blocks.reduce((sum, block) => sum + estimate.stallsIn(block), 0);
    return { costs, alone: estimate.alone, stalls, busy: estimate.busy };
  }

  private cyclesOf({ waves, accesses }: Load, { costs, alone, stalls, busy }: Outlook): number {
    const { pipe, issue, latency, busy: held } = costs.reload(this.bank, this.bank.unitsPerRegister);
    const most = Math.max(...busy, busy[pipe] + accesses * held);
    const added = accesses > 0 ? accesses * (issue + EXPOSED_LATENCY * latency) : -FILLED_STALLS * stalls;
    const ofOne = Math.max(most, alone + added);
    return costs.overlap?.(ofOne, most, waves) ?? ofOne;
  }
}
