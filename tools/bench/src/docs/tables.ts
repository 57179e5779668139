import { geometricMean, sum } from "../numbers.js";
import type { Results } from "../results.js";
import { type Counts, meanRatio } from "../riscv/measure.js";
import type { GrowthRow } from "../sections/growth.js";
import type { OptimumRow } from "../sections/optimum.js";
import type { Contest, RiscvRow } from "../sections/riscv.js";
import { SMALL_FUNCTION, type SpeedRow } from "../sections/speed.js";
import { code, decimal, table, whole } from "./markdown.js";

type SolvedRow = OptimumRow & { readonly optimum: number };

export function speedTable([{ rows: all }]: readonly Results<SpeedRow>[]): string {
  const rows = all.filter(({ name }) => name !== SMALL_FUNCTION);
  const size = sum(rows.map((row) => row.size));
  const names = [...new Set(rows.flatMap(({ stages }) => Object.keys(stages)))];
  const timeOf = (stages: readonly string[]): number =>
    sum(rows.flatMap((row) => stages.map((stage) => row.stages[stage] ?? 0)));
  const line = (label: string, stages: readonly string[]): string[] => {
    const ms = timeOf(stages);
    const share = `${decimal((100 * ms) / timeOf(names), 1)}%`;
    return [label, whole(ms), share];
  };
  const header = ["Stage", "Milliseconds", "Share"];
  const kernels = [
    table(header, [...names.map((name) => line(code(name), [name])), line("**All**", names)]),
    `That is ${rows.length} cases, with ${whole(size)} instructions in all, or ${whole((1000 * size) / timeOf(names))} a second.`,
  ];
  const small = all
    .filter(({ name }) => name === SMALL_FUNCTION)
    .map(
      (row) => `A function of ${row.size} instructions on a described target takes ${decimal(row.stages.all, 2)} ms.`,
    );
  return [...(rows.length > 0 ? kernels : []), ...small].join("\n\n");
}

export function growthTable([{ rows }]: readonly Results<GrowthRow>[]): string {
  const lines = rows.map((row) => {
    const small = rows.find(({ shape, count }) => shape === row.shape && count < row.count);
    const figures = (["instructions", "blocks", "ms", "mebibytes"] as const).map(
      (key) => `${whole(row[key])}${small ? ` (${decimal(row[key] / small[key], 1)}×)` : ""}`,
    );
    return [code(row.name), ...figures];
  });
  return table(["Function", "Instructions", "Blocks", "Milliseconds", "Peak memory, MiB"], lines);
}

export function optimumTable([{ rows }]: readonly Results<OptimumRow>[]): string {
  const solved = rows.filter((row): row is SolvedRow => row.optimum !== null);
  const line = (name: string, some: readonly SolvedRow[]): string[] => [
    name,
    whole(some.length),
    ...(["ours", "greedy"] as const).flatMap((side) => [
      decimal(geometricMean(some.map((row) => row[side] / row.optimum))),
      whole(some.filter((row) => row[side] === row.optimum).length),
    ]),
  ];
  const ofKind = (kind: OptimumRow["kind"]): SolvedRow[] => solved.filter((row) => row.kind === kind);
  const unsolved = rows.length - solved.length;
  return [
    table(
      [
        "Problems",
        "Count",
        "ssara over the optimum",
        "ssara optimal in",
        "Greedy over the optimum",
        "Greedy optimal in",
      ],
      [line("Whole functions", ofKind("function")), line("Single blocks", ofKind("block")), line("**All**", solved)],
    ),
    unsolved > 0 && `The solver ran out of time on ${unsolved} more.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function riscvTable([{ rows }]: readonly Results<RiscvRow>[]): string {
  const keys: (keyof Counts)[] = ["spills", "instructions"];
  const means = (contests: readonly Contest[]): string[] =>
    keys.map((key) => decimal(meanRatio(contests.map(({ ours, greedy }) => [ours[key], greedy[key]]))));
  const lines = rows.map(({ name, builds, ours, greedy }) => [
    code(name),
    whole(builds),
    ...keys.map((key) => `${whole(ours[key])} / ${whole(greedy[key])}`),
  ]);
  return table(
    ["Program", "Builds proved and run", "Spill instructions, ssara / Greedy", "All instructions, ssara / Greedy"],
    [
      ...lines,
      ["**Mean ratio over programs**", "", ...means(rows)],
      ["**Mean ratio over functions**", "", ...means(rows.flatMap(({ functions }) => functions))],
    ],
  );
}
