import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { WHOLE_BUILDS, type WholeBuild } from "../corpus/whole-builds.js";
import { quantile } from "../numbers.js";
import { measureEach, type Outcome } from "../results.js";
import { costWithServer, letServerWarm, stopServer } from "../server.js";
import type { Settings } from "../settings.js";
import { type Cost, costOf, strictPlugin, withScratchFolder } from "../tools.js";

export interface CompileTimeRow {
  readonly name: string;
  readonly title: string;
  readonly plain: Cost;
  /** With the server turned off. */
  readonly alone: Cost;
  /** The build that starts the server. */
  readonly cold: Cost;
  /** The CPU time that the server then took while it was idle. */
  readonly warmingMs: number;
  readonly warm: Cost;
}

/** LLVM's build and the warm one take turns so many times. */
const ROUNDS = 3;
const PLUGIN = "ssara.so";

export async function measureCompileTime(settings: Settings): Promise<Outcome<CompileTimeRow>> {
  const builds = WHOLE_BUILDS.filter(({ name }) => settings.only?.test(name) ?? true);
  const describe = ({ plain, warm }: CompileTimeRow): string => `ms ${Math.round(warm.ms)}/${Math.round(plain.ms)}`;
  return measureEach(builds, 1, (build) => withScratchFolder((folder) => measure(settings, build, folder)), describe);
}

async function measure(settings: Settings, build: WholeBuild, folder: string): Promise<CompileTimeRow> {
  await build.prepare(settings, folder);
  symlinkSync(await strictPlugin(), join(folder, PLUGIN));
  const make = ["make", "--silent", "--always-make", `--jobs=${build.jobs}`, `--directory=${folder}`];
  const ours = [...make, `PLUGIN=${PLUGIN}`];
  // This brings the compiler and the sources into memory.
  if (!build.isLong) await costOf(make);
  const alone = await costOf([...ours, "SSARA_SERVER=off"]);
  await stopServer();
  const cold = await costWithServer(ours);
  const warmingMs = await letServerWarm();
  const [plain, warm]: Cost[][] = [[], []];
  for (let round = 0; round < (build.isLong ? 1 : ROUNDS); round++) {
    warm.push(await costWithServer(ours));
    plain.push(await costOf(make));
  }
  await stopServer();
  return { name: build.name, title: build.title, plain: medianOf(plain), alone, cold, warmingMs, warm: medianOf(warm) };
}

function medianOf(costs: readonly Cost[]): Cost {
  const middle = (key: keyof Cost): number =>
    quantile(
      costs.map((cost) => cost[key]),
      0.5,
    );
  return { ms: middle("ms"), cpuMs: middle("cpuMs"), mebibytes: middle("mebibytes") };
}
