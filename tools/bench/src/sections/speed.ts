import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { inputsOf, loadCases } from "../corpus/cases.js";
import { sum } from "../numbers.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { withScratchFolder } from "../tools.js";
import type * as Stopwatch from "./stopwatch.js";

export interface SpeedRow {
  readonly name: string;
  readonly size: number;
  /** Milliseconds by stage, in the order of the stages. */
  readonly stages: Readonly<Record<string, number>>;
}

/** One case in this many is run beforehand, untimed, to let the JavaScript engine compile the allocator. */
const WARM_UP_STRIDE = 4;

export async function measureSpeed(settings: Settings, cpu: string): Promise<Outcome<SpeedRow>> {
  const cases = await loadCases(settings, cpu);
  const { timeStages } = await withScratchFolder(loadStopwatch);
  const time = async (each: (typeof cases)[number]): Promise<SpeedRow> => ({
    name: each.name,
    size: each.size,
    stages: timeStages(inputsOf(settings.cache, each).ours),
  });
  // A case that fails here does so again below, where it is reported.
  await Promise.allSettled(cases.filter((_, at) => at % WARM_UP_STRIDE === 0).map(time));
  return measureEach(cases, 1, time, ({ stages }) => `${Math.round(sum(Object.values(stages)))} ms`);
}

/** Bundled as the command is, since tsx slows the making of closures by naming each one. */
async function loadStopwatch(folder: string): Promise<typeof Stopwatch> {
  const outfile = join(folder, "stopwatch.mjs");
  await build({
    entryPoints: [fileURLToPath(new URL("stopwatch.ts", import.meta.url))],
    outfile,
    bundle: true,
    format: "esm",
    platform: "node",
    conditions: ["@ssara/source"],
  });
  return (await import(pathToFileURL(outfile).href)) as typeof Stopwatch;
}
