import { resolve } from "node:path";
import type { TargetOptions } from "@ssara/pipeline";
import { parseArguments, TARGET_OPTIONS, targetOptionsOf } from "../arguments.js";

/** The options that `ssara plugin` builds into a plugin, and that SSARA_OPTIONS adds to them. */
export const PLUGIN_OPTIONS = {
  strict: { type: "boolean" },
  "no-proof": { type: "boolean" },
  audit: { type: "boolean" },
  "save-temps": { type: "string" },
  vgprs: TARGET_OPTIONS.vgprs,
  sgprs: TARGET_OPTIONS.sgprs,
  limit: TARGET_OPTIONS.limit,
} as const;

type Values = ReturnType<typeof parseArguments<typeof PLUGIN_OPTIONS>>["values"];

export interface PluginOptions {
  readonly isStrict: boolean;
  readonly proves: boolean;
  /** Where to keep each function as MIR. */
  readonly tempsFolder: string | undefined;
  readonly target: TargetOptions;
}

export function readPluginOptions(words: readonly string[]): PluginOptions {
  const { values } = parseArguments(words, PLUGIN_OPTIONS, []);
  return {
    isStrict: values.strict === true,
    proves: !values["no-proof"],
    tempsFolder: values["save-temps"],
    target: targetOptionsOf(values),
  };
}

/** The options as words again, which mean the same in any working directory. */
export function wordsOf(values: Values): string[] {
  const folder = values["save-temps"];
  const settled: Values = { ...values, "save-temps": folder && resolve(folder) };
  const names = Object.keys(PLUGIN_OPTIONS) as (keyof Values)[];
  return names.flatMap((name) =>
    [settled[name] ?? []].flat().map((value) => (value === true ? `--${name}` : `--${name}=${value}`)),
  );
}
