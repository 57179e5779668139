import type { Row } from "./compare-cycles.js";

/** What llc's comments and metadata say of one function, by row of the table. */
type Figures = Map<string, string>;

/** The rows that llc states in a comment after the function. */
const STATED = {
  NumVgprs: "VGPRs",
  NumAgprs: "AGPRs",
  TotalNumSgprs: "SGPRs",
  Occupancy: "occupancy",
  ScratchSize: "scratch bytes",
};
const COUNTED = ["spills", "reloads", "instructions"];
const ROWS = [...Object.values(STATED), "SGPRs spilled", ...COUNTED];

/** A table for each function, from two assembly listings of the same file, with more rows by function. */
export function comparison(ours: string, greedy: string, more: ReadonlyMap<string, readonly Row[]>): string {
  const theirs = measure(greedy);
  const tables = [...measure(ours)].map(([name, figures]) => {
    const line = (label: string, left = "", right = ""): string =>
      `${`  ${label.padEnd(14)}${left.padStart(9)}${right.padStart(9)}`.trimEnd()}\n`;
    const rows = ROWS.filter((row) => figures.has(row)).map((row) =>
      line(row, figures.get(row), theirs.get(name)?.get(row)),
    );
    rows.push(...(more.get(name) ?? []).map((row) => line(...row)));
    return `${name}\n${line("", "ssara", "Greedy")}${rows.join("")}`;
  });
  return tables.join("\n");
}

function measure(assembly: string): Map<string, Figures> {
  const functions = new Map<string, Figures>();
  let figures: Figures | undefined;
  let isInBody = false;
  const count = (row: string): unknown => figures?.set(row, String(Number(figures.get(row)) + 1));
  for (const line of assembly.split("\n")) {
    const begun = /[;#] -- Begin function (.*)/.exec(line)?.[1];
    const stated = /^; (\w+): (.*)/.exec(line);
    const kernel = /^ {4}\.name: +'?(.*?)'?$/.exec(line)?.[1];
    const scalarSpills = /^ {4}\.sgpr_spill_count: +(\d+)/.exec(line)?.[1];
    if (begun) {
      figures = new Map(COUNTED.map((row) => [row, "0"]));
      functions.set(begun, figures);
      isInBody = true;
    } else if (/[;#] -- End function/.test(line)) isInBody = false;
    else if (isInBody && /^\t[a-z]/.test(line)) {
      count("instructions");
      if (/-byte (Folded )?Spill/.test(line)) count("spills");
      if (/-byte (Folded )?Reload/.test(line)) count("reloads");
    } else if (stated && Object.hasOwn(STATED, stated[1])) {
      // A figure that depends on a function of another file is an expression, for the linker.
      figures?.set(STATED[stated[1] as keyof typeof STATED], /^\d+$/.test(stated[2]) ? stated[2] : "?");
    } else if (kernel) figures = functions.get(kernel);
    else if (scalarSpills) figures?.set("SGPRs spilled", scalarSpills);
  }
  return functions;
}
