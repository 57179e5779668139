import {
  type Block,
  blockOrder,
  dominators,
  type FunctionContext,
  firstTerminator,
  type Instruction,
  type Loop,
  loopForest,
  type Mention,
} from "@ssara/mir-ir";
import { type Place, placeOf } from "../mentions.js";
import { isBefore } from "../regions.js";

/** Where one clone goes, and the uses that it serves. */
export interface Site {
  readonly block: Block;
  readonly position: Instruction | undefined;
  readonly uses: readonly Mention[];
}

interface Group {
  block: Block;
  readonly uses: Mention[];
}

/**
 * The places for clones that leave a value dead at `point`: as few, and in as few loops, as can be. A clone that
 * does not dominate the point is not live there. Uses that cannot follow the point keep the original.
 *
 * @param home - The block of the value's definition.
 */
export function sitesAfter(context: FunctionContext, point: Place, home: Block, uses: readonly Mention[]): Site[] {
  const tree = context.get(dominators);
  const forest = context.get(loopForest);
  const { position: rank } = context.get(blockOrder);
  let around: Loop | undefined;
  for (let loop = forest.loopOf(point.block); loop && !forest.contains(loop, home); loop = loop.parent) around = loop;

  const later: Group = { block: point.block, uses: [] };
  const byBlock = new Map<Block, Group>();
  for (const use of uses) {
    const { block, position } = placeOf(use);
    if (block === point.block && !isBefore(position, point.position)) later.uses.push(use);
    else if (rank[block.index] > rank[point.block.index] || (around && forest.contains(around, block))) {
      const group = byBlock.get(block);
      if (group) group.uses.push(use);
      else byBlock.set(block, { block, uses: [use] });
    }
  }

  const groups: Group[] = [];
  const isPast = (block: Block | undefined): block is Block =>
    block !== undefined && !tree.dominates(block, point.block);
  const sorted = [...byBlock.values()].sort((a, b) => tree.preorderOf(a.block) - tree.preorderOf(b.block));
  for (const group of sorted) {
    const previous = groups.at(-1);
    let into: Group | undefined;
    if (group.block !== point.block && tree.dominates(point.block, group.block) && later.uses.length > 0) into = later;
    else if (previous) {
      const isBelow = tree.dominates(previous.block, group.block);
      const common = isBelow ? previous.block : tree.commonDominator(previous.block, group.block);
      if (isPast(common)) into = Object.assign(previous, { block: common });
    }
    if (into) for (const use of group.uses) into.uses.push(use);
    else groups.push(group);
  }

  const hasRoomAfter = isBefore(point.position, firstTerminator(context.target, point.block));
  const hoisted = new Map<Block, Group>();
  for (const group of groups) {
    let { block } = group;
    for (let loop = forest.loopOf(block); loop && !forest.contains(loop, point.block); loop = forest.loopOf(block)) {
      const above = tree.parentOf(loop.header);
      if (!above || (above === point.block ? !hasRoomAfter : !isPast(above))) break;
      block = above;
    }
    const into = block === point.block && group.block !== block ? later : hoisted.get(block);
    if (into) for (const use of group.uses) into.uses.push(use);
    else hoisted.set(block, { block, uses: group.uses });
  }
  return [...hoisted.values(), later].filter((group) => group.uses.length > 0).map((group) => siteOf(context, group));
}

function siteOf({ target }: FunctionContext, { block, uses }: Group): Site {
  let position = firstTerminator(target, block);
  for (const use of uses) {
    const place = placeOf(use);
    if (place.block === block && isBefore(place.position, position)) position = place.position;
  }
  return { block, position, uses };
}
