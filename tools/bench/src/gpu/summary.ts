/* Ratios are ssara's over the other side's, so that below 1 is a gain. A mean over no case is NaN. */
import { kernelOf, modeOf } from "../corpus/case.js";
import type { KernelRow } from "../sections/kernels.js";

export type Measure = "cycles" | "fastMemory" | "slowMemory" | "hotLoops";

/** Added to both sides' spill traffic, so that none against a little is neither infinite nor zero. */
const SPILL_SMOOTHING = 8;

export const isTight = (row: KernelRow): boolean => modeOf(row) === "tight";

/** Whether the build that a user has without tuning spills to scratch memory. */
export const spillsByDefault = ({ theirs }: KernelRow): boolean => theirs[0].spills > 0;

/** For each case that has the measure, ours over that of the build without tuning. */
export function overDefault(rows: readonly KernelRow[], measure: Measure = "cycles"): number[] {
  return rows.map(({ ours, theirs }) => (ours[measure] ?? NaN) / (theirs[0][measure] ?? NaN)).filter(Number.isFinite);
}

/** For each kernel, the best of our builds over the best of theirs. The measure itself chooses both. */
export function overTuned(rows: readonly KernelRow[], measure: Measure = "cycles"): number[] {
  const least = (builds: KernelRow["theirs"]): number => Math.min(...builds.map((build) => build[measure] ?? NaN));
  return [...new Set(rows.map(kernelOf))]
    .map((kernel) => rows.filter((row) => kernelOf(row) === kernel))
    .map((own) => least(own.map(({ ours }) => ours)) / least(own.flatMap(({ theirs }) => theirs)))
    .filter(Number.isFinite);
}

/** For each kernel that has a hint, our cycles without it over our cycles with it. */
export function unhintedOverHinted(rows: readonly KernelRow[]): number[] {
  const cyclesOf = (name: string): number => rows.find((row) => row.name === name)?.ours.cycles ?? NaN;
  return [...new Set(rows.map(kernelOf))]
    .map((kernel) => cyclesOf(`${kernel}.unhinted`) / cyclesOf(`${kernel}.hinted`))
    .filter(Number.isFinite);
}

export function spillRatioOf({ ours, theirs }: KernelRow): number {
  return (ours.spills + SPILL_SMOOTHING) / (theirs[0].spills + SPILL_SMOOTHING);
}

/** For each case in which either side spills. */
export function spillRatios(rows: readonly KernelRow[]): number[] {
  return rows.filter((row) => row.ours.spills > 0 || spillsByDefault(row)).map(spillRatioOf);
}
