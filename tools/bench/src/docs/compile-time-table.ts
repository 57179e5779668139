import type { Results } from "../results.js";
import type { CompileTimeRow } from "../sections/compile-time.js";
import { decimal, table, whole } from "./markdown.js";

const HEADER = ["Build", "LLVM alone", "Warm server", "Its CPU time", "Cold start", "No server", "Peak memory, MiB"];
/** A build that takes LLVM less than this shows the cost of starting, not of allocating. */
const SHORT_BUILD_MS = 500;

export function compileTimeTable([{ rows }]: readonly Results<CompileTimeRow>[]): string {
  const times = (ratio: number): string => `${decimal(ratio, 2)}×`;
  const lines = rows.map(({ title, plain, warm, cold, alone }) => [
    title,
    `${decimal(plain.ms / 1000, 2)} s`,
    ...[warm.ms / plain.ms, warm.cpuMs / plain.cpuMs, cold.ms / plain.ms, alone.ms / plain.ms].map(times),
    [plain, warm, alone].map(({ mebibytes }) => whole(mebibytes)).join(" / "),
  ]);
  const warming = Math.max(...rows.map(({ warmingMs }) => warmingMs)) / 1000;
  return `${table(HEADER, lines)}\n\nAfter a cold start the idle server took up to ${decimal(warming, 1)} s of CPU time to warm itself, which no column counts.`;
}

export function compileTimeSentence([{ rows }]: readonly Results<CompileTimeRow>[]): string {
  const range = (own: readonly CompileTimeRow[], kind: "warm" | "cold"): string => {
    const ratios = own.map((row) => row[kind].ms / row.plain.ms);
    return `${decimal(Math.min(...ratios), 1)} to ${decimal(Math.max(...ratios), 1)}`;
  };
  const long = rows.filter(({ plain }) => plain.ms >= SHORT_BUILD_MS);
  return [
    `With the proof, a build takes [${range(rows, "warm")} times as long](docs/benchmarks.md#compile-time) as with LLVM alone once`,
    `[the server](docs/server.md) is warm. The build that starts the server takes ${range(long, "cold")} times as long, if it is more than one small kernel.`,
  ].join("\n");
}
