import { type Instruction, zeros } from "@ssara/mir-ir/internal";
import type { Lists } from "./lists.js";

/** A block's body cut into nodes, which are numbered in its present order. */
export interface Nodes {
  readonly size: number;
  /** By node, its instruction. The debug instructions that follow go with it. */
  readonly instrs: readonly Instruction[];
  /** What follows the body, if anything does. */
  readonly end: Instruction | undefined;
}

/**
 * What the nodes do with values. Here a value stands for all lanes of one register that have the same readers, so an
 * accumulator is one value. They are numbered afresh for each graph.
 */
export interface ValueFlow {
  /** By node, the values that it reads, each once. */
  readonly reads: Lists;
  /** By node, the values that it defines, dead ones apart. */
  readonly writes: Lists;
  /** By value, the nodes that read it. */
  readonly readers: Lists;
  /** By value: how many lanes it stands for, the first of those, and their bank. */
  readonly widths: Int32Array;
  readonly lanes: Int32Array;
  readonly banks: Int32Array;
  /** By value, the node that defines it, or -1. */
  readonly definers: Int32Array;
  /** By value, 1 if it is still live after the body. */
  readonly outlives: Int32Array;
  /** By bank, the pressure before the first node. */
  readonly entry: Int32Array;
  /** By bank, then by node: the most units that it may need beyond those that are live before it and after it. */
  readonly margins: readonly Int32Array[];
}

/** A block's body as a DAG. */
export interface ScheduleGraph extends Nodes, ValueFlow {
  /** The nodes in the order that the pass found them in. */
  readonly original: Int32Array;
  readonly predecessors: Lists;
  readonly successors: Lists;
  /** By node, 1 if it keeps its order with others of that kind. */
  readonly pinned: Int32Array;
  /** By node, how many nodes must come before it, so that it gets no nearer to a load that it uses. */
  readonly earliest: Int32Array;
}

/** How much an order takes of each bank. */
export interface Load {
  /** By bank, the pressure before each node in turn, and after the last. */
  readonly profiles: Int32Array[];
  /** By bank. */
  readonly peaks: Int32Array;
}

/** The pressure that an order of the nodes gives, with or without their margins. */
export function loadOf(graph: ScheduleGraph, order: Int32Array, margins?: readonly Int32Array[]): Load {
  const { size, reads, writes, widths, banks, outlives, entry } = graph;
  const profiles = Array.from(entry, () => zeros(size + 1));
  const isReadLater = outlives.slice();
  for (let step = size; step > 0; step--) {
    const node = order[step - 1];
    for (let at = writes.starts[node]; at < writes.starts[node + 1]; at++)
      profiles[banks[writes.items[at]]][step] += widths[writes.items[at]];
    for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
      const value = reads.items[at];
      if (!isReadLater[value]) profiles[banks[value]][step] -= widths[value];
      isReadLater[value] = 1;
    }
  }
  const peaks = zeros(entry.length);
  for (let bank = 0; bank < entry.length; bank++) {
    const profile = profiles[bank];
    const margin = margins?.[bank];
    for (let step = 0, live = entry[bank]; step <= size; step++) {
      live += profile[step];
      profile[step] = margin && step < size ? live + margin[order[step]] : live;
      if (profile[step] > peaks[bank]) peaks[bank] = profile[step];
    }
  }
  return { profiles, peaks };
}
