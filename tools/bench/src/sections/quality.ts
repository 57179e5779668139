import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { type Figures, measureAssembly, withUnmarkedSpills } from "../assembly.js";
import { type Case, inputsOf, loadCases } from "../corpus/cases.js";
import { geometricMean, sum } from "../numbers.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { type Cost, costOf, llcCommand, strictPlugin, withScratchFolder } from "../tools.js";

export interface QualityRow extends Case {
  readonly ours: Figures;
  readonly isProved: boolean;
  readonly ourCost: Cost;
  readonly greedyCost: Cost;
}

/** Ours over Greedy's, so that below 1 is a gain. A ratio over no case is NaN. */
export interface QualitySummary {
  readonly spillRatio: number;
  readonly wavesUp: number;
  readonly wavesDown: number;
  readonly vgprRatio: number;
  readonly instrRatio: number;
  readonly timeRatio: number;
  readonly memoryRatio: number;
}

/** Added to both sides' spill traffic, so that none against a little is neither infinite nor zero. */
const SPILL_SMOOTHING = 8;

export async function measureQuality(settings: Settings, cpu: string): Promise<Outcome<QualityRow>> {
  const plugin = await strictPlugin(...(settings.checks ? [] : ["--no-proof"]));
  const cases = await loadCases(settings, cpu);
  return withScratchFolder((folder) =>
    measureEach(cases, settings.jobs, (each) => measureCase(settings, plugin, each, join(folder, each.name)), describe),
  );
}

/** Both sides are one run of llc from IR to assembly, and differ only in the plugin. */
async function measureCase(
  { cache, checks }: Settings,
  plugin: string,
  each: Case,
  output: string,
): Promise<QualityRow> {
  const compile = llcCommand(each.cpu, inputsOf(cache, each).ir, "-o", output);
  const greedyCost = await costOf(compile);
  const ourCost = await costOf([...compile, "-load", plugin]);
  const ours = withUnmarkedSpills(measureAssembly(readFileSync(output, "utf8")), each.greedy);
  rmSync(output);
  if (each.budget && ours.vgprs > each.budget) throw new Error(`${ours.vgprs} VGPRs exceed the budget, ${each.budget}`);
  return { ...each, ours, isProved: checks, ourCost, greedyCost };
}

function describe({ ours, greedy, ourCost, greedyCost }: QualityRow): string {
  const pairs = (["vgprs", "waves", "spills", "instrs"] as const).map((key) => `${key} ${ours[key]}/${greedy[key]}`);
  return `${pairs.join(", ")}, ms ${Math.round(ourCost.ms)}/${Math.round(greedyCost.ms)}`;
}

export function spillRatioOf({ ours, greedy }: QualityRow): number {
  return (ours.spills + SPILL_SMOOTHING) / (greedy.spills + SPILL_SMOOTHING);
}

/** Each measure's ratio, for the cases that count toward it. */
export function ratiosOf(rows: readonly QualityRow[]): Record<"spills" | "vgprs" | "instrs" | "time", number[]> {
  return {
    spills: rows.filter(({ ours, greedy }) => ours.spills + greedy.spills > 0).map(spillRatioOf),
    vgprs: rows.filter(({ budget }) => !budget).map(({ ours, greedy }) => ours.vgprs / greedy.vgprs),
    instrs: rows.map(({ ours, greedy }) => ours.instrs / greedy.instrs),
    time: rows.map(({ ourCost, greedyCost }) => ourCost.ms / greedyCost.ms),
  };
}

export function summarizeQuality(rows: readonly QualityRow[]): QualitySummary {
  const ratios = ratiosOf(rows);
  const gains = rows.filter(({ budget }) => !budget).map(({ ours, greedy }) => ours.waves - greedy.waves);
  return {
    spillRatio: geometricMean(ratios.spills),
    wavesUp: gains.filter((gain) => gain > 0).length,
    wavesDown: gains.filter((gain) => gain < 0).length,
    vgprRatio: geometricMean(ratios.vgprs),
    instrRatio: geometricMean(ratios.instrs),
    timeRatio: sum(rows.map(({ ourCost }) => ourCost.ms)) / sum(rows.map(({ greedyCost }) => greedyCost.ms)),
    memoryRatio: geometricMean(rows.map(({ ourCost, greedyCost }) => ourCost.mebibytes / greedyCost.mebibytes)),
  };
}
