import type { Bank, Block, DemandModel, Step } from "@ssara/mir-ir";

/** A step that destroys registers, with the values of a bank that are live both before and after it. */
export interface Crossing {
  readonly step: Step;
  readonly values: readonly number[];
}

/** The calls of a block, in order. */
export function crossingsIn(model: DemandModel, bank: Bank, block: Block): Crossing[] {
  const { values, banks } = model.lanes;
  const steps = model.stepsOf(block);
  const first = steps.findIndex(({ clobbered }) => clobbered.length > 0);
  if (first < 0) return [];
  const live = new Set(model.liveness.liveOut(block));
  const crossings: Crossing[] = [];
  for (let at = steps.length - 1; at >= first; at--) {
    const step = steps[at];
    for (const { lane, regClass } of step.defs)
      for (let part = 0; part < regClass.lanes; part++) live.delete(lane + part);
    if (step.clobbered.length > 0)
      crossings.push({ step, values: [...live].filter((value) => value >= 0 && banks[value] === bank.index) });
    for (const { operand, lane, regClass } of step.uses)
      for (let part = 0; operand.isRead && part < regClass.lanes; part++) live.add(values[lane + part]);
  }
  return crossings.reverse();
}
