import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

export const SECTIONS = [
  "triton",
  "hip",
  "opencl",
  "compile-time",
  "speed",
  "growth",
  "optimum",
  "riscv",
  "programs",
  "builds",
  "csmith",
] as const;
export type SectionName = (typeof SECTIONS)[number];

const DEFAULT_SEEDS = "1-2400";

export const USAGE = `Usage: npm run bench -- [options]

Compares ssara with LLVM's own allocator, by default and tuned. Each section saves its results in the cache as it ends.

  --sections a,b  Of ${SECTIONS.join(", ")} (default: all)
  --cpu a,b       Other processors for triton, hip and opencl; speed takes the first
  --only REGEX    Only the cases whose names match; such results are saved apart from whole ones
  --seeds A-B     The seeds for csmith (default ${DEFAULT_SEEDS})
  --jobs N        Kernels at a time in triton, hip and opencl (default 1)
  --cache DIR     Where packages, kernels and results go (default: ssara-bench in the temporary directory)
  --write-docs    Render the saved results into docs/ and the README; measures only the sections named by --sections`;

export interface Settings {
  readonly sections: readonly SectionName[];
  readonly cpus: readonly string[] | undefined;
  readonly only: RegExp | undefined;
  readonly seeds: readonly [first: number, last: number];
  readonly jobs: number;
  readonly cache: string;
  readonly writesDocs: boolean;
  readonly wantsHelp: boolean;
}

/** @throws Error if the arguments are wrong. */
export function readSettings(args: readonly string[]): Settings {
  const { values } = parseArgs({
    args: [...args],
    options: {
      sections: { type: "string" },
      cpu: { type: "string" },
      only: { type: "string" },
      seeds: { type: "string", default: DEFAULT_SEEDS },
      jobs: { type: "string", default: "1" },
      cache: { type: "string", default: join(tmpdir(), "ssara-bench") },
      "write-docs": { type: "boolean", default: false },
      help: { type: "boolean", short: "h", default: false },
    },
  });
  const cpus = values.cpu?.split(",");
  const stranger = cpus?.find((cpu) => !/^gfx[\da-f]+$/.test(cpu));
  if (stranger !== undefined) throw new Error(`--cpu takes names such as gfx900, not '${stranger}'`);
  if (!/^[1-9]\d*$/.test(values.jobs)) throw new Error(`--jobs takes a number from 1 up, not '${values.jobs}'`);
  const [first, last] = (/^(\d+)-(\d+)$/.exec(values.seeds) ?? []).slice(1).map(Number);
  if (!(first <= last)) throw new Error(`--seeds takes a range such as ${DEFAULT_SEEDS}, not '${values.seeds}'`);
  return {
    seeds: [first, last],
    sections: values.sections?.split(",").map(sectionNamed) ?? (values["write-docs"] ? [] : SECTIONS),
    cpus,
    only: values.only ? new RegExp(values.only) : undefined,
    jobs: Number(values.jobs),
    cache: resolve(values.cache),
    writesDocs: values["write-docs"],
    wantsHelp: values.help,
  };
}

function sectionNamed(name: string): SectionName {
  const section = SECTIONS.find((each) => each === name);
  if (!section) throw new Error(`there is no section '${name}'`);
  return section;
}
