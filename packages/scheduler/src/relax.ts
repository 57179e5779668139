import { MinHeap } from "@ssara/mir-ir";
import { loadOf, type ScheduleGraph } from "./graph.js";
import { ascending, lengthsOf, positionsIn } from "./lists.js";
import { RangeMax } from "./range-max.js";
import type { Waits } from "./waits.js";

/** A value with more readers is taken to stay live, which spares looking for the last of them. */
const MOST_READERS = 32;
/** How many nodes that would wait are passed over in search of one that would not. */
const LOOKAHEAD = 6;

/**
 * An order as near to the original one as the limits, by bank, allow. The original hides latency, so an order for low
 * pressure is kept only where it is needed.
 *
 * It takes the nodes in their original order whenever the rest, in their present order, would still fit. Where
 * a node would have to wait for its input, one of the next few goes first.
 */
export function relax(graph: ScheduleGraph, limits: readonly number[], waits: Waits | undefined): Int32Array {
  const { size, original, successors, reads, writes, readers, banks, outlives, earliest } = graph;
  const ranks = positionsIn(original);
  const trees = loadOf(graph, ascending(size)).profiles.map((profile) => new RangeMax(profile));
  const waiting = lengthsOf(graph.predecessors, size);
  const isDone = new Uint8Array(size);
  const growth = new Int32Array(limits.length);
  /** Pairs of a value that the node in hand ends, and the last other node that still reads it. */
  const ends: number[] = [];
  /** The first node in the present order that is not placed yet. */
  let next = 0;

  const tryRaising = (node: number): boolean => {
    growth.fill(0);
    ends.length = 0;
    for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++) growth[banks[writes.items[at]]]++;
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      const first = readers.starts[value];
      let use = readers.starts[value + 1] - 1;
      if (outlives[value] || use - first >= MOST_READERS) continue;
      while (use >= first && (isDone[readers.items[use]] || readers.items[use] === node)) use--;
      if (use < first) growth[banks[value]]--;
      else if (readers.items[use] < node) ends.push(value, readers.items[use]);
    }
    for (let bank = 0; bank < limits.length; bank++) {
      if (growth[bank] > 0 && trees[bank].max(next, node) + growth[bank] > limits[bank]) return false;
    }
    for (let bank = 0; bank < limits.length; bank++) trees[bank].add(next, node, growth[bank]);
    for (let at = 0; at < ends.length; at += 2) trees[banks[ends[at]]].add(ends[at + 1] + 1, node, -1);
    return true;
  };

  const ready = new MinHeap();
  // Nodes that wait for so many to be placed, and those that wait for `next` to get so far.
  const early = new MinHeap();
  const blocked = new MinHeap();
  const offer = (node: number): void => ready.push(node, ranks[node]);
  for (let node = 0; node < size; node++) if (waiting[node] === 0) offer(node);
  const tryTaking = (node: number): boolean => {
    if (node === next || tryRaising(node)) return true;
    blocked.push(node, (next + node + 1) >> 1);
    return false;
  };
  const passedOver: number[] = [];
  const order = new Int32Array(size);
  waits?.restart();
  for (let step = 0; step < size; step++) {
    while (isDone[next]) next++;
    while (early.size > 0 && early.leastPriority <= step) offer(early.pop());
    while (blocked.size > 0 && blocked.leastPriority <= next) offer(blocked.pop());
    let chosen = -1;
    while (chosen < 0 && ready.size > 0 && passedOver.length < LOOKAHEAD) {
      const node = ready.pop();
      if (isDone[node]) continue;
      if (node !== next && earliest[node] > step) early.push(node, earliest[node]);
      else if (waits?.holdsUp(node)) passedOver.push(node);
      else if (tryTaking(node)) chosen = node;
    }
    for (const node of passedOver) {
      if (chosen >= 0) offer(node);
      else if (tryTaking(node)) chosen = node;
    }
    passedOver.length = 0;
    if (chosen < 0) chosen = next;
    waits?.place(chosen);
    order[step] = chosen;
    isDone[chosen] = 1;
    for (let at = successors.starts[chosen]; at < successors.starts[chosen + 1]; at++) {
      if (--waiting[successors.items[at]] === 0) offer(successors.items[at]);
    }
  }
  return order;
}
