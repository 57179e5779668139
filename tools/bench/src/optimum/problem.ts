/** An instruction, by the dwords that it reads and then writes. A result may take the register of an input. */
export interface Access {
  readonly reads: readonly number[];
  readonly writes: readonly number[];
}

export interface FlowBlock {
  readonly accesses: readonly Access[];
  /** The cost of storing or loading one dword in it. */
  readonly weight: number;
  /** Its successors by index, each with the cost of storing or loading one dword on the way there. */
  readonly edges: readonly { readonly to: number; readonly weight: number }[];
}

/** All that spilling needs to know of a function. The first block is the entry, and nothing is live into it. */
export type Flow = readonly FlowBlock[];

/**
 * For each block, the dwords that need a place at each of its points: the top, then before and after each access,
 * then the bottom. A result that nothing reads still needs one just after its access.
 */
export function livePoints(flow: Flow): ReadonlySet<number>[][] {
  const points: ReadonlySet<number>[][] = flow.map(() => [new Set()]);
  for (let changed = true; changed; ) {
    changed = false;
    for (let at = flow.length - 1; at >= 0; at--) {
      const live = new Set(flow[at].edges.flatMap(({ to }) => [...points[to][0]]));
      const backwards = [new Set(live)];
      for (const { reads, writes } of flow[at].accesses.toReversed()) {
        backwards.push(new Set([...live, ...writes]));
        for (const dword of writes) live.delete(dword);
        for (const dword of reads) live.add(dword);
        backwards.push(new Set(live));
      }
      changed ||= live.size > points[at][0].size;
      points[at] = [live, ...backwards.reverse()];
    }
  }
  return points;
}

export function pointBefore(access: number): number {
  return 2 * access + 1;
}

export function pointAfter(access: number): number {
  return 2 * access + 2;
}
