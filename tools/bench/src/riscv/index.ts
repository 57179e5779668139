import { allocate, checkModule, parseMir } from "@ssara/pipeline";
import { type Counts, countAssembly, meanRatio, totalOf } from "./measure.js";
import { assemblyOf, mirOf, outputOf, referenceOutput } from "./toolchain.js";

/** The drivers in `examples/riscv` of the libraries in Debian's `libstb-dev` and `libxxhash-dev`. */
const PROGRAMS = ["png", "jpeg", "resize", "sprintf", "xxh3"];
const FLAGS = [["-O2"], ["-O2", "-g"]];
const FEW_REGISTERS = 8;

/** One program, built one way and allocated by ssara. */
export interface RiscvRun {
  readonly program: string;
  /** Such as `-O2 -g, gpr=8`. */
  readonly build: string;
  /** Whether it printed under qemu exactly what clang's own build prints. */
  readonly printsTheSame: boolean;
  /** Whether the checker proved the allocation right. */
  readonly isProved: boolean;
}

/** Ours over Greedy's, as geometric means. */
export interface RiscvRatios {
  readonly spillRatio: number;
  readonly instrRatio: number;
}

/** The ratios at the top are over the programs, at -O2 with all registers. */
export interface RiscvFigures extends RiscvRatios {
  /** The same over single functions, so that no deep loop nest outweighs the rest of its program. */
  readonly byFunction: RiscvRatios;
  readonly programs: readonly { readonly name: string; readonly ssara: Counts; readonly greedy: Counts }[];
  readonly runs: readonly RiscvRun[];
}

function ratiosOf(pairs: readonly { ssara: Counts; greedy: Counts }[]): RiscvRatios {
  const mean = (key: keyof Counts): number => meanRatio(pairs.map(({ ssara, greedy }) => [ssara[key], greedy[key]]));
  return { spillRatio: mean("spills"), instrRatio: mean("instructions") };
}

/**
 * Builds each program with and without debug information, allocates it with all and with 8 integer registers, proves
 * and runs the results, and compares the plain build with Greedy's on the same MIR.
 */
export function measureRiscv(names: readonly string[] = PROGRAMS): RiscvFigures {
  const runs: RiscvRun[] = [];
  const programs: RiscvFigures["programs"][number][] = [];
  const functions: { ssara: Counts; greedy: Counts }[] = [];
  for (const program of names) {
    for (const flags of FLAGS) {
      const expected = referenceOutput(program, flags);
      const mir = mirOf(program, flags);
      for (const isLimited of [false, true]) {
        const limits: Record<string, number> = isLimited ? { gpr: FEW_REGISTERS } : {};
        const allocated = allocate(mir, { target: { limits } }).mir;
        const faults = checkModule(parseMir(mir), parseMir(allocated), { target: { limits }, requirePhysical: true });
        const assembly = assemblyOf(allocated);
        const build = flags.join(" ") + (isLimited ? `, gpr=${FEW_REGISTERS}` : "");
        runs.push({ program, build, printsTheSame: outputOf(assembly) === expected, isProved: faults.length === 0 });
        if (isLimited || flags !== FLAGS[0]) continue;
        const [ours, theirs] = [assembly, assemblyOf(mir)].map(countAssembly);
        programs.push({ name: program, ssara: totalOf(ours), greedy: totalOf(theirs) });
        for (const [name, ssara] of ours) {
          const greedy = theirs.get(name);
          if (greedy) functions.push({ ssara, greedy });
        }
      }
    }
  }
  return { ...ratiosOf(programs), byFunction: ratiosOf(functions), programs, runs };
}
