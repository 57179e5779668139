import type { Listing } from "./listing.js";

/** An instruction of the input. */
export interface Place {
  /** The number of its block, after `bb.`. */
  readonly block: number;
  /** Its line in the MIR file, or 0. */
  readonly line: number;
  /** `file:line:column` in the source, where there is debug information. */
  readonly source?: string;
  /** For inlined code, `file:line:column` of the call in the function itself. */
  readonly calledFrom?: string;
  /** @internal Its row in the listing. */
  readonly row: number;
}

/** Live values that are one thing to the source's author. */
export interface Holder {
  /**
   * What they have in common: a variable; the line that computes them, if no variable takes them; that they serve only
   * to compute addresses; that they are constants, or the function's arguments; or, without debug information, the
   * opcode that defines them.
   */
  readonly kind: "variable" | "line" | "addresses" | "constants" | "arguments" | "opcode";
  /** The variable, `file:line`, the opcode, or else the same word as {@link Holder.kind}. */
  readonly name: string;
  /** For a line, its text. */
  readonly text?: string;
  /** How many registers they take. */
  readonly registers: number;
}

/** A call across which more values live than there are registers that survive it. */
export interface CrowdedCall {
  /** The call. */
  readonly at: Place;
  /** The function that it calls, unless it is indirect. */
  readonly callee?: string;
  /** How many registers the values that live across it need. */
  readonly live: number;
  /** How many of the available registers the callee preserves. */
  readonly surviving: number;
  /** Who holds the live ones, the largest first. */
  readonly holders: readonly Holder[];
}

/** The most registers of a bank that allow a number of waves, with the other banks used as they are. */
export interface Tier {
  /** The waves. */
  readonly waves: number;
  /** The registers. */
  readonly registers: number;
}

/** What a function asks of one register bank, and what it gets. All figures are in registers. */
export interface BankReport {
  /** The bank's name. */
  readonly name: string;
  /** The budget. */
  readonly limit: number;
  /** Why the budget is what it is. */
  readonly reason: string;
  /** How many registers can hold values: the budget, less those that are reserved. */
  readonly available: number;
  /** The most that the input's virtual registers need at once. */
  readonly peak: number;
  /** Where they first do. */
  readonly peakAt: Place;
  /** Who holds them there, the largest first. */
  readonly holders: readonly Holder[];
  /** How many the allocation uses. On a machine with occupancy, that is the number of the highest, plus one. */
  readonly used: number;
  /** For a bank that spills, the chief cause: the peak, calls, or else the constraints of single instructions. */
  readonly cause?: "pressure" | "calls" | "constraints";
  /** For a bank that spills, the call that leaves it shortest of registers, if any does. */
  readonly call?: CrowdedCall;
  /** The occupancy tiers, most waves first. Empty on a machine without occupancy. */
  readonly tiers: readonly Tier[];
}

/** What stands between a function and a higher occupancy. */
export interface NextWave {
  /** That occupancy. */
  readonly waves: number;
  /** By bank name, how many registers must go. Banks that are low enough are left out. */
  readonly excess: Readonly<Record<string, number>>;
}

/** How far the input's pressure is from a higher occupancy without spills. */
export interface WaveGoal {
  /** That occupancy. */
  readonly waves: number;
  /** By bank name, how far the peak must fall. Banks that are low enough are left out. */
  readonly fall: Readonly<Record<string, number>>;
  /** Banks that share one file. The peak of their sum must fall by the first one's figure, and any of them may give way. */
  readonly together?: readonly string[];
}

/** A number of waves, and what sets it. */
export interface ReportedBound {
  /** The waves. */
  readonly waves: number;
  /** What sets them. `option` is a limit on the command line, `choice` ssara's own, and `constraints` those of instructions. */
  readonly cause:
    | "registers"
    | "calls"
    | "constraints"
    | "lds"
    | "work-group"
    | "attribute"
    | "option"
    | "choice"
    | "processor";
  /** The same as a phrase. */
  readonly reason: string;
}

/** How a kernel is launched, and why it gets the occupancy that it does. */
export interface LaunchReport {
  /** The threads of a work-group, if the function tells. */
  readonly groupSize?: number;
  /** The bytes of LDS that it declares. */
  readonly staticLds: number;
  /** The bytes that the launch adds. While they are unknown, all waves are upper bounds, and no more are promised. */
  readonly dynamicLds: number | "unknown";
  /** If they are unknown, how to state them. */
  readonly howToState?: string;
  /** The occupancies that can be launched, ascending. */
  readonly tiers: readonly number[];
  /** What keeps it from the next of those. */
  readonly bound: Omit<ReportedBound, "waves">;
  /** The waves that the whole budget allows, and what sets that budget. */
  readonly floor: ReportedBound;
  /** The most waves, however few registers it uses itself. Callees count if they come before it in the same file. */
  readonly ceiling: ReportedBound;
}

/** An instruction that allocation added or moved. */
export interface ReportEvent {
  /** What it does. */
  readonly kind: "spill" | "reload" | "recompute" | "move";
  /** The value concerned, by its name in the input where it has one. */
  readonly value: string;
  /** The {@link Holder.name} of that value. */
  readonly holder?: string;
  /** The bank of the value. */
  readonly bank: string;
  /** For a spill or a reload, where the value waits: `memory`, or the name of another bank. */
  readonly keptIn?: string;
  /** How many registers it stores, loads or writes. */
  readonly registers: number;
  /** Why it is there, in the words of the pass that added it. */
  readonly reason: string;
  /** The same in terms of the source. */
  readonly why: string;
  /** An estimate of how often it runs for one run of the function. */
  readonly weight: number;
  /** Its share of the function's {@link Cycles.total}, with the waits for its result. */
  readonly cycles: number;
  /** The input's instruction that it serves in its block, or else the one next to it. */
  readonly at: Place;
  /** The input's instruction that first reads its result. A move has one only if it is made for the next instruction. */
  readonly readAt?: Place;
  /** The instruction itself, with physical registers. */
  readonly instruction: string;
}

/** The events of one kind in one bank, added up. */
export interface EventTotal extends Pick<ReportEvent, "kind" | "bank"> {
  /** How many instructions there are. */
  readonly count: number;
  /** How many of them store to memory or load from it. */
  readonly inMemory: number;
  /** The sum of their registers times their weights. */
  readonly cost: number;
  /** The sum of their cycles. */
  readonly cycles: number;
}

/** The cost model's estimate of the processor's time for each wave, by what it is spent on. */
export interface Cycles {
  /** The sum of the others. */
  readonly total: number;
  /** The program's own instructions. */
  readonly work: number;
  /** Spills and reloads, with the waits for them. */
  readonly spills: number;
  /** Copies between registers, with the waits for them. */
  readonly copies: number;
  /** Instructions that allocation repeats or moves, so that their results need not be kept. */
  readonly recomputations: number;
  /** Waits for the results of the program's own instructions. */
  readonly waits: number;
}

/** What one loop takes, with the loops in it. */
export interface LoopReport {
  /** The loop's statement. */
  readonly at: Place;
  /** 1 for an outermost loop. */
  readonly depth: number;
  /** An estimate of how many rounds it makes in one run of the function. */
  readonly rounds: number;
  /** The cycles of all those rounds. */
  readonly cycles: Cycles;
}

/** What the function gives under one budget. */
export interface BudgetReport {
  /** What to write to get this budget, in the source's language. It is absent for the present budget, and may be empty. */
  readonly attribute?: string;
  /** What that takes the place of, as the source has it where that is to be seen. */
  readonly replaces?: readonly string[];
  /** The options to leave out of the command line as well. */
  readonly drops?: readonly string[];
  /** What the launch must keep to, if the attribute makes a promise. */
  readonly condition?: string;
  /** Whether LLVM compiled it again. If not, it has the present order of instructions, which a budget also changes. */
  readonly isRecompiled?: boolean;
  /** By bank name, the budget. */
  readonly limits: Readonly<Record<string, number>>;
  /** By bank name, the registers in use. */
  readonly used?: Readonly<Record<string, number>>;
  /** The waves that the allocation allows. */
  readonly waves: number;
  /** How many instructions spill. */
  readonly spills: number;
  /** How many of those spill to memory. */
  readonly memorySpills: number;
  /** See {@link FunctionReport.scratch}. */
  readonly scratch?: number;
  /** The estimate of {@link Cycles.total}. */
  readonly cycles: number;
}

/** Values that are live where registers are shortest, and what it is worth to do without them there. */
export interface Candidate extends Holder {
  /** Their bank. */
  readonly bank: string;
  /** Whether the loop around that place reads them. It is absent outside loops. */
  readonly isReadInLoop?: boolean;
  /** Their share of the cycles that the shortage costs, less the cycles to fetch them again where they are read. */
  readonly saving: number;
}

/** Where one function's register pressure comes from, and what it costs. */
export interface FunctionReport {
  /** The function's name. */
  readonly name: string;
  /** The name as the source has it, if {@link FunctionReport.name} is mangled. The command `ssara report` fills it in. */
  readonly displayName?: string;
  /** In the report of a whole build, the file that was compiled. */
  readonly unit?: string;
  /** What its author writes in, which decides how advice is spelled. `explainAllocation` fills it in. */
  readonly language?: "triton" | "hip" | "c" | "ir";
  /** For C and its relatives, its declaration in the source. */
  readonly declaration?: string;
  /** The processor. */
  readonly target: string;
  /** How many instructions the input has, not counting debug ones. */
  readonly instructions: number;
  /** Whether it calls functions, whose registers are not counted here. */
  readonly hasCalls: boolean;
  /** The waves that the allocation allows, on a machine that has occupancy. */
  readonly waves?: number;
  /** What bounds them. */
  readonly launch?: LaunchReport;
  /** The next occupancy, unless fewer registers would gain nothing. */
  readonly nextWave?: NextWave;
  /** Each higher occupancy that fewer registers would give, the nearest first. */
  readonly goals: readonly WaveGoal[];
  /** How many instructions spill to memory, as opposed to registers of another bank. */
  readonly memorySpills: number;
  /** The bytes of stack that each thread needs, for spills and for its own objects, without those of callees. */
  readonly scratch?: number;
  /** Where its time goes. */
  readonly cycles: Cycles;
  /** Its loops, each after the one around it. */
  readonly loops: readonly LoopReport[];
  /** The budgets that were tried, the present one among them, fewest waves first. Empty unless they were asked for. */
  readonly budgets: readonly BudgetReport[];
  /** What holds the tightest bank's registers, the most saved for each register first. Empty if nothing is to gain. */
  readonly candidates: readonly Candidate[];
  /** The banks that the function can use. */
  readonly banks: readonly BankReport[];
  /** The sums of {@link FunctionReport.events}. */
  readonly totals: readonly EventTotal[];
  /** Each spill, reload, recomputation and move, in the order of the code. */
  readonly events: readonly ReportEvent[];
  /** @internal */
  readonly listing: Listing;
}
