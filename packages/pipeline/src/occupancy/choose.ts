/**
 * Chooses the occupancy that a kernel is worth spilling for, and lowers its budget to that, so that all later passes
 * work towards the same registers.
 *
 *     280 VGPRs, 1 wave, 15,000 cycles   =>   256 VGPRs, 2 waves, a few spills, 9,000 cycles
 *
 * It goes up from the waves that the pressure allows, one launchable tier at a time. The pressure tells roughly how
 * much a tier would spill. Only where the choice hangs on that figure does it spill a copy of the function to find out.
 * Waves that cost next to nothing are left to `remat`, which takes them within whatever budget it is given.
 */
import {
  FunctionContext,
  FunctionError,
  functionTable,
  type Launch,
  type Pass,
  Trait,
  wavesMayPay,
} from "@ssara/mir-ir/internal";
import { Crowding, type Tier } from "./crowding.js";
import { Forecast, type Load } from "./forecast.js";

/** The share of the cycles that more waves must save if they take scratch, and if they do not. */
const GAIN_FOR_SCRATCH = 0.15;
const GAIN_WITHOUT_SCRATCH = 0.03;
/** The spills have been seen to come out at so many times what the pressure suggests, at least and at most. */
const FEWEST_SPILLS = 0.75;
const MOST_SPILLS = 3;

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
      if (launch && mayChoose(context, launch)) choose(context, launch, fitting);
      return context.counts.has("chosen-waves") ? undefined : "unchanged";
    },
  };
}

/** A program that waits for its own loads has planned its registers, and whole-wave values cannot be spilled freely. */
function mayChoose(context: FunctionContext, { floor, ceiling }: Launch): boolean {
  const { target } = context;
  if (!wavesMayPay(target) || target.lateLoads || floor.waves >= ceiling.waves) return false;
  return !(context.get(functionTable).anyTraits & Trait.WholeWave);
}

function choose(context: FunctionContext, launch: Launch, fitting: readonly Pass[]): void {
  const crowding = new Crowding(context);
  const first = crowding.roomyTier();
  const forecast = new Forecast(context, crowding.bank);
  let best = { tier: first, load: forecast.withSpills(first.waves, crowding.leastAccessesIn(first)) };
  const start = best.load;
  for (const waves of launch.tiers.filter((each) => each > first.waves)) {
    const { load: present } = best;
    const pays = (load: Load): boolean => forecast.saves(present, load, GAIN_FOR_SCRATCH);
    // Waves overlap, so so many times as many are at most so many times as fast.
    if (present.waves > (1 - GAIN_FOR_SCRATCH) * waves) break;
    const tier = crowding.tierOf(waves);
    if (!pays(forecast.withSpills(waves, FEWEST_SPILLS * crowding.leastAccessesIn(tier)))) break;
    if (!crowding.canFit(tier)) break;
    let load: Load | undefined = forecast.withSpills(waves, MOST_SPILLS * crowding.accessesIn(tier));
    if (!launch.takesScratchForWaves || !pays(load)) {
      const trial = fitted(context, tier, fitting);
      load = trial && forecast.after(waves, trial);
      if (!load || (load.accesses > 0 && !launch.takesScratchForWaves)) break;
      if (!forecast.saves(present, load, load.accesses > 0 ? GAIN_FOR_SCRATCH : GAIN_WITHOUT_SCRATCH)) break;
    }
    best = { tier, load };
  }
  if (best.tier === first) return;
  const share = forecast.shareOf(start, best.load).toFixed(2);
  const { waves } = best.tier;
  lowerTo(
    context,
    best.tier,
    `chosen for ${waves} waves per EU, which take about ${share} of the cycles of ${first.waves}`,
  );
  context.count("chosen-waves", waves);
}

function lowerTo({ target }: FunctionContext, { limits }: Tier, reason: string): void {
  for (const [bank, limit] of limits) target.lowerBudget?.(bank, limit, reason);
}

/** A copy of the function that has been fitted to the tier, unless it cannot be. */
function fitted(context: FunctionContext, tier: Tier, fitting: readonly Pass[]): FunctionContext | undefined {
  const copy = context.fn.clone();
  const target = context.target.forFunction?.(copy);
  if (!target) return undefined;
  const trial = new FunctionContext(copy, target, { analyses: context.options.analyses });
  lowerTo(trial, tier, "a trial");
  try {
    for (const pass of fitting) trial.run(pass);
  } catch (error) {
    if (error instanceof FunctionError) return undefined;
    throw error;
  }
  return trial;
}
