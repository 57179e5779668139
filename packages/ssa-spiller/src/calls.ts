import { type Block, blockFrequencies, type Loop, loopForest } from "@ssara/mir-ir";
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
    const steps = model.stepsOf(block);
    const call =
      context.get(loopForest).loopOf(block) === loop ? steps.findIndex(({ clobbered }) => clobbered.length > 0) : -1;
    if (call < 0) continue;
    let free = capacity.size - capacity.demand(steps[call], 0, () => false);
    for (const value of liveAcross(job, block, call)) {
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

/** The bank's values that are live both before and after one of a block's steps. */
function liveAcross({ model, capacity }: Job, block: Block, position: number): number[] {
  const { values, banks } = model.lanes;
  const steps = model.stepsOf(block);
  const live = new Set(model.liveness.liveOut(block));
  for (let at = steps.length - 1; at >= position; at--) {
    for (const { lane, regClass } of steps[at].defs)
      for (let part = 0; part < regClass.lanes; part++) live.delete(lane + part);
    for (const { operand, lane, regClass } of at > position ? steps[at].uses : [])
      for (let part = 0; operand.isRead && part < regClass.lanes; part++) live.add(values[lane + part]);
  }
  return [...live].filter((value) => value >= 0 && banks[value] === capacity.bank.index);
}
