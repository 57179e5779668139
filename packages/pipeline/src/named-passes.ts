import { copyPropPass } from "@ssara/copy-prop";
import { splitPass } from "@ssara/live-range-split";
import type { Pass } from "@ssara/mir-ir";
import { schedulePass } from "@ssara/scheduler";
import { repairSsa } from "@ssara/ssa-updater";
import { coerceVectorsPass } from "@ssara/vector-coercion";
import { type PassParts, standardPasses } from "./passes.js";

/** The names that {@link passesNamed} knows. */
export const PASS_NAMES: readonly string[] = [
  "none",
  "choose-occupancy",
  "choose-banks",
  "whole-wave",
  "rebuild-ssa",
  "remat",
  "split",
  "spill",
  "assign",
  "copy-prop",
  "coerce-vectors",
  "schedule",
  "choose-forms",
  "hide-latency",
];

/** These settle what spilling and assignment take as given, and must see the function before `rebuild-ssa` does. */
const PREPARATIONS = ["choose-banks", "whole-wave"];

/**
 * The passes with these names, in this order. A list with `spill` or `assign` starts with `choose-banks` and
 * `whole-wave`, which those need, unless it names them itself.
 *
 * @param own - More passes to choose from. One with a standard name takes that pass's place.
 * @throws RangeError if a name is neither in {@link PASS_NAMES} nor that of one of those.
 * @example
 * ```ts
 * import { readFileSync } from "node:fs";
 * import { allocate, passesNamed } from "@ssara/pipeline";
 *
 * const passes = passesNamed(["rebuild-ssa", "remat"]);
 * console.log(allocate(readFileSync("examples/saxpy.mir", "utf8"), { passes }).mir);
 * ```
 */
export function passesNamed(names: readonly string[], parts: PassParts = {}, own: readonly Pass[] = []): Pass[] {
  const known = [...new Set([...PASS_NAMES, ...own.map(({ name }) => name)])];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new RangeError(`there is no pass "${unknown}"; the passes are ${known.join(", ")}`);
  const all = [
    ...own,
    ...standardPasses(parts).filter(({ name }) => name !== "copy-prop"),
    // Named by itself, it may be given code whose liveness no pass has worked out.
    copyPropPass(),
    splitPass({ repairSsa: parts.repairSsa ?? repairSsa }),
    coerceVectorsPass(),
    schedulePass(),
  ];
  const preparations =
    names.includes("spill") || names.includes("assign") ? PREPARATIONS.filter((name) => !names.includes(name)) : [];
  return [...preparations, ...names].flatMap((name) => all.find((pass) => pass.name === name) ?? []);
}
