import {
  type Block,
  blockOrder,
  type DominatorTree,
  dominators,
  type FunctionContext,
  type VirtualRegister,
  zeros,
} from "@ssara/mir-ir/internal";
import { Lifter } from "./lifting.js";

/** In a function with fewer blocks, walking through them is quicker than skipping them. */
const LEAST_BLOCKS_TO_LIFT = 128;

/** One definition of some lanes of the register under repair. */
export interface Version {
  readonly block: Block;
  /** The register that now holds it. None if the lanes are undefined, or for a merge that has no PHI yet. */
  register: VirtualRegister | undefined;
  /** The part of the original register that `register` stands for. None for all of it. */
  subreg: string | undefined;
  /** The lane of the original register that is lane 0 of `register`. */
  firstLane: number;
  /** For a merge: what arrives from each predecessor. */
  inputs: (Version | undefined)[] | undefined;
}

export function undefinedVersion(block: Block): Version {
  return { block, register: undefined, subreg: undefined, firstLane: 0, inputs: undefined };
}

/**
 * Finds which definition reaches the top of each block that needs one, for one variable at a time.
 *
 * It searches back from those blocks to the definitions, and then pushes values down the dominator tree through the
 * blocks that it crossed. A block needs a merge when a predecessor brings a value defined below its immediate
 * dominator. So no dominance frontier is computed, and the work is at most that of the variable's live range.
 */
export class ReachingDefinitions {
  private readonly tree: DominatorTree;
  private readonly order: readonly Block[];
  private readonly position: Int32Array;
  private readonly anyLifter: Lifter | undefined;
  /** The same, if it serves for the variable in hand. */
  private lifter: Lifter | undefined;
  private readonly reachable: number;
  private readonly entering: (Version | undefined)[];
  private readonly leaving: (Version | undefined)[];
  /** Entries count only where the matching stamp is current, so that a new variable clears nothing. */
  private readonly needed: Int32Array;
  private readonly defined: Int32Array;
  /** The blocks whose value an edge carries backwards. */
  private readonly fedBack: Int32Array;
  private stamp = 0;
  /** The one definition, if it dominates every need, so that no search was made. */
  private dominating: Version | undefined;
  private liveIn: Block[] = [];
  private definers: Block[] = [];
  private wanted: Block[] = [];

  constructor(context: FunctionContext) {
    const { length } = context.fn.blocks;
    this.tree = context.get(dominators);
    this.order = context.get(blockOrder).blocks;
    this.position = context.get(blockOrder).position;
    this.reachable = context.get(blockOrder).reachable;
    this.entering = new Array(length).fill(undefined);
    this.leaving = new Array(length).fill(undefined);
    if (length >= LEAST_BLOCKS_TO_LIFT) this.anyLifter = new Lifter(this.tree, context.get(blockOrder).blocks);
    this.fedBack = zeros(length);
    this.needed = zeros(length);
    this.defined = zeros(length);
  }

  startVariable(): void {
    this.stamp++;
    this.liveIn = [];
    this.definers = [];
    this.wanted = [];
  }

  /** A later call for the same block wins. */
  define(version: Version): void {
    if (this.defined[version.block.index] !== this.stamp) this.definers.push(version.block);
    this.defined[version.block.index] = this.stamp;
    this.leaving[version.block.index] = version;
  }

  needAtTop(block: Block): void {
    this.wanted.push(block);
  }

  atTop(block: Block): Version | undefined {
    const { dominating } = this;
    if (dominating)
      return dominating.block !== block && this.tree.dominates(dominating.block, block) ? dominating : undefined;
    const { index } = this.lifter?.lift(block) ?? block;
    return this.needed[index] === this.stamp ? this.entering[index] : undefined;
  }

  atEnd(block: Block): Version | undefined {
    return this.defined[block.index] === this.stamp ? this.leaving[block.index] : this.atTop(block);
  }

  /** Resolves every need, and returns the merges that some real definition reaches. */
  solve(): Version[] {
    const { liveIn, position, wanted } = this;
    const onlyBlock = this.definers.length === 1 ? this.definers[0] : undefined;
    this.dominating = undefined;
    if (onlyBlock && wanted.every((block) => block !== onlyBlock && this.tree.dominates(onlyBlock, block))) {
      this.dominating = this.leaving[onlyBlock.index];
      return [];
    }
    // A definition in unreachable code can enter a subtree from the side, which no dominator shows.
    this.lifter = this.definers.every(({ index }) => position[index] < this.reachable) ? this.anyLifter : undefined;
    this.lifter?.startVariable(this.definers);
    for (const block of wanted) this.reach(block);
    for (let at = 0; at < liveIn.length; at++) {
      const block = liveIn[at];
      for (let edge = 0; edge < block.predecessors.length; edge++) {
        const from = block.predecessors[edge];
        if (this.defined[from.index] === this.stamp) continue;
        const { index } = this.reach(from);
        if (position[from.index] >= position[block.index]) this.fedBack[index] = this.stamp;
      }
    }
    const places = zeros(liveIn.length);
    for (let at = 0; at < liveIn.length; at++) places[at] = position[liveIn[at].index];
    places.sort();
    for (let at = 0; at < liveIn.length; at++) liveIn[at] = this.order[places[at]];
    const merges: Version[] = [];
    for (let changed = liveIn.length > 0; changed; ) {
      changed = false;
      for (let at = 0; at < liveIn.length; at++) {
        const block = liveIn[at];
        const current = this.entering[block.index];
        if (current?.inputs && current.block === block) continue;
        const dominator = this.tree.parentOf(block);
        let version = dominator && this.atEnd(dominator);
        if (!version || !dominator || this.bringsOther(block, dominator, version)) {
          version = undefinedVersion(block);
          version.inputs = [];
          merges.push(version);
        }
        // Blocks later in the order see the change in this round, so only a loop calls for another.
        changed ||= version !== current && this.fedBack[block.index] === this.stamp;
        this.entering[block.index] = version;
      }
    }
    for (const merge of merges) merge.inputs = merge.block.predecessors.map((block) => this.atEnd(block));
    return withDefinedInput(merges);
  }

  /** Notes that the value at the top of a block is needed, and returns the block that stands for it. */
  private reach(needing: Block): Block {
    const block = this.lifter?.lift(needing) ?? needing;
    if (this.needed[block.index] !== this.stamp) {
      this.needed[block.index] = this.stamp;
      this.entering[block.index] = undefined;
      this.liveIn.push(block);
    }
    return block;
  }

  private bringsOther(block: Block, dominator: Block, inherited: Version): boolean {
    const { predecessors } = block;
    for (let edge = 0; edge < predecessors.length; edge++) {
      const version = this.atEnd(predecessors[edge]);
      // A different value from above the dominator is only stale, and a later round replaces it.
      if (version && version !== inherited && this.tree.dominates(dominator, version.block)) return true;
      // Without a merge, the value would be live through unreachable code, beside that code's own version.
      if (version && this.position[version.block.index] >= this.reachable && version !== inherited) return true;
    }
    return false;
  }
}

/** A merge of undefined values is undefined itself, and must cost no register. */
function withDefinedInput(merges: Version[]): Version[] {
  const isFed = (merge: Version): boolean => merge.inputs?.some((input) => input?.register) ?? false;
  if (merges.every(isFed)) return merges;
  const users = new Map<Version | undefined, Version[]>(merges.map((merge) => [merge, []]));
  for (const merge of merges) for (const input of merge.inputs ?? []) users.get(input)?.push(merge);
  const fed = new Set(merges.filter(isFed));
  for (const merge of fed) for (const user of users.get(merge) ?? []) fed.add(user);
  return merges.filter((merge) => fed.has(merge));
}
