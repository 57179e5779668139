/**
 * Ways to order a block's nodes for low pressure in one bank. Each sweep follows a given order, but takes at once
 * any node that does not raise the pressure: such a move can only lower the pressure of the places that it passes.
 */
import { MinHeap, zeros } from "@ssara/mir-ir/internal";
import type { ScheduleGraph } from "./graph.js";
import { type Lists, lengthsOf, positionsIn } from "./lists.js";

/** By node, how many lanes of the listed values are in the bank, or with `inside` false, in another. */
function countIn(
  { size, banks, widths }: ScheduleGraph,
  { starts, items }: Lists,
  bank: number,
  inside = true,
): Int32Array {
  const counts = zeros(size);
  for (let node = 0; node < size; node++) {
    for (let at = starts[node]; at < starts[node + 1]; at++)
      if ((banks[items[at]] === bank) === inside) counts[node] += widths[items[at]];
  }
  return counts;
}

/** From the last node to the first, sinking each instruction that starts at least as many values as it ends. */
export function sweepUp(graph: ScheduleGraph, bank: number, guide: Int32Array): Int32Array {
  const { size, predecessors, reads, readers, banks, widths } = graph;
  const positions = positionsIn(guide);
  const waiting = lengthsOf(graph.successors, size);
  const isLive = graph.outlives.slice();
  const growth = countIn(graph, graph.writes, bank);
  for (let node = 0; node < size; node++) {
    growth[node] = -growth[node];
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      if (banks[reads.items[at]] === bank && !isLive[reads.items[at]]) growth[node] += widths[reads.items[at]];
    }
  }
  const ready = new MinHeap();
  const offer = (node: number): void => {
    const level = growth[node] < 0 ? 0 : growth[node] === 0 ? 1 : 2;
    ready.push(node, level * size - positions[node]);
  };
  for (let node = 0; node < size; node++) if (waiting[node] === 0) offer(node);

  const order = zeros(size);
  for (let step = size; step > 0; ) {
    const node = ready.pop();
    if (waiting[node] !== 0) continue;
    waiting[node] = -1;
    order[--step] = node;
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      if (isLive[value] || banks[value] !== bank) continue;
      isLive[value] = 1;
      for (let use = readers.starts[value]; use < readers.starts[value + 1]; use++) {
        growth[readers.items[use]] -= widths[value];
        if (waiting[readers.items[use]] === 0) offer(readers.items[use]);
      }
    }
    for (let at = predecessors.starts[node]; at < predecessors.starts[node + 1]; at++) {
      if (--waiting[predecessors.items[at]] === 0) offer(predecessors.items[at]);
    }
  }
  return order;
}

/**
 * From the first node to the last, raising each instruction that ends at least as many values as it starts. This is
 * the sweep that honours {@link ScheduleGraph.earliest}. `room` is how much of other banks it may take to that end.
 */
export function sweepDown(graph: ScheduleGraph, bank: number, guide: Int32Array, room: number): Int32Array {
  const { size, predecessors, successors, reads, writes, readers, banks, widths, outlives, earliest } = graph;
  const positions = positionsIn(guide);
  const waiting = lengthsOf(predecessors, size);
  const unread = lengthsOf(readers, outlives.length);
  const growth = countIn(graph, writes, bank);
  const otherWrites = countIn(graph, writes, bank, false);
  const isDone = new Uint8Array(size);
  // A constant or a scalar instruction is no reason to wait: whichever node needs it brings it along.
  const isLight = new Uint8Array(size);
  const ownReads = countIn(graph, reads, bank);
  const isFleeting = new Uint8Array(outlives.length);
  for (let node = 0; node < size; node++) {
    if (graph.pinned[node] || earliest[node] > 0 || ownReads[node] > 0) continue;
    let isShared = false;
    for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++) {
      const value = writes.items[at];
      isShared ||= banks[value] === bank && unread[value] + outlives[value] * 2 > 1;
    }
    isLight[node] = isShared ? 0 : 1;
    for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++) isFleeting[writes.items[at]] = isLight[node];
  }
  for (let value = 0; value < outlives.length; value++) {
    const isOwn = banks[value] === bank && !outlives[value] && !isFleeting[value];
    if (isOwn && unread[value] === 1) growth[readers.items[readers.starts[value]]] -= widths[value];
  }

  const order = zeros(size);
  let step = 0;
  let otherPressure = 0;
  const ready = new MinHeap();
  const held = new MinHeap();
  const offer = (node: number): void => {
    const isFree = !isLight[node] && growth[node] <= 0 && (otherWrites[node] === 0 || otherPressure < room);
    if (earliest[node] > step) held.push(node, earliest[node] * size + node);
    else ready.push(node, (isFree ? (growth[node] < 0 ? 0 : size) : 2 * size) + positions[node]);
  };
  const cleared: number[] = [];
  const clearSuccessors = (node: number): void => {
    for (let at = successors.starts[node]; at < successors.starts[node + 1]; at++) {
      if (--waiting[successors.items[at]] === 0) cleared.push(successors.items[at]);
    }
  };
  const emit = (node: number): void => {
    isDone[node] = 1;
    order[step++] = node;
    otherPressure += otherWrites[node];
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      unread[value]--;
      if (outlives[value]) continue;
      if (banks[value] !== bank) otherPressure -= unread[value] === 0 ? widths[value] : 0;
      else if (unread[value] === 1) {
        let use = readers.starts[value];
        while (isDone[readers.items[use]]) use++;
        growth[readers.items[use]] -= widths[value];
        if (waiting[readers.items[use]] === 0) offer(readers.items[use]);
      }
    }
    if (!isLight[node]) clearSuccessors(node);
  };

  for (let node = 0; node < size; node++) if (waiting[node] === 0) cleared.push(node);
  const path: number[] = [];
  const cursors = predecessors.starts.slice();
  while (step < size) {
    for (let node = cleared.pop(); node !== undefined; node = cleared.pop()) {
      offer(node);
      if (isLight[node]) clearSuccessors(node);
    }
    while (held.size > 0 && held.leastPriority < (step + 1) * size) offer(held.pop());
    const next = ready.size > 0 ? ready.pop() : held.pop();
    if (!isDone[next]) path.push(next);
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (cursors[node] === predecessors.starts[node + 1]) emit(path.pop() ?? node);
      else if (!isDone[predecessors.items[cursors[node]++]]) path.push(predecessors.items[cursors[node] - 1]);
    }
  }
  return order;
}

/**
 * Each node only when a result needs it, and of its inputs the one with the longest history first. That finishes one
 * computation before it begins the next, where a scheduler has interleaved them.
 */
export function depthFirst({ size, predecessors, successors, pinned }: ScheduleGraph): Int32Array {
  const { starts, items } = predecessors;
  const depths = zeros(size);
  for (let node = 0; node < size; node++) {
    for (let at = starts[node]; at < starts[node + 1]; at++)
      depths[node] = Math.max(depths[node], depths[items[at]] + 1);
  }
  const deeperLast = (a: number, b: number): number => depths[a] - depths[b] || b - a;
  const order = zeros(size);
  const isSeen = new Uint8Array(size);
  // The complement of a node stands for its turn, once its inputs have had theirs.
  const stack: number[] = [];
  for (let root = 0, step = 0; root < size; root++) {
    if (pinned[root] || successors.starts[root] === successors.starts[root + 1]) stack.push(root);
    for (let node = stack.pop(); node !== undefined; node = stack.pop()) {
      if (node < 0) order[step++] = ~node;
      if (node < 0 || isSeen[node]) continue;
      isSeen[node] = 1;
      stack.push(~node);
      const bottom = stack.length;
      for (let at = starts[node]; at < starts[node + 1]; at++) if (!isSeen[items[at]]) stack.push(items[at]);
      if (stack.length - bottom > 1) for (const input of stack.splice(bottom).sort(deeperLast)) stack.push(input);
    }
  }
  return order;
}
