import type { Block, FunctionContext, Instruction, VirtualRegister } from "@ssara/mir-ir";
import { Cloner } from "./cloning.js";
import { isBefore, type Region } from "./regions.js";
import { RegisterGraph } from "./register-graph.js";
import type { DependencyChoices, RematListener, RematRegister } from "./remat-register.js";

/**
 * Computes registers again where they are needed, in SSA form or outside it.
 *
 * A register is *recomputable* if it is used, and pure instructions in one region define each of its lanes at most
 * once, ahead of all its uses. Such registers and the recomputable ones that they read form a DAG. Any other input is
 * read again as it is, and must still hold the same value.
 *
 * While a rematerializer is in use, all edits to the function must go through it. Call the context's `invalidate`
 * afterwards.
 */
export class Rematerializer {
  /** @internal */
  readonly graph: RegisterGraph;
  private readonly cloner: Cloner;

  /**
   * @param regions - Where to look and to clone. By default, the runs between calls, side effects and changes of the
   * execution mask.
   * @throws RangeError if regions overlap, or hold PHIs or terminators.
   */
  constructor(
    private readonly context: FunctionContext,
    regions?: Iterable<Region>,
  ) {
    this.graph = new RegisterGraph(context, regions);
    this.cloner = new Cloner(context.fn, this.graph);
  }

  /** The regions of a block, in order. */
  regionsIn(block: Block): readonly Region[] {
    return this.graph.regions.in(block);
  }

  /** The recomputable registers: the function's own, then the clones, deleted ones included. */
  handles(): RematRegister[] {
    return this.context.fn.registers.flatMap((register) => this.handleOf(register) ?? []);
  }

  /** The register's handle, if it is recomputable. */
  handleOf(register: VirtualRegister): RematRegister | undefined {
    return this.graph.handleOf(register);
  }

  /** Whether the register is in the function. */
  isAlive(handle: RematRegister): boolean {
    return handle.definitions[0].block !== undefined;
  }

  /** The recomputable registers that it reads, each once. */
  dependenciesOf(handle: RematRegister): RematRegister[] {
    return this.cloner.dependenciesOf(handle);
  }

  /**
   * The instructions that use it, debug values apart: all, or a region's. A region's users include the instruction or
   * the terminators that end it, and after the last region of a block, the PHIs that take the value from there.
   */
  usersOf(handle: RematRegister, region?: Region): Instruction[] {
    return [...new Set(this.usesIn(handle, region).map((row) => this.graph.userOf(row)))];
  }

  /** The clones of the register's origin that are alive, oldest first. */
  clonesOf(handle: RematRegister): RematRegister[] {
    return this.graph.clonesOf(handle.origin ?? handle).filter((clone) => this.isAlive(clone));
  }

  /** The nearest of those clones that the region has before `position`. */
  findClone(handle: RematRegister, region: Region, position = region.end): RematRegister | undefined {
    let nearest: RematRegister | undefined;
    for (const clone of this.clonesOf(handle)) {
      if (clone.region !== region || !isBefore(clone.definitions.at(-1), position)) continue;
      if (!nearest || isBefore(nearest.definitions[0], clone.definitions[0])) nearest = clone;
    }
    return nearest;
  }

  /** Why {@link Rematerializer.rematerializeToPosition} would refuse, as a phrase for people. Undefined if it would not. */
  obstacleTo(
    root: RematRegister,
    region: Region,
    position: Instruction | undefined,
    choices: DependencyChoices = new Map(),
  ): string | undefined {
    const { block, begin, end } = region;
    if ((position?.block ?? block) !== block || isBefore(position, begin) || isBefore(end, position)) {
      throw new RangeError("the position is not in the region");
    }
    if (!this.isAlive(root)) return `%${root.register.name} has been deleted`;
    for (const handle of this.cloner.listClones(root, choices)) {
      for (const dependency of this.dependenciesOf(handle)) {
        checkSameValue(dependency, choices.get(dependency) ?? dependency);
      }
      const obstacle = this.cloner.obstacleTo(handle, { block, position }, choices);
      if (obstacle) return obstacle;
    }
    return undefined;
  }

  /**
   * Clones the register before `position`, which is in the region or is its end, with the dependencies that have no
   * entry in `choices`. A dependency that is reached in several ways is cloned once.
   *
   * @returns The clone, which has no users yet. Undefined, with nothing changed, if it would not have the same value.
   */
  rematerializeToPosition(
    root: RematRegister,
    region: Region,
    position: Instruction | undefined,
    choices: DependencyChoices = new Map(),
  ): RematRegister | undefined {
    return this.obstacleTo(root, region, position, choices) ? undefined : this.cloneAt(root, region, position, choices);
  }

  /** @internal The same, where there is known to be no obstacle. */
  cloneAt(
    root: RematRegister,
    region: Region,
    position: Instruction | undefined,
    choices: DependencyChoices,
  ): RematRegister {
    for (const handle of this.cloner.listClones(root, choices).slice(0, -1)) {
      choices.set(handle, this.cloner.clone(handle, region, position, choices));
    }
    return this.cloner.clone(root, region, position, choices);
  }

  /** The same before the register's first user in the region, or at its end. The region's users go to the clone. */
  rematerializeToRegion(root: RematRegister, region: Region, choices?: DependencyChoices): RematRegister | undefined {
    let position = region.end;
    for (const use of this.usesIn(root, region)) {
      const place = this.graph.placeOf(use);
      if (isBefore(place.position, position)) position = place.position;
    }
    const clone = this.rematerializeToPosition(root, region, position, choices);
    if (clone) this.transferRegionUsers(root, clone, region);
    return clone;
  }

  /**
   * Makes one user read `to`, which must have the same origin as `from`. Like all transfers, it then deletes `from`
   * if that has lost its last user, and after it the dependencies that have lost theirs.
   *
   * @returns False, with nothing changed, if `to` does not reach the user.
   */
  transferUser(from: RematRegister, to: RematRegister, user: Instruction): boolean {
    const uses = this.graph.usesOf(from).filter((row) => this.graph.userOf(row) === user);
    if (uses.length === 0) throw new RangeError(`the instruction does not use %${from.register.name}`);
    return this.transfer(from, to, uses);
  }

  /** The same for all users in a region, or none. */
  transferRegionUsers(from: RematRegister, to: RematRegister, region: Region): boolean {
    return this.transfer(from, to, this.usesIn(from, region));
  }

  /** The same for all users, or none. */
  transferAllUsers(from: RematRegister, to: RematRegister): boolean {
    return this.transfer(from, to, this.graph.usesOf(from));
  }

  /** Deletes a register that has no users, such as a clone that never got any, and what only it used. */
  deleteIfUnused(handle: RematRegister): void {
    this.cloner.deleteIfUnused(handle);
  }

  /** Has the listener told of every edit from now on. */
  addListener(listener: RematListener): void {
    this.graph.listeners.add(listener);
  }

  /** Stops telling the listener. */
  removeListener(listener: RematListener): void {
    this.graph.listeners.delete(listener);
  }

  /** @internal */
  transfer(from: RematRegister, to: RematRegister, uses: readonly number[]): boolean {
    checkSameValue(from, to);
    if (!this.isAlive(to) || !uses.every((use) => this.cloner.reaches(to, this.graph.placeOf(use)))) return false;
    if (from === to || uses.length === 0) return true;
    this.cloner.clearKills(to.register);
    for (const row of uses) this.cloner.redirect(row, to.register);
    this.cloner.deleteIfUnused(from);
    return true;
  }

  private usesIn(handle: RematRegister, region: Region | undefined): number[] {
    return this.graph.usesOf(handle).filter((use) => {
      if (!region) return true;
      const { block, position } = this.graph.placeOf(use);
      return block === region.block && this.graph.regions.serving(block, position) === region;
    });
  }
}

function checkSameValue(a: RematRegister, b: RematRegister): void {
  if ((a.origin ?? a) !== (b.origin ?? b)) {
    throw new RangeError(`%${a.register.name} and %${b.register.name} are not clones of one register`);
  }
}
