import {
  type FunctionContext,
  FunctionError,
  type Instruction,
  OperandFlag,
  PhysicalOperand,
  type RegClass,
  type StackObject,
} from "@ssara/mir-ir";
import type { UnitPool } from "../units.js";

/** What surrounds a parallel copy. */
export interface Surroundings {
  /** Whether a unit of the pool holds something that must outlast the copy, apart from its destinations. */
  isBusy(unit: number): boolean;
  /** Whether a physical register's unit, such as a flag, is live. */
  isLive(unit: number): boolean;
  /** The class of the value that goes to a destination. */
  classFor(unit: number): RegClass;
}

/** A move instruction, and the first unit that it writes. */
export interface EmittedMove {
  readonly instr: Instruction;
  readonly unit: number;
}

/** The widest copy that is formed, in registers: wider ones become as many instructions anyway. */
const WIDEST_COPY = 2;

/** Turns parallel copies between the units of one pool into instructions. */
export class ParallelCopier {
  private readonly spareSlots = new Map<RegClass, StackObject>();
  /** By destination, its source. */
  private sources = new Map<number, number>();
  private emitted: EmittedMove[] = [];

  constructor(
    private readonly context: FunctionContext,
    private readonly pool: UnitPool,
  ) {}

  /**
   * @param sources By destination unit, the unit to copy from. It is used up.
   * @param onClobber Hears of a free unit that was used to break a cycle.
   */
  emit(sources: Map<number, number>, around: Surroundings, onClobber?: (unit: number) => void): EmittedMove[] {
    this.sources = sources;
    this.emitted = [];
    const destinations = new Set(sources.keys());
    for (this.emitReady(around); sources.size > 0; this.emitReady(around)) {
      this.breakCycle((unit) => !destinations.has(unit) && !around.isBusy(unit), around, onClobber);
    }
    return this.emitted;
  }

  /** Emits the moves whose destination no other move still reads, until only cycles are left. */
  private emitReady(around: Surroundings): void {
    const { sources } = this;
    const readers = new Map<number, number>();
    for (const [destination, source] of sources) {
      if (destination === source) sources.delete(destination);
      else readers.set(source, (readers.get(source) ?? 0) + 1);
    }
    const isReady = (unit: number): boolean => sources.has(unit) && !readers.get(unit);
    const ready = [...sources.keys()].filter(isReady).sort((a, b) => a - b);
    for (const unit of ready) {
      if (!sources.has(unit)) continue;
      const { first, from, regClass } = this.widen(unit, WIDEST_COPY * this.pool.bank.unitsPerRegister, isReady);
      this.emitted.push({ instr: this.copy(first, from, regClass, around.classFor(first)), unit: first });
      for (let at = 0; at < regClass.lanes; at++) {
        sources.delete(first + at);
        readers.set(from + at, (readers.get(from + at) ?? 0) - 1);
        if (isReady(from + at)) ready.push(from + at);
      }
    }
  }

  /** The widest aligned register around `unit` whose lanes all come from one aligned register. */
  private widen(
    unit: number,
    widest: number,
    accepts: (unit: number) => boolean,
  ): { first: number; from: number; regClass: RegClass } {
    const { pool, sources, context } = this;
    for (let lanes = widest; lanes >= 1; lanes >>= 1) {
      const first = unit - ((unit - pool.bank.firstUnit) % lanes);
      const from = sources.get(first);
      const regClass = context.target.plainClass(pool.bank, lanes);
      if (from === undefined || !regClass || !pool.startsOf(regClass).has(first) || !pool.startsOf(regClass).has(from))
        continue;
      let matched = 0;
      while (matched < lanes && accepts(first + matched) && sources.get(first + matched) === from + matched) matched++;
      if (matched === lanes) return { first, from, regClass };
    }
    throw new FunctionError(context.fn, `${context.target.name} cannot copy a single ${pool.bank.name} unit`);
  }

  /** By the cheapest way that there is: a swap instruction, a free register, a longer swap, or the stack. */
  private breakCycle(
    isFree: (unit: number) => boolean,
    around: Surroundings,
    onClobber?: (unit: number) => void,
  ): void {
    const { pool, sources } = this;
    const { target } = this.context;
    const { first, from, regClass } = this.widen(Math.min(...sources.keys()), pool.bank.unitsPerRegister, () => true);
    const lanes = Array.from({ length: regClass.lanes }, (_, at) => at);
    const [reader = first] = [...sources].find(([, source]) => source === first) ?? [];
    const [leaving, coming] = [around.classFor(reader), around.classFor(first)];
    let swap = target.swap(target.registerName(regClass, first), target.registerName(regClass, from), around.isLive);
    const { carriers } = target;
    if (carriers && swap?.some((instr) => !carriers.keeps(instr, leaving) || !carriers.keeps(instr, coming)))
      swap = undefined;
    // Parts of registers seldom form a cycle, and copies of them can still be propagated.
    const isQuick = swap?.length === 1 && regClass.lanes === pool.bank.unitsPerRegister;
    const spare = isQuick
      ? undefined
      : pool.startsOf(regClass).units.find((start) => lanes.every((at) => isFree(start + at)));
    if (spare !== undefined) {
      this.emitted.push({ instr: this.copy(spare, first, regClass, leaving), unit: spare });
      for (const at of lanes) onClobber?.(spare + at);
    } else
      for (const instr of swap ?? this.swapThroughStack(first, from, regClass, leaving, coming))
        this.emitted.push({ instr, unit: first });
    for (const [destination, source] of sources) {
      if (source >= first && source < first + regClass.lanes)
        sources.set(destination, (spare ?? from) + source - first);
    }
    if (spare === undefined) for (const at of lanes) sources.delete(first + at);
  }

  /** `leaving` is the class of the value in `first`, and `coming` that of the one in `second`. */
  private swapThroughStack(
    first: number,
    second: number,
    regClass: RegClass,
    leaving: RegClass,
    coming: RegClass,
  ): Instruction[] {
    const { target } = this.context;
    const stored = (regClass.lanes === 1 && target.carriers?.slotClassFor([leaving])) || regClass;
    const slot = this.spareSlots.get(stored) ?? target.createSlot(stored);
    this.spareSlots.set(stored, slot);
    return [
      target.spill(this.operand(first, stored), stored, slot),
      this.copy(first, second, regClass, coming),
      target.reload(this.operand(second, stored, OperandFlag.Def), stored, slot),
    ];
  }

  private copy(unit: number, from: number, regClass: RegClass, valueClass: RegClass): Instruction {
    const { target } = this.context;
    const [destination, source] = [this.operand(unit, regClass, OperandFlag.Def), this.operand(from, regClass)];
    return (
      (regClass.lanes === 1 && target.carriers?.copy(destination, source, valueClass)) ||
      target.copy(destination, source)
    );
  }

  private operand(unit: number, regClass: RegClass, flags = 0): PhysicalOperand {
    return new PhysicalOperand(this.context.target.registerName(regClass, unit), flags | OperandFlag.Renamable);
  }
}
