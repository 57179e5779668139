import { type FunctionContext, type Instruction, type Liveness, liveness } from "@ssara/mir-ir";
import type { ListedBlock, ListedValue } from "../listing.js";

/** One lane's rows, all descending while they are collected. */
interface Lifetime {
  readonly live: number[];
  readonly defs: number[];
  readonly uses: number[];
}

export interface Lifetimes {
  readonly values: ListedValue[];
  readonly pressure: Record<string, number[]>;
}

/**
 * Where each value is written, read and live.
 *
 * @param variables By register id, the source variable.
 */
export function lifetimesOf(
  context: FunctionContext,
  blocks: readonly ListedBlock[],
  rows: ReadonlyMap<Instruction, number>,
  variables: ReadonlyMap<number, string>,
): Lifetimes {
  const { banks } = context.target;
  const analysis = context.get(liveness);
  const { lanes } = analysis;
  const lifetimes = trace(context, analysis, blocks, rows);
  const rowCount = blocks.at(-1)?.end ?? 0;
  const changes = banks.map(() => new Int32Array(rowCount + 1));
  const values: ListedValue[] = [];
  for (let first = 0, end = 1; first < lanes.count; first = end++) {
    const lifetime = lifetimes[first];
    if (lifetime.live.length === 0) continue;
    while (lanes.owners[end] === lanes.owners[first] && isSame(lifetimes[end], lifetime)) end++;
    const bank = banks[lanes.banks[first]];
    const live = lifetime.live.reverse();
    for (let at = 0; at < live.length; at++) changes[bank.index][live[at]] += at % 2 === 0 ? end - first : first - end;
    values.push({
      name: lanes.nameOf(first, end - first),
      variable: variables.get(lanes.owners[first]),
      bank: bank.name,
      registers: (end - first) / bank.unitsPerRegister,
      live,
      defs: lifetime.defs.reverse(),
      uses: lifetime.uses.reverse(),
    });
  }
  const pressure = banks.map(({ name, index, unitsPerRegister }): [string, number[]] => {
    let units = 0;
    const running = Array.from(changes[index].subarray(0, rowCount), (change) => {
      units += change;
      return Math.ceil(units / unitsPerRegister);
    });
    return [name, running];
  });
  return { values, pressure: Object.fromEntries(pressure) };
}

/** Walks the whole layout backwards, so that a life that runs on from block to block stays one stretch. */
function trace(
  { fn }: FunctionContext,
  analysis: Liveness,
  blocks: readonly ListedBlock[],
  rows: ReadonlyMap<Instruction, number>,
): Lifetime[] {
  const { lanes } = analysis;
  const lifetimes = Array.from({ length: lanes.count }, (): Lifetime => ({ live: [], defs: [], uses: [] }));
  /** Records that the lane is live, or is not, at the rows just below `bound`. */
  const setLive = (lane: number, isLive: boolean, bound: number): void => {
    const { live } = lifetimes[lane];
    if ((live.length % 2 === 1) === isLive) return;
    if (live.at(-1) === bound) live.pop();
    else live.push(bound);
  };
  let row = 0;
  const write = (lane: number): void => {
    note(lifetimes[lane].defs, row);
    setLive(lane, false, row + 1);
  };
  const read = (lane: number): void => {
    note(lifetimes[lane].uses, row);
    setLive(lane, true, row + 1);
  };
  for (const block of fn.blocks.toReversed()) {
    const { start, end } = blocks[block.index];
    for (const lane of analysis.liveOut(block)) setLive(lane, true, end);
    for (let instr = block.last; instr; instr = instr.previous) {
      if (instr.isDebug) continue;
      row = rows.get(instr) ?? start;
      analysis.forEachWrite(instr, write);
      analysis.forEachRead(instr, read);
      for (const input of instr.isPhi ? instr.operands : []) {
        if (input.kind !== "virtual" || !input.isRead) continue;
        const first = lanes.firstOf(input);
        for (const lane of lanes.values.subarray(first, first + lanes.widthOf(input)))
          if (lane >= 0) note(lifetimes[lane].uses, row);
      }
    }
    for (const lane of analysis.liveIn(block)) setLive(lane, false, start);
  }
  return lifetimes;
}

function note(rows: number[], row: number): void {
  if (rows.at(-1) !== row) rows.push(row);
}

function isSame(a: Lifetime, b: Lifetime): boolean {
  const equal = (x: number[], y: number[]): boolean => x.length === y.length && x.every((row, at) => row === y[at]);
  return equal(a.live, b.live) && equal(a.defs, b.defs) && equal(a.uses, b.uses);
}
