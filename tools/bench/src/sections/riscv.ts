import { allocate, checkModule, parseMir } from "@ssara/pipeline";
import { measureEach, type Outcome } from "../results.js";
import { type Counts, countAssembly, totalOf } from "../riscv/measure.js";
import { assemblyOf, mirOf, outputOf, referenceOutput } from "../riscv/toolchain.js";
import type { Settings } from "../settings.js";

export const RISCV_CPU = "rv64gc";

/** The drivers in `examples/riscv` of the libraries in Debian's `libstb-dev` and `libxxhash-dev`. */
const PROGRAMS = ["png", "jpeg", "resize", "sprintf", "xxh3"];
/** Each program is built with each set of flags and each limit. The first build is compared with Greedy's. */
const FLAGS = [["-O2"], ["-O2", "-g"]];
const LIMITS: readonly Record<string, number>[] = [{}, { gpr: 8 }];

export interface Contest {
  readonly ours: Counts;
  readonly greedy: Counts;
}

/** A program of which every build was proved, and printed what clang's own build prints. */
export interface RiscvRow extends Contest {
  readonly name: string;
  readonly builds: number;
  readonly functions: readonly Contest[];
}

export function measureRiscv({ only }: Settings): Promise<Outcome<RiscvRow>> {
  const programs = PROGRAMS.filter((name) => only?.test(name) ?? true).map((name) => ({ name }));
  const describe = ({ ours, greedy }: RiscvRow): string =>
    `spills ${ours.spills}/${greedy.spills}, instrs ${ours.instructions}/${greedy.instructions}`;
  return measureEach(programs, 1, ({ name }) => measureProgram(name), describe);
}

async function measureProgram(name: string): Promise<RiscvRow> {
  const builds: { mir: string; assembly: string }[] = [];
  for (const flags of FLAGS) {
    const source = { flags, mir: await mirOf(name, flags), expected: await referenceOutput(name, flags) };
    for (const limits of LIMITS) builds.push({ mir: source.mir, assembly: await buildAndRun(source, limits) });
  }
  const ours = countAssembly(builds[0].assembly);
  const greedy = countAssembly(await assemblyOf(builds[0].mir));
  const functions = [...ours].flatMap(([fn, own]) => {
    const theirs = greedy.get(fn);
    return theirs ? [{ ours: own, greedy: theirs }] : [];
  });
  return { name, builds: builds.length, ours: totalOf(ours), greedy: totalOf(greedy), functions };
}

/** A program as clang builds it with some flags: its MIR, and what it prints. */
interface Source {
  readonly flags: readonly string[];
  readonly mir: string;
  readonly expected: string;
}

/** Returns the assembly, once it is proved and has printed what it should. */
async function buildAndRun({ flags, mir, expected }: Source, limits: Record<string, number>): Promise<string> {
  const build = `${flags.join(" ")}${limits.gpr ? ` with ${limits.gpr} registers` : ""}`;
  const allocated = allocate(mir, { target: { limits } }).mir;
  const [fault] = checkModule(parseMir(mir), parseMir(allocated), { target: { limits }, requirePhysical: true });
  if (fault) throw new Error(`at ${build} the checker says: ${fault.message}`);
  const assembly = await assemblyOf(allocated);
  if ((await outputOf(assembly)) !== expected) throw new Error(`at ${build} it prints something else`);
  return assembly;
}
