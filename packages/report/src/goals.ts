// The occupancy and the way to a better one, in the words that the terminal and the page share.
import type { FunctionReport, LaunchReport } from "./model.js";
import { counted, listed } from "./phrases.js";

/** A work-group of up to this many threads has at most one wave on each SIMD, so it rules out no occupancy. */
const LARGEST_EVEN_GROUP = 256;

/** Such as `5 waves`, or `at most 5 waves` if the launch or a callee may allow fewer. */
export function describeWaves({ launch, hasCalls }: FunctionReport, waves: number): string {
  const most = Math.min(waves, launch?.ceiling.waves ?? waves);
  return `${launch?.dynamicLds === "unknown" || hasCalls ? "at most " : ""}${counted(most, "wave")}`;
}

/** The answer to "why this occupancy?". */
export function describeOccupancy(report: FunctionReport): string[] {
  const { waves, launch, nextWave, banks, memorySpills } = report;
  if (waves === undefined) return [];
  if (!launch) return nextWave ? [] : ["Fewer registers would gain no wave."];
  const { bound, floor, ceiling, tiers, groupSize = 0, howToState } = launch;
  const count = counted(waves, "wave");
  const isHeld =
    waves === floor.waves && floor.cause !== "processor" && banks.some(({ peak, available }) => peak > available);
  const sentences = isHeld ? [`Its budget is that of ${count}: ${floor.reason}.`] : [];
  if (isHeld && floor.cause === "choice" && memorySpills > 0)
    sentences.push("With --no-scratch-for-waves it spills nothing to memory for a wave.");
  const subject = ceiling.cause === "processor" ? waves : "the bound";
  if (waves >= ceiling.waves) sentences.push(`Fewer registers would gain no wave: ${subject} is ${ceiling.reason}.`);
  else if (bound.cause !== "registers")
    sentences.push(`A lower peak alone would not give the next wave: ${bound.reason}.`);
  else if (!isHeld) sentences.push(`Its ${bound.reason} allow ${count}.`);
  if (launch.dynamicLds === "unknown")
    return [
      ...sentences,
      "The launch gives it LDS of unknown size, which may allow fewer waves, so no more are promised.",
      ...(howToState ? [`To state the size, ${howToState}.`] : []),
    ];
  if (waves < ceiling.waves && ceiling.cause !== "processor")
    sentences.push(`No number of registers gives more than ${ceiling.waves}: the bound is ${ceiling.reason}.`);
  const skips = tiers.some((tier, at) => at > 0 && tier > waves && tier > tiers[at - 1] + 1);
  if (skips && groupSize > LARGEST_EVEN_GROUP)
    sentences.push(`Work-groups of ${groupSize} threads can run only ${listed(tiers, "or")} waves.`);
  if (dependsOnUnstatedSize(report, launch))
    sentences.push("Its work-groups have no stated size, so all waves are those of the best one.");
  return sentences;
}

/** Small work-groups run out of LDS sooner, and large ones skip occupancies. */
function dependsOnUnstatedSize({ goals, language }: FunctionReport, launch: LaunchReport): boolean {
  const mayBeLarge = language === "hip" || launch.floor.cause === "work-group";
  const hasLds = launch.staticLds > 0 || launch.dynamicLds !== 0;
  return launch.groupSize === undefined && (hasLds || (mayBeLarge && goals.length > 0));
}

/** The answer to "how far must the pressure fall?": for no spills, and for each next wave. */
export function describeGoals({ banks, goals, hasCalls }: FunctionReport, most = Infinity): string[] {
  const sentences = banks.flatMap(({ name, cause, call, peak, available }) => {
    const cuts = [
      ...(cause && peak > available ? [`the peak must fall by ${counted(peak - available, name)}`] : []),
      ...(call ? [`${counted(call.live - call.surviving, name)} fewer must live across the call`] : []),
    ];
    return cuts.length > 0 ? [`For no ${name} to spill, ${cuts.join(", and ")}.`] : [];
  });
  for (const goal of goals.slice(0, most)) {
    const cuts = Object.entries(goal.fall).map(([bank, count]) => {
      const partners = goal.together?.[0] === bank ? goal.together.slice(1).map((name) => ` or ${name}s`) : [];
      return counted(count, bank) + partners.join("");
    });
    const callees = hasCalls ? ", and the callees must fit too" : "";
    sentences.push(`For ${counted(goal.waves, "wave")}, the peak must fall by ${listed(cuts)}${callees}.`);
  }
  return sentences;
}
