import {
  type Block,
  blockFrequencies,
  cycleEstimate,
  type FunctionContext,
  type Instruction,
  loopForest,
  type Remark,
} from "@ssara/mir-ir";
import type { Cycles, LoopReport } from "../model.js";
import { placeOf } from "../queries.js";
import type { Snapshot } from "./snapshot.js";

type Sum = { -readonly [Key in keyof Cycles]: number };

const PARTS = ["work", "spills", "copies", "recomputations", "waits"] as const;
const PART_OF_KIND = { spill: "spills", reload: "spills", recompute: "recomputations", move: "copies" } as const;

export interface CyclesSpent {
  readonly all: Cycles;
  readonly loops: LoopReport[];
  /** Without what allocation added. */
  readonly byRow: number[];
  /** What each instruction that allocation added takes, with the waits for its result. */
  readonly byAddition: ReadonlyMap<Instruction, number>;
}

/** Rare code takes a small part of a cycle in an average run, and keeps its first digits. */
export function rounded(cycles: number): number {
  return cycles < 10 ? Number(cycles.toPrecision(4)) : Math.round(cycles * 100) / 100;
}

/** Shares out the cost model's estimate. It takes a spill to another bank for a copy, and a recomputation for work. */
export function cyclesSpent(
  context: FunctionContext,
  { listing, rows }: Snapshot,
  additions: ReadonlyMap<Instruction, Pick<Remark, "kind">>,
): CyclesSpent {
  const estimate = context.get(cycleEstimate);
  const listed = new Map(listing.blocks.map((block) => [block.number, block]));
  const byAddition = new Map<Instruction, number>();
  const byRow = listing.text.map(() => 0);
  let row = 0;
  const spentIn = (block: Block): Sum => {
    const sum = sumOf([]);
    const charge = (addition: Instruction, kind: Remark["kind"], cycles: number): void => {
      sum[PART_OF_KIND[kind]] += cycles;
      byAddition.set(addition, (byAddition.get(addition) ?? 0) + cycles);
    };
    row = listed.get(block.number)?.start ?? row;
    for (const instr of block.instructions()) {
      const kind = (additions.get(instr) ?? (rows.has(instr) ? undefined : context.target.slotAccessOf(instr)))?.kind;
      if (!kind) row = rows.get(instr) ?? row;
      const shares = estimate.ofInstruction(instr);
      if (!shares) continue;
      const { total, work, awaited } = shares;
      const awaitedKind = awaited && additions.get(awaited)?.kind;
      if (kind) charge(instr, kind, total);
      else if (awaited && awaitedKind) {
        byRow[row] += work;
        sum.work += work;
        charge(awaited, awaitedKind, total - work);
      } else {
        byRow[row] += total;
        for (const part of ["work", "spills", "copies", "waits"] as const) sum[part] += shares[part];
      }
    }
    return sum;
  };
  const blocks = context.fn.blocks.map(spentIn);

  const loops = context.get(loopForest).loops.map(({ header, depth, blocks: members }): LoopReport => {
    const original = members.map(({ number }) => listed.get(number)).find((block) => block !== undefined);
    return {
      at: placeOf(listing, listing.loops[original?.loop ?? -1]?.row ?? 0),
      depth,
      rounds: context.get(blockFrequencies)[header.index],
      cycles: sumOf(members.map(({ index }) => blocks[index])),
    };
  });
  return { all: sumOf(blocks), loops, byRow: byRow, byAddition };
}

function sumOf(list: readonly Cycles[]): Sum {
  const sum = { total: 0, work: 0, spills: 0, copies: 0, recomputations: 0, waits: 0 };
  for (const part of PARTS) {
    sum[part] = rounded(list.reduce((cycles, each) => cycles + each[part], 0));
    sum.total = rounded(sum.total + sum[part]);
  }
  return sum;
}
