import { resolve } from "node:path";
import type { TargetOptions } from "@ssara/pipeline";
import {
  EFFORT_OPTION,
  effortOf,
  LAUNCH_OPTIONS,
  parseArguments,
  TARGET_OPTIONS,
  targetOptionsOf,
} from "../arguments.js";
import { DEBUG_OPTIONS, type DebugValues, debugWordsOf } from "../debug/options.js";
import { usageError } from "../failure.js";

/** The options that `ssara plugin` builds into a plugin, and that SSARA_OPTIONS adds to them. */
export const PLUGIN_OPTIONS = {
  ...DEBUG_OPTIONS,
  strict: { type: "boolean" },
  "no-proof": { type: "boolean" },
  audit: { type: "boolean" },
  host: { type: "boolean" },
  "save-temps": { type: "string" },
  report: { type: "string" },
  "time-limit": { type: "string" },
  "fixed-options": { type: "boolean" },
  ...EFFORT_OPTION,
  vgprs: TARGET_OPTIONS.vgprs,
  sgprs: TARGET_OPTIONS.sgprs,
  limit: TARGET_OPTIONS.limit,
  ...LAUNCH_OPTIONS,
} as const;

type Values = ReturnType<typeof parseArguments<typeof PLUGIN_OPTIONS>>["values"];

export interface PluginOptions {
  readonly isStrict: boolean;
  readonly isAudit: boolean;
  readonly proves: boolean;
  /** Where to keep each function as MIR. */
  readonly tempsFolder: string | undefined;
  /** Where to keep each function's report. */
  readonly reportFolder: string | undefined;
  /** The file that names the tables of the LLVM that the plugin was built for. */
  readonly tablesIndex: string | undefined;
  readonly effort: number | undefined;
  readonly target: TargetOptions;
  readonly debug: DebugValues;
}

export function readPluginOptions(words: readonly string[]): PluginOptions {
  const { values } = parseArguments(words, { ...PLUGIN_OPTIONS, tables: { type: "string" } }, []);
  const { "time-limit": seconds = "0" } = values;
  if (!/^\d+(\.\d+)?$/.test(seconds)) throw usageError(`--time-limit takes a number of seconds, not '${seconds}'`);
  if (values.report === "") throw usageError("--report takes a folder");
  if (values.report && values.audit) throw usageError("--report explains ssara's allocation, and --audit makes none");
  if (values.load && values.audit) throw usageError("--load adds to ssara's allocation, and --audit makes none");
  return {
    isStrict: values.strict === true,
    isAudit: values.audit === true,
    proves: !values["no-proof"],
    tempsFolder: values["save-temps"],
    reportFolder: values.report,
    tablesIndex: values.tables,
    effort: effortOf(values),
    target: targetOptionsOf(values),
    debug: values,
  };
}

/** The options as words again, which mean the same in any working directory. */
export function wordsOf(values: Values): string[] {
  const { "save-temps": temps, report } = values;
  const settled: Values = { ...values, "save-temps": temps && resolve(temps), report: report && resolve(report) };
  const names = Object.keys(PLUGIN_OPTIONS).filter((name) => !(name in DEBUG_OPTIONS)) as (keyof Values)[];
  const own = names.flatMap((name) =>
    [settled[name] ?? []].flat().map((value) => (value === true ? `--${name}` : `--${name}=${value}`)),
  );
  return [...own, ...debugWordsOf(values)];
}
