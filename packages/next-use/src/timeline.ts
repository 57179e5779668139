import {
  type Instruction,
  type LaneTable,
  type MachineFunction,
  OperandFlag,
  type VirtualOperand,
} from "@ssara/mir-ir";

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
  /** By slot; `undefined` at a block's end. */
  readonly instrs: (Instruction | undefined)[] = [];
  /** By block index, its first slot. One more entry closes the last block. */
  readonly blockStarts: Int32Array;
  /** By slot, the index of its block. */
  readonly blockAt: Int32Array;
  /** By slot, how many instructions that take time come before it. PHIs and debug instructions take none. */
  readonly clock: Int32Array;
  /** By lane, where its events start. One more entry closes the last lane. */
  readonly eventStarts: Int32Array;
  readonly events: Int32Array;
  private slots: Map<Instruction, number> | undefined = undefined;
  private recentSlot = 0;

  constructor(
    fn: MachineFunction,
    private readonly lanes: LaneTable,
  ) {
    const { instrs } = this;
    this.blockStarts = new Int32Array(fn.blocks.length + 1);
    const phiInputs: (VirtualOperand[] | undefined)[] = new Array(fn.blocks.length).fill(undefined);
    for (const block of fn.blocks) {
      for (let instr = block.first; instr; instr = instr.next) {
        instrs.push(instr);
        if (instr.isPhi) notePhiInputs(instr, phiInputs);
      }
      this.blockStarts[block.index + 1] = instrs.push(undefined);
    }

    this.blockAt = new Int32Array(instrs.length);
    this.clock = new Int32Array(instrs.length);
    // Triples of a first lane, a count and an event, in the order of the events.
    const runs: number[] = [];
    for (let slot = 0, block = 0, time = 0; slot < instrs.length; slot++) {
      const instr = instrs[slot];
      this.blockAt[slot] = block;
      this.clock[slot] = time;
      if (!instr) {
        for (const input of phiInputs[block++] ?? []) runs.push(lanes.firstOf(input), lanes.widthOf(input), 2 * slot);
      } else if (!instr.isDebug) {
        if (!instr.isPhi) time++;
        this.addRuns(instr, slot, runs);
      }
    }

    const starts = new Int32Array(lanes.count + 1);
    for (let at = 0; at < runs.length; at += 3) {
      for (let lane = runs[at], end = lane + runs[at + 1]; lane < end; lane++) starts[lane]++;
    }
    for (let lane = 1; lane <= lanes.count; lane++) starts[lane] += starts[lane - 1];
    // Filling from the back turns each list's end into its start.
    const events = new Int32Array(starts[lanes.count]);
    for (let at = runs.length - 3; at >= 0; at -= 3) {
      for (let lane = runs[at], end = lane + runs[at + 1]; lane < end; lane++) events[--starts[lane]] = runs[at + 2];
    }
    this.eventStarts = starts;
    this.events = events;
  }

  /** The slot of the block's end. */
  endOf(block: number): number {
    return this.blockStarts[block + 1] - 1;
  }

  slotOf(instr: Instruction): number {
    const { instrs, recentSlot } = this;
    if (instrs[recentSlot] === instr) return recentSlot;
    // Most callers walk forwards from the top of a block, and then no table is needed.
    const top = instr.block ? this.blockStarts[instr.block.index] : 0;
    if (instrs[recentSlot + 1] === instr) this.recentSlot++;
    else this.recentSlot = instrs[top] === instr ? top : this.lookUp(instr);
    return this.recentSlot;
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

  private lookUp(instr: Instruction): number {
    if (!this.slots) {
      const slots = new Map<Instruction, number>();
      this.instrs.forEach((each, slot) => {
        if (each) slots.set(each, slot);
      });
      this.slots = slots;
    }
    const slot = this.slots.get(instr);
    if (slot === undefined) throw new RangeError(`this ${instr.opcode} was added after next uses were computed`);
    return slot;
  }

  private addRuns({ operands, isPhi }: Instruction, slot: number, runs: number[]): void {
    const { lanes } = this;
    for (let at = 0; at < operands.length && !isPhi; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" || !isUse(operand)) continue;
      runs.push(lanes.firstOf(operand), lanes.widthOf(operand), 2 * slot + EventKind.Read);
    }
    for (let at = 0; at < operands.length; at++) {
      const operand = operands[at];
      if (operand.kind !== "virtual" || !operand.isDef) continue;
      const event = 2 * slot + EventKind.Write;
      if (operand.has(OperandFlag.Undef))
        runs.push(lanes.baseOf(operand.register), lanes.sizeOf(operand.register), event);
      else runs.push(lanes.firstOf(operand), lanes.widthOf(operand), event);
    }
  }
}

function isUse(operand: VirtualOperand): boolean {
  return !operand.has(OperandFlag.Def | OperandFlag.Undef | OperandFlag.Debug);
}

function notePhiInputs({ operands }: Instruction, byBlock: (VirtualOperand[] | undefined)[]): void {
  for (let at = 1; at + 1 < operands.length; at += 2) {
    const input = operands[at];
    const source = operands[at + 1];
    if (input.kind !== "virtual" || !isUse(input) || source.kind !== "block") continue;
    const inputs = byBlock[source.block.index] ?? [];
    byBlock[source.block.index] = inputs;
    inputs.push(input);
  }
}
