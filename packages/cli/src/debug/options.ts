import { PASS_NAMES, type Pass, type PipelineOptions, passesNamed, standardPasses } from "@ssara/pipeline";
import { usageError } from "../failure.js";
import { type Loaded, loadModules, moduleUrl, withPasses } from "./load.js";

/** For those who write passes. Every command that runs passes has these, and so has the plugin. */
export const DEBUG_OPTIONS = {
  load: { type: "string", multiple: true },
  "print-before": { type: "string", multiple: true },
  "print-after": { type: "string", multiple: true },
  "print-function": { type: "string", multiple: true },
  "check-each": { type: "boolean" },
} as const;

export type DebugValues = {
  readonly [Name in keyof typeof DEBUG_OPTIONS]?: Name extends "check-each" ? boolean : string[];
};

type Context = Parameters<Pass["run"]>[0];

const ALL = "all";

/** The options as words without blanks, which mean the same in any working directory. */
export function debugWordsOf(values: DebugValues): string[] {
  const { load = [], "check-each": checksEach } = values;
  const printing = (["print-before", "print-after", "print-function"] as const).flatMap((name) =>
    listed(values[name]).map((item) => `--${name}=${item}`),
  );
  return [...load.map((path) => `--load=${moduleUrl(path)}`), ...printing, ...(checksEach ? ["--check-each"] : [])];
}

/**
 * Loads the user's modules, and gives what the options add to a run of the pipeline.
 *
 * @param passNames - The passes to run, if not the standard ones. Loaded ones then run only where they are named.
 */
export async function debugSettings(values: DebugValues, passNames?: string): Promise<PipelineOptions> {
  const loaded = await loadModules(values.load ?? []);
  const passes = passNames === undefined ? undefined : chosenPasses(passNames, loaded);
  const edit = (chosen: Pass[]): readonly Pass[] => {
    let list = passes ? chosen : withPasses(chosen, loaded.passes);
    for (const editor of loaded.editors) list = editor(list);
    return list;
  };
  const editPasses = loaded.editors.length > 0 || (!passes && loaded.passes.length > 0) ? edit : undefined;
  return {
    passes,
    editPasses,
    parts: passes ? undefined : loaded.parts,
    analyses: loaded.analyses,
    ...(values["check-each"] && { check: "each-pass", verify: true }),
    ...printers(values, () => edit([...(passes ?? standardPasses())])),
  };
}

function listed(values: readonly string[] = []): string[] {
  return values.flatMap((list) => list.split(",")).map((item) => item.trim());
}

function chosenPasses(list: string, { passes: own, parts }: Loaded): Pass[] {
  const names = listed([list]);
  if (own.length > 0 && !own.some(({ name }) => names.includes(name)))
    throw usageError(`--passes names none of the passes that were loaded: ${own.map(({ name }) => name).join(", ")}`);
  try {
    return passesNamed(names, parts, own);
  } catch (error) {
    throw error instanceof RangeError ? usageError(error.message) : error;
  }
}

function printers(values: DebugValues, passes: () => readonly Pass[]): PipelineOptions {
  const [before, after, functions] = [values["print-before"], values["print-after"], values["print-function"]].map(
    listed,
  );
  if (before.length + after.length === 0) {
    if (functions.length > 0) throw usageError("--print-function needs --print-before or --print-after");
    return {};
  }
  const known = [...new Set([ALL, ...passes().map(({ name }) => name)])];
  const unknown = [...before, ...after].find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const cause = PASS_NAMES.includes(unknown)
      ? `the pass "${unknown}" is not run`
      : `there is no pass "${unknown}" to print`;
    throw usageError(`${cause}; choose from ${known.join(", ")}`);
  }
  // The heading is a comment, so that what is printed can be read again.
  const print = (heading: string, { fn }: Context): void => void process.stderr.write(`# *** ${heading} ***\n${fn}`);
  const printer = (when: string, names: readonly string[]) => (pass: Pass, context: Context) => {
    const isChosen = functions.length === 0 || functions.includes(context.fn.name);
    if (isChosen && (names.includes(ALL) || names.includes(pass.name))) print(`${when} ${pass.name}`, context);
  };
  return {
    beforePass: printer("Before", before),
    onPass: printer("After", after),
    onFailure: (pass, context) => print(`After ${pass.name}, which failed`, context),
  };
}
