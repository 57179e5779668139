import { blockFrequencies } from "../analysis/frequency.js";
import { type Loop, loopForest } from "../analysis/loops.js";
import type { FunctionContext } from "../pass/context.js";
import { headroomOf } from "../table/headroom.js";
import type { Target } from "../target/target.js";
import { Tiers, wavesMayPay } from "./tiers.js";

/** An occupancy that can be launched. Its lists are by {@link Bank.index}. */
export interface Rung {
  readonly waves: number;
  /** The most registers that allow it. */
  readonly registers: readonly number[];
  /** The highest pressures that are likely to fit those, in units. */
  readonly pressures: readonly number[];
}

/** The occupancies that lower pressures would lead to. Pressures are in units, by {@link Bank.index}. */
export class Ladder {
  readonly tiers: Tiers;
  /** The highest pressures that fit the budgets. */
  readonly room: readonly number[];
  private readonly target: Target;
  private readonly margins: readonly number[];

  constructor(context: FunctionContext, peaks: readonly number[]) {
    const { target } = context;
    const sizes = target.banks.map((bank) => target.budget(bank).units.length);
    // A scalar bank that is over its budget spills into a masked one, and takes a register of it.
    const spillsScalars = target.banks.some(({ masked, index }) => !masked && peaks[index] > sizes[index]);
    this.target = target;
    this.tiers = new Tiers(target);
    this.margins = target.banks.map(
      (bank) => headroomOf(context, bank) + (bank.masked && spillsScalars ? bank.unitsPerRegister : 0),
    );
    this.room = sizes.map((size, bank) => size - this.margins[bank]);
  }

  /** The waves that run at these pressures. What is over a budget will be spilled, first to the bank's overflow. */
  wavesAt(peaks: readonly number[]): number {
    const { banks } = this.target;
    const spilled = banks.map(({ name, index }) => {
      const source = banks.find(({ overflow }) => overflow === name)?.index;
      return peaks[index] + (source === undefined ? 0 : Math.max(0, peaks[source] - this.room[source]));
    });
    return Math.max(1, this.tiers.wavesWith(this.registersAt(spilled)));
  }

  /** The occupancies above `waves`, ascending. There are none if no wave is known to pay. */
  above(waves: number, peaks: readonly number[]): Rung[] {
    const { tiers, target } = this;
    const rungs: Rung[] = [];
    const needs = this.registersAt(peaks);
    const most = wavesMayPay(target) ? tiers.wavesWith(needs.map(() => 0)) : 0;
    for (let reached = waves; reached < most; ) {
      const registers = tiers.shareOut(reached + 1, needs);
      if (tiers.wavesWith(registers) <= reached) break;
      reached = tiers.wavesWith(registers);
      rungs.push({ waves: reached, registers, pressures: this.pressuresWithin(registers) });
    }
    return rungs;
  }

  /** The highest pressures that allow so many waves. */
  pressuresFor(waves: number, peaks: readonly number[]): number[] {
    return this.pressuresWithin(this.tiers.shareOut(waves, this.registersAt(peaks)));
  }

  private pressuresWithin(registers: readonly number[]): number[] {
    return this.target.banks.map((bank) =>
      Math.max(0, this.tiers.unitsHeldBy(bank, registers[bank.index]) - this.margins[bank.index]),
    );
  }

  private registersAt(peaks: readonly number[]): number[] {
    return this.target.banks.map((bank) => {
      const units = Math.min(peaks[bank.index], this.room[bank.index]);
      return units > 0 ? this.tiers.registersHolding(bank, units + this.margins[bank.index]) : 0;
    });
  }
}

/**
 * About how many units a run of the function stores and reloads to keep a bank within `limit`. Each one too many is
 * stored and reloaded once, and reloaded again in each round of a loop that has no room for it.
 *
 * @param peaks - By {@link Block.index}, the bank's pressure.
 * @param inRound - A closer count for one round of a loop, given how many units it has too many.
 */
export function likelyAccesses(
  context: FunctionContext,
  peaks: ArrayLike<number>,
  limit: number,
  inRound?: (loop: Loop, excess: number) => number,
): number {
  const forest = context.get(loopForest);
  const frequencies = context.get(blockFrequencies);
  // The blocks of one loop mostly have the same values to spare.
  const byHeader = new Float64Array(peaks.length);
  let most = 0;
  for (const block of context.fn.blocks) {
    const excess = peaks[block.index] - limit;
    const loop = excess > 0 ? forest.loopOf(block) : undefined;
    most = Math.max(most, excess);
    if (!loop) continue;
    const reloads = frequencies[block.index] * (inRound?.(loop, excess) ?? excess);
    byHeader[loop.header.index] = Math.max(byHeader[loop.header.index], reloads);
  }
  return byHeader.reduce((sum, reloads) => sum + reloads, 2 * most);
}
