import { measureEach, type Outcome } from "../results.js";
import { type Counts, countAssembly, totalOf } from "../riscv/measure.js";
import { assemblyOf, outputOf } from "../riscv/toolchain.js";
import type { Settings } from "../settings.js";
import { strictPlugin } from "../tools.js";

export const RISCV_CPU = "rv64gc";

/** The drivers in `examples/riscv` of the libraries in Debian's `libstb-dev` and `libxxhash-dev`. */
const PROGRAMS = ["png", "jpeg", "resize", "sprintf", "xxh3"];
/** Each program is built with each set of flags and each limit. The first build is compared with Greedy's. */
const FLAGS = [["-O2"], ["-O2", "-g"]];
const LIMITS = [[], ["--limit", "gpr=8"]];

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
  const builds: { ours: string; plain: string }[] = [];
  for (const flags of FLAGS) {
    const plain = await assemblyOf(name, flags);
    const expected = await outputOf(plain);
    for (const limit of LIMITS) {
      const ours = await assemblyOf(name, flags, await strictPlugin(...limit));
      if ((await outputOf(ours)) !== expected)
        throw new Error(`with ${[...flags, ...limit].join(" ")} it prints something else`);
      builds.push({ ours, plain });
    }
  }
  const ours = countAssembly(builds[0].ours);
  const greedy = countAssembly(builds[0].plain);
  const functions = [...ours].flatMap(([fn, own]) => {
    const theirs = greedy.get(fn);
    return theirs ? [{ ours: own, greedy: theirs }] : [];
  });
  return { name, builds: builds.length, ours: totalOf(ours), greedy: totalOf(greedy), functions };
}
