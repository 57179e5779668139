import {
  type Bank,
  type LiveIn,
  REGISTER_NAMES,
  type RegClass,
  type Target,
  weaklyMemoized,
} from "@ssara/mir-ir/internal";

/** Offsets within a web are smaller than this, so an offset and the number of a set make one key. */
const OFFSET_RANGE = 1024;
/** One function after another has the same few budgets, so this many pools of each bank are kept. */
const KEPT_POOLS = 16;

/** The units at which a register, or a web's offset 0, may be. Thousands of webs share a few such sets. */
export class Origins {
  /** By unit, whether it is one. */
  private readonly members: Uint8Array;
  private readonly narrowed = new Map<number, Origins>();

  /** @param units The cheapest first. */
  constructor(
    readonly pool: UnitPool,
    private readonly number: number,
    readonly units: readonly number[],
  ) {
    this.members = new Uint8Array(pool.highest + 1);
    for (const unit of units) this.members[unit] = 1;
  }

  has(origin: number): boolean {
    return origin >= 0 && origin < this.members.length && this.members[origin] === 1;
  }

  /** Those from which the unit `offset` further up is one of `other`. */
  within(other: Origins, offset: number): Origins {
    if (other === this && offset === 0) return this;
    const key = (2 * other.number + 1) * OFFSET_RANGE + offset;
    const result = this.narrowed.get(key) ?? this.pool.originsAt(this.units.filter((at) => other.has(at + offset)));
    this.narrowed.set(key, result);
    return result;
  }
}

/** The units that one bank may use. */
export class UnitPool {
  /** By unit, its place in {@link UnitPool.units}, or -1. */
  readonly ranks: Int32Array;
  /** The range that its units lie in. */
  readonly lowest: number;
  readonly highest: number;
  /** The first units of the class's registers that lie wholly in the pool. */
  readonly startsOf: (regClass: RegClass) => Origins = weaklyMemoized((regClass) => this.survey(regClass));
  private readonly origins = new Map<string, Origins>();

  /** @param units The cheapest to use first. */
  constructor(
    target: Target,
    readonly bank: Bank,
    readonly units: readonly number[],
  ) {
    this.lowest = Math.min(bank.firstUnit + bank.unitCount, ...units);
    this.highest = Math.max(-1, ...units);
    this.ranks = new Int32Array(target.unitCount).fill(-1);
    for (let rank = 0; rank < units.length; rank++) this.ranks[units[rank]] = rank;
  }

  /** Makes each set once. */
  originsAt(units: readonly number[]): Origins {
    const key = String.fromCharCode(...units);
    const origins = this.origins.get(key) ?? new Origins(this, this.origins.size, units);
    this.origins.set(key, origins);
    return origins;
  }

  private survey({ firstUnits, lanes }: RegClass): Origins {
    const { ranks } = this;
    const starts = firstUnits.filter((start) => {
      for (let unit = start; unit < start + lanes; unit++) if (!(ranks[unit] >= 0)) return false;
      return true;
    });
    return this.originsAt(starts.sort((a, b) => ranks[a] - ranks[b]));
  }
}

const poolsIn = weaklyMemoized((_: Bank): UnitPool[] => []);

export function poolOf(target: Target, bank: Bank, units: readonly number[]): UnitPool {
  const pools = poolsIn(bank);
  const known = pools.find(
    (pool) => pool.units.length === units.length && units.every((unit, at) => unit === pool.units[at]),
  );
  if (known) return known;
  if (pools.push(new UnitPool(target, bank, [...units])) > KEPT_POOLS) pools.shift();
  return pools[pools.length - 1];
}

/** A physical register, as a block's live-in and by the number of its name. */
export interface NamedRegister {
  readonly liveIn: LiveIn;
  readonly nameId: number;
}

const registersIn = weaklyMemoized((_: RegClass): NamedRegister[] => []);

/** Gives the register of the class that starts at a unit. */
export function registersOf(target: Target, regClass: RegClass): (start: number) => NamedRegister {
  const known = registersIn(regClass);
  const { firstUnit, unitCount } = regClass.bank;
  if (known.length === 0) known.length = unitCount;
  return (start) => {
    if (!known[start - firstUnit]) {
      const name = target.registerName(regClass, start);
      known[start - firstUnit] = { liveIn: { name }, nameId: REGISTER_NAMES.idOf(name) };
    }
    return known[start - firstUnit];
  };
}
