import {
  type Block,
  type FunctionContext,
  type Instruction,
  laneTable,
  liveness,
  type Mention,
  OperandFlag,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { type Mentions, placeOf } from "../mentions.js";
import type { RematListener, RematRegister } from "../remat-register.js";
import { LiveOutSets } from "./live-out.js";
import { Values } from "./values.js";

/** A place in a block, with the values that are live there. */
export interface Point {
  readonly block: Block;
  /** The instruction after it, or undefined at the block's end. */
  readonly position: Instruction | undefined;
  readonly live: Set<number>;
}

const LIVE = -1;
/** Updating a value's liveness in this many blocks is as much work as visiting an instruction. */
const BLOCKS_PER_WORK = 4;

/** Keeps each block's peak pressure exact while a rematerializer edits SSA form, by looking only at what changed. */
export class PressureTracker implements RematListener {
  readonly values: Values;
  /** By bank, then by block index. */
  readonly peaks: Int32Array[];
  /** How many instructions and blocks it has visited. */
  work = 0;
  private readonly liveOut: LiveOutSets;
  private readonly homes = new Map<VirtualRegister, Block>();
  private readonly changedOperands: [Instruction, number][] = [];
  private readonly changedRegisters = new Set<VirtualRegister>();
  private readonly changedBlocks = new Set<Block>();
  /** The peak that was last asked for. It is likely to be asked for again, so measuring its block finds it too. */
  private watched: { block: Block; bank: number; point: Point | undefined } | undefined;
  /** By value, during a walk: 0 if unseen, {@link LIVE}, or the step that passed its definition. */
  private states = new Int32Array(0);

  constructor(private readonly context: FunctionContext) {
    const { fn, target } = context;
    const live = context.get(liveness);
    this.values = new Values(fn, target, live.lanes);
    this.liveOut = new LiveOutSets(fn.blocks, live);
    this.peaks = target.banks.map(() => new Int32Array(fn.blocks.length));
    for (const block of fn.blocks) this.measure(block);
  }

  created(handle: RematRegister): void {
    const [instr] = handle.definitions;
    this.values.add(instr);
    if (this.values.isAlias(instr)) this.values.refold(instr);
    this.willDelete(handle);
  }

  willDelete({ register, definitions, region }: RematRegister): void {
    this.homes.set(register, region.block);
    this.changedBlocks.add(region.block);
    for (const operand of definitions[0].operands) if (operand.kind === "virtual") this.touch(operand.register);
  }

  willChangeOperand(instr: Instruction, index: number): void {
    const operand = instr.operands[index];
    if (instr.isDebug || operand.kind !== "virtual") return;
    this.touch(operand.register);
    this.changedOperands.push([instr, index]);
    this.changedBlocks.add(placeOf({ instr, operand, index }).block);
  }

  /** The most that are live in a bank anywhere. */
  peak(bank: number): number {
    const peaks = this.peaks[bank];
    let most = 0;
    for (let at = 0; at < peaks.length; at++) if (peaks[at] > most) most = peaks[at];
    return most;
  }

  /** Whether any lane of the register was live at the block's end before the edits. */
  wasLiveOut(block: Block, register: VirtualRegister): boolean {
    const live = this.context.get(liveness);
    const base = this.values.baseOf(register);
    for (let lane = this.values.sizeOf(register) - 1; lane >= 0; lane--)
      if (live.isLiveOut(block, base + lane)) return true;
    return false;
  }

  /** Takes account of the edits since the last call. */
  update(mentions: Mentions): void {
    const aliases: Instruction[] = [];
    for (const [instr, index] of this.changedOperands.splice(0)) {
      const operand = instr.operands[index];
      if (operand.kind === "virtual") this.touch(operand.register);
      if (this.values.isAlias(instr)) aliases.push(instr);
    }
    for (const alias of aliases) {
      this.values.refold(alias);
      for (const use of usesOfResult(mentions, alias)) {
        if (this.values.isAlias(use.instr)) aliases.push(use.instr);
        else if (!use.instr.isDebug) this.changedBlocks.add(placeOf(use).block);
      }
    }
    if (this.watched) this.watched.point = undefined;
    for (const register of this.changedRegisters) this.updateRegister(register, mentions);
    for (const block of this.changedBlocks) this.measure(block);
    this.changedRegisters.clear();
    this.changedBlocks.clear();
  }

  /** Measures a block again. */
  measure(block: Block): void {
    const { watched } = this;
    if (watched?.block === block) watched.point = this.walk(block, watched.bank, undefined);
    else this.walk(block, -1, undefined);
  }

  /** The first place in the block at which a bank is at its peak. */
  peakPoint(block: Block, bank: number): Point {
    const known = this.watched?.block === block && this.watched.bank === bank ? this.watched.point : undefined;
    this.watched = { block, bank, point: undefined };
    return known ?? this.walk(block, bank, undefined);
  }

  /** The values that are live before an instruction, or at the block's end. */
  liveBefore(block: Block, position: Instruction | undefined): Set<number> {
    return position ? this.walk(block, -1, position).live : new Set(this.liveOut.of(block));
  }

  /** Goes up to `stop` and returns that place, or else measures the whole block and returns the peak of `bank`, if any. */
  private walk(block: Block, bank: number, stop: Instruction | undefined): Point {
    const { values } = this;
    const { banks, roots, bases, sizes } = values;
    if (this.states.length < values.count) this.states = new Int32Array(banks.length);
    const { states } = this;
    const counts = this.peaks.map(() => 0);
    const seen = this.liveOut.of(block);
    for (let at = 0, count = seen.length; at < count; at++) {
      states[seen[at]] = LIVE;
      counts[banks[seen[at]]]++;
    }
    const most = counts.slice();
    let position: Instruction | undefined;
    let positionStep = 0;
    let seenThere = 0;
    let step = 0;
    for (let instr: Instruction | undefined; ; step++) {
      if (stop ? instr === stop : bank >= 0 && counts[bank] === most[bank]) {
        position = instr;
        positionStep = step;
        seenThere = seen.length;
        if (stop) break;
      }
      instr = instr ? instr.previous : block.last;
      while (instr?.isDebug) instr = instr.previous;
      if (!instr || instr.isPhi) break;
      if (values.isAlias(instr)) continue;
      const { operands } = instr;
      const known = seen.length;
      for (let at = 0, count = operands.length; at < count; at++) {
        const operand = operands[at];
        if (operand.kind !== "virtual") continue;
        const { register, flags, subreg } = operand;
        let lane = bases[register.id];
        if (flags & OperandFlag.Def) {
          for (const end = lane + sizes[register.id]; lane < end; lane++) {
            if (states[lane] !== LIVE) continue;
            counts[banks[lane]]--;
            states[lane] = step + 1;
          }
        } else if (!(flags & OperandFlag.Undef)) {
          const range = subreg ? values.rangeOf(register, subreg) : undefined;
          if (range) lane += range.first;
          for (const end = lane + (range ? range.count : sizes[register.id]); lane < end; lane++) {
            const value = roots[lane];
            if (value < 0 || states[value] !== 0) continue;
            states[value] = LIVE;
            seen.push(value);
          }
        }
      }
      // Only now, since an implicit definition can follow the uses.
      for (let at = known, count = seen.length; at < count; at++) {
        const own = banks[seen[at]];
        if (++counts[own] > most[own]) most[own]++;
      }
    }
    this.work += step;
    const live = new Set<number>();
    for (let at = 0, count = seen.length; at < count; at++) {
      const value = seen[at];
      if (at < seenThere && (states[value] === LIVE || states[value] > positionStep)) live.add(value);
      states[value] = 0;
    }
    if (!stop) for (let at = 0; at < most.length; at++) this.peaks[at][block.index] = most[at];
    return { block, position, live };
  }

  private touch(register: VirtualRegister): void {
    const { values } = this;
    for (let lane = values.baseOf(register), end = lane + values.sizeOf(register); lane < end; lane++) {
      if (values.roots[lane] >= 0) this.changedRegisters.add(values.registerOf(values.roots[lane]));
    }
  }

  private updateRegister(register: VirtualRegister, mentions: Mentions): void {
    const { values } = this;
    const home = this.homes.get(register) ?? this.context.get(laneTable).definitionOf(register)?.block;
    if (!home) return;
    const base = values.baseOf(register);
    const readers = Array.from({ length: values.sizeOf(register) }, (): Mention[] => []);
    const uses = [...mentions.usesOf(register)];
    const aliases = new Set<Instruction>();
    for (const use of uses) {
      if (use.instr.isDebug || !use.operand.isRead || aliases.has(use.instr)) continue;
      if (values.isAlias(use.instr)) {
        aliases.add(use.instr);
        for (const further of usesOfResult(mentions, use.instr)) uses.push(further);
        continue;
      }
      const read: number[] = [];
      values.collect(use.operand, read);
      for (const value of read) readers[value - base]?.push(use);
    }
    for (let lane = 0; lane < readers.length; lane++) this.updateValue(base + lane, home, readers[lane]);
  }

  private updateValue(value: number, home: Block, readers: readonly Mention[]): void {
    const mentioning = new Set([home.index]);
    const ends: Block[] = [];
    const entered = new Set([home]);
    for (const reader of readers) {
      const { block } = placeOf(reader);
      mentioning.add(block.index);
      if (reader.instr.isPhi) ends.push(block);
      else if (!entered.has(block)) {
        entered.add(block);
        for (const predecessor of block.predecessors) ends.push(predecessor);
      }
    }
    const peaks = this.peaks[this.values.banks[value]];
    const visited = this.liveOut.update(value, home, ends, (index, change) => {
      // Through a block that does not name it, a value is live either all the way or not at all.
      if (mentioning.has(index)) this.changedBlocks.add(this.context.fn.blocks[index]);
      else peaks[index] += change;
    });
    this.work += readers.length + visited / BLOCKS_PER_WORK;
  }
}

function usesOfResult(mentions: Mentions, { operands: [result] }: Instruction): readonly Mention[] {
  return result.kind === "virtual" ? mentions.usesOf(result.register) : [];
}
