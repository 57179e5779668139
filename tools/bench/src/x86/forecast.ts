import { join } from "node:path";
import { estimateCycles } from "@ssara/pipeline";
import { sum } from "../numbers.js";
import { run, strictPlugin, withScratchFolder } from "../tools.js";

/** Functions with a smaller share of a run's instructions are taken to be as fast as before. */
const LEAST_SHARE = 0.005;
/** By then the frame is built, the blocks are laid out, and no pseudo-instruction is left. */
const FINISHED = ["-relocation-model=pic", "-stop-after=funclet-layout"];

type Profile = ReadonlyMap<string, number>;

/**
 * For each profile of Greedy's build, the time of ssara's over Greedy's as the cost model foretells it. The model
 * estimates one call of a function and knows nothing of the workload, so each function's ratio counts by its share of the
 * executed instructions.
 */
export async function forecast(bitcodes: readonly string[], profiles: readonly Profile[]): Promise<number[]> {
  const shares = profiles.map((profile) => {
    const total = sum([...profile.values()]);
    return [...profile].map(([name, count]) => ({ name, share: count / total }));
  });
  const hot = new Set(
    shares.flatMap((each) => each.filter(({ share }) => share >= LEAST_SHARE).map(({ name }) => name)),
  );
  const ratios = new Map<string, number>();
  for (const bitcode of bitcodes) for (const [name, ratio] of await cycleRatios(bitcode, hot)) ratios.set(name, ratio);
  return shares.map((each) => sum(each.map(({ name, share }) => share * (ratios.get(name) ?? 1))));
}

async function cycleRatios(bitcode: string, wanted: ReadonlySet<string>): Promise<[string, number][]> {
  const symbols = (await run(["llvm-nm-22", "--defined-only", "--format=just-symbols", bitcode])).stdout.toString();
  const names = symbols.split("\n").filter((name) => wanted.has(name));
  if (names.length === 0) return [];
  return withScratchFolder(async (folder) => {
    const part = join(folder, "hot.bc");
    await run(["llvm-extract-22", ...names.map((name) => `--func=${name}`), bitcode, "-o", part]);
    const cyclesWith = async (...flags: string[]): Promise<Map<string, number>> => {
      const mir = (await run(["llc-22", ...flags, ...FINISHED, part, "-o", "-"])).stdout.toString();
      return new Map(estimateCycles(mir).map(({ name, cycles }) => [name, cycles.total]));
    };
    const greedy = await cyclesWith();
    const ours = await cyclesWith("-load", await strictPlugin("--no-proof"));
    return names.map((name) => [name, Number(ours.get(name)) / Number(greedy.get(name))]);
  });
}
