import { existsSync, readdirSync, readFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";
import { join } from "node:path";
import pLimit from "p-limit";
import { CORPORA } from "./corpus/corpora.js";
import type { SectionName, Settings } from "./settings.js";
import { run, writeWhole } from "./tools.js";

/** A case that gave no figures. */
export interface Failure {
  readonly name: string;
  readonly cause: string;
}

export interface Outcome<Row> {
  readonly rows: readonly Row[];
  readonly failures: readonly Failure[];
}

/** One run of a section, as it is saved. */
export interface Results<Row> extends Outcome<Row> {
  /** The processor that the code was for. */
  readonly cpu: string;
  /** The arguments of the benchmark that repeat the run. */
  readonly arguments: string;
  /** The hardware and software that it ran on. */
  readonly machine: string;
}

const LONGEST_CAUSE = 300;

/** Measures each case, logging as it goes. A case that fails is noted, and one that gives nothing is left out. */
export async function measureEach<Case extends { readonly name: string }, Row>(
  cases: readonly Case[],
  jobs: number,
  measure: (each: Case) => Promise<Row | undefined>,
  describe: (row: Row) => string,
): Promise<Outcome<Row>> {
  const failures: Failure[] = [];
  const rows = await pLimit(jobs).map(cases, async (each): Promise<Row[]> => {
    try {
      const row = await measure(each);
      if (row) console.log(`  ${each.name}: ${describe(row)}`);
      return row ? [row] : [];
    } catch (error) {
      const { message } = error as Error;
      console.log(`  ${each.name}: FAILED: ${message}`);
      const line = /^.*error.*$/im.exec(message)?.[0] ?? message.split("\n")[0];
      // Folders differ from one machine to the next, and the cause goes into the docs.
      failures.push({ name: each.name, cause: line.replace(/(?<=^|\s)\/\S*\//g, "").slice(0, LONGEST_CAUSE) });
      return [];
    }
  });
  return { rows: rows.flat(), failures: failures.sort((a, b) => a.name.localeCompare(b.name)) };
}

function folderOf({ cache, only }: Settings): string {
  return join(cache, only ? "partial-results" : "results");
}

async function describeMachine(): Promise<string> {
  const llvm = /LLVM version (\S+)/.exec((await run(["llc-22", "--version"])).stdout.toString())?.[1];
  const memory = Math.round(totalmem() / 2 ** 30);
  return `${cpus()[0].model.trim()}, ${availableParallelism()} cores, ${memory} GiB, Node ${process.versions.node}, LLVM ${llvm}`;
}

/** The sections on kernels keep a file for each processor. The other sections keep their last run. */
export async function saveResults<Row>(
  settings: Settings,
  section: SectionName,
  cpu: string,
  outcome: Outcome<Row>,
): Promise<Results<Row>> {
  const hasKernels = CORPORA.some((corpus) => corpus.section === section);
  const words = [
    `--sections ${section}`,
    section === "speed" && settings.cpus && `--cpu ${cpu}`,
    section === "csmith" && `--seeds ${settings.seeds.join("-")}`,
    settings.only && `--only '${settings.only.source}'`,
  ];
  const results = { cpu, arguments: words.filter(Boolean).join(" "), machine: await describeMachine(), ...outcome };
  writeWhole(join(folderOf(settings), `${hasKernels ? `${section}-${cpu}` : section}.json`), JSON.stringify(results));
  return results;
}

/** What is saved of a section, in the order of the processors' numbers. */
export function loadResults<Row>(settings: Settings, section: SectionName): Results<Row>[] {
  const folder = folderOf(settings);
  return (existsSync(folder) ? readdirSync(folder) : [])
    .filter((file) => file.startsWith(section) && file.endsWith(".json"))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((file) => JSON.parse(readFileSync(join(folder, file), "utf8")) as Results<Row>);
}
