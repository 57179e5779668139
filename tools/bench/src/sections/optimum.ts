import { readFileSync } from "node:fs";
import { type FunctionContext, liveness } from "@ssara/mir-ir";
import type { Highs } from "highs";
import { fileOf, kernelOf } from "../corpus/case.js";
import { loadOpenClCases, type OpenClCase } from "../corpus/opencl.js";
import { contextOf, greedysTraffic, ourTraffic, SKELETON_CPU } from "../optimum/contest.js";
import { Skeleton } from "../optimum/skeleton.js";
import { leastTraffic, loadSolver } from "../optimum/solve.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { kept } from "../tools.js";

export interface OptimumRow {
  readonly name: string;
  readonly kind: "function" | "block";
  readonly size: number;
  readonly peak: number;
  readonly budget: number;
  /** Null if the solver ran out of time. */
  readonly optimum: number | null;
  readonly ours: number;
  readonly greedy: number;
}

type Problem = Omit<OptimumRow, "ours"> & { readonly mir: string };

/** A kernel within both bounds is taken whole. Of another, the largest block within the first is taken. */
const MOST_INSTRUCTIONS = 1000;
const MOST_BLOCKS = 16;
/** Smaller blocks, and lower pressure, leave little to choose. */
const FEWEST_INSTRUCTIONS = 50;
const LOWEST_PEAK = 24;
/** The budget's share of the peak pressure. */
const BUDGET_SHARE = 0.75;
const MOST_VGPRS = 256;
const SOLVER_SECONDS = 60;

export async function measureOptimum(settings: Settings): Promise<Outcome<OptimumRow>> {
  const cases = (await loadOpenClCases(settings, SKELETON_CPU)).filter(({ budget }) => !budget);
  const highs = await loadSolver();
  const describe = ({ kind, size, optimum, ours, greedy }: OptimumRow): string =>
    `${kind} of ${size}, optimum ${optimum ?? "not proved in time"}, ours ${ours}, Greedy ${greedy}`;
  return measureEach(cases, 1, (each) => measureCase(highs, settings, each), describe);
}

async function measureCase(highs: Highs, { cache }: Settings, each: OpenClCase): Promise<OptimumRow | undefined> {
  const problem = await kept(fileOf(cache, each, "optimum.json"), () => solvedProblem(highs, cache, each));
  if (!problem) return undefined;
  const { mir, ...known } = problem;
  const { optimum, greedy } = known;
  const ours = ourTraffic(mir);
  if (Math.min(ours, greedy) < (optimum ?? 0)) throw new Error(`ours ${ours} or Greedy ${greedy} is below ${optimum}`);
  return { ...known, ours };
}

/** All that does not depend on ssara's allocation. Null if the kernel leaves too little to choose. */
async function solvedProblem(highs: Highs, cache: string, each: OpenClCase): Promise<Problem | null> {
  const context = contextOf(readFileSync(fileOf(cache, each, "mir"), "utf8"));
  const isSmall = each.size <= MOST_INSTRUCTIONS && context.fn.blocks.length <= MOST_BLOCKS;
  const skeleton = isSmall ? new Skeleton(context) : largestBlockOf(context);
  if (!skeleton || skeleton.size < FEWEST_INSTRUCTIONS || skeleton.peak < LOWEST_PEAK) return null;
  const { size, peak, flow } = skeleton;
  const budget = Math.min(Math.ceil(peak * BUDGET_SHARE), MOST_VGPRS);
  const optimum = leastTraffic(highs, flow, budget, SOLVER_SECONDS) ?? null;
  const mir = skeleton.mir(budget);
  const greedy = await greedysTraffic(mir);
  return { name: kernelOf(each), kind: isSmall ? "function" : "block", size, peak, budget, optimum, greedy, mir };
}

function largestBlockOf(context: FunctionContext): Skeleton | undefined {
  const largest = context.fn.blocks
    .map((block) => ({ block, size: block.instructions().length }))
    .filter(({ size }) => size <= MOST_INSTRUCTIONS)
    .sort((a, b) => b.size - a.size)
    .at(0);
  if (!largest) return undefined;
  const live = context.get(liveness);
  const isVector = (lane: number): boolean => context.target.banks[live.lanes.banks[lane]].name === "vgpr";
  return new Skeleton(context, { block: largest.block, liveOut: [...live.liveOut(largest.block)].filter(isVector) });
}
