import { type Case, fileOf } from "../corpus/case.js";
import { type Figures, launchedWaves, measureAssembly, withUnmarkedSpills } from "../gpu/assembly.js";
import { baselinesOf } from "../gpu/baselines.js";
import { type Cycles, cyclesOf } from "../gpu/cycles.js";
import { type Execution, emulate } from "../gpu/emulation.js";
import { hotLoopCycles } from "../gpu/hot-loops.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { llc, printed, SSARA, strictPlugin } from "../tools.js";

/** The finished code of one compilation. Its waves are those that the launch allows. */
export interface Build extends Figures, Cycles {
  readonly setting: string;
  readonly hotLoops: number | null;
}

export interface KernelRow {
  readonly name: string;
  readonly ours: Build;
  /** The first is what a user gets without tuning. */
  readonly theirs: readonly Build[];
  /** Of our build and of that first one, if the emulator runs both. */
  readonly executions: { readonly ours: Execution; readonly theirs: Execution } | null;
}

export async function measureKernels({ cache, jobs }: Settings, cases: readonly Case[]): Promise<Outcome<KernelRow>> {
  const plugin = await strictPlugin();
  return measureEach(cases, jobs, (each) => measureCase(cache, plugin, each), describe);
}

async function measureCase(cache: string, plugin: string, each: Case): Promise<KernelRow> {
  const { name, cpu, budget, triton } = each;
  const baselines = await baselinesOf(cache, each);
  const theirs: Build[] = [];
  for (const { assembly, ...known } of baselines.builds)
    theirs.push({ ...known, ...(await figuresOf(assembly, each)) });

  const assembly = triton
    ? await throughTritonModule(each)
    : await llc(cpu, ["-load", plugin, fileOf(cache, each, "ll")]);
  const figures = await figuresOf(assembly, each);
  if (budget && figures.vgprs > budget) throw new Error(`${figures.vgprs} VGPRs exceed the budget, ${budget}`);
  const hotLoops = await hotLoopCycles(assembly, cpu);
  const ours = { ...figures, ...withUnmarkedSpills(figures, theirs[0]), setting: "ssara", hotLoops };

  const execution = baselines.execution && emulate(assembly, each);
  if (!execution || !baselines.execution) return { name, ours, theirs, executions: null };
  if (execution.written !== baselines.execution.written) throw new Error("on the emulator it gives other results");
  return { name, ours, theirs, executions: { ours: execution, theirs: baselines.execution } };
}

/** Asks what `ssara_triton` asks when Triton wants assembly. */
async function throughTritonModule({ triton }: Case): Promise<string> {
  const question = JSON.stringify({ asker: "The benchmark", kernel: triton?.kernel });
  const reply = await printed([...SSARA, "triton", "--answer", "--strict"], question);
  const { assembly, obstacle } = JSON.parse(reply) as { assembly?: string; obstacle?: string };
  if (!assembly) throw new Error(obstacle);
  return assembly;
}

async function figuresOf(assembly: string, { cpu, dynamicLds }: Case): Promise<Figures & Cycles> {
  const figures = measureAssembly(assembly);
  const waves = dynamicLds === undefined ? figures.waves : launchedWaves(assembly, cpu, dynamicLds);
  return { ...figures, waves, ...(await cyclesOf(assembly, cpu, waves)) };
}

function describe({ ours, theirs }: KernelRow): string {
  const keys = ["cycles", "vgprs", "waves", "spills", "instrs"] as const;
  const pairs = keys.map((key) => `${key} ${Math.round(ours[key])}/${Math.round(theirs[0][key])}`);
  const [best] = theirs.toSorted((a, b) => a.cycles - b.cycles);
  return `${pairs.join(", ")}; tuned ${Math.round(best.cycles)} by ${best.setting}`;
}
