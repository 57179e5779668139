import {
  type Analysis,
  type Block,
  blockFrequencies,
  type FunctionContext,
  type Instruction,
  laneTable,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { buildInterval } from "./build-interval.js";
import { CopyPlaces } from "./copy-places.js";
import type { LiveInterval } from "./interval.js";
import { ReachingSearch } from "./reaching.js";
import { collectSites, type Site } from "./sites.js";

/** Added to an interval's length, so that the weights of short ones depend on their uses and not on chance gaps. */
const LENGTH_BIAS = 25;

/**
 * The live intervals of a function, each computed when it is first asked for. They follow the changes of a
 * {@link SplitEditor}, and no others.
 */
export class LiveIntervals {
  /** @internal */
  readonly places: CopyPlaces;
  /** @internal */
  readonly search: ReachingSearch;
  private readonly sites: (readonly Site[] | undefined)[];
  private readonly intervals = new Map<VirtualRegister, LiveInterval>();
  private readonly numberings = new Map<Block, Map<Instruction | undefined, number>>();

  /** @throws FunctionError if a register has no class that the target can allocate. */
  constructor(
    /** The function and its target. */
    readonly context: FunctionContext,
  ) {
    context.get(laneTable);
    this.sites = collectSites(context.fn);
    this.search = new ReachingSearch(context);
    this.places = new CopyPlaces(context);
  }

  /** The register's interval. */
  of(register: VirtualRegister): LiveInterval {
    const interval = this.intervals.get(register) ?? buildInterval(this.search, register, this.sitesOf(register));
    this.intervals.set(register, interval);
    return interval;
  }

  /** How much it would cost to spill the register: its reads and writes, by block frequency, over its length. */
  spillWeight(register: VirtualRegister): number {
    const frequencies = this.context.get(blockFrequencies);
    let accesses = 0;
    for (const { block, reads, writes } of this.sitesOf(register)) {
      accesses += (Number(reads) + Number(writes)) * frequencies[block.index];
    }
    let length = LENGTH_BIAS;
    for (const { block, start, end } of this.of(register).segments()) length += this.distance(block, start, end);
    return accesses / length;
  }

  /** @internal In instructions, from `start` or the block's top, to `end` or the block's end. */
  distance(block: Block, start: Instruction | undefined, end: Instruction | undefined): number {
    let numbers = this.numberings.get(block);
    if (!numbers) {
      const code = [...block.instructions().filter((instr) => !instr.isDebug), undefined];
      numbers = new Map(code.map((instr, number) => [instr, number]));
      this.numberings.set(block, numbers);
    }
    return (numbers.get(end) ?? 0) - ((start && numbers.get(start)) ?? 0);
  }

  /** @internal */
  sitesOf(register: VirtualRegister): readonly Site[] {
    return this.sites[register.id] ?? [];
  }

  /** @internal */
  setSites(register: VirtualRegister, sites: readonly Site[]): void {
    this.sites[register.id] = sites;
    this.forget(register);
    for (const { block } of sites) this.numberings.delete(block);
  }

  /** @internal Frees the memory of an interval. */
  forget(register: VirtualRegister): void {
    this.intervals.delete(register);
  }
}

/** The live intervals, as a cached analysis. */
export const liveIntervals: Analysis<LiveIntervals> = {
  name: "live-intervals",
  compute: (context) => new LiveIntervals(context),
};
