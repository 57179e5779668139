import type { Bank, Block, LiveIn, RegClass, Target } from "@ssara/mir-ir";

/** The units that hold values at the top of a block. */
export interface LiveUnits {
  readonly units: readonly number[];
  /** Where registers have names for their parts: the class of each unit's value, whose name is then listed. */
  readonly classes?: readonly (RegClass | undefined)[];
}

/** Lists units in blocks' `liveins`, under the names that llc looks for. */
export class LiveInNamer {
  private readonly banks: (Bank | undefined)[];
  /** By size and then by first unit. */
  private readonly names: (LiveIn | undefined)[][] = [];
  private readonly liveAt: Int32Array;
  private stamp = 0;

  constructor(private readonly target: Target) {
    this.banks = new Array(target.unitCount).fill(undefined);
    for (const bank of target.banks) this.banks.fill(bank, bank.firstUnit, bank.firstUnit + bank.unitCount);
    this.liveAt = new Int32Array(target.unitCount);
  }

  /**
   * Adds one name for each register. LLVM looks up a saved execution mask by its exact name, so scalar registers of
   * the mask's size are listed too.
   */
  list(block: Block, { units, classes }: LiveUnits): void {
    const { liveAt } = this;
    const stamp = ++this.stamp;
    const maskLanes = this.target.mask?.units.length ?? 1;
    const own = block.liveIns;
    block.liveIns = [];
    for (let at = 0; at < units.length; at++) liveAt[units[at]] = stamp;
    for (let at = 0; at < units.length; at++) {
      const unit = units[at];
      const bank = this.banks[unit];
      if (!bank) continue;
      const known = bank.unitsPerRegister === 1 ? this.names[1]?.[unit] : undefined;
      const regClass = classes?.[at];
      if (regClass) block.liveIns.push({ name: this.target.registerName(regClass, unit) });
      else if (known) block.liveIns.push(known);
      else if (!this.add(block, bank, unit, bank.unitsPerRegister)) this.add(block, bank, unit, 1);
      if (!bank.masked && maskLanes > 1) this.add(block, bank, unit, maskLanes);
    }
    if (own.length > 0)
      block.liveIns = [
        ...own,
        ...block.liveIns.filter((added) => !own.some(({ name, laneMask }) => name === added.name && !laneMask)),
      ];
  }

  /** Whether all of the aligned register around `unit` is live. Its first unit lists it. */
  private add(block: Block, bank: Bank, unit: number, lanes: number): boolean {
    const first = unit - ((unit - bank.firstUnit) % lanes);
    for (let other = first; other < first + lanes; other++) if (this.liveAt[other] !== this.stamp) return false;
    if (first !== unit) return true;
    this.names[lanes] ??= new Array(this.liveAt.length).fill(undefined);
    let liveIn = this.names[lanes][unit];
    const regClass = liveIn ? undefined : this.target.plainClass(bank, lanes);
    if (regClass) liveIn = this.names[lanes][unit] = { name: this.target.registerName(regClass, unit) };
    if (liveIn) block.liveIns.push(liveIn);
    return true;
  }
}
