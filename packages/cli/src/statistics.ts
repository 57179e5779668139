import type { FunctionStatistics } from "@ssara/pipeline";

/** The version of the JSON layout. Fields may be added without changing it. */
const JSON_VERSION = 1;

export function statisticsAsJson(functions: readonly FunctionStatistics[]): string {
  return `${JSON.stringify({ version: JSON_VERSION, functions }, null, 2)}\n`;
}

export function statisticsAsText(functions: readonly FunctionStatistics[]): string {
  const describe = ({ name, target, banks, waves, counts }: FunctionStatistics): string[] => [
    `${name} (${target})${waves === undefined ? "" : `: ${waves} ${waves === 1 ? "wave" : "waves"}`}`,
    ...banks
      .filter(({ limit }) => limit > 0)
      .map((bank) => `  ${bank.name}: ${bank.used} of ${bank.limit} (${bank.reason})`),
    ...Object.entries(counts).map(([counted, count]) => `  ${counted}: ${count}`),
  ];
  return functions
    .flatMap(describe)
    .map((line) => `${line}\n`)
    .join("");
}
