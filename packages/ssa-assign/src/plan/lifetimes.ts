import { blockOrder, Role } from "@ssara/mir-ir/internal";
import type { Job } from "../job.js";

/** Disjoint closed intervals of time, ascending and flat: start, end, start, end, and so on. */
export type Segments = number[];

/** When a step reads its uses. It writes its definitions one tick later. */
export function readTime(step: number): number {
  return 2 * step;
}

/** By value, when it holds a register. */
export function computeLifetimes({ context, model, steps }: Job): (Segments | undefined)[] {
  const { uses, defs, ends, ended, lanes, widths, roles, ties } = steps;
  const lifetimes = new Array<Segments | undefined>(model.lanes.count).fill(undefined);
  const open = (value: number, start: number, end: number): void => {
    const segments = lifetimes[value];
    if (!segments) lifetimes[value] = [start, end];
    else if (segments[segments.length - 1] + 1 < start) segments.push(start, end);
  };
  const close = (value: number, time: number): void => {
    const segments = lifetimes[value];
    if (segments && segments[segments.length - 1] < time) segments[segments.length - 1] = time;
  };
  for (const block of context.get(blockOrder).blocks) {
    const last = model.lastStepOf(block);
    const top = readTime(model.firstStepOf(block) - 1);
    const entering = model.liveness.liveIn(block);
    for (let at = 0; at < entering.length; at++) open(entering[at], top, top);
    for (const { value } of model.mergesOf(block)) open(value, top, top);
    for (let step = model.firstStepOf(block); step <= last; step++) {
      const time = readTime(step);
      for (let def = defs[step]; def < uses[step + 1]; def++) {
        const start = roles[def] & Role.Early && ties[def] < 0 ? time : time + 1;
        for (let value = lanes[def]; value < lanes[def] + widths[def]; value++) open(value, start, time + 1);
      }
      for (let at = ends[step]; at < ends[step + 1]; at++) close(ended[at], time);
    }
    const leaving = model.liveness.liveOut(block);
    for (let at = 0; at < leaving.length; at++) close(leaving[at], readTime(last) + 1);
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
  const few = a.length < b.length ? a : b;
  const many = few === a ? b : a;
  for (let at = 0; at < few.length; at += 2) {
    const next = firstEndingFrom(many, few[at]);
    if (next < many.length && many[next] <= few[at + 1]) return true;
  }
  return false;
}

/** Adds `added`, which must not overlap, to `segments`. */
export function addSegments(segments: Segments, added: Segments): void {
  for (let at = 0; at < added.length; at += 2) {
    const position = firstEndingFrom(segments, added[at]);
    const isLast = position === segments.length;
    const joinsLeft = position > 0 && segments[position - 1] === added[at] - 1;
    const joinsRight = !isLast && segments[position] === added[at + 1] + 1;
    if (joinsLeft && joinsRight) segments.splice(position - 1, 2);
    else if (joinsLeft) segments[position - 1] = added[at + 1];
    else if (joinsRight) segments[position] = added[at];
    else if (isLast) segments.push(added[at], added[at + 1]);
    else segments.splice(position, 0, added[at], added[at + 1]);
  }
}

/** What lies from `start` to `end`. */
export function partFrom(segments: Segments, start: number, end: number): Segments {
  const part: Segments = [];
  for (let at = firstEndingFrom(segments, start); at < segments.length && segments[at] <= end; at += 2)
    part.push(Math.max(start, segments[at]), Math.min(end, segments[at + 1]));
  return part;
}
