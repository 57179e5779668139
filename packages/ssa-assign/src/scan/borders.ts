import {
  type Block,
  blockFrequencies,
  type DemandModel,
  divergence,
  type FunctionContext,
  FunctionError,
  type Merge,
  NO_NUMBERS,
  StepFlag,
  type Steps,
  zeros,
} from "@ssara/mir-ir/internal";
import { type Job, NONE } from "../job.js";
import { readTime } from "../plan/lifetimes.js";
import type { UnitPool } from "../units.js";
import type { Mover } from "./mover.js";
import type { Placement, RegisterFile } from "./register-file.js";

export const NO_PLACEMENTS: readonly Placement[] = [];

/** The ways to choose a home, the best first. */
enum Choice {
  InFlight,
  Planned,
  Current,
  Clear,
  Safe,
  Any,
}

/**
 * Keeps one pool's values at home on every border: the ends of blocks, and for a masked bank each change of the mask.
 * A thread then finds its values where it left them, wherever it fell asleep and wherever it wakes.
 *
 * A value gets its home at the first border that it crosses. Any value that it ever meets on a border was defined
 * before it, and so is there too, or will be given its home later while this one is live.
 */
export class Borders {
  private readonly context: FunctionContext;
  private readonly model: DemandModel;
  private readonly steps: Steps;
  /** By unit, the last stamp under which a value claimed it. */
  private readonly claims: Int32Array;
  private stamp = 0;

  constructor(
    private readonly job: Job,
    private readonly pool: UnitPool,
    private readonly file: RegisterFile,
    private readonly mover: Mover,
  ) {
    this.context = job.context;
    this.model = job.model;
    this.steps = job.steps;
    this.claims = zeros(pool.highest + 1);
  }

  /** Puts the block's live values and PHIs at their homes. */
  enter(block: Block): void {
    const { file, model } = this;
    const entering = model.liveness.liveIn(block);
    const merges = model.mergesOf(block);
    file.clear(this.pool);
    for (let at = 0; at < entering.length + merges.length; at++) {
      const value = at < entering.length ? entering[at] : merges[at - entering.length].value;
      if (!this.isOurs(value)) continue;
      // Only where no predecessor came first, in unreachable code.
      if (file.homes[value] === NONE) this.settle(block, NO_NUMBERS, undefined);
      file.put(file.homes[value], value);
    }
  }

  /** Before a change of the mask. Returns the units that the step must leave alone. */
  crossMask(block: Block, step: number): readonly Placement[] {
    const { file } = this;
    if (!this.hasOperands(step) && this.areAllHome()) return NO_PLACEMENTS;
    const survivors = file.valuesIn(this.pool).filter((value) => !file.ends(value));
    this.giveHomes(survivors, NO_NUMBERS, readTime(step));
    const wanted = new Map(survivors.map((value) => [file.homes[value], value]));
    return this.arrange(block, step, wanted, "values return to their homes before the mask changes");
  }

  /** Before the terminators: sets up as many of the edges as can be. Returns the units that they must leave alone. */
  leave(block: Block, step: number): readonly Placement[] {
    const { file, model, steps } = this;
    const { successors } = block;
    if (steps.defs[step] < steps.uses[step + 1]) this.homeSharedResults(block, step);
    if (successors.some((next) => model.sharesDispatch(next))) this.homeTwins(block, step);
    const needsPins = this.pool.bank.masked && this.hasOperands(step);
    if (!needsPins && this.areAllHome() && successors.every((next) => this.areMergesInPlace(block, next)))
      return NO_PLACEMENTS;
    const joins = successors.filter((next) => model.mergesOf(next).length > 0);
    const passing = file
      .valuesIn(this.pool)
      .filter((value) => !file.ends(value) && (joins.length === 0 || this.passes(block, value)));
    this.giveHomes(passing, this.phiHomesAfter(block), readTime(step));
    const homes = passing.map((value) => file.homes[value]);
    for (const next of joins) this.settle(next, homes, block);
    const wanted = new Map<number, number>();
    for (const next of joins.length > 0 ? this.edgesToPrepare(block, step, passing, homes) : joins) {
      for (const [unit, value] of this.wantedOn(block, next))
        if (file.isHeld(value) && !wanted.has(unit)) wanted.set(unit, value);
    }
    const placed = new Set(wanted.values());
    let spare = placed.size > 0 ? this.roomBefore(step) - (wanted.size - placed.size) : 0;
    passing.forEach((value, at) => {
      if (!wanted.has(homes[at]) && (!placed.has(value) || spare-- > 0)) wanted.set(homes[at], value);
    });
    return this.arrange(block, step, wanted, "the next block expects it there");
  }

  /** After the terminators: gives homes to what they defined. */
  homeResults(block: Block, step: number): void {
    const { model, file, steps } = this;
    for (const value of steps.defs[step] < steps.uses[step + 1] ? this.resultsOf(step) : NO_NUMBERS) {
      const others = this.blocksEnteredBy(block, value)
        .flatMap((next) => [...model.liveness.liveIn(next), ...model.mergesOf(next).map((merge) => merge.value)])
        .filter((other) => other === value || (this.isOurs(other) && file.homes[other] !== NONE));
      this.giveHomes(others, NO_NUMBERS, readTime(step));
    }
  }

  /** Whether the edge needs no move. */
  isReady(from: Block, to: Block): boolean {
    const { model } = this;
    const { homes, contents } = this.file;
    const entering = model.liveness.liveIn(to);
    for (let at = 0; at < entering.length; at++)
      if (this.isOurs(entering[at]) && contents[homes[entering[at]]] !== entering[at]) return false;
    const merges = model.mergesOf(to);
    const edge = merges.length > 0 ? to.predecessors.indexOf(from) : NONE;
    for (const { value, inputs } of merges)
      if (this.isOurs(value) && inputs[edge] >= 0 && contents[homes[value]] !== inputs[edge]) return false;
    return true;
  }

  /** What each unit must hold when the edge is taken. */
  wantedOn(from: Block, to: Block): Placement[] {
    const { model, file } = this;
    const wanted: Placement[] = [];
    for (const value of model.liveness.liveIn(to)) if (this.isOurs(value)) wanted.push([file.homes[value], value]);
    const edge = model.mergesOf(to).length > 0 ? to.predecessors.indexOf(from) : NONE;
    for (const { value, inputs } of model.mergesOf(to))
      if (this.isOurs(value) && inputs[edge] >= 0) wanted.push([file.homes[value], inputs[edge]]);
    return wanted;
  }

  /** A terminator's result needs one home in all the blocks that it enters, so it chooses before their PHIs do. */
  private homeSharedResults(block: Block, step: number): void {
    const results = this.resultsOf(step).filter((value) => {
      const entered = this.blocksEnteredBy(block, value);
      return entered.length > 1 && entered.some((next) => this.model.mergesOf(next).length > 0);
    });
    if (results.length === 0) return;
    const passing = this.file.valuesIn(this.pool).filter((value) => this.passes(block, value));
    this.giveHomes([...passing, ...results], this.phiHomesAfter(block), readTime(step));
  }

  /** The handlers of a dispatch get the homes of their PHIs together, so that each variable has one in them all. */
  private homeTwins(block: Block, step: number): void {
    const { model } = this;
    const { homes } = this.file;
    const merges = block.successors.flatMap((next) => (model.sharesDispatch(next) ? this.ourMergesOf(next) : []));
    if (merges.every(({ value }) => homes[value] !== NONE)) return;
    const passing = block.successors.flatMap((next) =>
      model.liveness.liveIn(next).filter((value) => this.isOurs(value)),
    );
    const firsts = merges.filter(({ value }) => model.twinOf(value) === value);
    const inputOf = new Map(
      firsts.map(({ value, inputs, phi }) => [value, inputs[phi.block?.predecessors.indexOf(block) ?? 0]]),
    );
    this.giveHomes([...new Set(passing), ...inputOf.keys()], NO_NUMBERS, readTime(step), inputOf);
    for (const { value } of merges) homes[value] = homes[model.twinOf(value)];
  }

  /** The usual case: each value is at home, or has none yet and is where the plan wants it, which becomes its home. */
  private areAllHome(): boolean {
    const { file } = this;
    const { holders, homes, plan } = file;
    const { lowest, highest } = this.pool;
    let homeless = 0;
    for (let unit = lowest; unit <= highest; unit++) {
      const value = holders[unit];
      if (value === NONE || homes[value] === unit || file.ends(value)) continue;
      if (homes[value] !== NONE || plan.units[value] !== unit || this.model.fixedAtBorders.includes(unit)) return false;
      homeless++;
    }
    for (let unit = lowest; homeless > 0 && unit <= highest; unit++) {
      const value = holders[unit];
      if (value !== NONE && homes[value] === NONE && !file.ends(value)) homes[value] = unit;
    }
    return true;
  }

  /** The same for the PHIs of a successor: each input is at its PHI's home, or at its place in the plan. */
  private areMergesInPlace(from: Block, to: Block): boolean {
    const { model, claims } = this;
    const { homes, holders, plan } = this.file;
    const merges = model.mergesOf(to);
    if (merges.length === 0) return true;
    const stamp = this.claimHomes(model.liveness.liveIn(to));
    const edge = to.predecessors.indexOf(from);
    for (const { value, inputs } of merges) {
      if (!this.isOurs(value)) continue;
      const unit = homes[value] === NONE ? plan.units[value] : homes[value];
      if (unit === NONE || claims[unit] === stamp || (inputs[edge] >= 0 && holders[unit] !== inputs[edge]))
        return false;
      claims[unit] = stamp;
      homes[value] = unit;
    }
    return true;
  }

  /** Claims the values' homes and the units that can be none under a new stamp, which it returns. */
  private claimHomes(values: readonly number[]): number {
    const { claims, pool } = this;
    const { homes } = this.file;
    const stamp = ++this.stamp;
    for (const unit of this.model.fixedAtBorders) if (pool.ranks[unit] >= 0) claims[unit] = stamp;
    for (const value of values) if (homes[value] !== NONE && this.isOurs(value)) claims[homes[value]] = stamp;
    return stamp;
  }

  /** Gives the block's PHIs homes if they have none. `from` is the predecessor being left. */
  private settle(block: Block, avoided: readonly number[], from: Block | undefined): void {
    const { model, file } = this;
    const merges = this.ourMergesOf(block);
    if (from && merges.every(({ value }) => file.homes[value] !== NONE)) return;
    // What the terminators of `from` define has no home yet, and takes one later.
    const entering = model.liveness
      .liveIn(block)
      .filter((value) => this.isOurs(value) && (!from || file.homes[value] !== NONE));
    const edge = from ? block.predecessors.indexOf(from) : NONE;
    const inputOf = new Map(merges.map(({ value, inputs }) => [value, from ? inputs[edge] : NONE]));
    this.giveHomes([...entering, ...inputOf.keys()], avoided, readTime(model.firstStepOf(block) - 1), inputOf);
  }

  /** A value takes its place in the plan, else the one that it has, else the best that is left. */
  private giveHomes(
    values: readonly number[],
    avoided: readonly number[],
    time: number,
    inputOf?: ReadonlyMap<number, number>,
  ): void {
    const { homes } = this.file;
    let homeless = values.filter((value) => homes[value] === NONE);
    if (homeless.length > 0) this.claimHomes(values);
    for (let choice = Choice.InFlight; homeless.length > 0; choice++) {
      if (choice > Choice.Any)
        throw new FunctionError(
          this.context.fn,
          `too many ${this.pool.bank.name} values are live at the end of a block`,
        );
      homeless = homeless.filter((value) => {
        if (homes[value] === NONE)
          homes[value] = this.chooseHome(choice, value, inputOf?.get(value) ?? value, avoided, time);
        if (homes[value] !== NONE) this.claims[homes[value]] = this.stamp;
        return homes[value] === NONE;
      });
    }
  }

  /** @param source The value itself, or a PHI's input. */
  private chooseHome(choice: Choice, value: number, source: number, avoided: readonly number[], time: number): number {
    const { file } = this;
    const held = file.isHeld(source) ? file.locations[source] : NONE;
    const current = source === NONE || file.homes[source] === NONE ? held : file.homes[source];
    const mayDisplace =
      choice === Choice.InFlight || choice === Choice.Any || (choice === Choice.Planned && source === NONE);
    const isOpen = (unit: number): boolean =>
      unit !== NONE &&
      this.claims[unit] !== this.stamp &&
      (mayDisplace ||
        (!file.wouldDisplaceFlight(unit, value) &&
          (choice === Choice.Safe || unit === current || !avoided.includes(unit))));
    if (choice >= Choice.Clear) return file.bestUnit(this.pool, value, time, isOpen);
    const unit = choice === Choice.Planned ? file.plan.units[value] : current;
    return isOpen(unit) && (choice !== Choice.InFlight || this.job.inFlight.has(value)) ? unit : NONE;
  }

  /** The edges whose moves go before the terminators: those that must, or else one that can without harm to others. */
  private edgesToPrepare(
    block: Block,
    step: number,
    passing: readonly number[],
    homes: readonly number[],
  ): readonly Block[] {
    const { context, model, pool, file, steps } = this;
    if (pool.bank.masked && context.get(divergence).isSealed(block)) return [];
    if (block.successors.length === 1 && steps.uses[step] === steps.defs[step]) return block.successors;
    const rigid = block.successors.filter((next) => model.isRigid(block, next, pool.bank));
    if (rigid.length > 0) return rigid;
    const frequencies = context.get(blockFrequencies);
    const harmless = block.successors.filter((next) => {
      if (next.predecessors.length < 2) return false;
      const wanted = this.wantedOn(block, next).filter(([, value]) => file.isHeld(value));
      const doubled = wanted.filter(([unit, value]) => file.homes[value] !== unit && homes.includes(file.homes[value]));
      const copies = doubled.length + wanted.length - new Set(wanted.map(([, value]) => value)).size;
      return (
        copies <= this.roomBefore(step) &&
        wanted.every(([unit, value]) => !homes.includes(unit) || passing[homes.indexOf(unit)] === value)
      );
    });
    return harmless.sort((a, b) => frequencies[b.index] - frequencies[a.index]).slice(0, 1);
  }

  /** Fills the wanted units, and returns them. Other live values stay if they can, and else go to any free unit. */
  private arrange(block: Block, step: number, wanted: ReadonlyMap<number, number>, reason: string): Placement[] {
    const { file, pool, steps } = this;
    const pinned = [...wanted];
    if (pinned.every(([unit, value]) => file.holders[unit] === value)) return pinned;
    const copies = new Map(wanted);
    const places = new Map<number, number>();
    for (const [unit, value] of pinned) if (!places.has(value) || file.homes[value] === unit) places.set(value, unit);
    const others = file.valuesIn(pool).filter((value) => !places.has(value));
    const isOpen = (unit: number): boolean =>
      !copies.has(unit) && !others.includes(file.holders[unit]) && !steps.fixed[step].before.includes(unit);
    for (const value of others.filter((other) => wanted.has(file.locations[other]))) {
      const unit = file.bestUnit(pool, value, readTime(step), isOpen);
      if (unit === NONE && steps.flags[step] & StepFlag.LeavesBlock && !this.isNeededAtEnd(block, step, value))
        continue;
      const cause = `no ${pool.bank.name} is free for the copies that the next block needs`;
      if (unit === NONE) throw new FunctionError(this.context.fn, cause, this.job.firstOf(step) ?? block.last);
      copies.set(unit, value);
      places.set(value, unit);
    }
    const relocations: Placement[] = [];
    for (const [value, unit] of places) if (file.locations[value] !== unit) relocations.push([unit, value]);
    this.mover.moveBefore(block, step, [...copies], relocations, reason);
    return pinned;
  }

  /** How many units are free for second copies of values. */
  private roomBefore(step: number): number {
    const { before } = this.steps.fixed[step];
    return this.pool.units.filter((unit) => !before.includes(unit)).length - this.file.valuesIn(this.pool).length;
  }

  /** False for a value that is live only because a PHI that nothing reads names it. */
  private isNeededAtEnd(block: Block, step: number, value: number): boolean {
    const { uses, defs, lanes, widths } = this.steps;
    for (let use = uses[step]; use < defs[step]; use++)
      if (this.job.values.subarray(lanes[use], lanes[use] + widths[use]).includes(value)) return true;
    return block.successors.some((next) => this.wantedOn(block, next).some(([, wanted]) => wanted === value));
  }

  private hasOperands(step: number): boolean {
    const { uses, banks } = this.steps;
    for (let at = uses[step]; at < uses[step + 1]; at++) if (banks[at] === this.pool.bank.index) return true;
    return false;
  }

  private resultsOf(step: number): number[] {
    const { uses, defs, lanes, widths } = this.steps;
    const results: number[] = [];
    for (let def = defs[step]; def < uses[step + 1]; def++)
      for (let at = 0; at < widths[def] && this.isOurs(lanes[def]); at++) results.push(lanes[def] + at);
    return results;
  }

  private blocksEnteredBy(block: Block, value: number): Block[] {
    return block.successors.filter((next) => this.model.liveness.isLiveIn(next, value));
  }

  private passes(block: Block, value: number): boolean {
    return block.successors.some((next) => this.model.liveness.isLiveIn(next, value));
  }

  private phiHomesAfter(block: Block): number[] {
    return block.successors.flatMap((next) => this.model.mergesOf(next).map(({ value }) => this.file.homes[value]));
  }

  private ourMergesOf(block: Block): Merge[] {
    return this.model.mergesOf(block).filter(({ value }) => this.isOurs(value));
  }

  private isOurs(value: number): boolean {
    return this.job.banks[value] === this.pool.bank.index;
  }
}
