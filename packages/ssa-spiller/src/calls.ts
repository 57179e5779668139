import { blockFrequencies, type Loop, loopForest } from "@ssara/mir-ir";
import { crossingsIn } from "./crossings.js";
import type { Job } from "./job.js";

/** A value counts as crossing calls if it does so in this share of the loop's rounds. */
const OFTEN = 0.5;

/**
 * Of the values that a loop's header would keep in registers, in order of merit, those that it should. Calls preserve
 * only some registers. One more value than fits those would be reloaded for the header in each round, and lost again
 * at the next call, whether the round reads it or not.
 */
export function survivingCalls<Kept extends { readonly value: number; readonly rank: number }>(
  job: Job,
  loop: Loop,
  wanted: readonly Kept[],
): readonly Kept[] {
  const { context, model, capacity } = job;
  const frequencies = context.get(blockFrequencies);
  const atHeader = new Set(wanted.map(({ value }) => value));
  const entering = new Set([
    ...model.liveness.liveIn(loop.header),
    ...model.mergesOf(loop.header).map(({ value }) => value),
  ]);
  const crossings = new Map<number, number>();
  let room = Infinity;
  for (const block of loop.blocks) {
    const [call] = context.get(loopForest).loopOf(block) === loop ? crossingsIn(model, capacity.bank, block) : [];
    if (!call) continue;
    let free = capacity.size - capacity.demand(call.step, 0, () => false);
    for (const value of call.values) {
      if (atHeader.has(value)) crossings.set(value, (crossings.get(value) ?? 0) + frequencies[block.index]);
      else if (!entering.has(value)) free--;
    }
    room = Math.min(room, free);
  }
  const isExposed = ({ value, rank }: Kept): boolean =>
    rank >= 0 && (crossings.get(value) ?? 0) >= OFTEN * frequencies[loop.header.index];
  // The next use says little of what the header does not read, since each round takes another path.
  const { values } = model.lanes;
  const readAtOnce = new Set(model.stepsOf(loop.header).flatMap(({ uses }) => uses.map(({ lane }) => values[lane])));
  const isReadAtOnce = ({ value }: Kept): number => Number(readAtOnce.has(value));
  const exposed = wanted.filter(isExposed).sort((a, b) => isReadAtOnce(b) - isReadAtOnce(a));
  const dropped = new Set(exposed.slice(Math.max(0, room)));
  return wanted.filter((each) => !dropped.has(each));
}
