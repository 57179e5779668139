import {
  type Block,
  blockOrder,
  type DominatorTree,
  dominators,
  type FunctionContext,
  type FunctionTable,
  functionTable,
  type Instruction,
  type Loop,
  type LoopForest,
  loopForest,
  memoized,
  Op,
  OperandFlag,
  Trait,
} from "@ssara/mir-ir/internal";
import { type Place, positionOf } from "../place.js";
import { isBefore, type Region } from "../regions.js";

/** Where one clone goes, and the uses that it serves, as rows of the table. */
export interface Site {
  block: Block;
  position: Instruction | undefined;
  readonly uses: number[];
}

/** Finds where the clones of a value must go for it to be dead at a peak. */
export class SiteFinder {
  /** Whether the last value asked about has uses that no clone would serve, so that it stays. */
  keepsOriginal = false;
  private readonly table: FunctionTable;
  private readonly tree: DominatorTree;
  private readonly forest: LoopForest;
  private readonly ranks: Int32Array;
  /** Whether a block has a scheduling barrier: an instruction that becomes no code, and only holds others in place. */
  private readonly isFenced = memoized((block: Block): boolean => {
    const { infos, traits } = this.table;
    for (let id = block.firstId; id >= 0; id = block.parent.code.nexts[id])
      if (infos[id]?.isMeta && infos[id]?.hasSideEffects && !(traits[id] & Trait.Debug)) return true;
    return false;
  });

  /** @param regions - By block index, its body. */
  constructor(
    private readonly context: FunctionContext,
    private readonly regions: readonly Region[],
  ) {
    this.table = context.get(functionTable);
    this.tree = context.get(dominators);
    this.forest = context.get(loopForest);
    this.ranks = context.get(blockOrder).position;
  }

  /**
   * The places for clones that leave a register dead at `peak`, as few as can be. A clone that does not dominate the
   * peak is not live there. There are none if the clones would free nothing, or pass a scheduling barrier
   * without the excuse that a reload would have to go there otherwise.
   *
   * @param home - The block of the register's definition.
   */
  after(peak: Place, home: Block, register: number, avoidsSpill: boolean): Site[] | undefined {
    const { forest, ranks, table } = this;
    const { rows, traits } = table;
    if (!avoidsSpill && this.isFenced(home)) return undefined;
    let around: Loop | undefined;
    for (let loop = forest.loopOf(peak.block); loop && !forest.contains(loop, home); loop = loop.parent) around = loop;
    const next = this.realFrom(peak.position);
    let later: Site | undefined;
    const others: Site[] = [];
    this.keepsOriginal = false;
    for (let row = rows.heads[register]; row >= 0; row = rows.next[row]) {
      if (rows.flags[row] & OperandFlag.Def || traits[rows.owners[row]] & Trait.Debug) continue;
      const { block, end } = this.regions[rows.places[row]];
      const position = positionOf(table, row);
      const isLater = block === peak.block && !isBefore(position, peak.position);
      if (!isLater && ranks[block.index] <= ranks[peak.block.index] && !(around && forest.contains(around, block))) {
        this.keepsOriginal = true;
        continue;
      }
      if (this.readsOtherThreads(table.instrs[rows.owners[row]])) return undefined;
      let site = isLater ? later : others.at(-1);
      if (site?.block !== block) {
        site = { block, position: end, uses: [] };
        if (isLater) later = site;
        else others.push(site);
      }
      site.uses.push(row);
      if (isBefore(position, site.position)) site.position = position;
    }
    const sites = others.length > 0 ? this.merge(others, peak.block, later) : others;
    if (later) sites.push(later);
    for (const site of sites) {
      this.passFixedInputs(site);
      if (!avoidsSpill && this.isFenced(site.block)) return undefined;
      if (site.block === peak.block && this.realFrom(site.position) === next) return undefined;
    }
    return sites.length > 0 ? sites : undefined;
  }

  /**
   * Lets one clone serve several blocks, from their common dominator, or from the peak's own block by joining `later`.
   * Then it leaves the loops that it need not be in.
   */
  private merge(sites: Site[], peak: Block, later: Site | undefined): Site[] {
    const { tree, forest } = this;
    const merged: Site[] = [];
    const liftTo = (site: Site, block: Block | undefined): boolean => {
      if (!block || (block !== site.block && tree.dominates(block, peak))) return false;
      if (block !== site.block) site.position = this.regions[block.index].end;
      site.block = block;
      return true;
    };
    for (const site of sites.sort((a, b) => tree.preorderOf(a.block) - tree.preorderOf(b.block))) {
      let into = later && site.block !== peak && tree.dominates(peak, site.block) ? later : undefined;
      const previous = merged.at(-1);
      if (!into && previous && (previous.block === site.block || !tree.dominates(previous.block, peak)))
        into = liftTo(previous, tree.commonDominator(previous.block, site.block)) ? previous : undefined;
      if (!into) merged.push(site);
      else for (const use of site.uses) into.uses.push(use);
      if (into?.block === site.block && isBefore(site.position, into.position)) into.position = site.position;
    }
    for (const site of merged) {
      for (let loop = forest.loopOf(site.block); loop && !forest.contains(loop, peak); loop = loop.parent) {
        const above = tree.parentOf(loop.header);
        if (!above || forest.loopOf(above) !== loop.parent || !liftTo(site, above)) break;
      }
    }
    return merged;
  }

  /** An instruction that can read its input from a slot may have all registers fixed for other inputs. */
  private passFixedInputs(site: Site): void {
    if (!site.position || !this.context.target.slotOperands?.choicesIn(site.position)) return;
    for (
      let earlier = site.position.previous;
      earlier && (earlier.isDebug || fixes(earlier));
      earlier = earlier.previous
    )
      if (!earlier.isDebug) site.position = earlier;
  }

  /** The first instruction from there on that becomes code, by id, or -1. */
  private realFrom(position: Instruction | undefined): number {
    let id = position ? position.id : -1;
    while (id >= 0 && this.table.traits[id] & (Trait.Debug | Trait.Naming)) id = this.context.fn.code.nexts[id];
    return id;
  }

  /** Such a user may read threads that are off, which a clone under its mask would leave out. */
  private readsOtherThreads(user: Instruction | undefined): boolean {
    const id = this.realFrom(user);
    const info = id < 0 ? undefined : this.table.infos[id];
    return info?.isConvergent === true && !info.isCall;
  }
}

function fixes({ opcodeId, operands: [result] }: Instruction): boolean {
  return opcodeId === Op.Copy && result.kind === "physical";
}
