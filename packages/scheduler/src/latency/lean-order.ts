import { zeros } from "@ssara/mir-ir/internal";
import { lengthsOf } from "../lists.js";
import { Role, type TimedGraph } from "./timed-graph.js";

/**
 * Builds an order that leaves the most room for hiding latency: a _light_ node, one that only starts values, comes when
 * another needs it, and a node that starts no more than it ends comes as soon as it can.
 */
class LeanOrder {
  readonly order: Int32Array;
  readonly isPlaced: Int32Array;
  readonly isLight: Int32Array;
  private count = 0;
  /** By node, its predecessors that are neither placed, nor light and free to be. */
  private readonly waiting: Int32Array;
  private readonly unread: Int32Array;
  private readonly cursors: Int32Array;
  private readonly growth: Int32Array;
  private readonly path: number[] = [];
  private readonly cleared: number[] = [];
  private readonly offered: number[] = [];

  constructor(private readonly graph: TimedGraph) {
    const { size, predecessors, readers, outlives, entry } = graph;
    this.order = zeros(size);
    this.isPlaced = zeros(size);
    this.isLight = zeros(size);
    this.waiting = lengthsOf(predecessors, size);
    this.unread = lengthsOf(readers, outlives.length);
    this.cursors = predecessors.starts.slice();
    this.growth = zeros(entry.length);
    for (let node = 0; node < size; node++) {
      this.isLight[node] = this.startsValues(node) ? 1 : 0;
      if (this.waiting[node] === 0) this.cleared.push(node);
    }
    this.settle();
  }

  /** Places a node, after those that it needs. */
  take(node: number): void {
    this.pull(node);
    this.settle();
  }

  finish(): Int32Array {
    for (let node = 0; node < this.graph.size; node++) if (!this.isLight[node]) this.take(node);
    for (let node = 0; node < this.graph.size; node++) this.take(node);
    return this.order;
  }

  private startsValues(node: number): boolean {
    const { reads, writes, banks, widths, outlives, roles, timings } = this.graph;
    if (writes.starts[node] === writes.starts[node + 1]) return timings[node].issue === 0 && !this.graph.pinned[node];
    const bank = banks[writes.items[writes.starts[node]]];
    let growth = roles[node] === Role.Access ? 1 : 0;
    for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++) growth += widths[writes.items[at]];
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      if (!outlives[value] && (banks[value] === bank || roles[node] !== Role.Access)) growth -= widths[value];
    }
    return growth > 0 && roles[node] !== Role.Slow;
  }

  private pull(root: number): void {
    const { path, cursors, isPlaced } = this;
    const { starts, items } = this.graph.predecessors;
    if (!isPlaced[root]) path.push(root);
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (cursors[node] === starts[node + 1]) this.place(path.pop() ?? node);
      else if (!isPlaced[items[cursors[node]++]]) path.push(items[cursors[node] - 1]);
    }
  }

  private place(node: number): void {
    const { reads, readers } = this.graph;
    const { unread, isPlaced } = this;
    isPlaced[node] = 1;
    this.order[this.count++] = node;
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      if (--unread[value] !== 1) continue;
      let use = readers.starts[value];
      while (isPlaced[readers.items[use]]) use++;
      this.offered.push(readers.items[use]);
    }
    if (!this.isLight[node]) this.clear(node);
    else
      for (let at = this.graph.feeds.starts[node]; at < this.graph.feeds.starts[node + 1]; at++)
        this.offered.push(this.graph.feeds.items[at]);
  }

  private clear(node: number): void {
    const { starts, items } = this.graph.successors;
    for (let at = starts[node]; at < starts[node + 1]; at++)
      if (--this.waiting[items[at]] === 0) this.cleared.push(items[at]);
  }

  private settle(): void {
    const { cleared, offered, isLight, waiting, isPlaced } = this;
    for (let at = 0; ; at++) {
      for (let node = cleared.pop(); node !== undefined; node = cleared.pop()) {
        if (isLight[node]) this.clear(node);
        else offered.push(node);
      }
      if (at === offered.length) break;
      const node = offered[at];
      if (!isPlaced[node] && !isLight[node] && waiting[node] === 0 && this.isFree(node)) this.pull(node);
    }
    offered.length = 0;
  }

  /** Whether the node and the light ones that it needs would end as much as they start. */
  private isFree(node: number): boolean {
    const { growth, unread, isPlaced } = this;
    const { reads, writes, banks, widths, outlives, roles, predecessors } = this.graph;
    if (roles[node] === Role.Slow) return false;
    growth.fill(0);
    const start = (each: number): void => {
      for (let at = writes.starts[each]; at < writes.starts[each + 1]; at++)
        growth[banks[writes.items[at]]] += widths[writes.items[at]];
    };
    start(node);
    for (let at = predecessors.starts[node]; at < predecessors.starts[node + 1]; at++) {
      const each = predecessors.items[at];
      if (isPlaced[each]) continue;
      start(each);
      // An alias stands for the nodes behind it.
      if (writes.starts[each] === writes.starts[each + 1])
        for (let inner = predecessors.starts[each]; inner < predecessors.starts[each + 1]; inner++)
          if (!isPlaced[predecessors.items[inner]]) start(predecessors.items[inner]);
    }
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      if (unread[value] === 1 && !outlives[value]) growth[banks[value]] -= widths[value];
    }
    return growth.every((each) => each <= 0);
  }
}

/**
 * An order in which each slow node is the one that needs the least work before it, so that the work is spread over their
 * shadows.
 */
export function spreadOrder(graph: TimedGraph): Int32Array {
  const { size, roles, timings, predecessors } = graph;
  const lean = new LeanOrder(graph);
  // Nodes that the eager rule places early are still work for the first slow node that needs them.
  const isPaid = zeros(size);
  const left: number[] = [];
  for (let node = 0; node < size; node++) if (roles[node] === Role.Slow) left.push(node);
  const blockers = zeros(size).fill(-1);
  const seenIn = zeros(size);
  const cone: number[] = [];
  let search = 0;
  /** Gathers the nodes that a slow one needs, and gives their work, unless that is `most` or more. */
  const workBefore = (root: number, most: number): number => {
    search++;
    cone.length = 0;
    cone.push(root);
    let work = 0;
    for (let next = 0; next < cone.length && work < most; next++) {
      for (let at = predecessors.starts[cone[next]]; at < predecessors.starts[cone[next] + 1]; at++) {
        const node = predecessors.items[at];
        if (isPaid[node] || seenIn[node] === search) continue;
        if (roles[node] === Role.Slow) {
          blockers[root] = node;
          return Infinity;
        }
        seenIn[node] = search;
        work += timings[node].issue;
        cone.push(node);
      }
    }
    return work;
  };
  while (left.length > 0) {
    let best = 0;
    let least = Infinity;
    for (let at = 0; at < left.length && least > 0; at++) {
      if (blockers[left[at]] >= 0 && !isPaid[blockers[left[at]]]) continue;
      const work = workBefore(left[at], least);
      if (work < least) [best, least] = [at, work];
    }
    workBefore(left.splice(best, 1)[0], Infinity);
    cone.sort((a, b) => a - b);
    for (const node of cone) {
      isPaid[node] = 1;
      if (!lean.isLight[node]) lean.take(node);
    }
  }
  return lean.finish();
}
