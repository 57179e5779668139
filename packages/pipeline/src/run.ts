import {
  type ContextOptions,
  FunctionContext,
  FunctionError,
  type MachineFunction,
  type MirModule,
  type Pass,
  parseMir,
  printFunction,
  printMir,
  type Target,
  type TargetOptions,
  verifyFunction,
  verifyInput,
} from "@ssara/mir-ir";
import { makeLoadable } from "@ssara/target-amdgpu";
import { cheapestPasses, MAX_EFFORT } from "./effort.js";
import { HandOff } from "./hand-off/hand-off.js";
import { resolveTarget } from "./targets.js";

/** How to run the pipeline. */
export interface PipelineOptions extends ContextOptions {
  /** The passes. By default, {@link standardPasses}. */
  readonly passes?: readonly Pass[];
  /**
   * How hard to try, from 1, the default, to {@link MAX_EFFORT}. Above 1, several strategies are tried on copies of each
   * function, and the one with the fewest estimated cycles is used. It cannot be combined with `passes`.
   */
  readonly effort?: number;
  /** Passes to run before the others, whichever those are. */
  readonly preparations?: readonly Pass[];
  /** Overrides for what the file says of its machine, or a function that gives a target of your own. */
  readonly target?: TargetOptions | ((fn: MachineFunction) => Target);
  /** Whether to run the verifier on the input and after each pass. */
  readonly verify?: boolean;
  /** Called after each pass. */
  readonly onPass?: (pass: Pass, context: FunctionContext) => void;
}

/** A file after the pipeline. */
export interface PipelineResult {
  /** The MIR, in a form that llc reads. */
  readonly mir: string;
  /** Each function with its target and counts, for {@link statisticsOf}. Empty if there was no pass to run. */
  readonly functions: readonly FunctionContext[];
}

/**
 * Runs the passes on one function, in place.
 *
 * @throws {@link FunctionError} if the function is malformed or cannot be allocated.
 */
export function allocateFunction(fn: MachineFunction, options: PipelineOptions = {}): FunctionContext {
  return runPasses(fn, options, options.verify ? verifyFunction : undefined);
}

function runPasses(
  fn: MachineFunction,
  options: PipelineOptions,
  admit: typeof verifyInput | undefined,
): FunctionContext {
  const context = new FunctionContext(fn, resolveTarget(fn, options.target), options);
  if (fn.blocks.length === 0) return context;
  const [fault] = admit?.(context) ?? [];
  if (fault) throw fault;
  for (const pass of passesOf(fn, options)) {
    context.run(pass);
    const [damage] = options.verify ? verifyFunction(context) : [];
    if (damage) throw new FunctionError(fn, `the pass ${pass.name} left it malformed:\n${damage.message}`);
    options.onPass?.(pass, context);
  }
  // The analyses are the bulk of the memory, and a file may have many functions.
  context.invalidate();
  return context;
}

/** The passes that the options ask for. */
export function passesOf(fn: MachineFunction, options: PipelineOptions): readonly Pass[] {
  const { passes, effort = 1, preparations = [], analyses } = options;
  if (!Number.isInteger(effort) || effort < 1 || effort > MAX_EFFORT)
    throw new RangeError(`effort must be a whole number from 1 to ${MAX_EFFORT}, not ${effort}`);
  if (passes && effort > 1) throw new RangeError("effort chooses the passes, so it cannot be combined with passes");
  const targetFor = (copy: MachineFunction): Target => resolveTarget(copy, options.target);
  return passes ? [...preparations, ...passes] : cheapestPasses(fn, effort, { targetFor, analyses, preparations });
}

/** What mends a file for llc to finish, if the passes assign registers. */
export function handOffFor(module: MirModule, { passes, target = {} }: PipelineOptions): HandOff | undefined {
  const assigns = passes?.some(({ name }) => name === "assign") ?? true;
  return assigns ? new HandOff(module, typeof target === "function" ? {} : target) : undefined;
}

/**
 * Reads a `.mir` file, runs the passes on each of its functions, and prints it. With no passes it needs no target.
 * If the passes assign registers, it also states again what llc lost in printing the file and needs to finish it.
 *
 * @throws {@link MirError} if the text is not MIR, or a function is malformed, cannot be allocated, or has lost
 * something that MIR cannot state.
 */
export function allocate(mir: string, options: PipelineOptions = {}): PipelineResult {
  const module = parseMir(mir);
  const handOff = handOffFor(module, options);
  for (const fn of module.functions) handOff?.admit(fn);
  // A file may have been edited by hand, and passes trust its edges, live-ins and flags as llc's do.
  const admit = options.verify ? verifyFunction : verifyInput;
  const functions = options.passes?.length === 0 ? [] : module.functions.map((fn) => runPasses(fn, options, admit));
  const wave64 = new Set(functions.filter(({ target }) => target.mask?.units.length === 2).map(({ fn }) => fn));
  for (const fn of module.functions) if (!wave64.has(fn)) makeLoadable(fn);
  if (!handOff) return { mir: printMir(module), functions };

  const mended = handOff.mendedModule(module.functions.map(({ name }) => name));
  for (const fn of module.functions) handOff.mend(fn);
  const header = mended.ir === undefined && module.functions.length > 0 ? "" : printMir(mended);
  return { mir: module.functions.reduce((text, fn) => text + printFunction(fn), header), functions };
}
