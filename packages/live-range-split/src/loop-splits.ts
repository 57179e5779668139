import { type Block, type Loop, type LoopForest, loopForest, type VirtualRegister } from "@ssara/mir-ir";
import { SplitEditor } from "./editor.js";
import type { LiveIntervals } from "./intervals.js";
import { peripheries } from "./periphery.js";
import { append, byBlock } from "./sites.js";

/** Where the copies for one loop go. */
export interface LoopBorders {
  readonly loop: Loop;
  /** At the ends of these blocks the loop's interval gets the value. */
  readonly enters: ReadonlySet<Block>;
  /** At the tops of these the remainder gets it back. */
  readonly leaves: ReadonlySet<Block>;
  /** At the ends of these, inside the loop, the remainder gets it for an exit that has no place for a copy. */
  readonly shares: ReadonlySet<Block>;
}

/**
 * Gives a register an interval of its own inside a loop. No edge is split.
 *
 * @returns The registers that now hold the values, or nothing if the register is not live into or out of the loop, or
 * a copy has no safe place.
 */
export function splitAroundLoop(
  intervals: LiveIntervals,
  register: VirtualRegister,
  loop: Loop,
): VirtualRegister[] | undefined {
  const borders = bordersOf(intervals, register, loop);
  return borders && splitAtBorders(intervals, register, [borders]);
}

/** Splits around several loops at once, none of which is in another. */
export function splitAtBorders(
  intervals: LiveIntervals,
  register: VirtualRegister,
  all: readonly LoopBorders[],
): VirtualRegister[] | undefined {
  const editor = new SplitEditor(intervals, register);
  const forest = intervals.context.get(loopForest);
  // It makes no difference who owns a block that does not mention the register.
  const mentioning = new Map<Loop, Block[]>();
  for (const block of byBlock(intervals.sitesOf(register)).keys()) {
    for (let loop = forest.loopOf(block); loop; loop = loop.parent) append(mentioning, loop, block);
  }
  for (const { loop, enters, leaves, shares } of all) {
    editor.openInterval();
    for (const block of mentioning.get(loop) ?? []) editor.useBlock(block);
    for (const block of enters) editor.enterAtEnd(block);
    for (const block of leaves) editor.leaveAtTop(block);
    for (const block of shares) editor.shareAtEnd(block);
  }
  return editor.obstacle() ? undefined : editor.finish();
}

/**
 * A *critical predecessor* also leads to code that wants the remainder. It needs no care here: the editor keeps both
 * registers live out of it. A *critical exit* is also reached from outside the loop. Those paths enter the interval
 * too, so that one copy at the exit's top serves all. Failing that, the copy goes before the branch out of the loop.
 */
export function bordersOf(intervals: LiveIntervals, register: VirtualRegister, loop: Loop): LoopBorders | undefined {
  const { context, places } = intervals;
  const forest = context.get(loopForest);
  const interval = intervals.of(register);
  const isInside = (block: Block): boolean => forest.contains(loop, block);
  // In a loop beside this one, a copy would run on each of its trips.
  const canEnterFrom = (block: Block): boolean => places.isOpen(block, register) && surrounds(forest, block, loop);
  const periphery = context.get(peripheries)(loop);
  const enters = new Set(periphery.entries.filter(([, to]) => interval.valueIn(to)).map(([from]) => from));
  const exits = periphery.exits.filter((exit) => interval.valueIn(exit));
  if (enters.size + exits.length === 0 || ![...enters].every(canEnterFrom)) return undefined;

  const leaves = new Set<Block>();
  const shares = new Set<Block>();
  for (const exit of exits) {
    const bypasses = exit.predecessors.filter((block) => !isInside(block));
    if (places.isOpen(exit, register) && surrounds(forest, exit, loop) && bypasses.every(canEnterFrom)) {
      leaves.add(exit);
      for (const block of bypasses) enters.add(block);
    } else for (const block of exit.predecessors) if (isInside(block)) shares.add(block);
  }
  return [...shares].every((block) => places.isOpen(block, register)) ? { loop, enters, leaves, shares } : undefined;
}

/** Whether each loop that holds the block also holds this loop. */
function surrounds(forest: LoopForest, block: Block, loop: Loop): boolean {
  const around = forest.loopOf(block);
  return !around || forest.contains(around, loop.header);
}
