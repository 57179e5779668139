import {
  type FunctionContext,
  type FunctionTable,
  functionTable,
  type Instruction,
  OperandFlag,
  type SparseSet,
  Trait,
} from "@ssara/mir-ir/internal";
import type { Place } from "../place.js";
import type { Region } from "../regions.js";
import type { DependencyChoices } from "../remat-register.js";
import type { Rematerializer } from "../rematerializer.js";
import type { Costs } from "./costs.js";
import { type Site, SiteFinder } from "./sites.js";

/** The most instructions that are cloned for one value. It bounds the time to plan, and a larger DAG seldom pays. */
const LARGEST_DAG = 12;
/** In registers. A wider tuple needs aligned room that pressure does not count. */
const WIDEST_CLONE = 4;

/** A place at which a bank's pressure peaks. */
export interface Peak extends Place {
  readonly bank: number;
  /** The values of all banks that are live there. */
  readonly live: SparseSet;
  /** By bank, how many more values may be live there. */
  readonly room: number[];
  /** Whether what stays live there will be spilled. */
  readonly avoidsSpill: boolean;
}

/** A way to have one register dead at a peak: to compute it again afterwards. Registers are given by id. */
export interface Plan {
  readonly sites: readonly Site[];
  /** The register, then the dependencies that are cloned with it. */
  readonly cloned: readonly number[];
  /** Whether dependencies that are dead at the peak are cloned too, so that their lives need not be extended. */
  readonly isDeep: boolean;
  /** The inputs of the clones that are dead at the peak now, and would be live across it. */
  readonly extended: readonly number[];
  /** The register's lanes that are live at the peak, and how many fewer lanes of its bank would be. */
  readonly lanes: number;
  readonly gain: number;
  /** The instructions added, less those deleted, by block frequency. */
  readonly cost: number;
}

/** Works out how registers that are live at a peak could be computed after it. */
export class Planner {
  private readonly table: FunctionTable;
  private readonly sites: SiteFinder;
  /** By register id, whether the pass may clone it, once that is known. */
  private readonly cloneable = new Map<number, boolean>();

  /** Without `costs`, all instructions cost the same. */
  constructor(
    private readonly context: FunctionContext,
    private readonly rematerializer: Rematerializer,
    private readonly regions: readonly Region[],
    private readonly weights: Float64Array,
    private readonly costs: Costs | undefined,
  ) {
    this.table = context.get(functionTable);
    this.sites = new SiteFinder(context, regions);
  }

  /** Loads stay where they are, and a tied input would need a copy. This quick test refuses most registers. */
  mayClone(register: number): boolean {
    const { lanes, traits, infos } = this.table;
    const id = lanes.definitions[register]?.id;
    if (id === undefined || traits[id] & (Trait.Phi | Trait.Tied) || infos[id]?.mayLoad !== false) return false;
    if (traits[id] & Trait.Naming) return (traits[id] & Trait.Alias) !== 0;
    return lanes.sizes[register] <= WIDEST_CLONE * (lanes.classes[register]?.bank.unitsPerRegister ?? 0);
  }

  /** The plan that clones the least, or with `isDeep` the one that extends the fewest lives. */
  planFor(register: number, peak: Peak, isDeep: boolean): Plan | undefined {
    const { rows, lanes, firstRows, endRows } = this.table;
    const { bank, live, room } = peak;
    const home = lanes.definitions[register]?.block;
    const sites =
      home && this.isCloneable(register) ? this.sites.after(peak, home, register, peak.avoidsSpill) : undefined;
    if (!sites) return undefined;
    const cloned = [register];
    const extended: number[] = [];
    let size = 0;
    for (let at = 0; at < cloned.length; at++) {
      const { id } = lanes.definitions[cloned[at]] as Instruction;
      size += this.sizeOf(cloned[at]);
      for (let row = firstRows[id]; row < endRows[id]; row++) {
        const input = rows.registers[row];
        if (rows.flags[row] !== 0 || cloned.includes(input)) continue;
        const known = extended.length;
        for (let lane = rows.lanes[row], end = lane + rows.widths[row]; lane < end; lane++) {
          const value = lanes.values[lane];
          if (value >= 0 && !live.has(value) && !extended.includes(value)) extended.push(value);
        }
        // An input of another bank stays live while that has room.
        const dead = extended.length - known;
        const isWanted =
          dead > 0 && (lanes.banks[rows.lanes[row]] === bank || room[lanes.banks[rows.lanes[row]]] < dead);
        const isAffordable = cloned.length < LARGEST_DAG && (isDeep || this.isConstant(input));
        if (!(lanes.aliases[input] || (isWanted && isAffordable)) || !this.isCloneable(input)) continue;
        cloned.push(input);
        extended.length = known;
      }
    }
    let cost = this.sites.keepsOriginal ? 0 : -this.saving(cloned);
    for (const { block } of sites) cost += size * this.weights[block.index];
    const freed = this.liveLanesOf(register, live);
    let gain = freed;
    for (const value of extended) if (lanes.banks[value] === bank) gain--;
    return { sites, cloned, isDeep, extended, lanes: freed, gain, cost };
  }

  liveLanesOf(register: number, live: SparseSet): number {
    const { firstLanes } = this.table.lanes;
    let count = 0;
    for (let lane = firstLanes[register]; lane < firstLanes[register + 1]; lane++) if (live.has(lane)) count++;
    return count;
  }

  /** Makes the plan's clones and moves their uses over. Returns false if a clone cannot be made. */
  carryOut({ cloned, sites }: Plan): boolean {
    const { rematerializer, regions } = this;
    const handles = cloned.flatMap((id) => rematerializer.handleOf(this.context.fn.registers[id]) ?? []);
    if (handles.length < cloned.length) return false;
    const [root] = handles;
    const reused = handles
      .flatMap((each) => rematerializer.dependenciesOf(each))
      .filter((each) => !handles.includes(each));
    const choices = (): DependencyChoices => new Map(reused.map((handle) => [handle, handle]));
    if (sites.some(({ block, position }) => rematerializer.obstacleTo(root, regions[block.index], position, choices())))
      return false;
    const clones = sites.map(({ block, position }) =>
      rematerializer.cloneAt(root, regions[block.index], position, choices()),
    );
    const unused = clones.filter((clone, at) => !rematerializer.transfer(root, clone, sites[at].uses));
    for (const clone of unused) rematerializer.deleteIfUnused(clone);
    this.table.update();
    return unused.length === 0;
  }

  /** An early clobber needs room that pressure does not count. */
  private isCloneable(register: number): boolean {
    if (!this.mayClone(register)) return false;
    let known = this.cloneable.get(register);
    if (known === undefined) {
      const instr = this.table.lanes.definitions[register] as Instruction;
      const { flags, firstOperands, endOperands } = this.context.fn.code;
      known = this.rematerializer.graph.isRepeatable(instr, register);
      for (let at = firstOperands[instr.id]; at < endOperands[instr.id]; at++)
        known &&= !(flags[at] & OperandFlag.EarlyClobber);
      this.cloneable.set(register, known);
    }
    return known;
  }

  /** What goes when the first register loses all its uses: itself, and the dependencies that only deleted ones read. */
  private saving(cloned: readonly number[]): number {
    const deleted: Instruction[] = [];
    let saved = 0;
    for (const register of cloned) {
      if (register !== cloned[0] && this.rematerializer.graph.hasUserBeside(register, deleted)) continue;
      const instr = this.table.lanes.definitions[register] as Instruction;
      deleted.push(instr);
      saved += this.sizeOf(register) * this.weights[instr.block?.index ?? 0];
    }
    return saved;
  }

  private sizeOf(register: number): number {
    const { aliases, definitions } = this.table.lanes;
    return aliases[register] ? 0 : (this.costs?.sizeOf(definitions[register] as Instruction) ?? 1);
  }

  /** Whether its definition reads no virtual register. */
  private isConstant(register: number): boolean {
    const { lanes, firstRows, endRows } = this.table;
    const id = lanes.definitions[register]?.id;
    return id !== undefined && endRows[id] - firstRows[id] === 1;
  }
}
