import {
  type Block,
  type EffectOrder,
  type FunctionContext,
  type FunctionTable,
  firstTerminator,
  functionTable,
  type Instruction,
  OperandFlag,
  type PressureTracker,
  SparseSet,
  type Target,
  Trait,
  tiedDefOf,
  zeros,
} from "@ssara/mir-ir/internal";
import type { Nodes, ScheduleGraph, ValueFlow } from "./graph.js";
import { Kind, Kinds } from "./kinds.js";
import { ascending, invert, type Lists } from "./lists.js";
import { Orderings } from "./ordering.js";
import { ValueFinder } from "./value-flow.js";

/** Makes the {@link ScheduleGraph} of one block after another. */
export class GraphBuilder {
  readonly kinds: Kinds;
  private readonly target: Target;
  private readonly table: FunctionTable;
  private readonly values: ValueFinder;
  /** The lanes that are live after the body. */
  private readonly exit = new SparseSet();
  /** The registers that the body defines, and by place in that set, the node that does. */
  private readonly defined = new SparseSet();
  private readonly definers: number[] = [];

  /** @param effectOrder - With it, effects keep their order only within their chains. */
  constructor(
    context: FunctionContext,
    private readonly tracker: PressureTracker,
    private readonly effectOrder?: EffectOrder,
  ) {
    this.target = context.target;
    this.table = context.get(functionTable);
    this.kinds = new Kinds(context, effectOrder);
    this.values = new ValueFinder(this.target, context.fn.code, this.table, this.exit);
  }

  /**
   * @param former - The block's instructions as they stood before the first reordering, if there has been one.
   * @param guardsLoads - Whether each load must stay as far from its first use as it was.
   */
  build(block: Block, former: readonly Instruction[] | undefined, guardsLoads: boolean): ScheduleGraph {
    const { target, table } = this;
    table.update();
    const end = firstTerminator(target, block);
    const instrs: Instruction[] = [];
    for (let instr = block.firstNonPhi(); instr && instr !== end; instr = instr.next)
      if (!(table.traits[instr.id] & Trait.Debug)) instrs.push(instr);
    const size = instrs.length;
    const nodes = { size, instrs, end };
    this.tracker.findLiveBefore(block, end, this.exit);
    const flow = this.values.find(nodes);
    const original = originalOrder(instrs, former);
    const kinds = zeros(size);
    const pinned = zeros(size);
    for (let node = 0; node < size; node++) {
      kinds[node] = this.kinds.of(instrs[node]);
      pinned[node] = kinds[node] > (guardsLoads ? Kind.Pure : Kind.ConstantLoad) ? 1 : 0;
    }
    const gates = guardsLoads ? lastLoadsBefore(original, kinds) : undefined;
    const predecessors = this.findDependences(block, nodes, flow, kinds, pinned, gates);
    const earliest = guardsLoads ? this.earliestPlaces(original, flow) : zeros(size);
    return { original, predecessors, successors: invert(predecessors, size), pinned, earliest, ...nodes, ...flow };
  }

  /** By node, those that must stay before it. */
  private findDependences(
    block: Block,
    { size, instrs }: Nodes,
    { readers, outlives, margins, banks }: ValueFlow,
    kinds: Int32Array,
    pinned: Int32Array,
    gates: Int32Array | undefined,
  ): Lists {
    const { target, table, values, defined, definers } = this;
    const { traits, firstRows, endRows, rows, lanes } = table;
    const starts = zeros(size + 1);
    const items: number[] = [];
    const linked = zeros(size).fill(-1);
    let node = 0;
    const follow = (earlier: number): void => {
      if (earlier < 0 || earlier >= node || linked[earlier] === node) return;
      linked[earlier] = node;
      items.push(earlier);
    };
    // To overwrite a value in place, through a tie or a PHI, takes a copy unless its other readers are done.
    const overwritten = zeros(outlives.length).fill(-1);
    const followReaders = (value: number): void => {
      if (value < 0 || outlives[value] || overwritten[value] === node) return;
      overwritten[value] = node;
      for (let at = readers.starts[value]; at < readers.starts[value + 1] && readers.items[at] < node; at++)
        follow(readers.items[at]);
    };

    // Most instructions read a reserved register or two. That orders nothing unless the block also sets one.
    let ordering = Trait.Fixed | Trait.WritesReserved;
    for (let at = 0; at < size; at++)
      if (kinds[at] !== Kind.Boundary && traits[instrs[at].id] & Trait.WritesReserved) ordering = 0;
    const phiResults = this.phiResults(block);
    const orderings = new Orderings(target, this.effectOrder, follow);
    defined.reset(rows.heads.length);
    for (let lastBoundary = -1; node < size; starts[++node] = items.length) {
      const instr = instrs[node];
      const own = traits[instr.id];
      follow(lastBoundary);
      if (gates) follow(gates[node]);
      if (kinds[node] === Kind.Boundary) {
        for (let earlier = lastBoundary + 1; earlier < node; earlier++) follow(earlier);
        lastBoundary = node;
      }
      if (pinned[node]) orderings.visitEffect(instr, node, (own & Trait.WritesReserved) !== 0);
      if (ordering === 0 || own & ordering) orderings.visitRegisters(block.parent.code, instr.id, node);
      for (let row = firstRows[instr.id]; row < endRows[instr.id]; row++) {
        const register = rows.registers[row];
        const isDef = (rows.flags[row] & OperandFlag.Def) !== 0;
        if (isDef) {
          defined.add(register);
          definers[defined.placeOf(register)] = node;
        } else if (defined.has(register)) follow(definers[defined.placeOf(register)]);
        const isTied = own & Trait.Tied && rows.flags[row] === 0 && tiedDefOf(target, instr, rows.indices[row]) >= 0;
        if (own & Trait.Alias || !(isDef || isTied)) continue;
        for (let lane = rows.lanes[row], end = lane + rows.widths[row]; lane < end; lane++) {
          if (isDef) {
            followReaders(this.exit.has(lane) ? (phiResults.get(lane) ?? -1) : -1);
            continue;
          }
          const value = values.valueOf(lanes.values[lane]);
          followReaders(value);
          // A tied input that lives on is copied first.
          if (value >= 0 && (outlives[value] || readers.items[readers.starts[value + 1] - 1] > node))
            margins[banks[value]][node]++;
        }
      }
    }
    return { starts, items: new Int32Array(items) };
  }

  /** For each lane that a successor's PHI takes from the block, the value that the PHI defines. */
  private phiResults(block: Block): Map<number, number> {
    const { firstRows, endRows, rows, lanes } = this.table;
    const results = new Map<number, number>();
    for (const successor of block.successors) {
      for (let phi = successor.first; phi?.isPhi; phi = phi.next) {
        const result = firstRows[phi.id];
        let row = result + 1;
        while (row < endRows[phi.id] && rows.places[row] !== block.index) row++;
        if (row >= endRows[phi.id] || rows.flags[row] !== 0) continue;
        for (let at = 0; at < rows.widths[row]; at++)
          results.set(lanes.values[rows.lanes[row] + at], this.values.valueOf(rows.lanes[result] + at));
      }
    }
    return results;
  }

  /** No user of a loaded value may come earlier than its first user did. */
  private earliestPlaces(original: Int32Array, { reads, lanes: firstLanes }: ValueFlow): Int32Array {
    const { lanes, infos } = this.table;
    const earliest = zeros(original.length);
    const firstUses = zeros(firstLanes.length).fill(-1);
    for (let rank = 0; rank < original.length; rank++) {
      const node = original[rank];
      for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
        const value = reads.items[at];
        if (firstUses[value] < 0) {
          const definition = lanes.definitions[lanes.owners[firstLanes[value]]];
          firstUses[value] = definition && infos[definition.id]?.mayLoad ? rank : 0;
        }
        if (firstUses[value] > earliest[node]) earliest[node] = firstUses[value];
      }
    }
    return earliest;
  }
}

/** The nodes in their original order. An instruction that was added since goes with the one that follows it. */
function originalOrder(instrs: readonly Instruction[], original: readonly Instruction[] | undefined): Int32Array {
  const { length } = instrs;
  if (!original) return ascending(length);
  const ranks = new Map<Instruction, number>();
  for (let rank = 0; rank < original.length; rank++) ranks.set(original[rank], rank);
  const items = zeros(length);
  for (let node = length - 1, rank = original.length; node >= 0; node--) {
    rank = ranks.get(instrs[node]) ?? rank;
    items[node] = rank;
  }
  return invert({ starts: ascending(length + 1), items }, original.length + 1).items;
}

/** By node, the last load that stood before it. Moving up past that would delay the load. */
function lastLoadsBefore(original: Int32Array, kinds: Int32Array): Int32Array {
  const loads = zeros(original.length);
  for (let rank = 0, load = -1; rank < original.length; rank++) {
    const node = original[rank];
    loads[node] = load;
    if (kinds[node] === Kind.Load || kinds[node] === Kind.ConstantLoad) load = node;
  }
  return loads;
}
