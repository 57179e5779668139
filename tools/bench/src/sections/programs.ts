import { quantile, sum } from "../numbers.js";
import { measureEach, type Outcome } from "../results.js";
import type { Settings } from "../settings.js";
import { run } from "../tools.js";
import { Builder, commandFor, FLAG_SETS } from "../x86/builder.js";
import { forecast } from "../x86/forecast.js";
import { profileOf } from "../x86/profile.js";
import { PROGRAMS, type Program, type Workload } from "../x86/programs.js";

/** How often each build of a workload is timed. */
const PAIRS = 21;
/** Valgrind is about this much slower, and so runs that many times fewer rounds. */
const VALGRIND_SLOWDOWN = 20;

/** One workload at `-O2`. Ratios are ssara's over Greedy's. */
export interface ProgramRow {
  readonly name: string;
  /** The median processor time of Greedy's build. */
  readonly seconds: number;
  /** The quartiles of the ratios of the times, pair by pair. */
  readonly times: readonly [lower: number, median: number, upper: number];
  readonly instructions: { readonly ours: number; readonly greedy: number };
  /** The ratio of the times that the cost model foretold. */
  readonly foretold: number;
}

export async function measurePrograms({ cache, only }: Settings): Promise<Outcome<ProgramRow>> {
  const builder = new Builder(cache, FLAG_SETS[0]);
  const programs = PROGRAMS.filter(({ name }) => only?.test(name) ?? true);
  const describe = (rows: readonly ProgramRow[]): string =>
    rows.map(({ name, times }) => `${name} ${times[1].toFixed(3)}`).join(", ");
  const { rows, failures } = await measureEach(
    programs,
    1,
    (program) => measureProgram(builder, cache, program),
    describe,
  );
  return { rows: rows.flat(), failures };
}

async function measureProgram(builder: Builder, cache: string, program: Program): Promise<ProgramRow[]> {
  const paths = await builder.buildBoth(program);
  const measured = [];
  for (const workload of program.workloads) {
    const rounds = Math.ceil(workload.rounds / VALGRIND_SLOWDOWN);
    const greedy = await profileOf(commandFor(paths.greedy, workload, rounds));
    const ours = await profileOf(commandFor(paths.ours, workload, rounds));
    const instructions = { ours: sum([...ours.values()]), greedy: sum([...greedy.values()]) };
    measured.push({
      profile: greedy,
      row: { name: workload.name, instructions, ...(await timeInTurn(paths, workload)) },
    });
  }
  const bitcodes = await Promise.all((await program.units(cache)).map((unit) => builder.bitcodeOf(unit)));
  const foretold = await forecast(
    bitcodes,
    measured.map(({ profile }) => profile),
  );
  return measured.map(({ row }, at) => ({ ...row, foretold: foretold[at] }));
}

/** The builds take turns at going first, so that a drift in the machine's speed favours neither. */
async function timeInTurn(
  paths: { greedy: string; ours: string },
  workload: Workload,
): Promise<Pick<ProgramRow, "seconds" | "times">> {
  const pairs: { greedy: number; ours: number }[] = [];
  for (let pair = 0; pair < PAIRS; pair++) {
    const seconds = { greedy: 0, ours: 0 };
    for (const side of pair % 2 === 0 ? (["greedy", "ours"] as const) : (["ours", "greedy"] as const))
      seconds[side] = Number.parseFloat((await run(commandFor(paths[side], workload))).stderr.toString());
    pairs.push(seconds);
  }
  const ratios = pairs.map(({ ours, greedy }) => ours / greedy);
  return {
    seconds: quantile(
      pairs.map(({ greedy }) => greedy),
      0.5,
    ),
    times: [quantile(ratios, 0.25), quantile(ratios, 0.5), quantile(ratios, 0.75)],
  };
}
