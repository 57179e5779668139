import {
  type Block,
  type FunctionContext,
  type Instruction,
  type Operand,
  OperandFlag,
  tiedDefOf,
  type VirtualOperand,
} from "@ssara/mir-ir";
import { isNaming } from "../mobility.js";
import type { Point } from "../pressure/tracker.js";
import type { Values } from "../pressure/values.js";
import type { DependencyChoices, RematRegister } from "../remat-register.js";
import type { Rematerializer } from "../rematerializer.js";
import type { Costs } from "./costs.js";
import { type Site, sitesAfter } from "./sites.js";

/** The most instructions that are cloned for one value. */
const LARGEST_DAG = 12;
/** In registers. */
const WIDEST_CLONE = 4;

/** A way to have one register dead at a point: to compute it again afterwards. */
export interface Plan {
  readonly root: RematRegister;
  readonly sites: readonly Site[];
  /** The dependencies that the clones read as they are. The others are cloned. */
  readonly reused: readonly RematRegister[];
  /** The values that are dead at the point, and would have to live across it as inputs, ascending. */
  readonly revived: readonly number[];
  /** The instructions added, less those deleted, by weight. */
  readonly cost: number;
}

/** Works out how registers that are live at a point could be computed after it. */
export class Planner {
  private readonly cloneable = new Map<RematRegister, boolean>();
  private readonly fenced = new Map<Block, boolean>();

  constructor(
    private readonly context: FunctionContext,
    private readonly rematerializer: Rematerializer,
    private readonly values: Values,
    private readonly costs: Costs,
  ) {}

  /** A quick test that most definitions fail which {@link Planner.isCloneable} would. */
  mayClone(instr: Instruction): boolean {
    const info = this.context.target.opcode(instr.opcode);
    return !instr.isPhi && info !== undefined && !info.mayLoad && info.ties.length === 0;
  }

  /**
   * Whether the pass may clone it. Loads stay where they are, a tied input would need a copy, and an early clobber
   * or a long tuple needs room that pressure does not count.
   */
  isCloneable(handle: RematRegister): boolean {
    let known = this.cloneable.get(handle);
    if (known === undefined) {
      const { target } = this.context;
      const [instr] = handle.definitions;
      const isPlain = (operand: Operand, at: number): boolean =>
        tiedDefOf(target, instr, at) < 0 && !(operand.kind === "virtual" && operand.has(OperandFlag.EarlyClobber));
      const regClass = target.regClass(handle.register.className);
      const isShort = regClass !== undefined && regClass.lanes <= WIDEST_CLONE * regClass.bank.unitsPerRegister;
      known = isNaming(instr)
        ? this.values.isAlias(instr)
        : !target.opcode(instr.opcode)?.mayLoad && isShort && instr.operands.every(isPlain);
      this.cloneable.set(handle, known);
    }
    return known;
  }

  /** Where the register's clones would go. None if they would free nothing at the point, or pass a fence. */
  sitesFor(root: RematRegister, point: Point): readonly Site[] {
    const home = root.region.block;
    const sites = sitesAfter(this.context, point, home, this.rematerializer.graph.usesOf(root));
    const next = this.realFrom(point.position);
    const isFit = ({ block, position, uses }: Site): boolean =>
      !(block === point.block && this.realFrom(position) === next) &&
      !this.isFenced(block) &&
      !uses.some(({ instr }) => this.readsOtherThreads(instr));
    return !this.isFenced(home) && sites.every(isFit) ? sites : [];
  }

  /**
   * Inputs that are live at the point are reused. Of the others in the root's bank, constants are cloned, and with
   * `isDeep` all that can be. Those in another bank are reused while it has `room`, by bank.
   */
  plan(root: RematRegister, sites: readonly Site[], point: Point, isDeep: boolean, room: readonly number[]): Plan {
    const { values, costs, rematerializer } = this;
    const bank = values.banks[values.baseOf(root.register)];
    const cloned = [root];
    const reused = new Set<RematRegister>();
    const revived = new Set<number>();
    let size = 0;
    for (const handle of cloned) {
      const [instr] = handle.definitions;
      size += costs.sizeOf(handle);
      for (const operand of instr.operands) {
        if (operand.kind !== "virtual" || operand.isDef) continue;
        const dependency = rematerializer.handleOf(operand.register);
        if (dependency && cloned.includes(dependency)) continue;
        const dead = this.deadValuesOf(operand, point);
        const inputBank = values.banks[values.baseOf(operand.register)];
        const isWanted = dead.length > 0 && (inputBank === bank || room[inputBank] < dead.length);
        const clones =
          dependency &&
          this.isCloneable(dependency) &&
          (isNaming(dependency.definitions[0]) ||
            (isWanted && !reused.has(dependency) && cloned.length < LARGEST_DAG && (isDeep || isConstant(dependency))));
        if (clones) cloned.push(dependency);
        else if (dependency) reused.add(dependency);
        if (!clones) for (const value of dead) revived.add(value);
      }
    }
    const cost = sites.reduce((sum, { block }) => sum + size * costs.weightOf(block), 0) - this.saving(cloned, sites);
    return { root, sites, reused: [...reused], revived: [...revived].sort((a, b) => a - b), cost };
  }

  /** Makes the plan's clones and moves their uses over. Returns false, with nothing changed, if a clone cannot be made. */
  carryOut({ root, sites, reused }: Plan): boolean {
    const { rematerializer } = this;
    const choices = (): DependencyChoices => new Map(reused.map((handle) => [handle, handle]));
    const regions = sites.map(({ block }) => rematerializer.regionsIn(block)[0]);
    if (sites.some(({ position }, at) => rematerializer.obstacleTo(root, regions[at], position, choices())))
      return false;
    const clones = sites.map(({ position }, at) =>
      rematerializer.rematerializeToPosition(root, regions[at], position, choices()),
    );
    let isDone = true;
    clones.forEach((clone, at) => {
      if (clone && rematerializer.transfer(root, clone, sites[at].uses)) return;
      isDone = false;
      if (clone) rematerializer.deleteIfUnused(clone);
    });
    return isDone;
  }

  /** What goes when the root loses all its uses: itself, and the dependencies that only the deleted ones read. */
  private saving(cloned: readonly RematRegister[], sites: readonly Site[]): number {
    const { graph } = this.rematerializer;
    if (sites.reduce((sum, { uses }) => sum + uses.length, 0) < graph.usesOf(cloned[0]).length) return 0;
    const deleted = new Set<Instruction>();
    let saved = 0;
    for (const handle of cloned) {
      const stays = ({ instr }: { instr: Instruction }): boolean => !instr.isDebug && !deleted.has(instr);
      if (handle !== cloned[0] && graph.mentions.someUse(handle.register, stays)) continue;
      deleted.add(handle.definitions[0]);
      saved += this.costs.sizeOf(handle) * this.costs.weightOf(handle.region.block);
    }
    return saved;
  }

  private deadValuesOf(operand: VirtualOperand, { live }: Point): number[] {
    const read: number[] = [];
    if (operand.isRead) this.values.collect(operand, read);
    return read.filter((value) => !live.has(value));
  }

  private realFrom(position: Instruction | undefined): Instruction | undefined {
    let instr = position;
    while (instr && (instr.isDebug || isNaming(instr))) instr = instr.next;
    return instr;
  }

  /** Such a user may read threads that are off, which a clone under its mask would leave out. */
  private readsOtherThreads(user: Instruction): boolean {
    const instr = this.realFrom(user);
    const info = instr && this.context.target.opcode(instr.opcode);
    return info?.isConvergent === true && !info.isCall;
  }

  /** Whether the block has a scheduling barrier: an instruction that becomes no code, and only holds others in place. */
  private isFenced(block: Block): boolean {
    let known = this.fenced.get(block);
    if (known === undefined) {
      known = false;
      for (let instr = block.first; instr && !known; instr = instr.next) {
        const info = this.context.target.opcode(instr.opcode);
        known = info?.isMeta === true && info.hasSideEffects && !instr.isDebug;
      }
      this.fenced.set(block, known);
    }
    return known;
  }
}

function isConstant({ definitions: [{ operands }] }: RematRegister): boolean {
  return operands.every((operand) => operand.kind !== "virtual" || operand.isDef);
}
