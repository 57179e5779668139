import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Figures, measureAssembly, withUnmarkedSpills } from "../assembly.js";
import { type Case, inputsOf, loadCases } from "../corpus/cases.js";
import { geometricMean, sum } from "../numbers.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { type Cost, costOf, llc, llcCommand, run, SSARA, withDeadline, withScratchFolder } from "../tools.js";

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
/** llc runs Greedy and its rewriter three times: for SGPRs, whole-wave registers and VGPRs. */
const GREEDY_ALONE = ["-start-before=greedy", "-stop-after=virtregrewriter,2"];

export async function measureQuality(settings: Settings, cpu: string): Promise<Outcome<QualityRow>> {
  const cases = await loadCases(settings, cpu);
  return withScratchFolder((folder) =>
    measureEach(cases, settings.jobs, (each) => measureCase(settings, each, join(folder, each.name)), describe),
  );
}

async function measureCase({ cache, checks }: Settings, each: Case, stem: string): Promise<QualityRow> {
  const inputs = inputsOf(cache, each);
  const output = `${stem}.mir`;
  const ourCost = await costOf([...SSARA, "alloc", inputs.ours, "-o", output]);
  const greedyCost = await costOf(llcCommand(each.cpu, ...GREEDY_ALONE, inputs.greedy, "-o", `${stem}.greedy.mir`));
  if (checks) await run(withDeadline([...SSARA, "check", inputs.ours, output]));
  const ours = withUnmarkedSpills(measureAssembly(await llc(each.cpu, ["-start-before=greedy", output])), each.greedy);
  for (const file of [output, `${stem}.greedy.mir`]) rmSync(file);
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
