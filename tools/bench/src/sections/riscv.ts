import { allocate, checkModule, parseMir } from "@ssara/pipeline";
import { measureEach, type Outcome } from "../results.js";
import { type Counts, countAssembly, totalOf } from "../riscv/measure.js";
import { assemblyOf, mirOf, outputOf, referenceOutput } from "../riscv/toolchain.js";
import type { Settings } from "../settings.js";

export const RISCV_CPU = "rv64gc";

/** The drivers in `examples/riscv` of the libraries in Debian's `libstb-dev` and `libxxhash-dev`. */
const PROGRAMS = ["png", "jpeg", "resize", "sprintf", "xxh3"];
const FEW_REGISTERS = 8;
/** The first is the one that is compared with Greedy's. */
const BUILDS: readonly { flags: readonly string[]; limits: Record<string, number> }[] = [
  { flags: ["-O2"], limits: {} },
  { flags: ["-O2"], limits: { gpr: FEW_REGISTERS } },
  { flags: ["-O2", "-g"], limits: {} },
  { flags: ["-O2", "-g"], limits: { gpr: FEW_REGISTERS } },
];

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
  return measureEach(programs, 1, async ({ name }) => measureProgram(name), describe);
}

function measureProgram(name: string): RiscvRow {
  const [assembly] = BUILDS.map(({ flags, limits }) => buildAndRun(name, flags, limits));
  const ours = countAssembly(assembly);
  const greedy = countAssembly(assemblyOf(mirOf(name, BUILDS[0].flags)));
  const functions = [...ours].flatMap(([fn, own]) => {
    const theirs = greedy.get(fn);
    return theirs ? [{ ours: own, greedy: theirs }] : [];
  });
  return { name, builds: BUILDS.length, ours: totalOf(ours), greedy: totalOf(greedy), functions };
}

/** Returns the assembly, once it is proved and has printed what it should. */
function buildAndRun(name: string, flags: readonly string[], limits: Record<string, number>): string {
  const build = `${flags.join(" ")}${limits.gpr ? ` with ${limits.gpr} registers` : ""}`;
  const mir = mirOf(name, flags);
  const allocated = allocate(mir, { target: { limits } }).mir;
  const [fault] = checkModule(parseMir(mir), parseMir(allocated), { target: { limits }, requirePhysical: true });
  if (fault) throw new Error(`at ${build} the checker says: ${fault.message}`);
  const assembly = assemblyOf(allocated);
  if (outputOf(assembly) !== referenceOutput(name, flags)) throw new Error(`at ${build} it prints something else`);
  return assembly;
}
