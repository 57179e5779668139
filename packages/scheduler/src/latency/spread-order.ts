import { zeros } from "@ssara/mir-ir/internal";
import { Role, type TimedGraph } from "./timed-graph.js";

/** How many slow nodes are looked at for each place, and how many of those are weighed. This bounds the work. */
const WINDOW = 512;
const MOST_CANDIDATES = 32;

/**
 * An order that leaves much room for hiding latency. A _light_ node, one that only starts values, comes when another
 * needs it. Each slow node is the one that needs the least work before it, so that the work is spread over their shadows.
 */
export function spreadOrder(graph: TimedGraph): Int32Array {
  const { size, roles } = graph;
  const { starts, items } = graph.predecessors;
  const order = zeros(size);
  const isPlaced = zeros(size);
  const cursors = starts.slice();
  const path: number[] = [];
  let count = 0;
  const place = (root: number): void => {
    if (!isPlaced[root]) path.push(root);
    while (path.length > 0) {
      const node = path[path.length - 1];
      if (cursors[node] === starts[node + 1]) {
        isPlaced[node] = 1;
        order[count++] = node;
        path.pop();
      } else if (!isPlaced[items[cursors[node]++]]) path.push(items[cursors[node] - 1]);
    }
  };

  const slow: number[] = [];
  for (let node = 0; node < size; node++) if (roles[node] === Role.Slow) slow.push(node);
  const cones = new Cones(graph, isPlaced);
  while (slow.length > 0) {
    cones.gather(slow.splice(cones.cheapestOf(slow), 1)[0], Infinity);
    for (const node of cones.nodes.subarray(0, cones.size).sort()) if (!isLight(graph, node)) place(node);
  }
  for (let node = 0; node < size; node++) if (!isPlaced[node] && !isLight(graph, node)) place(node);
  for (let node = 0; node < size; node++) place(node);
  return order;
}

function isLight(
  { reads, writes, banks, widths, outlives, roles, timings, pinned }: TimedGraph,
  node: number,
): boolean {
  if (writes.starts[node] === writes.starts[node + 1]) return timings[node].issue === 0 && !pinned[node];
  const isAccess = roles[node] === Role.Access;
  const bank = banks[writes.items[writes.starts[node]]];
  let growth = isAccess ? 1 : 0;
  for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++) growth += widths[writes.items[at]];
  for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
    const value = reads.items[at];
    if (!outlives[value] && (banks[value] === bank || !isAccess)) growth -= widths[value];
  }
  return growth > 0 && roles[node] !== Role.Slow;
}

/** Finds what must still be placed before a slow node can be. */
class Cones {
  /** The nodes that were gathered last. */
  readonly nodes: Int32Array;
  size = 0;
  /** By slow node, one more than another that it was found to need. */
  private readonly blockers: Int32Array;
  private readonly seenIn: Int32Array;
  private search = 0;

  constructor(
    private readonly graph: TimedGraph,
    private readonly isPlaced: Int32Array,
  ) {
    this.nodes = zeros(graph.size);
    this.blockers = zeros(graph.size);
    this.seenIn = zeros(graph.size);
  }

  /** The position of the node that needs the least work, or of the first whose work fits one shadow. */
  cheapestOf(slow: readonly number[]): number {
    const { blockers, isPlaced } = this;
    const shadow = this.graph.timings[slow[0]].busy;
    let best = 0;
    let least = Infinity;
    const end = Math.min(slow.length, WINDOW);
    for (let at = 0, weighed = 0; at < end && least > shadow && weighed < MOST_CANDIDATES; at++) {
      if (blockers[slow[at]] > 0 && !isPlaced[blockers[slow[at]] - 1]) continue;
      weighed++;
      const work = this.gather(slow[at], least);
      if (work >= least) continue;
      best = at;
      least = work;
    }
    return best;
  }

  /** Gathers the root and the nodes that it needs, and gives their work. It stops at `most`, and at another slow node. */
  gather(root: number, most: number): number {
    const { nodes, isPlaced, seenIn } = this;
    const { roles, timings } = this.graph;
    const { starts, items } = this.graph.predecessors;
    const search = ++this.search;
    nodes[0] = root;
    this.size = 1;
    let work = 0;
    for (let next = 0; next < this.size && work < most; next++) {
      for (let at = starts[nodes[next]]; at < starts[nodes[next] + 1]; at++) {
        const node = items[at];
        if (isPlaced[node] || seenIn[node] === search) continue;
        if (roles[node] === Role.Slow) {
          this.blockers[root] = node + 1;
          return Infinity;
        }
        seenIn[node] = search;
        work += roles[node] === Role.Access ? timings[node].busy / 2 : timings[node].issue;
        nodes[this.size++] = node;
      }
    }
    return work;
  }
}
