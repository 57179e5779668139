import type { MachineFunction } from "../ir/function.js";
import type { Bank } from "../target/registers.js";
import type { Target } from "../target/target.js";
import type { CycleEstimate } from "./estimate.js";

/** A wave is worth at least this share of the function's time, since real memory is often slower than the model's. */
const LEAST_WAVE_WORTH = 0.001;
/** `hide-latency` fills about this share of the stalls in the order that LLVM leaves. */
const FILLED_SHARE = 0.6;
/** A block of fewer instructions has so much less work to fill them with. */
const AMPLE_LENGTH = 128;
/** At most this share of the work moves into stalls. Where they far outweigh it, they are mostly chains that no order shortens. */
const MOVABLE_SHARE = 0.5;

/** One bank's budget, by the numbers of its registers. */
interface Numbered {
  /** The highest number that counts, plus one. Units past it, such as a condition register, are always there. */
  readonly limit: number;
  /** For each of the other units, ascending, how many registers a function uses if that is its highest. */
  readonly counts: readonly number[];
  /** How many units lie past the limit. */
  readonly unnumbered: number;
  /** The registers that the compiler will add to those in use, to hold another bank's spills. */
  readonly kept: number;
}

/** How many registers a function uses if `unit` is its highest. */
export function registersUpTo(bank: Bank, unit: number): number {
  return Math.floor((unit - bank.firstUnit) / bank.unitsPerRegister) + 1;
}

/** Whether fewer registers are known to let more waves run. With dynamic LDS of unknown size they are not. */
export function wavesMayPay({ occupancy }: Target): boolean {
  return occupancy !== undefined && occupancy.launch?.dynamicLds !== "unknown";
}

/** The cycles of one wave that `hide-latency` is likely to save, in a function that it has yet to see. */
export function fillableIn({ blocks, code }: MachineFunction, estimate: CycleEstimate): number {
  let stalls = 0;
  let work = estimate.alone;
  for (const block of blocks) {
    let length = 0;
    for (let id = block.firstId; id >= 0 && length < AMPLE_LENGTH; id = code.nexts[id]) length++;
    work -= estimate.stallsIn(block);
    stalls += (estimate.stallsIn(block) * length) / AMPLE_LENGTH;
  }
  return Math.min(FILLED_SHARE * stalls, MOVABLE_SHARE * work);
}

/**
 * The cycles that a function saves with more waves. All passes price a wave by this.
 *
 * @param filled - The cycles of one wave that a better order will save anyway.
 */
export function worthOfWaves(estimate: CycleEstimate, from: number, to: number, filled = 0): number {
  const saved = estimate.totalWith(from, filled) - estimate.totalWith(to, filled);
  return Math.max(saved, LEAST_WAVE_WORTH * (to - from) * estimate.total);
}

/**
 * Converts between units, registers and waves, for the budgets as they are when it is made. Registers are counted as
 * the hardware does, up to the highest in use, and lists of them are by {@link Bank.index}.
 */
export class Tiers {
  private readonly banks: readonly Numbered[];

  constructor(private readonly target: Target) {
    this.banks = target.banks.map((bank) => numberedOf(target, bank));
  }

  /** The most registers that count. */
  limitOf({ index }: Bank): number {
    return this.banks[index].limit;
  }

  /** The fewest registers that have so many units of the budget. Past the budget, it goes on counting. */
  registersHolding({ index, unitsPerRegister }: Bank, units: number): number {
    const { counts, unnumbered } = this.banks[index];
    const needed = Math.ceil(units) - unnumbered;
    if (needed <= counts.length) return needed > 0 ? counts[needed - 1] : 0;
    return (counts.at(-1) ?? 0) + Math.ceil((needed - counts.length) / unitsPerRegister);
  }

  /** How many units of the budget so many registers have. */
  unitsHeldBy({ index }: Bank, registers: number): number {
    const { counts, unnumbered } = this.banks[index];
    return counts.findLastIndex((count) => count <= registers) + 1 + unnumbered;
  }

  /** The units of the budget within so many registers, the cheapest first. */
  unitsWithin(bank: Bank, registers: number): readonly number[] {
    const { units } = this.target.budget(bank);
    const { limit } = this.banks[bank.index];
    if (registers >= limit) return units;
    return units.filter((unit) => registersUpTo(bank, unit) <= registers || registersUpTo(bank, unit) > limit);
  }

  /** The waves that this use allows. 1 on a machine without occupancy. */
  wavesWith(registers: readonly number[]): number {
    return this.target.occupancy?.waves(this.declared(registers)) ?? 1;
  }

  /** The most registers of a bank that allow so many waves, beside the others' `registers`. 0 if none do. */
  registersFor(bank: Bank, waves: number, registers: readonly number[]): number {
    const { occupancy } = this.target;
    const { limit, kept } = this.banks[bank.index];
    if (!occupancy) return waves > 1 ? 0 : limit;
    return Math.max(0, occupancy.registersFor(bank, waves, this.declared(registers)) - kept);
  }

  /**
   * The most registers of each bank that allow so many waves. Where masked banks share a file, the later ones keep
   * their `needs`, and the first takes the rest.
   */
  shareOut(waves: number, needs: readonly number[]): number[] {
    const { banks } = this.target;
    const usual = banks.findIndex(({ masked }) => masked);
    const registers = needs.map((count, bank) => (bank > usual ? count : 0));
    for (const bank of banks) registers[bank.index] = this.registersFor(bank, waves, registers);
    return registers;
  }

  /** These registers with those that the compiler will add to them. */
  declared(registers: readonly number[]): number[] {
    return registers.map((count, bank) => count + this.banks[bank].kept);
  }
}

function numberedOf(target: Target, bank: Bank): Numbered {
  const budget = target.budget(bank);
  const limit = Math.min(budget.limit, bank.numberedRegisters ?? Infinity);
  const counts: number[] = [];
  let isAscending = true;
  for (const unit of budget.units) {
    const count = registersUpTo(bank, unit);
    if (count > limit) continue;
    isAscending &&= counts.length === 0 || counts[counts.length - 1] <= count;
    counts.push(count);
  }
  if (!isAscending) counts.sort((a, b) => a - b);
  let kept = 0;
  for (let number = counts.at(-1) ?? 0; bank.masked && number < limit; number++)
    if (!target.isReserved(bank.firstUnit + number * bank.unitsPerRegister)) kept++;
  return { limit, counts, unnumbered: budget.units.length - counts.length, kept };
}
