import type { Listing } from "./listing.js";

/** An instruction of the input. */
export interface Place {
  /** The number of its block, after `bb.`. */
  readonly block: number;
  /** Its line in the MIR file, or 0. */
  readonly line: number;
  /** `file:line:column` in the source, where there is debug information. */
  readonly source?: string;
  /** @internal Its row in the listing. */
  readonly row: number;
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
  /** How many the allocation uses. */
  readonly used: number;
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

/** An instruction that allocation added or moved. */
export interface ReportEvent {
  /** What it does. */
  readonly kind: "spill" | "reload" | "recompute" | "move";
  /** The value concerned, by its name in the input where it has one. */
  readonly value: string;
  /** The bank of its register. */
  readonly bank: string;
  /** How many registers it stores, loads or writes. */
  readonly registers: number;
  /** Why it is there. */
  readonly reason: string;
  /** An estimate of how often it runs for one run of the function. Each loop around it counts eight times. */
  readonly weight: number;
  /** The input's instruction next to it. */
  readonly at: Place;
  /** The instruction itself, with physical registers. */
  readonly instruction: string;
}

/** The events of one kind in one bank, added up. */
export interface EventTotal extends Pick<ReportEvent, "kind" | "bank"> {
  /** How many instructions there are. */
  readonly count: number;
  /** The sum of their registers times their weights. */
  readonly cost: number;
}

/** Where one function's register pressure comes from, and what it costs. */
export interface FunctionReport {
  /** The function's name. */
  readonly name: string;
  /** The processor. */
  readonly target: string;
  /** How many instructions the input has, not counting debug ones. */
  readonly instructions: number;
  /** Whether it calls functions, whose registers are not counted here. */
  readonly hasCalls: boolean;
  /** The waves that the allocation allows, on a machine that has occupancy. */
  readonly waves?: number;
  /** The next occupancy, unless fewer registers would gain nothing. */
  readonly nextWave?: NextWave;
  /** The banks that the function can use. */
  readonly banks: readonly BankReport[];
  /** The sums of {@link FunctionReport.events}. */
  readonly totals: readonly EventTotal[];
  /** Each spill, reload, recomputation and move, in the order of the code. */
  readonly events: readonly ReportEvent[];
  /** @internal */
  readonly listing: Listing;
}
