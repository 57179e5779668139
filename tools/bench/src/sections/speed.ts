import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { build } from "esbuild";
import { fileOf } from "../corpus/case.js";
import { loadOpenClCases } from "../corpus/opencl.js";
import { sum } from "../numbers.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { withScratchFolder } from "../tools.js";
import { SMALL_SIZE } from "./small-function.js";
import type * as Stopwatch from "./stopwatch.js";

type Stages = Readonly<Record<string, number>>;

export interface SpeedRow {
  readonly name: string;
  readonly size: number;
  /** Milliseconds by stage, in the order of the stages. */
  readonly stages: Stages;
}

export const SPEED_CPU = "gfx942";
/** The row that is no kernel, but a small function on a described target. */
export const SMALL_FUNCTION = "small-function";
/** One case in this many is run beforehand, untimed, to let the JavaScript engine compile the allocator. */
const WARM_UP_STRIDE = 4;
/** The small function is allocated so many times untimed, and then as often again. */
const SMALL_RUNS = 3000;

export async function measureSpeed(settings: Settings, cpu: string): Promise<Outcome<SpeedRow>> {
  const cases = await loadOpenClCases(settings, cpu);
  const stopwatch = await withScratchFolder((folder) => loadStopwatch(join(folder, "stopwatch.mjs")));
  const jobs = cases.map((each) => ({
    name: each.name,
    size: each.size,
    time: ({ timeStages }: typeof Stopwatch): Stages => timeStages(fileOf(settings.cache, each, "mir")),
  }));
  if (settings.only?.test(SMALL_FUNCTION) ?? true) {
    const time = ({ timeSmallFunction }: typeof Stopwatch): Stages => {
      timeSmallFunction(SMALL_RUNS);
      return { all: timeSmallFunction(SMALL_RUNS) };
    };
    jobs.push({ name: SMALL_FUNCTION, size: SMALL_SIZE, time });
  }
  const measure = async ({ name, size, time }: (typeof jobs)[number]): Promise<SpeedRow> => ({
    name,
    size,
    stages: time(stopwatch),
  });
  // A case that fails here does so again below, where it is reported.
  await Promise.allSettled(jobs.filter((_, at) => at < cases.length && at % WARM_UP_STRIDE === 0).map(measure));
  return measureEach(jobs, 1, measure, ({ stages }) => `${sum(Object.values(stages)).toPrecision(3)} ms`);
}

/** Bundled as the command is, since tsx slows the making of closures by naming each one. */
async function loadStopwatch(outfile: string): Promise<typeof Stopwatch> {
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
