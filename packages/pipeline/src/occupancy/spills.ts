import {
  type Bank,
  type FunctionContext,
  functionTable,
  type Loop,
  likelyAccesses,
  liveness,
  memoized,
  OperandFlag,
  pressure,
  type Rung,
  registersInUse,
} from "@ssara/mir-ir/internal";

/** One instruction may name at most this share of a rung's registers. A loop that carries or reloads more thrashes. */
const MOST_SHARE = 0.75;
/** Sinking, reordering and recomputing leave about this share of the accesses that the pressure suggests. */
const LEFT_BY_REMAT = 0.7;

/** The lanes that are live at a loop's header, by what the loop does with them. */
interface Census {
  /** Never named, so they can wait in memory for nothing. */
  idle: number;
  /** Only read, so a spill takes a reload in each round. */
  invariant: number;
  /** Written, so it takes a store too. */
  carried: number;
}

/** Foretells from a function's pressure what spilling one bank would take. */
export class Spills {
  private readonly censusOf: (loop: Loop) => Census;

  constructor(
    private readonly context: FunctionContext,
    private readonly bank: Bank,
  ) {
    this.censusOf = memoized((loop: Loop) => countLanes(context, bank, loop));
  }

  /** Whether spilling can reach a rung. It cannot lower what a callee uses, or the code names. */
  canReach({ registers, pressures }: Rung): boolean {
    const { context, bank } = this;
    const { rows, lanes, instrs, infos, firstRows, endRows } = context.get(functionTable);
    for (let id = 0; id < instrs.length; id++) {
      if (!instrs[id]) continue;
      let width = 0;
      for (let row = firstRows[id]; row < endRows[id]; row++)
        if (lanes.banks[rows.lanes[row]] === bank.index) width += rows.widths[row];
      if (infos[id]?.isCall || width > MOST_SHARE * pressures[bank.index]) return false;
    }
    return registersInUse(context, true).every((count, each) => count <= registers[each]);
  }

  /** About how many dwords a run stores to scratch and reloads within these pressures. The overflow bank fills first. */
  accessesWithin(pressures: readonly number[]): number {
    const { context, bank } = this;
    const { tracker } = context.get(pressure);
    const overflow = context.target.banks.find(({ name }) => name === bank.overflow)?.index;
    const limit =
      pressures[bank.index] + (overflow === undefined ? 0 : Math.max(0, pressures[overflow] - tracker.peak(overflow)));
    const inRound = (loop: Loop, excess: number): number => {
      const { idle, invariant, carried } = this.censusOf(loop);
      const reloads = Math.max(0, excess - idle);
      const stores = Math.max(0, reloads - invariant);
      const thrashes = stores > 0 && Math.max(carried, reloads) > MOST_SHARE * limit;
      return thrashes ? 2 * Math.max(carried, reloads + stores) : reloads + stores;
    };
    return (LEFT_BY_REMAT * likelyAccesses(context, tracker.peaks[bank.index], limit, inRound)) / bank.unitsPerRegister;
  }
}

function countLanes(context: FunctionContext, { index }: Bank, loop: Loop): Census {
  const { rows, lanes, firstRows, endRows } = context.get(functionTable);
  const { nexts } = context.fn.code;
  const kinds = new Map<number, keyof Census>();
  for (const lane of context.get(liveness).liveIn(loop.header))
    if (lanes.banks[lane] === index) kinds.set(lane, "idle");
  for (const block of loop.blocks) {
    for (let id = block.firstId; id >= 0; id = nexts[id]) {
      for (let row = firstRows[id]; row < endRows[id]; row++) {
        const kind = rows.flags[row] & OperandFlag.Def ? "carried" : "invariant";
        for (let lane = rows.lanes[row], end = lane + rows.widths[row]; lane < end; lane++)
          if (kinds.has(lane) && kinds.get(lane) !== "carried") kinds.set(lane, kind);
      }
    }
  }
  const census = { idle: 0, invariant: 0, carried: 0 };
  for (const kind of kinds.values()) census[kind]++;
  return census;
}
