import {
  type Bank,
  type CostModel,
  costModel,
  cycleEstimate,
  estimateCycles,
  type FunctionContext,
  memoized,
  withMemoryLatency,
} from "@ssara/mir-ir/internal";

/** Memory latencies are the least certain part of the model, so a choice must pay with them halved and doubled. */
const LATENCY_FACTORS = [0.5, 2];
/** The share of the input's stalls that `hide-latency` and the compiler's later scheduler fill. */
const FILLED_STALLS = 2 / 3;
/** The share of a reload's latency that they leave exposed. */
const EXPOSED_LATENCY = 1 / 48;

/** An occupancy, with the work that it adds to the function. */
export interface Load {
  readonly waves: number;
  /** The dwords that a run stores to scratch and reloads. */
  readonly accesses: number;
  /** By pipe, the cycles of the other instructions that are added, such as clones and copies. */
  readonly added: readonly number[];
}

/** The function as it came, under one assumption about memory. */
interface Outlook {
  readonly costs: CostModel;
  /** The cycles of a wave that runs alone, once its stalls have been filled. */
  readonly alone: number;
  readonly busy: readonly number[];
}

/** Foretells the cycles that a function will take in the end, from its estimate before allocation. */
export class Forecast {
  private readonly outlookAt = memoized((factor: number): Outlook => {
    const costs = withMemoryLatency(this.context.get(costModel), factor);
    const estimate = estimateCycles(this.context, costs);
    const stalls = this.context.fn.blocks.reduce((sum, block) => sum + estimate.stallsIn(block), 0);
    return { costs, alone: estimate.alone - FILLED_STALLS * stalls, busy: estimate.busy };
  });

  constructor(
    private readonly context: FunctionContext,
    private readonly bank: Bank,
  ) {}

  withSpills(waves: number, accesses: number): Load {
    return { waves, accesses, added: [] };
  }

  /** The load of a copy that has been fitted to its budget. */
  after(waves: number, trial: FunctionContext): Load {
    const { costs, busy } = this.outlookAt(LATENCY_FACTORS[0]);
    const access = costs.reload(this.bank, this.bank.unitsPerRegister);
    const added = trial.get(cycleEstimate).busy.map((cycles, pipe) => Math.max(0, cycles - busy[pipe]));
    return { waves, accesses: Math.round(added[access.pipe] / access.busy), added: added.with(access.pipe, 0) };
  }

  /** Whether going from one load to another saves this share of the cycles, whatever the memory's latency. */
  saves(from: Load, to: Load, share: number): boolean {
    return LATENCY_FACTORS.every((factor) => this.cyclesOf(to, factor) <= (1 - share) * this.cyclesOf(from, factor));
  }

  /** The cycles of one load as a share of another's, at the latency that favours it least. */
  shareOf(from: Load, to: Load): number {
    return Math.max(...LATENCY_FACTORS.map((factor) => this.cyclesOf(to, factor) / this.cyclesOf(from, factor)));
  }

  private cyclesOf({ waves, accesses, added }: Load, factor: number): number {
    const { costs, alone, busy } = this.outlookAt(factor);
    const access = costs.reload(this.bank, this.bank.unitsPerRegister);
    const inPipe = (cycles: number, pipe: number): number =>
      cycles + (added[pipe] ?? 0) + (pipe === access.pipe ? accesses * access.busy : 0);
    const most = Math.max(...busy.map(inPipe));
    const spilling = accesses * (access.issue + EXPOSED_LATENCY * access.latency);
    const ofOne = Math.max(
      most,
      added.reduce((sum, cycles) => sum + cycles, alone + spilling),
    );
    return costs.overlap?.(ofOne, most, waves) ?? ofOne;
  }
}
