import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CORPORA } from "../corpus/corpora.js";
import { loadResults, type Results } from "../results.js";
import type { KernelRow } from "../sections/kernels.js";
import type { SectionName, Settings } from "../settings.js";
import { ROOT, writeWhole } from "../tools.js";
import { compileTimeSentence, compileTimeTable } from "./compile-time-table.js";
import * as kernels from "./kernel-tables.js";
import { fillIn, provenance } from "./markdown.js";
import { plotRatios } from "./plot.js";
import { growthTable, optimumTable, riscvTable } from "./tables.js";
import { programsSentence, programsTable } from "./x86-tables.js";

const [PAGE, README, PLOT] = ["docs/benchmarks.md", "README.md", "images/cycles.svg"];

function fill(page: string, name: string, content: string): void {
  writeWhole(join(ROOT, page), fillIn(readFileSync(join(ROOT, page), "utf8"), name, content));
  console.log(`Wrote ${name} in ${page}.`);
}

/** Renders the saved results. A section that has none keeps the figures that the pages have. */
export function writeDocs(settings: Settings): void {
  type Draw<Row> = (runs: readonly Results<Row>[]) => string;
  const render = <Row>(section: SectionName, draw: Draw<Row>, summarize?: Draw<Row>): void => {
    const runs = loadResults<Row>(settings, section);
    if (runs.length === 0) console.log(`No results of ${section} are saved.`);
    else fill(PAGE, section, `${draw(runs)}\n\n${provenance(runs)}`);
    if (runs.length > 0 && summarize) fill(README, section, summarize(runs));
  };
  const sets = CORPORA.map(({ section, title }) =>
    loadResults<KernelRow>(settings, section).map((run) => ({ ...run, corpus: title })),
  );
  // The tables hold all corpora together, and would lose the rows of one that is missing.
  if (sets.every((runs) => runs.length > 0)) writeKernels(sets.flat());
  else console.log("Not every corpus of kernels has saved results.");
  render("compile-time", compileTimeTable, compileTimeSentence);
  render("growth", growthTable);
  render("optimum", optimumTable);
  render("programs", programsTable, programsSentence);
  render("riscv", riscvTable);
}

function writeKernels(all: readonly kernels.KernelSet[]): void {
  fill(README, "kernels", kernels.headlineTable(all));
  const picture = `![Estimated cycles of each kernel](${PLOT})`;
  fill(PAGE, "kernels", [kernels.headlineTable(all), picture, provenance(all)].join("\n\n"));
  fill(PAGE, "other-models", kernels.otherModelsTable(all));
  fill(PAGE, "resources", kernels.resourcesTable(all));
  fill(PAGE, "tight", kernels.tightTable(all));
  fill(PAGE, "losses", kernels.lossesTable(all));
  writeWhole(join(ROOT, "docs", PLOT), plotRatios(kernels.kernelPlot(all)));
}
