import { geometricMean, sum } from "../numbers.js";
import type { Results } from "../results.js";
import type { BuildRow } from "../sections/builds.js";
import type { CsmithRow } from "../sections/csmith.js";
import type { ProgramRow } from "../sections/programs.js";
import { code, decimal, table, whole } from "./markdown.js";

export function programsTable([{ rows }]: readonly Results<ProgramRow>[]): string {
  const instructionRatio = ({ instructions }: ProgramRow): number => instructions.ours / instructions.greedy;
  const mean = (ratioOf: (row: ProgramRow) => number): string => decimal(geometricMean(rows.map(ratioOf)));
  const lines = rows.map((row) => {
    const [lower, median, upper] = row.times.map((ratio) => decimal(ratio));
    return [
      code(row.name),
      decimal(row.seconds, 2),
      median,
      `${lower} to ${upper}`,
      decimal(instructionRatio(row)),
      decimal(row.foretold),
    ];
  });
  const errorOf = (guess: (row: ProgramRow) => number): string =>
    decimal(sum(rows.map((row) => Math.abs(guess(row) - row.times[1]))) / rows.length);
  return `${table(
    ["Workload", "Greedy's seconds", "Time", "Middle half of the times", "Executed instructions", "Foretold time"],
    [
      ...lines,
      [
        "**Geometric mean**",
        "",
        mean(({ times }) => times[1]),
        "",
        mean(instructionRatio),
        mean(({ foretold }) => foretold),
      ],
    ],
  )}

On average the cost model's ratio is ${errorOf(({ foretold }) => foretold)} away from the measured one. That of the instructions is ${errorOf(instructionRatio)} away, and a guess of no change ${errorOf(() => 1)}.`;
}

/** A time counts as level if the middle half of the ratios reaches to within this share of 1. */
const NOISE = 0.01;

export function programsSentence([{ rows }]: readonly Results<ProgramRow>[]): string {
  const apart = rows.filter(({ times: [lower, , upper] }) => lower > 1 + NOISE || upper < 1 - NOISE);
  const level = apart.length > 0 ? `${rows.length - apart.length} of the ${rows.length}` : `all ${rows.length}`;
  const others = apart.map(({ name, times }) => `${code(name)} takes ${decimal(times[1], 2)} times as long`);
  return [
    `On x86-64, ${level} workloads of Duktape, SQLite, stb and xxHash run [level](docs/benchmarks.md#x86-64) with clang's own builds.`,
    ...(others.length > 0 ? [`${new Intl.ListFormat("en").format(others)}.`] : []),
  ].join("\n");
}

export function buildsTable([{ rows }]: readonly Results<BuildRow>[]): string {
  const flagSets = [...new Set(rows.map(({ flags }) => flags))];
  const passed = (program: string, flags: string): string =>
    rows.flatMap((row) => (row.program === program && row.flags === flags ? row.trial : [])).join(", ");
  const programs = [...new Set(rows.map(({ program }) => program))];
  return table(
    ["Program", ...flagSets.map(code)],
    programs.map((name) => [code(name), ...flagSets.map((flags) => passed(name, flags))]),
  );
}

export function csmithTable([{ rows }]: readonly Results<CsmithRow>[]): string {
  const line = (title: string, own: readonly CsmithRow[]): string[] => [
    title,
    whole(sum(own.map(({ built }) => built))),
    whole(sum(own.map(({ compared }) => compared))),
  ];
  const lines = [...new Set(rows.map(({ flags }) => flags))].map((flags) =>
    line(
      code(flags),
      rows.filter((row) => row.flags === flags),
    ),
  );
  return table(
    ["Flags", "Programs allocated and proved", "Of those, ended and agreed"],
    [...lines, line("**All**", rows)],
  );
}
