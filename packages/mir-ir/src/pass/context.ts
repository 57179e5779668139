import type { MachineFunction } from "../ir/function.js";
import { FunctionError } from "../ir/function-error.js";
import type { Instruction } from "../ir/instruction.js";
import { FunctionTable } from "../table/table.js";
import { resolveSuccessors } from "../target/queries.js";
import type { Target } from "../target/target.js";
import { computed, refuseMisspelled } from "./analysis-names.js";

const NEEDS_TARGET =
  "a context needs a target: call targetFor(fn) on the machine that defineTarget returns, or install a package such as @ssara/target-amdgpu";

/**
 * A step that changes one function.
 *
 * @example
 * ```ts
 * import { type Pass, useDef } from "@ssara/mir-ir";
 *
 * export const countUnread: Pass = {
 *   name: "count-unread",
 *   run(context) {
 *     const mentions = context.get(useDef);
 *     context.count("unread", context.fn.registers.filter((each) => mentions.usesOf(each).length === 0).length);
 *   },
 * };
 * ```
 */
export interface Pass {
  /** A short kebab-case name. */
  readonly name: string;
  /** Does the work. A pass that only looks may return `"unchanged"`, which spares the next one some analyses. */
  run(context: FunctionContext): unknown;
}

/**
 * Makes a pass that edits in batches: the results of analyses are kept through its edits, until it calls
 * {@link FunctionContext.invalidate}.
 */
export function heldPass(name: string, edit: (context: FunctionContext) => void): Pass {
  const run: Pass["run"] = (context) => context.hold(() => edit(context));
  held.add(run);
  return { name, run };
}

const held = new WeakSet<Pass["run"]>();

/**
 * A fact about a function that {@link FunctionContext.get} computes on demand and keeps.
 *
 * @example
 * ```ts
 * import type { Analysis } from "@ssara/mir-ir";
 *
 * export const size: Analysis<number> = {
 *   name: "size",
 *   compute: ({ fn }) => fn.blocks.reduce((sum, block) => sum + block.instructions().length, 0),
 * };
 * ```
 */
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

/**
 * A function with its target, cached analyses and statistics: all that a pass is given.
 *
 * @example
 * ```ts
 * import { readFileSync } from "node:fs";
 * import { FunctionContext, loopForest, parseMir, pressure } from "@ssara/mir-ir";
 * import { amdgpuTarget } from "@ssara/target-amdgpu";
 *
 * const [fn] = parseMir(readFileSync("examples/saxpy.mir", "utf8")).functions;
 * const context = new FunctionContext(fn, amdgpuTarget(fn));
 * for (const block of fn.blocks) console.log(block.number, context.get(loopForest).depthOf(block));
 * for (const bank of context.target.banks) console.log(bank.name, context.get(pressure).peak(bank));
 * ```
 */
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
  private classVersion = -1;
  private table: FunctionTable | undefined = undefined;
  private isHolding = false;

  /** Also gives blocks that list no successors their fall-through edges, which only the target can tell. */
  constructor(
    /** The function. */
    readonly fn: MachineFunction,
    /** The machine. */
    readonly target: Target,
    /** The settings that it was made with. */
    readonly options: ContextOptions = {},
  ) {
    if (!target?.banks) throw new FunctionError(fn, NEEDS_TARGET);
    this.remark = options.onRemark;
    this.onWarning = options.onWarning;
    this.replacements = options.analyses ?? [];
    refuseMisspelled(this.replacements);
    fn.code.rereadOperandLists();
    resolveSuccessors(fn, target);
  }

  /** The result of an analysis, for the code as it is now. It is computed again only after an edit. */
  get<Result>(analysis: Analysis<Result>): Result {
    const { fn } = this;
    if (this.graphVersion !== fn.graphVersion) {
      this.results.clear();
      this.graphVersion = fn.graphVersion;
      this.dropResults();
    } else if (this.codeVersion !== fn.codeVersion && !this.isHolding) this.dropResults();
    return (this.results.get(analysis) ?? this.compute(analysis)) as Result;
  }

  /** @internal The table, up to date. */
  currentTable(): FunctionTable {
    this.table ??= new FunctionTable(this.fn, this.target);
    this.table.update();
    return this.table;
  }

  /** Drops the results that depend on instructions, and frees their memory. */
  invalidate(): void {
    if (!this.isHolding) {
      this.fn.code.rereadOperandLists();
      this.table = undefined;
    }
    this.dropResults();
  }

  /** Keeps the results of analyses through some edits, until those call {@link FunctionContext.invalidate}. */
  hold<Result>(edit: () => Result): Result {
    if (this.isHolding) return edit();
    if (this.codeVersion !== this.fn.codeVersion) this.dropResults();
    this.isHolding = true;
    try {
      return edit();
    } finally {
      this.isHolding = false;
    }
  }

  /** Runs a pass. */
  run(pass: Pass): void {
    if (held.has(pass.run)) {
      pass.run(this);
      return;
    }
    const { isHolding } = this;
    this.isHolding = false;
    try {
      // JavaScript does not keep a pass from changing a list of operands or of live-ins in place.
      if (pass.run(this) !== "unchanged") this.invalidate();
    } finally {
      this.isHolding = isHolding;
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

  private compute(analysis: Analysis<unknown>): unknown {
    if (this.results.has(analysis)) return this.results.get(analysis);
    let chosen = analysis;
    for (let at = this.replacements.length - 1; at >= 0; at--)
      if (this.replacements[at].name === analysis.name) chosen = this.replacements[at];
    if (this.replacements.includes(chosen)) computed.add(chosen);
    const result = chosen.compute(this);
    if (analysis !== functionTable) this.results.set(analysis, result);
    return result;
  }

  private dropResults(): void {
    for (const analysis of this.results.keys()) if (!analysis.graphOnly) this.results.delete(analysis);
    if (this.classVersion !== this.fn.classVersion) this.table = undefined;
    this.codeVersion = this.fn.codeVersion;
    this.classVersion = this.fn.classVersion;
  }
}

/** The function as flat arrays. Unlike other results, it is brought up to date each time that it is asked for. */
export const functionTable: Analysis<FunctionTable> = { name: "table", compute: (context) => context.currentTable() };
