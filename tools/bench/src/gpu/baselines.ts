/* What users have without ssara. None of it depends on ssara, so it is built once and kept. */
import { EmulationError } from "@ssara/wave-emulator";
import { type Case, fileOf, modeOf } from "../corpus/case.js";
import { kept, llc } from "../tools.js";
import { type Execution, emulate } from "./emulation.js";
import { hotLoopCycles } from "./hot-loops.js";

export interface Baseline {
  /** `triton`, or one of {@link LLC_SETTINGS}. */
  readonly setting: string;
  readonly assembly: string;
  readonly hotLoops: number | null;
}

export interface Baselines {
  /** The first is what a user gets without tuning. Settings that repeat an earlier one's code are left out. */
  readonly builds: readonly Baseline[];
  /** Of the first. */
  readonly execution: Execution | null;
}

/** What someone who tunes a kernel would try. */
const LLC_SETTINGS: Readonly<Record<string, readonly string[]>> = {
  plain: [],
  "max-ilp": ["-amdgpu-sched-strategy=max-ilp"],
  "iterative-ilp": ["-amdgpu-sched-strategy=iterative-ilp"],
  trackers: ["-amdgpu-use-amdgpu-trackers", "-sink-insts-to-avoid-spills"],
};
/** `ssara_triton` passes this to llc, so the other side may too. */
const TRITON_SETTINGS = { ...LLC_SETTINGS, "no-pending-queue": ["-amdgpu-scheduler-pending-queue-limit=0"] };

export function baselinesOf(cache: string, each: Case): Promise<Baselines> {
  return kept(fileOf(cache, each, "baselines.json"), () => buildBaselines(cache, each));
}

async function buildBaselines(cache: string, each: Case): Promise<Baselines> {
  const { cpu, triton } = each;
  const builds: Baseline[] = [];
  const add = async (setting: string, assembly: string): Promise<void> => {
    if (builds.some((earlier) => earlier.assembly === assembly)) return;
    builds.push({ setting, assembly, hotLoops: await hotLoopCycles(assembly, cpu) });
  };
  if (triton) await add("triton", triton.assembly);
  const fusing = triton?.kernel.fusesFloats ? ["-fp-contract=fast"] : [];
  const asTriton = triton ? ["-O3", `-mattr=${triton.kernel.features}`, ...fusing] : [];
  // Nobody tunes for a budget that the benchmark made up.
  const settings = modeOf(each) === "tight" ? { plain: [] } : triton ? TRITON_SETTINGS : LLC_SETTINGS;
  for (const [setting, flags] of Object.entries(settings)) {
    const assembly = await llc(cpu, [...asTriton, ...flags, fileOf(cache, each, "ll")]).catch((error: unknown) => {
      // The experimental schedulers crash on some kernels, and a user would then go on to the next.
      if (builds.length === 0) throw error;
      console.log(`  ${each.name}: llc fails with ${setting}: ${(error as Error).message.split("\n")[0]}`);
    });
    if (assembly) await add(setting, assembly);
  }
  return { builds, execution: executionOf(builds[0], each) };
}

/** LLVM's hazard recognizer misses wait states along some paths. Such a build is no reference for results. */
function executionOf({ assembly }: Baseline, each: Case): Execution | null {
  try {
    return emulate(assembly, each);
  } catch (error) {
    if (error instanceof EmulationError && error.kind === "matrix-hazard") return null;
    throw error;
  }
}
