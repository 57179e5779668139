import type { ContextOptions, FunctionContext, MachineFunction, Pass, Target, TargetOptions } from "@ssara/mir-ir";
import type { PassParts } from "./passes.js";

/** A target, a function that gives one for each machine function, or a machine that `defineTarget` made. */
export type TargetSource =
  | Target
  | ((fn: MachineFunction) => Target)
  | {
      /** Gives the target for a function. */
      targetFor(fn: MachineFunction): Target;
    };

/** How to run the pipeline. */
export interface PipelineOptions extends ContextOptions {
  /** The passes. By default, {@link standardPasses}. */
  readonly passes?: readonly Pass[];
  /**
   * How hard to try, from 1, the default, to {@link MAX_EFFORT}. Above 1, several strategies are tried on copies of each
   * function, and the one with the fewest estimated cycles is used. It cannot be combined with `passes`.
   */
  readonly effort?: number;
  /** What the standard passes are built from, such as an eviction policy. It cannot be combined with `passes`. */
  readonly parts?: PassParts;
  /** Adds, removes or replaces passes in the list that `passes` or `effort` chose. */
  readonly editPasses?: (passes: Pass[]) => readonly Pass[];
  /** Passes to run before the others, whichever those are. */
  readonly preparations?: readonly Pass[];
  /** Overrides for what the file says of its machine, or a target of your own. */
  readonly target?: TargetOptions | TargetSource;
  /** Whether to run the verifier on the input and after each pass. It finds malformed code, and not wrong values. */
  readonly verify?: boolean;
  /**
   * Whether the checker must prove that the result does what the input did. With `each-pass` it does so after every
   * pass, which takes longer and names the pass at fault.
   */
  readonly check?: boolean | "each-pass";
  /** Called before each pass. */
  readonly beforePass?: (pass: Pass, context: FunctionContext) => void;
  /** Called after each pass. */
  readonly onPass?: (pass: Pass, context: FunctionContext) => void;
  /** Called in place of `onPass` if a pass throws, or leaves a function that fails `verify` or `check`. The error is thrown afterwards. */
  readonly onFailure?: (pass: Pass, context: FunctionContext) => void;
}

/** Whether the choice is a target of the caller's own, and not settings for a built-in one. */
export function isTargetSource(choice: object | undefined): choice is TargetSource {
  return typeof choice === "function" || (!!choice && ("banks" in choice || "targetFor" in choice));
}

export function targetFrom(source: TargetSource, fn: MachineFunction): Target {
  const target = typeof source === "function" ? source(fn) : "targetFor" in source ? source.targetFor(fn) : source;
  return target?.forFunction?.(fn) ?? target;
}
