/**
 * Chooses the occupancy that a kernel is worth spilling for, and lowers its budget to that, so that all later passes
 * work towards the same registers.
 *
 *     280 VGPRs, 1 wave, 15,000 cycles   =>   256 VGPRs, 2 waves, a few spills, 9,000 cycles
 *
 * It goes up the ladder from the waves that the pressure allows, and takes each rung whose forecast pays against the
 * last one taken. Only to learn whether a rung needs scratch at all does it spill a copy of the function. `remat`
 * climbs on from there, as far as it can without a spill.
 */
import {
  type Bank,
  FunctionContext,
  FunctionError,
  functionTable,
  Ladder,
  type Launch,
  occupancyChoice,
  type Pass,
  pressure,
  type Rung,
  Trait,
  wavesMayPay,
} from "@ssara/mir-ir/internal";
import { Forecast, type Load } from "./forecast.js";
import { Spills } from "./spills.js";

/** The share of the cycles that more waves must save if they take scratch. */
const GAIN_FOR_SCRATCH = 0.15;
/**
 * The same beyond a rung that has saved that much with scratch, if the spills grow at most so many times. High rungs
 * lie so close that no single step would save more, but far more spills are no surer than the first.
 */
const GAIN_FOR_MORE_SCRATCH = 0.05;
const MOST_GROWTH = 3;
/** Spills can come out at so many times the forecast, and even then a rung must not lose. */
const MOST_SPILLS = 1.5;
/** Ties, alignment and the VGPRs that hold scalars take up to this share more than the pressure shows. */
const HIDDEN_DEMAND = 0.04;

/**
 * The pass `choose-occupancy`. It needs a target with a `launch`, and leaves others alone.
 *
 * @param fitting - The passes that will fit the function to its budget.
 */
export function chooseOccupancyPass(fitting: readonly Pass[]): Pass {
  return {
    name: "choose-occupancy",
    run(context) {
      const launch = context.target.occupancy?.launch;
      if (launch && mayChoose(context, launch)) new Chooser(context, launch, fitting).choose();
      return context.counts.has("chosen-waves") ? undefined : "unchanged";
    },
  };
}

/** A program that waits for its own loads has planned its registers, and whole-wave values cannot be spilled freely. */
function mayChoose(context: FunctionContext, { floor, ceiling }: Launch): boolean {
  const { target } = context;
  if (!wavesMayPay(target) || target.lateLoads || !mayGainEnough(floor.waves, ceiling.waves)) return false;
  return !(context.get(functionTable).anyTraits & Trait.WholeWave);
}

/** Waves overlap, so so many times as many are at most so many times as fast. */
function mayGainEnough(from: number, to: number, gain = GAIN_FOR_SCRATCH): boolean {
  return from <= (1 - gain) * to;
}

class Chooser {
  /** The bank that most vector values live in. */
  private readonly usual: Bank;
  private readonly peaks: readonly number[];
  private readonly ladder: Ladder;
  private readonly forecast: Forecast;
  private readonly spills: Spills;

  constructor(
    private readonly context: FunctionContext,
    private readonly launch: Launch,
    private readonly fitting: readonly Pass[],
  ) {
    const { banks } = context.target;
    this.usual = banks.find(({ masked }) => masked) ?? banks[0];
    this.peaks = banks.map((bank) => context.get(pressure).peak(bank));
    this.ladder = new Ladder(context, this.peaks);
    this.forecast = new Forecast(context, this.usual);
    this.spills = new Spills(context, this.usual);
  }

  choose(): void {
    const { context, usual, peaks, ladder, forecast, spills } = this;
    const sure = ladder.wavesAt(peaks.with(usual.index, Math.ceil(peaks[usual.index] * (1 + HIDDEN_DEMAND))));
    // Only the usual bank is spilled for a wave.
    const rungs = ladder
      .above(sure, peaks)
      .filter(({ pressures }) =>
        peaks.every((peak, bank) => bank === usual.index || Math.min(peak, ladder.room[bank]) <= pressures[bank]),
      );
    const start: Load = { waves: sure, accesses: spills.accessesWithin(ladder.room) };
    let chosen: { rung: Rung; load: Load } | undefined;
    let present = start;
    let below = sure;
    let hasTried = false;
    for (const rung of rungs) {
      const skips = below > present.waves;
      below = rung.waves;
      const load = this.loadIfPaying(rung, present, chosen !== undefined && present.accesses > 0);
      if (!load) continue;
      if (!spills.canReach(rung) || !(this.launch.takesScratchForWaves || this.needsNoScratch(rung, load))) break;
      // Scratch must pay against the best that can be had without it, and `remat` may reach the rungs between.
      if (skips && load.accesses > 0 && present.accesses === 0 && !hasTried) {
        hasTried = true;
        present = { waves: Math.max(present.waves, this.wavesWithoutScratch(chosen?.rung)), accesses: 0 };
        if (!this.loadIfPaying(rung, present, false)) continue;
      }
      chosen = { rung, load };
      present = load;
    }
    if (!chosen) return;
    const { rung, load } = chosen;
    const share = forecast.shareOf(start, load).toFixed(2);
    this.lowerTo(
      context,
      rung,
      `chosen for ${rung.waves} waves per EU, which take about ${share} of the cycles of ${sure}`,
    );
    context.count("chosen-waves", rung.waves);
  }

  private loadIfPaying({ waves, pressures }: Rung, present: Load, hasPaid: boolean): Load | undefined {
    const takesAtMost = (accesses: number, share: number): boolean =>
      this.forecast.shareOf(present, { waves, accesses }, share) <= share;
    const least = hasPaid ? GAIN_FOR_MORE_SCRATCH : GAIN_FOR_SCRATCH;
    if (!mayGainEnough(present.waves, waves, least) || !takesAtMost(0, 1 - least)) return undefined;
    const accesses = this.spills.accessesWithin(pressures);
    const gain = accesses <= MOST_GROWTH * present.accesses ? least : GAIN_FOR_SCRATCH;
    const pays = takesAtMost(accesses, 1 - gain) && takesAtMost(MOST_SPILLS * accesses, 1);
    return pays ? { waves, accesses } : undefined;
  }

  /** `remat` reaches such rungs by itself, unless they take the overflow bank's help or must keep values out of it. */
  private needsNoScratch(rung: Rung, { accesses }: Load): boolean {
    const { index } = this.usual;
    const isWorthTrying = accesses === 0 || this.peaks[index] > this.ladder.room[index];
    return isWorthTrying && this.wavesWithoutScratch(rung) > 0;
  }

  /** The waves of a copy of the function that is fitted to a rung, or to its own budget. 0 if that takes scratch, or fails. */
  private wavesWithoutScratch(rung: Rung | undefined): number {
    const { fn, target, options } = this.context;
    const copy = fn.clone();
    const ownTarget = target.forFunction?.(copy);
    if (!ownTarget) return 0;
    const trial = new FunctionContext(copy, ownTarget, { analyses: options.analyses });
    if (rung) this.lowerTo(trial, rung, "a trial");
    try {
      for (const pass of this.fitting) trial.run(pass);
      if (copy.stack.slice(fn.stack.length).some(({ stackId }) => stackId === "default")) return 0;
      return trial.get(occupancyChoice).waves;
    } catch (error) {
      if (error instanceof FunctionError) return 0;
      throw error;
    }
  }

  private lowerTo({ target }: FunctionContext, { registers }: Rung, reason: string): void {
    const limits = this.ladder.tiers.declared(registers);
    for (const bank of target.banks) if (bank.masked) target.lowerBudget?.(bank, limits[bank.index], reason);
  }
}
