import { blockOrder, type DemandModel, type FunctionContext, type Step } from "@ssara/mir-ir";

/** Disjoint closed intervals of time, ascending and flat: start, end, start, end, and so on. */
export type Segments = number[];

/** When a step reads its uses. It writes its definitions one tick later. */
export function readTime(step: Step): number {
  return 2 * step.number;
}

/** By value, when it holds a register. */
export function computeLifetimes(context: FunctionContext, model: DemandModel): (Segments | undefined)[] {
  const lifetimes = new Array<Segments | undefined>(model.lanes.count).fill(undefined);
  const open = (value: number, time: number): void => {
    const segments = lifetimes[value];
    if (!segments) lifetimes[value] = [time, time];
    else if (segments[segments.length - 1] + 1 < time) segments.push(time, time);
  };
  const close = (value: number, time: number): void => {
    const segments = lifetimes[value];
    if (segments && segments[segments.length - 1] < time) segments[segments.length - 1] = time;
  };
  for (const block of context.get(blockOrder).blocks) {
    const steps = model.stepsOf(block);
    const top = readTime(steps[0]) - 2;
    for (const value of model.liveness.liveIn(block)) open(value, top);
    for (const { value } of model.mergesOf(block)) open(value, top);
    for (let at = 0; at < steps.length; at++) {
      const { defs, ends } = steps[at];
      const time = readTime(steps[at]);
      for (let index = 0; index < defs.length; index++) {
        const { lane, regClass, isEarly, tied } = defs[index];
        for (let value = lane; value < lane + regClass.lanes; value++) {
          open(value, isEarly && !tied ? time : time + 1);
          close(value, time + 1);
        }
      }
      for (let index = 0; index < ends.length; index++) close(ends[index], time);
    }
    for (const value of model.liveness.liveOut(block)) close(value, readTime(steps[steps.length - 1]) + 1);
  }
  return lifetimes;
}

/** The position of the first segment that ends at `time` or later. */
export function firstEndingFrom(segments: Segments, time: number): number {
  let low = 0;
  for (let high = segments.length >> 1; low < high; ) {
    const middle = (low + high) >> 1;
    if (segments[2 * middle + 1] < time) low = middle + 1;
    else high = middle;
  }
  return 2 * low;
}

export function overlap(a: Segments, b: Segments): boolean {
  const [few, many] = a.length < b.length ? [a, b] : [b, a];
  for (let at = 0; at < few.length; at += 2) if (many[firstEndingFrom(many, few[at])] <= few[at + 1]) return true;
  return false;
}

/** Adds `added`, which must not overlap, to `segments`. */
export function addSegments(segments: Segments, added: Segments): void {
  for (let at = 0; at < added.length; at += 2) {
    const position = firstEndingFrom(segments, added[at]);
    const joinsLeft = segments[position - 1] === added[at] - 1;
    const joinsRight = segments[position] === added[at + 1] + 1;
    if (joinsLeft && joinsRight) segments.splice(position - 1, 2);
    else if (joinsLeft) segments[position - 1] = added[at + 1];
    else if (joinsRight) segments[position] = added[at];
    else segments.splice(position, 0, added[at], added[at + 1]);
  }
}
