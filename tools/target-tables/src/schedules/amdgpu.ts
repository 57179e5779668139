import { type Constant, Pool, packTable } from "../pack.js";
import { type DumpedTiming, type ScheduleDump, timingsIn } from "./dump.js";

/** LLVM's resources, in the order in which they decide an instruction's pipe. The others only count operands. */
const RESOURCES = ["XDL", "VMEM", "LGKM", "Export", "TransVALU", "VALU", "SALU", "Branch"];
/** An opcode's stem ends where its encoding, its operands' sizes or its addressing mode begin. */
const SUFFIX_START = /_(?:[a-z]|V\d+_V\d)/;

function describe({ latency, resources }: DumpedTiming): string {
  return `${RESOURCES.find((each) => resources.some(({ name }) => name === `HW${each}`))},${latency}`;
}

/** For each group, the commonest key of its members. */
function commonest(entries: Iterable<readonly [group: string, key: string]>): Map<string, string> {
  const counts = new Map<string, Map<string, number>>();
  for (const [group, key] of entries) {
    const ofGroup = counts.get(group) ?? new Map<string, number>();
    counts.set(group, ofGroup.set(key, (ofGroup.get(key) ?? 0) + 1));
  }
  return new Map([...counts].map(([group, keys]) => [group, [...keys].sort((a, b) => b[1] - a[1])[0][0]]));
}

export function amdgpuSchedules(dump: ScheduleDump): Constant[] {
  const pool = new Pool();
  const keyOf = (opcode: string): string => pool.keyOf(timingsIn(dump.models, dump.classOf[opcode], describe));
  const opcodes = Object.keys(dump.classOf).filter((name) => !/^(G|V_DUAL)_/.test(name));
  const byStem = commonest(opcodes.sort().map((name) => [name.split(SUFFIX_START, 1)[0], keyOf(name)]));
  const wordOf = (stem: string): string => stem.split("_", 1)[0];
  const byWord = commonest([...byStem].map(([stem, key]) => [wordOf(stem), key]));
  return [
    {
      name: "MODELS",
      comment: "Processor: the number of its scheduling model.",
      value: packTable(dump.models.flatMap(({ processors }, at) => processors.map((name) => [name, `${at}`] as const))),
    },
    { name: "STEM_END", comment: "The pattern at which an opcode's stem ends.", value: SUFFIX_START.source },
    { name: "BY_WORD", comment: "First word of an opcode: a key of TIMINGS.", value: packTable(byWord) },
    {
      name: "BY_STEM",
      comment: "Stem of an opcode that its first word gets wrong: a key of TIMINGS.",
      value: packTable([...byStem].filter(([stem, key]) => byWord.get(wordOf(stem)) !== key)),
    },
    { name: "TIMINGS", comment: "For each model, `RESOURCE,LATENCY` or nothing.", value: pool.pack() },
  ];
}
