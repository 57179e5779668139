import type { Results } from "../results.js";

/** A table whose first column is text and whose others are figures. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const rule = header.map((_, at) => (at === 0 ? "---" : "---:"));
  return [header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export function whole(value: number): string {
  return Math.round(value).toLocaleString("en-US");
}

export function decimal(value: number, digits = 3): string {
  return Number.isFinite(value) ? value.toFixed(digits) : "n/a";
}

/** Text that Markdown shows as it is. */
export function code(text: string): string {
  return `\`${text.replace(/[`\n]/g, "'")}\``;
}

/** The commands and machines that gave some results, and the cases that failed. */
export function provenance(runs: readonly Results<unknown>[]): string {
  const failures = runs.flatMap(({ cpu, failures }) =>
    failures.map(({ name, cause }) => `- ${code(name)} on ${cpu}: ${code(cause)}`),
  );
  const sources = [...new Set(runs.map(({ machine }) => machine))].map((machine) => {
    const commands = runs.filter((run) => run.machine === machine).map((run) => code(run.arguments));
    return `Measured on ${machine}, with ${[...new Set(commands)].join(", ")}.`;
  });
  const failed = failures.length > 0 ? ["These failed, and are not in the figures:", failures.join("\n")] : [];
  return [...failed, ...sources].join("\n\n");
}

/** Replaces what stands between `<!-- NAME -->` and `<!-- /NAME -->`. */
export function fillIn(page: string, name: string, content: string): string {
  const opening = `<!-- ${name} -->`;
  const start = page.indexOf(opening);
  const end = page.indexOf(`<!-- /${name} -->`, start);
  if (start < 0 || end < 0) throw new Error(`the page lacks the markers for ${name}`);
  return `${page.slice(0, start)}${opening}\n\n${content}\n\n${page.slice(end)}`;
}
