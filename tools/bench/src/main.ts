import { CORPORA, type Corpus } from "./corpus/corpora.js";
import { BUILD_CPU } from "./corpus/whole-builds.js";
import { compileTimeTable } from "./docs/compile-time-table.js";
import { headlineTable, otherModelsTable } from "./docs/kernel-tables.js";
import { provenance } from "./docs/markdown.js";
import { growthTable, optimumTable, riscvTable, speedTable } from "./docs/tables.js";
import { writeDocs } from "./docs/write.js";
import { buildsTable, csmithTable, programsTable } from "./docs/x86-tables.js";
import { SKELETON_CPU } from "./optimum/contest.js";
import { type Outcome, type Results, saveResults } from "./results.js";
import { measureBuilds } from "./sections/builds.js";
import { measureCompileTime } from "./sections/compile-time.js";
import { measureCsmith } from "./sections/csmith.js";
import { GROWTH_CPU, measureGrowth } from "./sections/growth.js";
import { type KernelRow, measureKernels } from "./sections/kernels.js";
import { measureOptimum } from "./sections/optimum.js";
import { measurePrograms } from "./sections/programs.js";
import { measureRiscv, RISCV_CPU } from "./sections/riscv.js";
import { measureSpeed, SPEED_CPU } from "./sections/speed.js";
import { withOwnServer } from "./server.js";
import { readSettings, type SectionName, type Settings, USAGE } from "./settings.js";
import { X86_CPU } from "./x86/builder.js";

/** Measures, saves and prints one section. Whatever goes wrong in it, the others still run. */
async function runSection<Row>(
  settings: Settings,
  section: SectionName,
  cpu: string,
  measure: (settings: Settings, cpu: string) => Promise<Outcome<Row>>,
  tabulate: (runs: readonly Results<Row>[]) => string,
): Promise<void> {
  console.log(`${section}, ${cpu}`);
  try {
    const outcome = await measure(settings, cpu);
    if (outcome.rows.length + outcome.failures.length === 0) return console.log("  no case is chosen\n");
    const runs = [await saveResults(settings, section, cpu, outcome)];
    console.log(`\n${tabulate(runs)}\n\n${provenance(runs)}\n`);
    if (outcome.failures.length > 0) process.exitCode = 1;
  } catch (error) {
    fail(error, 1);
  }
}

async function runCorpus(settings: Settings, { section, title, cpus, load }: Corpus): Promise<void> {
  const tabulate = (runs: readonly Results<KernelRow>[]): string => {
    const sets = runs.map((run) => ({ ...run, corpus: title }));
    return `${headlineTable(sets)}\n\n${otherModelsTable(sets)}`;
  };
  for (const cpu of settings.cpus ?? cpus)
    await runSection(settings, section, cpu, async () => measureKernels(settings, await load(settings, cpu)), tabulate);
}

async function runAll(settings: Settings): Promise<void> {
  const { sections, cpus } = settings;
  for (const section of sections) {
    const corpus = CORPORA.find((each) => each.section === section);
    if (corpus) await runCorpus(settings, corpus);
    if (section === "compile-time")
      await runSection(settings, section, BUILD_CPU, measureCompileTime, compileTimeTable);
    if (section === "speed") await runSection(settings, section, cpus?.[0] ?? SPEED_CPU, measureSpeed, speedTable);
    if (section === "growth") await runSection(settings, section, GROWTH_CPU, measureGrowth, growthTable);
    if (section === "optimum") await runSection(settings, section, SKELETON_CPU, measureOptimum, optimumTable);
    if (section === "riscv") await runSection(settings, section, RISCV_CPU, measureRiscv, riscvTable);
    if (section === "programs") await runSection(settings, section, X86_CPU, measurePrograms, programsTable);
    if (section === "builds") await runSection(settings, section, X86_CPU, measureBuilds, buildsTable);
    if (section === "csmith") await runSection(settings, section, X86_CPU, measureCsmith, csmithTable);
  }
  if (settings.writesDocs) writeDocs(settings);
}

function fail(error: unknown, status: number, advice = ""): void {
  console.error(`bench: ${(error as Error).message}${advice}`);
  process.exitCode = status;
}

try {
  const settings = readSettings(process.argv.slice(2));
  if (settings.wantsHelp) console.log(USAGE);
  else await withOwnServer(() => runAll(settings)).catch((error) => fail(error, 1));
} catch (error) {
  fail(error, 2, `\n\n${USAGE}`);
}
