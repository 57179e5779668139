import {
  isTight,
  type Measure,
  overDefault,
  overTuned,
  spillRatioOf,
  spillRatios,
  spillsByDefault,
  unhintedOverHinted,
} from "../gpu/summary.js";
import { geometricMean, sum } from "../numbers.js";
import type { Results } from "../results.js";
import type { KernelRow } from "../sections/kernels.js";
import { code, decimal, table, whole } from "./markdown.js";
import type { Plot } from "./plot.js";

/** One corpus on one processor. */
export interface KernelSet extends Results<KernelRow> {
  readonly corpus: string;
}

/** A case counts as slower if its cycles differ by more than this share. */
const NOTABLE_CHANGE = 0.02;
const WORST_SHOWN = 5;

const mean = (ratios: readonly number[]): string => decimal(geometricMean(ratios), 2);
const meanOf = (ratios: readonly number[]): string =>
  ratios.length > 0 ? `${mean(ratios)} (${ratios.length})` : "none";
const worst = (ratios: readonly number[]): string => decimal(Math.max(...ratios), 2);
const slower = (ratios: readonly number[]): string =>
  `${ratios.filter((ratio) => ratio > 1 + NOTABLE_CHANGE).length} of ${ratios.length}`;
const asWritten = ({ rows }: KernelSet): KernelRow[] => rows.filter((row) => !isTight(row));

/** A table with a row for each set that has cases. */
function bySet(
  sets: readonly KernelSet[],
  columns: Readonly<Record<string, (rows: readonly KernelRow[]) => string>>,
  rowsOf = asWritten,
): string {
  const lines = sets
    .filter((set) => rowsOf(set).length > 0)
    .map((set) => [`${set.corpus}, ${set.cpu}`, ...Object.values(columns).map((cell) => cell(rowsOf(set)))]);
  return table(["Kernels", ...Object.keys(columns)], lines);
}

export function headlineTable(sets: readonly KernelSet[]): string {
  return bySet(sets, {
    "Over a tuned LLVM": (rows) => `**${mean(overTuned(rows))}**`,
    "Over the default build": (rows) => mean(overDefault(rows)),
    "Where that spills": (rows) => meanOf(overDefault(rows.filter(spillsByDefault))),
    "Where it does not": (rows) => meanOf(overDefault(rows.filter((row) => !spillsByDefault(row)))),
    "Over 2% slower": (rows) => slower(overDefault(rows)),
    Worst: (rows) => worst(overDefault(rows)),
  });
}

export function otherModelsTable(sets: readonly KernelSet[]): string {
  const both = (measure: Measure) => (rows: readonly KernelRow[]) =>
    `${mean(overTuned(rows, measure))} / ${mean(overDefault(rows, measure))}`;
  const emulated = (rows: readonly KernelRow[]) => rows.flatMap(({ executions }) => executions ?? []);
  const accesses = (rows: readonly KernelRow[]): number[] =>
    (["ours", "theirs"] as const).map((side) => sum(emulated(rows).map((each) => each[side].scratchAccesses)));
  return bySet(sets, {
    "Latencies halved": both("fastMemory"),
    "Latencies doubled": both("slowMemory"),
    "Inner loops by llvm-mca": (rows) =>
      `${meanOf(overTuned(rows, "hotLoops"))} / ${meanOf(overDefault(rows, "hotLoops"))}`,
    "Executed instructions": (rows) =>
      meanOf(emulated(rows).map(({ ours, theirs }) => ours.instructions / theirs.instructions)),
    "Executed scratch accesses": (rows) => (emulated(rows).length > 0 ? accesses(rows).map(whole).join(" / ") : "none"),
  });
}

export function resourcesTable(sets: readonly KernelSet[]): string {
  const gains = (rows: readonly KernelRow[]): number[] => rows.map(({ ours, theirs }) => ours.waves - theirs[0].waves);
  return bySet(sets, {
    "Spill traffic": (rows) => meanOf(spillRatios(rows)),
    VGPRs: (rows) => mean(rows.map(({ ours, theirs }) => ours.vgprs / theirs[0].vgprs)),
    "More waves": (rows) => whole(gains(rows).filter((gain) => gain > 0).length),
    "Fewer waves": (rows) => whole(gains(rows).filter((gain) => gain < 0).length),
    "Without the hint, at worst": (rows) => worst(unhintedOverHinted(rows)),
  });
}

export function tightTable(sets: readonly KernelSet[]): string {
  const columns: Parameters<typeof bySet>[1] = {
    Cycles: (rows) => mean(overDefault(rows)),
    "Over 2% slower": (rows) => slower(overDefault(rows)),
    Worst: (rows) => worst(overDefault(rows)),
    "Spill traffic": (rows) => meanOf(spillRatios(rows)),
  };
  return bySet(sets, columns, ({ rows }) => rows.filter(isTight));
}

export function lossesTable(sets: readonly KernelSet[]): string {
  const rows = sets.flatMap(({ cpu, rows }) => rows.map((row) => ({ ...row, cpu })));
  const linesFor = (title: string, key: "cycles" | "spills", lossOf: (row: KernelRow) => number): string[][] =>
    rows
      .filter((row) => lossOf(row) > 1)
      .sort((a, b) => lossOf(b) - lossOf(a))
      .slice(0, WORST_SHOWN)
      .map(({ name, cpu, ours, theirs }) => [`${code(name)}, ${cpu}`, title, whole(ours[key]), whole(theirs[0][key])]);
  return table(
    ["Case", "Measure", "ssara", "Default build"],
    [
      ...linesFor("cycles", "cycles", (row) => overDefault([row])[0]),
      ...linesFor("spilled dwords", "spills", spillRatioOf),
    ],
  );
}

export function kernelPlot(sets: readonly KernelSet[]): Plot {
  const series = [...new Set(sets.map(({ cpu }) => cpu))];
  const panelOf = (title: string, isTriton: boolean, ratiosOf: (rows: readonly KernelRow[]) => number[]) => ({
    title,
    ratios: series.map((cpu) =>
      ratiosOf(sets.filter((set) => set.cpu === cpu && (set.corpus === "Triton") === isTriton).flatMap(asWritten)),
    ),
  });
  return {
    title: "Estimated cycles with ssara",
    subtitle: "Each dot is a kernel, in order from best to worst. Below the line at 1× ssara wins.",
    series,
    panels: [
      panelOf("Triton, over a tuned LLVM", true, overTuned),
      panelOf("Triton, over Triton's own build", true, overDefault),
      panelOf("OpenCL and HIP, over a tuned LLVM", false, overTuned),
      panelOf("OpenCL and HIP, over plain llc", false, overDefault),
    ],
  };
}
