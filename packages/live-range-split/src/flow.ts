import type { Block } from "@ssara/mir-ir";
import type { LiveInterval } from "./interval.js";
import type { ReachingSearch } from "./reaching.js";

/** A block in which something happens to a value, or the top of one where paths from such blocks meet. */
export interface FlowNode<Step> {
  readonly steps: readonly Step[];
  readonly before: FlowNode<Step>[];
  readonly after: FlowNode<Step>[];
}

/** A dataflow problem. */
export interface Flow<Step, State> {
  readonly direction: "forward" | "backward";
  /** What is known before anything has flowed in. */
  readonly initial: State;
  meet(a: State, b: State): State;
  equals(a: State, b: State): boolean;
  /** Its last call for each step is with the final state, so it may record what it finds. */
  transfer(state: State, step: Step): State;
}

/**
 * The flow graph within a live range, without the blocks that the value only passes through, in reverse postorder.
 * Each block that mentions the register must have steps.
 */
export function sparseGraph<Step>(
  search: ReachingSearch,
  interval: LiveInterval,
  steps: ReadonlyMap<Block, readonly Step[]>,
  position: Int32Array,
): FlowNode<Step>[] {
  const readers = [...steps.keys()].filter((block) => interval.valueIn(block));
  const reaching = search.run(readers, steps.keys());
  const create = (own: readonly Step[]): FlowNode<Step> => ({ steps: own, before: [], after: [] });
  const bodies = new Map([...steps].map(([block, own]) => [block, create(own)]));
  const joins = new Map(reaching.joins.map((block) => [block, create([])]));
  const nodeAtTop = (block: Block): FlowNode<Step> | undefined => {
    const origin = reaching.originAtTop(block);
    return origin && (origin.isJoin ? joins : bodies).get(origin.block);
  };
  const link = (from: FlowNode<Step> | undefined, to: FlowNode<Step>): void => {
    from?.after.push(to);
    if (from) to.before.push(from);
  };
  for (const [block, node] of bodies) link(nodeAtTop(block), node);
  for (const [block, node] of joins)
    for (const from of block.predecessors) link(bodies.get(from) ?? nodeAtTop(from), node);
  return [...joins, ...bodies].sort(([a], [b]) => position[a.index] - position[b.index]).map(([, node]) => node);
}

/** Runs the transfer function until nothing changes. */
export function solve<Step, State>(graph: readonly FlowNode<Step>[], flow: Flow<Step, State>): void {
  const isForward = flow.direction === "forward";
  const nodes = isForward ? graph : graph.toReversed();
  const results = new Map<FlowNode<Step>, State>();
  const stale = new Set(nodes);
  while (stale.size > 0) {
    for (const node of nodes) {
      if (!stale.delete(node)) continue;
      let state = flow.initial;
      for (const source of isForward ? node.before : node.after)
        state = flow.meet(state, results.get(source) ?? flow.initial);
      state = isForward ? node.steps.reduce(flow.transfer, state) : node.steps.reduceRight(flow.transfer, state);
      if (flow.equals(state, results.get(node) ?? flow.initial)) continue;
      results.set(node, state);
      for (const sink of isForward ? node.after : node.before) stale.add(sink);
    }
  }
}
