import { type FunctionContext, functionTable, type Instruction, OperandFlag, zeros } from "@ssara/mir-ir/internal";

/** What an event does to its lane. At one slot, the kinds happen in this order. */
export enum EventKind {
  Read = 0,
  Write = 1,
}

/**
 * A function laid out on one line. Each instruction has a *slot*, and so has each block's end, where the PHIs of
 * its successors read. Each lane has a sorted list of *events*: twice the slot, plus the {@link EventKind}.
 */
export class Timeline {
  /** By block index, its first slot. One more entry closes the last block. */
  readonly blockStarts: Int32Array;
  /** By slot, the index of its block. */
  readonly blockAt: Int32Array;
  /** By slot, how many instructions that take time come before it. PHIs and debug instructions take none. */
  readonly clock: Int32Array;
  /** By lane, where its events start. One more entry closes the last lane. */
  readonly eventStarts: Int32Array;
  readonly events: Int32Array;
  /** By instruction id, its slot. */
  private readonly slots: Int32Array;
  private readonly instrs: readonly (Instruction | undefined)[];

  constructor(context: FunctionContext) {
    const { fn } = context;
    const table = context.get(functionTable);
    const { firstRows, endRows, rows } = table;
    this.instrs = table.instrs.slice();
    this.slots = zeros(this.instrs.length);
    this.blockStarts = zeros(fn.blocks.length + 1);
    this.blockAt = zeros(this.instrs.length + fn.blocks.length);
    this.clock = zeros(this.blockAt.length);
    const phiInputs = fn.blocks.map((): number[] => []);
    for (const block of fn.blocks) {
      for (let phi = block.first; phi?.isPhi; phi = phi.next)
        for (let row = firstRows[phi.id]; row < endRows[phi.id]; row++)
          if (rows.flags[row] === 0) phiInputs[rows.places[row]].push(row);
    }

    // Pairs of a row and its event, in the order of the events.
    const runs: number[] = [];
    let slot = 0;
    let time = 0;
    for (const block of fn.blocks) {
      for (let instr = block.first; instr; instr = instr.next, slot++) {
        const { id, isPhi } = instr;
        this.slots[id] = slot;
        this.clock[slot] = time;
        if (instr.isDebug) continue;
        if (!isPhi) time++;
        for (let row = firstRows[id]; row < endRows[id] && !isPhi; row++)
          if (rows.flags[row] === 0 || table.keepsRest(row)) runs.push(row, 2 * slot + EventKind.Read);
        for (let row = firstRows[id]; row < endRows[id]; row++)
          if (rows.flags[row] & OperandFlag.Def) runs.push(row, 2 * slot + EventKind.Write);
      }
      for (const row of phiInputs[block.index]) runs.push(row, 2 * slot + EventKind.Read);
      this.clock[slot++] = time;
      this.blockAt.fill(block.index, this.blockStarts[block.index], slot);
      this.blockStarts[block.index + 1] = slot;
    }

    const { lanes, widths } = rows;
    const { count } = table.lanes;
    const starts = zeros(count + 1);
    for (let at = 0; at < runs.length; at += 2)
      for (let lane = lanes[runs[at]], end = lane + widths[runs[at]]; lane < end; lane++) starts[lane]++;
    for (let lane = 1; lane <= count; lane++) starts[lane] += starts[lane - 1];
    // Filling from the back turns each list's end into its start.
    const events = zeros(starts[count]);
    for (let at = runs.length - 2; at >= 0; at -= 2)
      for (let lane = lanes[runs[at]], end = lane + widths[runs[at]]; lane < end; lane++)
        events[--starts[lane]] = runs[at + 1];
    this.eventStarts = starts;
    this.events = events;
  }

  /** The slot of the block's end. */
  endOf(block: number): number {
    return this.blockStarts[block + 1] - 1;
  }

  slotOf(instr: Instruction): number {
    if (this.instrs[instr.id] === instr) return this.slots[instr.id];
    // One that was moved to another block has a new id.
    const id = this.instrs.indexOf(instr);
    if (id < 0) throw new RangeError(`this ${instr.opcode} was added after next uses were computed`);
    return this.slots[id];
  }

  /** The lane's first event at or after a slot, or -1. */
  nextEvent(lane: number, slot: number): number {
    const { events } = this;
    const end = this.eventStarts[lane + 1];
    let low = this.eventStarts[lane];
    for (let high = end; low < high; ) {
      const middle = (low + high) >> 1;
      if (events[middle] < 2 * slot) low = middle + 1;
      else high = middle;
    }
    return low < end ? events[low] : -1;
  }

  /** Whether the same things happen to a lane as to the one below it. */
  repeatsPrevious(lane: number): boolean {
    const { events, eventStarts } = this;
    const count = eventStarts[lane + 1] - eventStarts[lane];
    if (lane === 0 || count !== eventStarts[lane] - eventStarts[lane - 1]) return false;
    for (let at = eventStarts[lane]; at < eventStarts[lane + 1]; at++)
      if (events[at] !== events[at - count]) return false;
    return true;
  }
}
