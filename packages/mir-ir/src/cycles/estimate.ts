import { blockOrder } from "../analysis/block-order.js";
import { blockFrequencies } from "../analysis/frequency.js";
import { laneTable } from "../analysis/lanes.js";
import { type Loop, loopForest } from "../analysis/loops.js";
import { pressure } from "../analysis/pressure.js";
import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import type { Analysis, FunctionContext } from "../pass/context.js";
import { costModel } from "./cost-model.js";
import { registersInUse } from "./registers-in-use.js";
import { type InFlight, type Issue, Wave } from "./wave.js";

/** Cycles by what they are spent on. All count how often the code runs, and what other waves hide. */
export interface CycleShares {
  /** The sum of the other four. */
  readonly total: number;
  /** The program's own instructions. */
  readonly work: number;
  /** Spills and reloads, with the waits for them. */
  readonly spills: number;
  /** Copies and swaps, with the waits for them. */
  readonly copies: number;
  /** Waits for the results of the program's own instructions. */
  readonly waits: number;
}

/** What one instruction takes. */
export interface InstructionCycles extends CycleShares {
  /** The cycles for which a wave that runs alone stands still before it, on each run. */
  readonly stall: number;
  /** The instruction whose result it waits for, if any. */
  readonly awaited: Instruction | undefined;
}

/** How long a function takes, by its {@link costModel}. The shares are the processor's time for each wave. */
export interface CycleEstimate extends CycleShares {
  /** How many waves share the processor. */
  readonly waves: number;
  /** The cycles of a wave that has the processor to itself. */
  readonly alone: number;
  /** By index in {@link CostModel.pipes}, the cycles for which a wave holds the pipe. */
  readonly busy: readonly number[];
  /** The name of the most loaded pipe. */
  readonly bottleneck: string;
  /** The part of one block. */
  ofBlock(block: Block): CycleShares;
  /** The part of a loop, with the loops in it. */
  ofLoop(loop: Loop): CycleShares;
  /** The part of one instruction, unless it becomes no machine code. */
  ofInstruction(instr: Instruction): InstructionCycles | undefined;
}

type Shares = { -readonly [Key in keyof CycleShares]: number };

/**
 * An estimate of the function's cycles, before or after allocation. One wave issues the instructions in order, and
 * waits for results and for busy pipes. Blocks count by {@link blockFrequencies}. Callees are not counted.
 */
export const cycleEstimate: Analysis<CycleEstimate> = {
  name: "cycle-estimate",
  compute(context) {
    const costs = context.get(costModel);
    const frequencies = context.get(blockFrequencies);
    const issues = issuesByBlock(context);
    const busy = costs.pipes.map(() => 0);
    let alone = 0;
    issues.forEach((list, block) => {
      for (const { timing, wait, queued } of list) {
        alone += frequencies[block] * (timing.issue + wait + queued);
        busy[timing.pipe] += frequencies[block] * timing.busy;
      }
    });
    const most = Math.max(...busy);
    const pipe = busy.indexOf(most);
    alone = Math.max(alone, most);
    const waves = wavesOf(context);
    const cycles = costs.overlap?.(alone, most, waves) ?? alone;

    // Time in the most loaded pipe counts in full. What is left is shared out over the time spent outside that pipe.
    const outside = ({ timing, queued }: Issue): number =>
      timing.pipe === pipe ? Math.max(0, timing.issue - timing.busy) : timing.issue + queued;
    let allOutside = 0;
    issues.forEach((list, block) => {
      for (const issue of list) allOutside += frequencies[block] * (outside(issue) + issue.wait);
    });
    const exposed = allOutside > 0 ? (cycles - most) / allOutside : 0;
    const sharesOf = (issue: Issue, frequency: number): Shares => {
      const own = frequency * ((issue.timing.pipe === pipe ? issue.timing.busy : 0) + exposed * outside(issue));
      const wait = frequency * exposed * issue.wait;
      const shares = { ...sum([]), total: own + wait };
      const kind = kindOf(context, issue.instr);
      shares[kind ?? "work"] += own;
      shares[kind ?? (issue.awaited && kindOf(context, issue.awaited)) ?? "waits"] += wait;
      return shares;
    };
    const blocks = issues.map((list, block) => sum(list.map((issue) => sharesOf(issue, frequencies[block]))));
    let byInstruction: Map<Instruction, readonly [Issue, number]> | undefined;
    return {
      ...sum(blocks),
      waves,
      alone,
      busy,
      bottleneck: costs.pipes[pipe].name,
      ofBlock: ({ index }) => blocks[index],
      ofLoop: (loop) => sum(loop.blocks.map(({ index }) => blocks[index])),
      ofInstruction(instr) {
        byInstruction ??= new Map(issues.flatMap((list, at) => list.map((each) => [each.instr, [each, at]] as const)));
        const [issue, block = 0] = byInstruction.get(instr) ?? [];
        if (!issue) return undefined;
        return { ...sharesOf(issue, frequencies[block]), stall: issue.wait + issue.queued, awaited: issue.awaited };
      },
    };
  },
};

/** Each block runs after its most frequent predecessor. Loops run twice, so that their headers follow their latches. */
function issuesByBlock(context: FunctionContext): Issue[][] {
  const { blocks, position } = context.get(blockOrder);
  const frequencies = context.get(blockFrequencies);
  const forest = context.get(loopForest);
  const wave = new Wave(context);
  const issues: Issue[][] = blocks.map(() => []);
  const ends: (InFlight | undefined)[] = blocks.map(() => undefined);
  const run = (block: Block): void => {
    const [from] = block.predecessors
      .filter(({ index }) => ends[index])
      .sort((a, b) => frequencies[b.index] - frequencies[a.index] || position[b.index] - position[a.index]);
    const result = wave.run(block, from && ends[from.index]);
    issues[block.index] = result.issues;
    ends[block.index] = result.after;
  };
  for (const block of blocks) run(block);
  for (const block of blocks) if (forest.loopOf(block)) run(block);
  return issues;
}

/** Virtual registers are taken to need as many registers as their peak pressure, within the budget. */
function wavesOf(context: FunctionContext): number {
  const { target } = context;
  if (!target.occupancy) return 1;
  const used = registersInUse(context);
  for (const bank of context.get(laneTable).count > 0 ? target.banks : []) {
    const units = Math.min(context.get(pressure).peak(bank), target.budget(bank).units.length);
    used[bank.index] = Math.max(used[bank.index], Math.ceil(units / bank.unitsPerRegister));
  }
  return Math.max(1, target.occupancy.waves(used));
}

function kindOf({ target }: FunctionContext, instr: Instruction): "spills" | "copies" | undefined {
  if (target.slotAccessOf(instr) ?? target.mask?.threadAccessOf?.(instr)) return "spills";
  return target.movesOf(instr) ? "copies" : undefined;
}

function sum(parts: readonly CycleShares[]): Shares {
  const all = { total: 0, work: 0, spills: 0, copies: 0, waits: 0 };
  for (const { total, work, spills, copies, waits } of parts) {
    all.total += total;
    all.work += work;
    all.spills += spills;
    all.copies += copies;
    all.waits += waits;
  }
  return all;
}
