import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { FunctionTable } from "../table/table.js";
import { resolveSuccessors } from "../target/queries.js";
import type { Target } from "../target/target.js";
import { computed, refuseMisspelled } from "./analysis-names.js";
import type { SsaRepair } from "./contracts.js";

/** A step that changes one function. */
export interface Pass {
  /** A short kebab-case name. */
  readonly name: string;
  /**
   * Does the work. The cached analyses are dropped afterwards, unless it returns `"unchanged"`. A pass that
   * {@link trackedPass} makes need not think of that.
   */
  run(context: FunctionContext): "unchanged" | undefined;
}

const tracked = new WeakSet<Pass["run"]>();

/**
 * Makes a pass whose edits the {@link FunctionTable} follows. The table then outlives the pass and each call of
 * {@link FunctionContext.invalidate} in it, and other analyses are dropped only if the pass edited anything.
 *
 * @param edit - Does the work. It must call {@link Instruction.touch} on each instruction whose operands it changes in
 * place, and change no register's class.
 * @param repairSsa - The SSA updater that it calls, if any. Unless that is tracked, the result is a plain pass.
 */
export function trackedPass(name: string, edit: (context: FunctionContext) => void, repairSsa?: SsaRepair): Pass {
  if (repairSsa && !repairSsa.isTracked) return { name, run: (context) => void edit(context) };
  const run: Pass["run"] = (context) => {
    const { codeVersion } = context.fn;
    edit(context);
    return context.fn.codeVersion === codeVersion ? "unchanged" : undefined;
  };
  tracked.add(run);
  return { name, run };
}

/** A fact about a function that {@link FunctionContext.get} computes on demand and keeps. */
export interface Analysis<Result> {
  /** A short kebab-case name. */
  readonly name: string;
  /** Whether it depends on blocks and edges alone, and so outlives changes to instructions. */
  readonly graphOnly?: boolean;
  /** Computes it. */
  compute(context: FunctionContext): Result;
}

/** Why a pass added an instruction. */
export interface Remark {
  /** What the instruction does. */
  readonly kind: "spill" | "reload" | "recompute" | "move";
  /** The instruction. Later passes may change it in place, or remove it. */
  readonly instr: Instruction;
  /** The virtual register concerned, such as `%12.sub1`. */
  readonly value: string;
  /** The reason, as a phrase for people. */
  readonly reason: string;
}

/** Settings for a {@link FunctionContext}. */
export interface ContextOptions {
  /** Analyses to compute in place of those with the same names. The pipeline refuses a name that none has. */
  readonly analyses?: readonly Analysis<unknown>[];
  /** Hears of each instruction that a pass adds. */
  readonly onRemark?: (remark: Remark) => void;
  /** Hears of what the user should know of a function that is allocated all the same. The error is not thrown. */
  readonly onWarning?: (warning: FunctionError) => void;
}

/** A function with its target, cached analyses and statistics: all that a pass is given. */
export class FunctionContext {
  /** What passes have counted, by name. */
  readonly counts: Map<string, number> = new Map();
  /** Where passes explain the instructions that they add, if anyone listens. */
  readonly remark: ((remark: Remark) => void) | undefined;
  private readonly onWarning: ((warning: FunctionError) => void) | undefined;
  private readonly replacements: readonly Analysis<unknown>[];
  private readonly results = new Map<Analysis<unknown>, unknown>();
  private graphVersion = -1;
  /** The version of the code when the results were last dropped. */
  private codeVersion = -1;
  private table: FunctionTable | undefined = undefined;
  /** Whether a tracked pass is running, or was the last to use the table. */
  private state: "tracking" | "handed-on" | "plain" = "plain";

  /** Also gives blocks that list no successors their fall-through edges, which only the target can tell. */
  constructor(
    /** The function. */
    readonly fn: MachineFunction,
    /** The machine. */
    readonly target: Target,
    /** The settings that it was made with. */
    readonly options: ContextOptions = {},
  ) {
    if (!target?.banks)
      throw new FunctionError(
        fn,
        "a context needs a target: make one with defineTarget, or install a package such as @ssara/target-amdgpu",
      );
    this.remark = options.onRemark;
    this.onWarning = options.onWarning;
    this.replacements = options.analyses ?? [];
    refuseMisspelled(this.replacements);
    resolveSuccessors(fn, target);
  }

  /** The result of an analysis. A change of blocks or edges drops all results by itself. */
  get<Result>(analysis: Analysis<Result>): Result {
    if (this.graphVersion !== this.fn.graphVersion) {
      this.results.clear();
      this.table = undefined;
      this.graphVersion = this.fn.graphVersion;
      this.codeVersion = this.fn.codeVersion;
    }
    let result = this.results.get(analysis);
    if (result === undefined && !this.results.has(analysis)) {
      const chosen = this.replacements.find(({ name }) => name === analysis.name) ?? analysis;
      if (this.replacements.includes(chosen)) computed.add(chosen);
      result = chosen.compute(this);
      // By name, since a pass that the command loads has its own copy of this package.
      if (analysis.name !== functionTable.name) this.results.set(analysis, result);
    }
    return result as Result;
  }

  /** @internal The table, up to date. */
  currentTable(): FunctionTable {
    // Other code may have changed operands in silence, trusting that the last pass left no analysis behind.
    if (this.state === "handed-on") this.dropTable();
    this.table ??= new FunctionTable(this.fn, this.target);
    this.table.update();
    return this.table;
  }

  /** Drops the results that depend on instructions. A pass calls it between changing code and asking again. */
  invalidate(): void {
    for (const analysis of this.results.keys()) if (!analysis.graphOnly) this.results.delete(analysis);
    this.codeVersion = this.fn.codeVersion;
    if (this.state !== "tracking") this.dropTable();
  }

  /** Runs a pass, then drops the results that it may have outdated. */
  run(pass: Pass): void {
    const outer = this.state;
    if (!tracked.has(pass.run)) {
      if (outer !== "plain") this.dropTable();
      if (pass.run(this) !== "unchanged") this.invalidate();
      return;
    }
    this.state = "tracking";
    try {
      pass.run(this);
      if (this.codeVersion !== this.fn.codeVersion) this.invalidate();
    } finally {
      this.state = outer === "tracking" ? outer : "handed-on";
    }
  }

  /** Tells the user of a doubt about the result, if anyone listens. */
  warn(reason: string, instr?: Instruction): void {
    this.onWarning?.(new FunctionError(this.fn, reason, instr));
  }

  /** Adds to a statistic. */
  count(name: string, amount = 1): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + amount);
  }

  private dropTable(): void {
    this.table = undefined;
    this.state = "plain";
  }
}

/** The function as flat arrays. Unlike other results, it is brought up to date each time that it is asked for. */
export const functionTable: Analysis<FunctionTable> = { name: "table", compute: (context) => context.currentTable() };
