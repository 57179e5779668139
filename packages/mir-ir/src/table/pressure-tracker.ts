import { liveness } from "../analysis/liveness.js";
import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { OperandFlag } from "../ir/operand.js";
import { type FunctionContext, functionTable } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import { SparseSet } from "../support/sparse-set.js";
import { LiveOutSets } from "./live-out.js";
import type { FunctionTable } from "./table.js";
import { Trait } from "./traits.js";

/** Updating a value's liveness in this many blocks is as much work as visiting an instruction. */
const BLOCKS_PER_WORK = 4;

/**
 * Each block's peak pressure: how many values of each bank are live at once. In SSA form it can follow edits, by
 * looking only at the values and blocks that they touch.
 */
export class PressureTracker {
  /** By {@link Bank.index}, then by {@link Block.index}. */
  readonly peaks: readonly Int32Array[];
  /** How many instructions it has visited. A pass that bounds its effort can add its own work. */
  work = 0;
  private readonly table: FunctionTable;
  private readonly blocks: readonly Block[];
  private readonly liveOut: LiveOutSets;
  /** By bank, then by block: the instruction before which the peak is first reached. */
  private readonly peakPositions: (Instruction | undefined)[][];
  /** During a walk: the live values, and how many each bank has. */
  private readonly live = new SparseSet();
  private readonly counts: Int32Array;
  /** During a walk, by bank: the peak so far, and its place. */
  private readonly highest: Int32Array;
  private readonly positions: Int32Array;
  private readonly changedRegisters = new SparseSet();
  private readonly changedBlocks = new SparseSet();
  private readonly newRows: number[] = [];
  /** By register, the block of the first definition that has come or gone. */
  private readonly homes = new Map<number, number>();

  constructor(context: FunctionContext) {
    const { fn, target } = context;
    this.liveOut = new LiveOutSets(fn.blocks, context.get(liveness));
    this.table = context.get(functionTable);
    this.blocks = fn.blocks;
    this.counts = zeros(target.banks.length);
    this.highest = zeros(target.banks.length);
    this.positions = zeros(target.banks.length);
    this.peaks = target.banks.map(() => zeros(fn.blocks.length));
    this.peakPositions = target.banks.map(() => fn.blocks.map(() => undefined));
    for (const block of fn.blocks) this.measure(block);
  }

  /** Starts to follow edits, in place of any tracker that did. No edit may have been made since it was created. */
  followEdits(): void {
    this.table.watcher = {
      willUnlink: (row) => this.noteRow(row),
      linked: (row) => this.newRows.push(row),
      renamed: (register) => this.noteUsers(register),
    };
  }

  /** Stops following edits. */
  stopFollowing(): void {
    this.table.watcher = undefined;
  }

  /** Takes account of the insertions, removals and changed operands since the last call. */
  update(): void {
    const { changedRegisters, changedBlocks } = this;
    this.table.update();
    for (const row of this.newRows.splice(0)) this.noteRow(row);
    for (let at = 0; at < changedRegisters.size; at++) this.updateRegister(changedRegisters.at(at));
    for (let at = 0; at < changedBlocks.size; at++) this.measure(this.blocks[changedBlocks.at(at)]);
    changedRegisters.size = changedBlocks.size = 0;
  }

  /** The most that are live in a bank anywhere. */
  peak(bank: number): number {
    const peaks = this.peaks[bank];
    let most = 0;
    for (let at = 0; at < peaks.length; at++) if (peaks[at] > most) most = peaks[at];
    return most;
  }

  /** The first instruction of the block before which the bank is at its peak, or none if that is at the end. */
  peakPosition(block: Block, bank: number): Instruction | undefined {
    return this.peakPositions[bank][block.index];
  }

  /** @hidden Fills a set with the values that are live before an instruction, or at the block's end. */
  findLiveBefore(block: Block, position: Instruction | undefined, live: SparseSet): void {
    this.startAtEnd(block, live);
    const { previous } = block.parent.code;
    const end = position ? previous[position.id] : block.lastId;
    for (let id = block.lastId; id >= 0 && id !== end; id = previous[id]) this.stepOver(id, live);
  }

  /** Measures a block again, as after its instructions were put in another order. */
  measure(block: Block): void {
    const { counts, highest, positions, live } = this;
    this.startAtEnd(block, live);
    for (let bank = 0; bank < counts.length; bank++) {
      highest[bank] = counts[bank];
      positions[bank] = -1;
    }
    let visited = 0;
    const { traits } = this.table;
    const { previous } = block.parent.code;
    for (let id = block.lastId; id >= 0 && !(traits[id] & Trait.Phi); id = previous[id]) {
      if (traits[id] & Trait.Debug) continue;
      visited++;
      this.stepOver(id, live);
      for (let bank = 0; bank < counts.length; bank++) {
        if (counts[bank] < highest[bank]) continue;
        highest[bank] = counts[bank];
        positions[bank] = id;
      }
    }
    for (let bank = 0; bank < counts.length; bank++) {
      this.peaks[bank][block.index] = highest[bank];
      this.peakPositions[bank][block.index] = positions[bank] < 0 ? undefined : this.table.instrs[positions[bank]];
    }
    this.work += visited;
  }

  /** @hidden See {@link Pressure.walkBackwards}. */
  walkBackwards(block: Block, visit: (instr: Instruction | undefined, live: ArrayLike<number>) => void): void {
    this.table.update();
    this.startAtEnd(block, this.live);
    visit(undefined, this.counts);
    for (let instr = block.last; instr; instr = instr.previous) {
      this.stepOver(instr.id, this.live);
      visit(instr, this.counts);
    }
  }

  private startAtEnd(block: Block, live: SparseSet): void {
    const { counts } = this;
    const { banks, count } = this.table.lanes;
    const values = this.liveOut.of(block);
    live.assign(values, count);
    for (let bank = 0; bank < counts.length; bank++) counts[bank] = 0;
    for (let at = 0; at < values.length; at++) counts[banks[values[at]]]++;
  }

  /** Turns the set of values that are live after an instruction into that before it. */
  private stepOver(id: number, live: SparseSet): void {
    const { counts, table } = this;
    const traits = table.traits[id];
    if (traits & (Trait.Alias | Trait.Debug)) return;
    const { lanes, widths, flags } = table.rows;
    const { values, banks } = table.lanes;
    const first = table.firstRows[id];
    const end = table.endRows[id];
    for (let row = first; row < end; row++) {
      if (!(flags[row] & OperandFlag.Def)) continue;
      for (let lane = lanes[row], last = lane + widths[row]; lane < last; lane++)
        if (live.delete(lane)) counts[banks[lane]]--;
    }
    for (let row = first; row < end && !(traits & Trait.Phi); row++) {
      if (flags[row] !== 0) continue;
      for (let lane = lanes[row], last = lane + widths[row]; lane < last; lane++)
        if (values[lane] >= 0 && live.add(values[lane])) counts[banks[lane]]++;
    }
  }

  private noteRow(row: number): void {
    const { rows, lanes, traits } = this.table;
    if (traits[rows.owners[row]] & Trait.Debug) return;
    this.changedBlocks.add(rows.places[row]);
    if (rows.flags[row] & OperandFlag.Def && !this.homes.has(rows.registers[row]))
      this.homes.set(rows.registers[row], rows.places[row]);
    for (let lane = rows.lanes[row], end = lane + rows.widths[row]; lane < end; lane++)
      if (lanes.values[lane] >= 0) this.changedRegisters.add(lanes.owners[lanes.values[lane]]);
  }

  private noteUsers(register: number): void {
    const { rows, traits } = this.table;
    for (let row = rows.heads[register]; row >= 0; row = rows.next[row])
      if (!(traits[rows.owners[row]] & (Trait.Debug | Trait.Alias))) this.changedBlocks.add(rows.places[row]);
  }

  private updateRegister(register: number): void {
    const { lanes, rows, traits, firstRows } = this.table;
    const home = lanes.definitions[register]?.block ?? this.blocks[this.homes.get(register) ?? 0];
    // The rows that read it, under its own name or an alias's.
    const readers: number[] = [];
    const names = new Set([register]);
    for (const name of names) {
      for (let row = rows.heads[name]; row >= 0; row = rows.next[row]) {
        const owner = rows.owners[row];
        if (rows.flags[row] !== 0 || traits[owner] & Trait.Debug) continue;
        if (traits[owner] & Trait.Alias) names.add(rows.registers[firstRows[owner]]);
        else readers.push(row);
      }
    }
    for (let value = lanes.firstLanes[register]; value < lanes.firstLanes[register + 1]; value++)
      this.updateValue(value, home, readers);
  }

  private updateValue(value: number, home: Block, readers: readonly number[]): void {
    const { rows, traits, lanes } = this.table;
    const naming = new Set([home.index]);
    const entered = new Set([home]);
    const ends: Block[] = [];
    for (const row of readers) {
      let lane = rows.lanes[row] + rows.widths[row] - 1;
      while (lane >= rows.lanes[row] && lanes.values[lane] !== value) lane--;
      if (lane < rows.lanes[row]) continue;
      const block = this.blocks[rows.places[row]];
      this.work++;
      naming.add(block.index);
      if (traits[rows.owners[row]] & Trait.Phi) ends.push(block);
      else if (!entered.has(block)) {
        entered.add(block);
        for (const predecessor of block.predecessors) ends.push(predecessor);
      }
    }
    const origin = this.blocks[this.homes.get(lanes.owners[value]) ?? home.index];
    const peaks = this.peaks[lanes.banks[value]];
    const visited = this.liveOut.update(value, home, origin, ends, (index, change) => {
      // Through a block that does not name it, a value is live either all the way or not at all.
      if (naming.has(index)) this.changedBlocks.add(index);
      else peaks[index] += change;
    });
    this.work += visited / BLOCKS_PER_WORK;
  }
}
