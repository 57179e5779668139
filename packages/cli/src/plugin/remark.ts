import type { FunctionStatistics } from "@ssara/pipeline";
import type { Reply } from "./protocol.js";

/** Such as `saxpy: 4 sgprs, 6 vgprs, 0 spills, 0 reloads, 10 waves`, with each figure under a key of its own. */
export function remarkOn({ name, banks, counts, waves }: FunctionStatistics): Reply["remark"] {
  const total = (kind: string): number => banks.reduce((sum, bank) => sum + (counts[`${bank.name}-${kind}`] ?? 0), 0);
  // A CPU has banks that few functions touch.
  const shown = banks.filter(({ limit, used }, at) => limit > 0 && (used > 0 || at < 2 || waves !== undefined));
  const figures = [
    ...shown.map((bank) => [`${bank.name}s`, bank.used] as const),
    ["spills", total("spills")] as const,
    ["reloads", total("reloads")] as const,
    ...(waves === undefined ? [] : [["waves", waves] as const]),
  ];
  return [
    ["Function", name],
    ...figures.flatMap(([key, count], at) => [
      ["String", at === 0 ? ": " : ", "] as const,
      [key, `${count}`] as const,
      ["String", ` ${count === 1 ? key.slice(0, -1) : key}`] as const,
    ]),
  ];
}
