import { MinHeap, zeros } from "@ssara/mir-ir/internal";
import type { ScheduleGraph } from "./graph.js";
import { ascending, lengthsOf, positionsIn } from "./lists.js";
import { Room } from "./room.js";
import type { Waits } from "./waits.js";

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
  const { size, original, successors, earliest } = graph;
  const ranks = positionsIn(original);
  const room = new Room(graph, ascending(size));
  const waiting = lengthsOf(graph.predecessors, size);
  const ready = new MinHeap();
  // Nodes that wait for so many to be placed, and those that wait for `next` to get so far.
  const early = new MinHeap();
  const blocked = new MinHeap();
  const offer = (node: number): void => ready.push(node, ranks[node]);
  for (let node = 0; node < size; node++) if (waiting[node] === 0) offer(node);
  const tryTaking = (node: number): boolean => {
    if (room.admits(node, limits)) return true;
    blocked.push(node, (room.next + node + 1) >> 1);
    return false;
  };
  const passedOver: number[] = [];
  const order = zeros(size);
  waits?.restart();
  for (let step = 0; step < size; step++) {
    const { next } = room;
    while (early.size > 0 && early.leastPriority <= step) offer(early.pop());
    while (blocked.size > 0 && blocked.leastPriority <= next) offer(blocked.pop());
    let chosen = -1;
    while (chosen < 0 && ready.size > 0 && passedOver.length < LOOKAHEAD) {
      const node = ready.pop();
      if (room.has(node)) continue;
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
    room.place(chosen);
    for (let at = successors.starts[chosen]; at < successors.starts[chosen + 1]; at++) {
      if (--waiting[successors.items[at]] === 0) offer(successors.items[at]);
    }
  }
  return order;
}
