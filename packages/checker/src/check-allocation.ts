/**
 * Proves that an allocated function does what its original does.
 *
 * Both are read into one flow graph. Instructions with effects must match in order. Everything else is put into SSA
 * form over symbols: moves, spills and reloads vanish, and pure instructions become terms, wherever they stand.
 * What is left to show is that each pair of effects reads equal terms.
 *
 * ```text
 * %1 = LOAD %0        $r1 = LOAD $r0          Both loads give the symbol x.
 * %2 = ADD %1, 4      SPILL $r1, %stack.0
 * CALL                CALL                    $r1 is undefined now.
 *                     $r2 = RELOAD %stack.0
 *                     $r2 = ADD $r2, 4
 * STORE %2            STORE $r2               ADD(x, 4) on both sides.
 * ```
 *
 * Unlike regalloc2's checker, it is told nothing by the allocator, and works backwards from each read instead of
 * carrying sets of names forwards. Masked registers are followed thread by thread: a thread that is switched off
 * takes its registers as they are to wherever it may wake.
 *
 * Steps, values, claims and lists of them are integers, which index the columns of `store/`.
 */
import { FunctionContext, FunctionError, type MachineFunction, type Target } from "@ssara/mir-ir";
import { type CheckError, ErrorList } from "./check-error.js";
import { Machine, smallestSize } from "./code/machine.js";
import { pairBlocks } from "./code/pair-blocks.js";
import { buildSegments } from "./code/segments.js";
import { Side } from "./code/side.js";
import { Vocabulary } from "./code/vocabulary.js";
import { Constraints } from "./constraints.js";
import { checkNarrowMoves } from "./narrow-moves.js";
import { checkBusyRegisters, checkFlights } from "./places.js";
import { proveValues } from "./proof/prove-values.js";
import { checkResumptions } from "./resumptions.js";
import { withArenas } from "./store/arena.js";

const DEFAULT_MAX_ERRORS = 20;

/** Settings for {@link checkAllocation}. */
export interface CheckOptions {
  /** Whether a virtual register in the allocated function is an error. By default it is not, so any pass can be checked. */
  readonly requirePhysical?: boolean;
  /**
   * Whether LLVM's allocation passes are over for the allocated function, so that an early clobber may take the register
   * of an input's undefined lane. By default they are if llc's file shows that they ran between the two functions.
   */
  readonly isFinal?: boolean;
  /** The most errors to report. The default is 20, and at least one always is. */
  readonly maxErrors?: number;
}

/**
 * Proves that every instruction of `after` reads the values that it read in `before`, on all paths and in all threads,
 * and that its registers obey the machine's rules. Either function may have virtual registers, physical ones or SSA form.
 *
 * @param target The machine as `before` sees it.
 * @returns The faults. None means that the allocation is proved right.
 * @throws FunctionError if a function cannot be read, as when it has generic opcodes or unknown registers.
 */
export function checkAllocation(
  before: MachineFunction,
  after: MachineFunction,
  target: Target,
  options: CheckOptions = {},
): CheckError[] {
  if (before.blocks.length === 0 && after.blocks.length === 0) return [];
  for (const fn of [before, after])
    if (fn.blocks.length === 0) throw new FunctionError(fn, "it has no blocks to compare");
  return withArenas(() => findErrors(before, after, target, options));
}

function findErrors(
  before: MachineFunction,
  after: MachineFunction,
  target: Target,
  options: CheckOptions,
): CheckError[] {
  const errors = new ErrorList(after, Math.max(1, options.maxErrors ?? DEFAULT_MAX_ERRORS));
  // A new context reads every list of operands that exists, so these come before any more are made.
  const [original, allocated] = [before, after].map((fn) => new FunctionContext(fn, target));
  const machine = new Machine(target, smallestSize([before, after], target));
  const vocabulary = new Vocabulary(before, target);
  const sides = {
    before: new Side(original, "before", machine, vocabulary),
    after: new Side(allocated, "after", machine, vocabulary),
  };
  const isFinal = options.isFinal ?? (hasMetAllocators(after) && !hasMetAllocators(before));
  const constraints = new Constraints(sides, target, vocabulary, errors, isFinal);
  if (options.requirePhysical) constraints.checkNoVirtuals();
  const pairing = pairBlocks(sides, target, errors);
  const segments = buildSegments(sides, pairing, target);
  for (const { starts, blocks } of segments) {
    if (starts.after) constraints.checkBlock(blocks.after, pairing.originals[blocks.after.index]);
  }
  checkFlights(sides, errors);
  checkBusyRegisters(sides, errors);
  sides.after.followSpillsToThreads(target);
  proveValues(sides, segments, target, errors);
  checkNarrowMoves(sides, target, errors);
  checkResumptions(sides.after, target, errors);
  return errors.errors;
}

/** `LiveDebugVariables` sets this property, and runs just ahead of LLVM's first allocator. */
function hasMetAllocators({ fields }: MachineFunction): boolean {
  return fields.get("tracksDebugUserValues") === "true";
}
