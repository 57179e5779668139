// What must hold of every report. Each function gives the violations, and judges by the input's text, not by the recorder.
import { cutsOf, whatMustGo } from "../cuts.js";
import type { FunctionReport } from "../model.js";
import { describePlace, tightestBank } from "../phrases.js";

/** One compute unit, or on RDNA a pair of them. */
export interface Machine {
  readonly waveSize: number;
  readonly simds: number;
  readonly ldsBytes: number;
  readonly mostWaves: number;
}

const NEARBY = 100;

export const CDNA3: Machine = { waveSize: 64, simds: 4, ldsBytes: 65536, mostWaves: 8 };

/** No goal exceeds its peak, and what to do without adds up to the first. */
export function excessiveGoals(report: FunctionReport): string[] {
  const { banks, goals, candidates } = report;
  const faults = goals.flatMap(({ waves, fall, together = [] }) =>
    Object.entries(fall).flatMap(([bank, count]) => {
      const own = banks.filter(({ name }) => name === bank || (together[0] === bank && together.includes(name)));
      const peak = own.reduce((sum, each) => sum + each.peak, 0);
      return count > peak ? `${waves} waves need ${count} of ${peak} ${bank}s` : [];
    }),
  );
  const sum = cutsOf(report).reduce((total, { registers }) => total + registers, 0);
  const wanted = candidates.length > 0 ? whatMustGo(report, tightestBank(report)) : 0;
  return Math.abs(sum - wanted) < 1 ? faults : [...faults, `the cuts add up to ${sum}, not ${wanted}`];
}

/** Every promised occupancy is that of a whole number of work-groups, whose LDS fits. */
export function unlaunchable(
  report: FunctionReport,
  machine: Machine,
  threads: number,
  lds: number | "unknown",
): string[] {
  const { waves = 0, nextWave, goals, budgets, banks } = report;
  const promised = [...goals, ...budgets, ...(nextWave ? [nextWave] : [])].map((each) => each.waves);
  if (lds === "unknown") return promised.flatMap((count) => (count > waves ? `${count} waves, with unknown LDS` : []));
  const perGroup = Math.ceil(threads / machine.waveSize);
  const groups = Math.floor(Math.min((machine.mostWaves * machine.simds) / perGroup, machine.ldsBytes / lds));
  const possible = Array.from({ length: groups }, (_, at) => Math.ceil(((at + 1) * perGroup) / machine.simds));
  return [waves, ...promised, ...banks.flatMap(({ tiers }) => tiers.map((tier) => tier.waves))].flatMap((count) =>
    possible.includes(count) ? [] : `${count} waves, of ${threads} threads with ${lds} bytes`,
  );
}

/** Every instruction that is said to read a value has it, or a copy of it, among its inputs. */
export function falseReaders({ events }: FunctionReport, mir: string): string[] {
  const lines = mir.split("\n").map((line) => line.replace(/ :: .*/, ""));
  const registersIn = (text: string): string[] => text.match(/%(?!bb\.|stack\.|subreg\.)\w+/g) ?? [];
  const inputsOf = (line: string): string[] =>
    registersIn(line.replace(/.*? = /, "").replace(/(implicit-def|\bdef)( [a-z-]+)* %\w+/g, ""));
  // Copies make families of registers that may hold the same value.
  const parents = new Map<string, string>();
  const familyOf = (register: string): string => {
    let root = register;
    for (let next = parents.get(root); next; next = parents.get(root)) root = next;
    return root;
  };
  for (const line of lines.filter((each) =>
    /= (COPY|PHI|REG_SEQUENCE|INSERT_SUBREG|[SV]_MOV_B\d+\w*|V_ACCVGPR_\w+) /.test(each),
  )) {
    const [result, ...inputs] = registersIn(line);
    for (const input of inputs)
      if (familyOf(input) !== familyOf(result)) parents.set(familyOf(input), familyOf(result));
  }
  return events.flatMap(({ kind, value, why, readAt }) => {
    if (!readAt) return /reads it|needs it/.test(why) ? `${value}: ${why}, but no place` : [];
    const [register] = registersIn(value);
    const line = lines[readAt.line - 1];
    // A call or a return reads what the lines before it have copied into fixed registers.
    const handed = lines.slice(Math.max(0, readAt.line - NEARBY), readAt.line - 1).flatMap((each) => {
      const fixed = /^ *(\$\w+) = COPY /.exec(each)?.[1];
      return fixed && line.includes(fixed) ? inputsOf(each) : [];
    });
    const reads = !register || [...inputsOf(line), ...handed].some((input) => familyOf(input) === familyOf(register));
    return reads && why.includes(describePlace(readAt)) ? [] : `${kind} of ${value}: ${why}: ${line.trim()}`;
  });
}
