import {
  type Bank,
  blockFrequencies,
  type FunctionContext,
  functionTable,
  loopForest,
  pressure,
  registersInUse,
  Tiers,
} from "@ssara/mir-ir/internal";

/** Ties, alignment and the VGPRs that hold scalars take up to this share more than the pressure shows. */
const HIDDEN_DEMAND = 0.04;
/** One instruction may name at most this share of a tier's registers, which leaves the assigner room to move. */
const WIDEST_SHARE = 0.75;

/** An occupancy, with the registers that it leaves to each vector bank. */
export interface Tier {
  readonly waves: number;
  readonly limits: ReadonlyMap<Bank, number>;
}

/** Tells from a function's pressure how far it is from fitting each occupancy. All figures are in registers. */
export class Crowding {
  /** The bank that most vector values live in. */
  readonly bank: Bank;
  private readonly tiers: Tiers;
  /** By bank index, the most that the function is likely to need. Scalars are left out. */
  private readonly needs: readonly number[];

  constructor(private readonly context: FunctionContext) {
    const { banks } = context.target;
    this.bank = banks.find(({ masked }) => masked) ?? banks[0];
    this.tiers = new Tiers(context.target);
    const peakOf = (bank: Bank): number => context.get(pressure).peak(bank) / bank.unitsPerRegister;
    this.needs = banks.map((bank) => (bank.masked ? Math.ceil(peakOf(bank) * (1 + HIDDEN_DEMAND)) : 0));
  }

  /** The occupancy that the function surely reaches if it is left to its own budget. */
  roomyTier(): Tier {
    const floor = this.context.target.occupancy?.launch?.floor.waves ?? 1;
    return this.tierOf(Math.max(floor, this.tiers.wavesWith(this.needs)));
  }

  /** Other banks keep what their own values need, and get what the usual bank then leaves. */
  tierOf(waves: number): Tier {
    const { bank, tiers, context } = this;
    const registersOf = (each: Bank, beside: readonly number[]): number =>
      Math.min(tiers.limitOf(each), context.target.occupancy?.registersFor(each, waves, beside) ?? 0);
    const used = this.needs.with(bank.index, registersOf(bank, this.needs));
    const vectorBanks = context.target.banks.filter(({ masked }) => masked);
    return { waves, limits: new Map(vectorBanks.map((each) => [each, registersOf(each, used)])) };
  }

  /** About how many dwords a run of the function stores and reloads to fit the usual bank into the tier. */
  accessesIn({ limits }: Tier): number {
    return this.accessesAbove(limits.get(this.bank) ?? 0);
  }

  /** The same if all spare registers of the other banks hold spills for nothing. */
  leastAccessesIn({ limits }: Tier): number {
    let room = 0;
    for (const [bank, limit] of limits)
      room += bank === this.bank ? limit : Math.max(0, limit - this.needs[bank.index]);
    return this.accessesAbove(room);
  }

  /** Whether spilling can bring the function into the tier. It cannot lower what a callee uses, or the code names. */
  canFit({ limits }: Tier): boolean {
    const { context, bank: usual } = this;
    const named = registersInUse(context, true);
    for (const [bank, limit] of limits)
      if (named[bank.index] > limit || (bank !== usual && this.needs[bank.index] > limit)) return false;
    const { rows, lanes, instrs, infos, firstRows, endRows } = context.get(functionTable);
    const widest = WIDEST_SHARE * (limits.get(usual) ?? 0) * usual.unitsPerRegister;
    for (let id = 0; id < instrs.length; id++) {
      if (!instrs[id]) continue;
      let width = 0;
      for (let row = firstRows[id]; row < endRows[id]; row++)
        if (lanes.banks[rows.lanes[row]] === usual.index) width += rows.widths[row];
      if (width > widest || infos[id]?.isCall) return false;
    }
    return true;
  }

  /** Each value too many is stored and reloaded once, and reloaded again in each round of a loop that has no room for it. */
  private accessesAbove(limit: number): number {
    const { context, bank } = this;
    const forest = context.get(loopForest);
    const frequencies = context.get(blockFrequencies);
    const excessOf = (units: number): number => Math.max(0, units / bank.unitsPerRegister - limit);
    const byHeader = new Float64Array(frequencies.length);
    for (const block of context.fn.blocks) {
      const header = forest.loopOf(block)?.header.index;
      if (header === undefined) continue;
      const reloads = frequencies[block.index] * excessOf(context.get(pressure).peakIn(block, bank));
      byHeader[header] = Math.max(byHeader[header], reloads);
    }
    return byHeader.reduce((sum, reloads) => sum + reloads, 2 * excessOf(context.get(pressure).peak(bank)));
  }
}
