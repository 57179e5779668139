import { type Bank, type Block, type LiveIn, memoized, type RegClass } from "@ssara/mir-ir/internal";
import { type Job, NONE } from "../job.js";
import { type NamedRegister, registersOf, type UnitPool } from "../units.js";

/** Names the units that hold values at the top of a block, as llc looks for them. */
export class LiveInNamer {
  private readonly registersOf: (regClass: RegClass) => (start: number) => NamedRegister;
  /** The sizes of the registers to list. */
  private readonly classes: readonly (RegClass | undefined)[];

  constructor(
    private readonly job: Job,
    private readonly pool: UnitPool,
  ) {
    const { target } = job.context;
    const { bank } = pool;
    this.registersOf = memoized((regClass) => registersOf(target, regClass));
    // LLVM looks up a saved execution mask by its exact name, so scalar registers of the mask's size are listed too.
    const maskLanes = bank.masked ? 1 : (target.mask?.units.length ?? 1);
    this.classes = [1, bank.unitsPerRegister, maskLanes].map((lanes) => target.plainClass(bank, lanes));
  }

  /**
   * Writes them into `liveIns` from `start` on, and returns where they end.
   *
   * @param values By unit, the value that is live there.
   */
  list(values: Int32Array, liveIns: LiveIn[], start: number): number {
    let end = start;
    const { bank, lowest, highest } = this.pool;
    const [unitClass, registerClass, maskClass] = this.classes;
    const hasParts = this.job.context.target.registerParts !== undefined;
    for (let unit = lowest; unit <= highest; unit++) {
      if (values[unit] === NONE) continue;
      const isWhole = registerClass !== undefined && isAllLive(values, bank, unit, registerClass.lanes);
      const regClass = hasParts ? this.job.classOf(values[unit]) : isWhole ? registerClass : unitClass;
      if (regClass && (hasParts || (unit - bank.firstUnit) % regClass.lanes === 0))
        liveIns[end++] = this.registersOf(regClass)(unit).liveIn;
      if (!maskClass || maskClass.lanes === 1 || (unit - bank.firstUnit) % maskClass.lanes !== 0) continue;
      if (isAllLive(values, bank, unit, maskClass.lanes)) liveIns[end++] = this.registersOf(maskClass)(unit).liveIn;
    }
    return end;
  }
}

/** Whether all of the aligned register around `unit` is live. */
function isAllLive(values: Int32Array, { firstUnit }: Bank, unit: number, lanes: number): boolean {
  const first = unit - ((unit - firstUnit) % lanes);
  for (let other = first; other < first + lanes; other++) if (!(values[other] >= 0)) return false;
  return true;
}

/** Adds them to those that the block has of its own. It may keep the list. */
export function addLiveIns(block: Block, liveIns: LiveIn[]): void {
  const own = block.liveIns;
  if (own.length === 0) block.liveIns = liveIns;
  else
    block.liveIns = own.concat(
      liveIns.filter((added) => !own.some(({ name, laneMask }) => name === added.name && !laneMask)),
    );
}
