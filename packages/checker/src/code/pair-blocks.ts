import type { Block, Target } from "@ssara/mir-ir";
import type { ErrorList } from "../check-error.js";
import { EffectMatcher } from "./match-effects.js";
import type { Both, Side } from "./side.js";
import { foldSwaps } from "./swaps.js";

/** The blocks that a block leads to: by its branches in order, by default, then in other ways such as a jump table. */
function exitsOf({ blocks }: Side, block: Block): Block[] {
  const { steps, next } = blocks[block.index];
  const exits: Block[] = [];
  for (const { kind, instr, restores } of steps) {
    if (kind !== "effect" || restores) continue;
    for (const operand of instr.operands) if (operand.kind === "block") exits.push(operand.block);
  }
  if (next && block.successors.includes(next)) exits.push(next);
  const named = new Set(exits);
  return exits.concat(block.successors.filter((successor) => !named.has(successor)));
}

/** By block index, how many blocks with one way in and one way out start there. */
function chainLengths({ fn }: Side): Int32Array {
  const isLink = ({ index, predecessors, successors }: Block): boolean =>
    index > 0 && successors.length === 1 && predecessors.every((from) => from === predecessors[0]);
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
 *
 * @returns By the index of an allocated block, its original. A block on a split edge has none.
 */
export function pairBlocks(sides: Both<Side>, target: Target, errors: ErrorList): (Block | undefined)[] | undefined {
  const { before, after } = sides;
  const originals = new Array<Block | undefined>(after.fn.blocks.length).fill(undefined);
  const copies = new Map<Block, Block>();
  const chains = { before: chainLengths(before), after: chainLengths(after) };
  const matcher = new EffectMatcher(sides, target, errors);
  let isAlike = true;

  const skipAddedBlocks = (start: Block, original: Block): Block => {
    let block = start;
    while (chains.after[block.index] > chains.before[original.index] && !originals[block.index]) {
      const code = after.blocks[block.index];
      if (code.steps.some(({ kind }) => kind === "effect") || code.next !== block.successors[0]) break;
      code.steps = foldSwaps(target, after.decoder, code.steps, []);
      block = code.next;
    }
    return block;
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
    const code = after.blocks[block.index];
    code.steps = foldSwaps(target, after.decoder, code.steps, before.blocks[original.index].steps);
    const expected = exitsOf(before, original);
    const found = exitsOf(after, block);
    const [listed, listedBefore] = [new Set(block.successors), new Set(original.successors)];
    const listsExits = found.every((exit, at) => listed.has(exit) || !listedBefore.has(expected[at]));
    if (!matcher.match(original, block)) isAlike = false;
    else if (expected.length !== found.length || !listsExits) {
      const list = (blocks: Block[]): string => blocks.map(({ number }) => `bb.${number}`).join(", ") || "none";
      const details = { expected: list(expected), found: list(found) };
      errors.add("structure", block, "the block's branches and successors are not those of the original", details);
      isAlike = false;
    }
    if (expected.length !== found.length) continue;
    expected.forEach((wanted, at) => {
      const reached = skipAddedBlocks(found[at], wanted);
      if (!copies.has(wanted) && !originals[reached.index]) {
        copies.set(wanted, reached);
        originals[reached.index] = wanted;
      } else if (copies.get(wanted) !== reached) {
        const details = { expected: `the original's bb.${wanted.number}`, found: `bb.${reached.number}` };
        errors.add("structure", block, "a branch leads to another block than in the original", details);
        isAlike = false;
      }
    });
  }
  before.fn.jumpTables.forEach((table, id) => {
    const at = table.findIndex((wanted, entry) => {
      const found = after.fn.jumpTables[id]?.[entry];
      return copies.has(wanted) && !(found && isEntered(found) && reaches(found, copies.get(wanted)));
    });
    if (at < 0 || !isAlike) return;
    const reason = `entry ${at} of jump table ${id} does not lead where the original's does`;
    errors.add("structure", copies.get(table[at]) ?? after.fn.blocks[0], reason);
    isAlike = false;
  });
  return isAlike ? originals : undefined;
}
