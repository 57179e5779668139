import {
  type Code,
  type FunctionTable,
  type Instruction,
  NO_ENTRIES,
  OperandFlag,
  type SparseSet,
  type Target,
  Trait,
  tiedDefOf,
  withRoom,
  zeros,
} from "@ssara/mir-ir/internal";
import type { Nodes, ValueFlow } from "./graph.js";
import { invert, type Lists } from "./lists.js";

/**
 * Finds the {@link ValueFlow} of one block after another. The lanes of a register start as one class, and each node
 * that reads a part of a class splits it. The classes that are left are the values.
 */
export class ValueFinder {
  /** By lane and by register, its class. Those below `firstClass` are of earlier blocks. */
  private ofLane = NO_ENTRIES;
  private ofRegister = NO_ENTRIES;
  /** By class: one more than the last node that split it, the class that this made, and the value. */
  private splitters = NO_ENTRIES;
  private parts = NO_ENTRIES;
  private numbers = NO_ENTRIES;
  private firstClass = 1;
  private classCount = 1;

  /** @param exit - The lanes that are live after the body in hand. */
  constructor(
    private readonly target: Target,
    private readonly code: Code,
    private readonly table: FunctionTable,
    private readonly exit: SparseSet,
  ) {}

  /** The value in the latest flow that a lane belongs to, or -1. */
  valueOf(lane: number): number {
    return lane >= 0 && this.ofLane[lane] >= this.firstClass ? this.numbers[this.ofLane[lane] - this.firstClass] : -1;
  }

  find(nodes: Nodes): ValueFlow {
    const { exit } = this;
    const { size } = nodes;
    const laneBanks = this.table.lanes.banks;
    const margins = this.target.banks.map(() => zeros(size));
    const [laneReads, laneWrites, named] = this.splitLanes(nodes, margins);
    const { ofLane, numbers, firstClass } = this;
    const [widths, lanes, banks, outlives] = [0, 1, 2, 3].map(() => zeros(named.length));
    let count = 0;
    const entry = zeros(margins.length);
    for (let at = 0; at < exit.size; at++) entry[laneBanks[exit.at(at)]]++;
    numbers.fill(-1, 0, this.classCount - firstClass);
    for (let at = 0; at < named.length; at++) {
      const lane = named[at];
      const own = ofLane[lane] - firstClass;
      if (numbers[own] < 0) {
        lanes[count] = lane;
        banks[count] = laneBanks[lane];
        outlives[count] = exit.has(lane) ? 1 : 0;
        numbers[own] = count++;
      }
      widths[numbers[own]]++;
      if (!outlives[numbers[own]]) entry[laneBanks[lane]]++;
    }
    const reads = this.asValues(laneReads, size, count);
    const readers = invert(reads, count);
    const writes = this.asValues(laneWrites, size, count);
    const definers = zeros(count).fill(-1);
    let kept = 0;
    for (let at = 0, node = 0; node < size; writes.starts[++node] = kept) {
      for (const end = writes.starts[node + 1]; at < end; at++) {
        const value = writes.items[at];
        definers[value] = node;
        entry[banks[value]] -= widths[value];
        if (outlives[value] || readers.starts[value] < readers.starts[value + 1]) writes.items[kept++] = value;
        else margins[banks[value]][node] += widths[value];
      }
    }
    return {
      reads,
      writes,
      readers,
      widths,
      lanes,
      banks,
      definers,
      outlives: outlives.subarray(0, count),
      entry,
      margins,
    };
  }

  /** Gives the lanes that each node reads and writes, and all that are named. Fills in the margins for its operands. */
  private splitLanes({ size, instrs }: Nodes, margins: Int32Array[]): [Lists, Lists, Int32Array] {
    const { table, exit } = this;
    const { firstRows, endRows, rows, traits } = table;
    const { values, owners, banks, count } = table.lanes;
    let most = 0;
    for (let node = 0; node < size; node++)
      for (let { id } = instrs[node], row = firstRows[id]; row < endRows[id]; row++) most += rows.widths[row];
    const [reads, writes] = [0, 1].map(() => ({ starts: zeros(size + 1), items: zeros(most) }));
    const named = zeros(most);
    this.ofLane = withRoom(this.ofLane, count);
    this.ofRegister = withRoom(this.ofRegister, 2 * rows.heads.length);
    this.splitters = withRoom(this.splitters, 2 * most).fill(0, 0, 2 * most);
    this.parts = withRoom(this.parts, 2 * most);
    this.numbers = withRoom(this.numbers, 2 * most);
    const { ofLane, ofRegister, splitters, parts } = this;
    const first = this.classCount;
    let next = first;
    let namedCount = 0;
    for (let node = 0, readCount = 0, writeCount = 0; node < size; node++) {
      const { id } = instrs[node];
      const firstOwn = next;
      for (let row = firstRows[id]; row < endRows[id] && !(traits[id] & Trait.Alias); row++) {
        const flags = rows.flags[row];
        if (flags === OperandFlag.Undef) continue;
        const margin = margins[banks[rows.lanes[row]]];
        if (flags !== 0 && this.liesApart(instrs[node], row)) margin[node] += rows.widths[row];
        for (let at = rows.lanes[row], end = at + rows.widths[row]; at < end; at++) {
          const lane = values[at];
          // An undefined lane of an operand takes a unit, and so does a second mention of a lane.
          if (lane < 0 || (flags === 0 && ofLane[lane] >= firstOwn)) {
            margin[node]++;
            continue;
          }
          if (ofLane[lane] < first) {
            const key = 2 * owners[lane] + (exit.has(lane) ? 1 : 0);
            if (ofRegister[key] < first) ofRegister[key] = next++;
            ofLane[lane] = ofRegister[key];
            named[namedCount++] = lane;
          }
          if (flags !== 0) {
            writes.items[writeCount++] = lane;
            continue;
          }
          const whole = ofLane[lane] - first;
          if (splitters[whole] <= node) {
            splitters[whole] = node + 1;
            parts[whole] = next++;
          }
          ofLane[lane] = parts[whole];
          reads.items[readCount++] = lane;
        }
      }
      reads.starts[node + 1] = readCount;
      writes.starts[node + 1] = writeCount;
    }
    this.firstClass = first;
    this.classCount = next;
    return [reads, writes, named.subarray(0, namedCount)];
  }

  /** Whether a result may be unable to take the place of an input that ends. */
  private liesApart(instr: Instruction, row: number): boolean {
    const { rows, traits, endRows, infos } = this.table;
    const index = rows.indices[row];
    for (let use = row + 1; use < endRows[instr.id] && traits[instr.id] & Trait.Tied; use++)
      if (rows.flags[use] === 0 && tiedDefOf(this.target, instr, rows.indices[use]) === index) return false;
    const { unitsPerRegister } = this.target.banks[this.table.lanes.banks[rows.lanes[row]]];
    if (rows.widths[row] > unitsPerRegister || infos[instr.id]?.earlyClobbers.includes(index)) return true;
    return (this.code.flags[this.code.firstOperands[instr.id] + index] & OperandFlag.EarlyClobber) !== 0;
  }

  /** Turns lists of lanes into lists of values, in place. */
  private asValues({ starts, items }: Lists, size: number, count: number): Lists {
    const { ofLane, numbers, firstClass } = this;
    const listedBy = zeros(count);
    let kept = 0;
    for (let at = 0, node = 0; node < size; starts[++node] = kept) {
      for (const end = starts[node + 1]; at < end; at++) {
        const value = numbers[ofLane[items[at]] - firstClass];
        if (listedBy[value] <= node) items[kept++] = value;
        listedBy[value] = node + 1;
      }
    }
    return { starts, items: items.subarray(0, kept) };
  }
}
