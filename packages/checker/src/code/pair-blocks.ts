import type { Block, Target } from "@ssara/mir-ir";
import type { ErrorList } from "../check-error.js";
import { Differences } from "./differences.js";
import { EffectMatcher } from "./match-effects.js";
import type { Both, Side } from "./side.js";
import type { Step } from "./step.js";
import { foldSwaps } from "./swaps.js";
import { foldWholeWaveMoves } from "./whole-wave-moves.js";

/** What the two flow graphs have in common, by the index of an allocated block. */
export interface Pairing {
  /** A block on a split edge has no original. */
  readonly originals: readonly (Block | undefined)[];
  /** The successors that the original has too. None is given for a block that only other edges reach. */
  readonly successors: readonly (readonly Block[] | undefined)[];
}

/** The blocks that a block leads to: by its branches in order, by default, then in other ways such as a jump table. */
function exitsOf({ blocks }: Side, block: Block): Block[] {
  const { steps, next } = blocks[block.index];
  const exits: Block[] = [];
  for (let at = 0; at < steps.length; at++) {
    if (steps[at].kind !== "effect" || steps[at].restores) continue;
    const { operands } = steps[at].instr;
    for (let index = 0; index < operands.length; index++) {
      const operand = operands[index];
      if (operand.kind === "block") exits.push(operand.block);
    }
  }
  if (next && block.successors.includes(next)) exits.push(next);
  const named = new Set(exits);
  return exits.concat(block.successors.filter((successor) => !named.has(successor)));
}

/** Where the branches may differ, their numbers are the best guess at which successor is which. */
function guessExits(block: Block, expected: readonly Block[], inOrder: readonly Block[]): (Block | undefined)[] {
  const byNumber = new Map(block.successors.map((successor) => [successor.number, successor]));
  return expected.map(({ number }, at) => byNumber.get(number) ?? inOrder[at]);
}

/** By block index, how many blocks with one way in and one way out start there. */
function chainLengths(side: Side): Int32Array {
  const { fn } = side;
  // A branch has two ways out even if both lead to one block.
  const isLink = (block: Block): boolean =>
    block.index > 0 &&
    block.successors.length === 1 &&
    block.predecessors.every((from) => from === block.predecessors[0]) &&
    exitsOf(side, block).length === 1;
  const lengths = new Int32Array(fn.blocks.length);
  for (const start of fn.blocks) {
    if (!isLink(start) || start.predecessors.length === 0 || isLink(start.predecessors[0])) continue;
    const chain: Block[] = [];
    for (let block = start; isLink(block); block = block.successors[0]) chain.push(block);
    chain.forEach((block, at) => {
      lengths[block.index] = chain.length - at;
    });
  }
  return lengths;
}

/**
 * Walks both flow graphs from their entries, since block numbers need not agree, and matches the effects of each
 * pair of blocks.
 */
export function pairBlocks(sides: Both<Side>, target: Target, errors: ErrorList): Pairing {
  const { before, after } = sides;
  const originals = new Array<Block | undefined>(after.fn.blocks.length).fill(undefined);
  const successors = new Array<readonly Block[] | undefined>(after.fn.blocks.length).fill(undefined);
  const copies = new Map<Block, Block>();
  const chains = { before: chainLengths(before), after: chainLengths(after) };
  const differences = new Differences();
  const matcher = new EffectMatcher(sides, target, errors, differences);

  const foldIdioms = (block: Block, original: readonly Step[]): Step[] => {
    const steps = foldSwaps(target, after.decoder, after.blocks[block.index].steps, original);
    return foldWholeWaveMoves(target, after.locations, steps, original);
  };

  /** The blocks that were added on an edge, and then the one that stands for `original`. */
  const followEdge = (start: Block, original: Block): Block[] => {
    const path = [start];
    for (let block = start; chains.after[block.index] > chains.before[original.index] && !originals[block.index]; ) {
      const code = after.blocks[block.index];
      const steps = foldIdioms(block, []);
      if (steps.some(({ kind }) => kind === "effect") || code.next !== block.successors[0]) break;
      code.steps = steps;
      block = code.next;
      path.push(block);
    }
    return path;
  };

  const reaches = (start: Block, end: Block | undefined): boolean => {
    let block = start;
    for (let left = chains.after[start.index]; left > 0 && !originals[block.index]; left--) block = block.successors[0];
    return block === end;
  };
  /** A table must name the block on a split edge, and not the one after it. */
  const isEntered = (block: Block): boolean =>
    block.predecessors.some(({ index }) => originals[index] && after.blocks[index].next === undefined);

  copies.set(before.fn.blocks[0], after.fn.blocks[0]);
  originals[0] = before.fn.blocks[0];
  for (const [original, block] of copies) {
    after.blocks[block.index].steps = foldIdioms(block, before.blocks[original.index].steps);
    const expected = exitsOf(before, original);
    const own = exitsOf(after, block);
    const hasSameEffects = matcher.match(original, block);
    const [listed, listedBefore] = [new Set(block.successors), new Set(original.successors)];
    const fits =
      own.length === expected.length && own.every((exit, at) => listed.has(exit) || !listedBefore.has(expected[at]));
    if (!fits && hasSameEffects) {
      const list = (blocks: Block[]): string => blocks.map(({ number }) => `bb.${number}`).join(", ") || "none";
      const details = { expected: list(expected), found: list(own) };
      errors.add("structure", block, "the block's branches and successors are not those of the original", details);
    }
    const found = fits && hasSameEffects ? own : guessExits(block, expected, fits ? own : []);
    const agreed = new Set<Block>();
    found.forEach((start, at) => {
      if (!start) return;
      const wanted = expected[at];
      const path = followEdge(start, wanted);
      const reached = path[path.length - 1];
      if (!copies.has(wanted) && !originals[reached.index]) {
        copies.set(wanted, reached);
        originals[reached.index] = wanted;
      } else if (copies.get(wanted) !== reached) {
        const details = { expected: `the original's bb.${wanted.number}`, found: `bb.${reached.number}` };
        errors.add("structure", block, "a branch leads to another block than in the original", details);
        return;
      }
      agreed.add(start);
      for (const added of path.slice(0, -1)) successors[added.index] = added.successors;
    });
    successors[block.index] = block.successors.filter((successor) => agreed.has(successor));
  }
  differences.report(errors);
  const isAlike = errors.errors.every(({ kind }) => kind !== "structure");
  before.fn.jumpTables.forEach((table, id) => {
    const at = table.findIndex((wanted, entry) => {
      const found = after.fn.jumpTables[id]?.[entry];
      return copies.has(wanted) && !(found && isEntered(found) && reaches(found, copies.get(wanted)));
    });
    if (at < 0 || !isAlike) return;
    const reason = `entry ${at} of jump table ${id} does not lead where the original's does`;
    errors.add("structure", copies.get(table[at]) ?? after.fn.blocks[0], reason);
  });
  return { originals, successors };
}
