import type { Bank, RegClass, Target } from "@ssara/mir-ir";

/** The units that one bank may use in one function. */
export class UnitPool {
  /** By unit, its place in {@link UnitPool.units}, or -1. */
  readonly ranks: Int32Array;
  private readonly starts = new Map<RegClass, { list: number[]; has: Uint8Array }>();

  /** @param units The cheapest to use first. */
  constructor(
    target: Target,
    readonly bank: Bank,
    readonly units: readonly number[],
  ) {
    this.ranks = new Int32Array(target.unitCount).fill(-1);
    units.forEach((unit, rank) => {
      this.ranks[unit] = rank;
    });
  }

  /** The first units of the class's registers that lie wholly in the pool, the cheapest first. */
  startsOf(regClass: RegClass): readonly number[] {
    return this.entryFor(regClass).list;
  }

  allows(regClass: RegClass, start: number): boolean {
    return this.entryFor(regClass).has[start] === 1;
  }

  private entryFor(regClass: RegClass): { list: number[]; has: Uint8Array } {
    let entry = this.starts.get(regClass);
    if (!entry) {
      const { ranks } = this;
      const list = regClass.firstUnits.filter((start) => {
        for (let unit = start; unit < start + regClass.lanes; unit++) if (!(ranks[unit] >= 0)) return false;
        return true;
      });
      entry = { list: list.sort((a, b) => ranks[a] - ranks[b]), has: new Uint8Array(ranks.length) };
      for (const start of list) entry.has[start] = 1;
      this.starts.set(regClass, entry);
    }
    return entry;
  }
}

/** How many registers a function uses if `unit` is its highest. */
export function registersUpTo(bank: Bank, unit: number): number {
  return Math.floor((unit - bank.firstUnit) / bank.unitsPerRegister) + 1;
}

/** The budget in registers that are counted by number. Units past it, such as a condition register, are always there. */
export function countedLimit(target: Target, bank: Bank): number {
  return Math.min(target.budget(bank).limit, bank.numberedRegisters ?? Infinity);
}
