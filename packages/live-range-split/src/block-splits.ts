import type { Block, Instruction, VirtualRegister } from "@ssara/mir-ir";
import { SplitEditor } from "./editor.js";
import type { LiveIntervals } from "./intervals.js";
import { byBlock, isReal, placeAfter, type Site } from "./sites.js";

/** A lone instruction gains nothing from an interval of its own. */
const FEWEST_IN_CLUSTER = 2;

/**
 * Gives a register an interval of its own in each of the blocks, from its first mention there to its last.
 *
 * @returns The registers that now hold the values, or nothing if no split was possible.
 */
export function splitAroundBlocks(
  intervals: LiveIntervals,
  register: VirtualRegister,
  blocks: Iterable<Block>,
): VirtualRegister[] | undefined {
  const sites = byBlock(intervals.sitesOf(register));
  const clusters = [...new Set(blocks)].map((block) => enclosable(intervals, register, sites.get(block) ?? []));
  return isolate(intervals, register, clusters);
}

/**
 * Splits a register at the longest gap between its mentions in a block. Each side with two mentions or more gets an
 * interval, and the remainder spans the gap, where it is cheap to spill.
 *
 * @returns The registers that now hold the values, or nothing if no split was possible.
 */
export function splitInsideBlock(
  intervals: LiveIntervals,
  register: VirtualRegister,
  block: Block,
): VirtualRegister[] | undefined {
  const sites = intervals.sitesOf(register).filter((site) => site.block === block);
  const instrs = enclosable(intervals, register, sites);
  let cut = 0;
  for (let at = 1, longest = 1; at < instrs.length; at++) {
    const gap = intervals.distance(block, instrs[at - 1], instrs[at]);
    if (gap > longest) [cut, longest] = [at, gap];
  }
  const sides = cut === 0 ? [] : [instrs.slice(0, cut), instrs.slice(cut)];
  return isolate(
    intervals,
    register,
    sides.filter((side) => side.length >= FEWEST_IN_CLUSTER),
  );
}

/** The instructions of these sites that may have a copy on either side. */
function enclosable({ places }: LiveIntervals, register: VirtualRegister, sites: readonly Site[]): Instruction[] {
  return sites.filter(isReal).flatMap(({ block, at }) => {
    return at && places.allows(block, at, register) && places.allows(block, placeAfter(at), register) ? [at] : [];
  });
}

function isolate(
  intervals: LiveIntervals,
  register: VirtualRegister,
  clusters: readonly Instruction[][],
): VirtualRegister[] | undefined {
  const mentions = intervals.sitesOf(register).filter(isReal).length;
  const useful = clusters.filter(({ length }) => length > 0 && length < mentions);
  const editor = new SplitEditor(intervals, register);
  for (const cluster of useful)
    editor
      .openInterval()
      .enterBefore(cluster[0])
      .leaveAfter(cluster[cluster.length - 1]);
  return useful.length === 0 || editor.obstacle() ? undefined : editor.finish();
}
