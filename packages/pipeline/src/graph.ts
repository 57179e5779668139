import { type GraphOptions, MirError, parseMir, printGraph } from "@ssara/mir-ir";
import type { PipelineOptions } from "./options.js";
import { allocateFunction } from "./run.js";

/** Settings for {@link describeFlow}. */
export interface FlowOptions extends PipelineOptions, GraphOptions {
  /** The names of the functions to draw. By default, all. */
  readonly functions?: readonly string[];
}

/**
 * The flow graphs of a `.mir` file with their live values, in Graphviz's DOT language. Only the `passes` that are given
 * run first.
 *
 * @throws {@link MirError} as {@link allocate} does, or if the file lacks one of `functions`.
 */
export function describeFlow(mir: string, options: FlowOptions = {}): string {
  const { functions: wanted, passes = [] } = options;
  const { functions } = parseMir(mir);
  const absent = wanted?.find((name) => !functions.some((fn) => fn.name === name));
  if (absent !== undefined) throw new MirError(`there is no function ${absent}`);
  const chosen = functions.filter(({ name }) => wanted?.includes(name) ?? true);
  return printGraph(
    chosen.map((fn) => allocateFunction(fn, { ...options, passes })),
    options,
  );
}
