import {
  type Block,
  type FunctionContext,
  firstTerminator,
  type Instruction,
  laneTable,
  tiedDefOf,
} from "@ssara/mir-ir";
import type { Mobility } from "../mobility.js";
import type { PressureTracker } from "../pressure/tracker.js";
import type { ScheduleGraph } from "./graph.js";
import { invert } from "./lists.js";
import { Kind, kindOf, PhysicalOrder } from "./ordering.js";

/** Makes the {@link ScheduleGraph} of one block after another. */
export class GraphBuilder {
  /** By value, its number in the graph in hand plus `valueOffset`. Anything lower is from an earlier graph. */
  private localValues = new Int32Array(0);
  private valueOffset = 1;
  /** The same by register, for the node that defines it. */
  private definers = new Int32Array(0);
  private nodeOffset = 1;

  constructor(
    private readonly context: FunctionContext,
    private readonly tracker: PressureTracker,
    private readonly mobility: Mobility,
  ) {}

  /**
   * @param ranks - The places of the instructions before the pass moved them, if it has.
   * @param guardsLoads - Whether each load must stay as far from its first use as it was.
   */
  build(block: Block, ranks: ReadonlyMap<Instruction, number> | undefined, guardsLoads: boolean): ScheduleGraph {
    const { target, fn } = this.context;
    const { values } = this.tracker;
    if (this.localValues.length < values.count) this.localValues = new Int32Array(values.roots.length);
    if (this.definers.length < fn.registers.length) this.definers = new Int32Array(2 * fn.registers.length);
    const { localValues, valueOffset, definers, nodeOffset } = this;
    const { firsts, instrs } = this.cutIntoNodes(block);
    const size = instrs.length;
    const original = originalOrder(instrs, ranks);
    const kinds = Uint8Array.from(instrs, (instr) => kindOf(target, instr));
    const gates = guardsLoads ? gatesOf(original, kinds) : undefined;
    const phiPartners = this.phiPartners(block);
    const exit = this.tracker.liveBefore(block, firsts[size]);

    const predecessors = { starts: [0], items: [] as number[] };
    const reads = { starts: [0], items: [] as number[] };
    const writes = { starts: [0], items: [] as number[] };
    const banks: number[] = [];
    const outlives: number[] = [];
    const globals: number[] = [];
    /** By value, its latest entry in `reads`; and by entry, the one before it and the node. */
    const lastReads: number[] = [];
    const earlierReads: number[] = [];
    const readingNodes: number[] = [];
    const localOf = (value: number): number => {
      if (localValues[value] < valueOffset) {
        localValues[value] = valueOffset + globals.push(value) - 1;
        banks.push(values.banks[value]);
        outlives.push(exit.has(value) ? 1 : 0);
        lastReads.push(-1);
      }
      return localValues[value] - valueOffset;
    };

    let node = 0;
    const linked = new Int32Array(size).fill(-1);
    const follow = (earlier: number): void => {
      if (earlier < 0 || earlier >= node || linked[earlier] === node) return;
      linked[earlier] = node;
      predecessors.items.push(earlier);
    };
    const followReaders = (value: number): void => {
      if (localValues[value] < valueOffset || exit.has(value)) return;
      for (let at = lastReads[localOf(value)]; at >= 0; at = earlierReads[at]) follow(readingNodes[at]);
    };

    const physical = new PhysicalOrder(target, this.mobility, follow);
    const pinned = new Uint8Array(size);
    const list: number[] = [];
    for (let lastPinned = -1, lastBoundary = -1; node < size; node++) {
      const instr = instrs[node];
      const kind = kinds[node];
      follow(lastBoundary);
      if (gates) follow(gates[node]);
      if (kind === Kind.Boundary) {
        for (let earlier = lastBoundary + 1; earlier < node; earlier++) follow(earlier);
        lastBoundary = node;
      }
      if (kind !== Kind.Pure && (guardsLoads || kind !== Kind.ConstantLoad)) {
        follow(lastPinned);
        lastPinned = node;
        pinned[node] = 1;
      }
      for (let alias = firsts[node]; alias && alias !== instr; alias = alias.next) {
        if (alias.isDebug) continue;
        for (const operand of alias.operands) {
          if (operand.kind !== "virtual") continue;
          if (operand.isDef) definers[operand.register.id] = nodeOffset + node;
          else follow(definers[operand.register.id] - nodeOffset);
        }
      }
      const { operands } = instr;
      for (let at = 0; at < operands.length; at++) {
        const operand = operands[at];
        if (operand.kind === "physical") physical.visit(operand, node);
        if (operand.kind !== "virtual") continue;
        list.length = 0;
        if (operand.isDef || operand.isRead) values.collect(operand, list);
        if (operand.isDef) definers[operand.register.id] = nodeOffset + node;
        else follow(definers[operand.register.id] - nodeOffset);
        // Overwriting a value in place, through a tie or a PHI, takes a copy unless its other readers are done.
        const isTied = operand.isRead && tiedDefOf(target, instr, at) >= 0;
        for (let lane = 0; lane < list.length; lane++) {
          const local = localOf(list[lane]);
          if (operand.isDef) {
            writes.items.push(local);
            if (outlives[local] && phiPartners.has(list[lane])) followReaders(phiPartners.get(list[lane]) ?? 0);
            continue;
          }
          if (isTied) followReaders(list[lane]);
          if (lastReads[local] >= reads.starts[node]) continue;
          earlierReads.push(lastReads[local]);
          readingNodes.push(node);
          lastReads[local] = reads.items.push(local) - 1;
        }
      }
      predecessors.starts.push(predecessors.items.length);
      reads.starts.push(reads.items.length);
      writes.starts.push(writes.items.length);
    }
    this.valueOffset += globals.length;
    this.nodeOffset += size;

    const entry = new Int32Array(target.banks.length);
    for (const value of exit) entry[values.banks[value]]++;
    const isWritten = new Uint8Array(globals.length);
    let kept = 0;
    for (let at = 0, owner = 0; owner < size; writes.starts[++owner] = kept) {
      for (const end = writes.starts[owner + 1]; at < end; at++) {
        const value = writes.items[at];
        isWritten[value] = 1;
        entry[banks[value]] -= outlives[value];
        if (outlives[value] || lastReads[value] >= 0) writes.items[kept++] = value;
      }
    }
    writes.items.length = kept;
    for (let value = 0; value < globals.length; value++)
      if (!isWritten[value] && !outlives[value]) entry[banks[value]]++;

    const earliest = new Int32Array(size);
    const readers = invert(reads, globals.length);
    const successors = invert(predecessors, size);
    const graph = {
      size,
      firsts,
      instrs,
      original,
      predecessors,
      successors,
      pinned,
      earliest,
      reads,
      writes,
      readers,
      banks,
      outlives,
      entry,
    };
    if (guardsLoads) this.holdBackUsers(graph, globals);
    return graph;
  }

  private cutIntoNodes(block: Block): { firsts: (Instruction | undefined)[]; instrs: Instruction[] } {
    const { values } = this.tracker;
    const end = firstTerminator(this.context.target, block);
    const firsts: (Instruction | undefined)[] = [];
    const instrs: Instruction[] = [];
    let first: Instruction | undefined;
    for (let instr = block.firstNonPhi(); instr && instr !== end; instr = instr.next) {
      if (instr.isDebug) continue;
      first ??= instr;
      if (values.isAlias(instr)) continue;
      firsts.push(first);
      instrs.push(instr);
      first = undefined;
    }
    firsts.push(first ?? end);
    return { firsts, instrs };
  }

  /** For each value that a PHI takes from the block, the PHI's own. */
  private phiPartners(block: Block): Map<number, number> {
    const { values } = this.tracker;
    const partners = new Map<number, number>();
    for (const successor of block.successors) {
      for (const { operands } of successor.phis()) {
        const [result] = operands;
        const input =
          operands[operands.findIndex((operand) => operand.kind === "block" && operand.block === block) - 1];
        if (result.kind !== "virtual" || input?.kind !== "virtual" || !input.isRead) continue;
        const lanes: number[] = [];
        values.collect(input, lanes);
        for (let at = 0; at < lanes.length; at++) partners.set(lanes[at], values.baseOf(result.register) + at);
      }
    }
    return partners;
  }

  /** No user of a loaded value may come earlier than its first user did. */
  private holdBackUsers({ original, reads, earliest }: ScheduleGraph, globals: readonly number[]): void {
    const { target } = this.context;
    const lanes = this.context.get(laneTable);
    const UNSEEN = -1;
    const firstUses = new Int32Array(globals.length).fill(UNSEEN);
    original.forEach((node, rank) => {
      for (let at = reads.starts[node]; at < reads.starts[node + 1]; at++) {
        const value = reads.items[at];
        if (firstUses[value] === UNSEEN) {
          const definition = lanes.definitionOf(this.tracker.values.registerOf(globals[value]));
          firstUses[value] = definition && target.opcode(definition.opcode)?.mayLoad ? rank : 0;
        }
        if (firstUses[value] > earliest[node]) earliest[node] = firstUses[value];
      }
    });
  }
}

/** A clone has no rank of its own, and takes that of what follows it. */
function originalOrder(
  instrs: readonly Instruction[],
  ranks: ReadonlyMap<Instruction, number> | undefined,
): Int32Array {
  const order = Int32Array.from(instrs.keys());
  if (!ranks) return order;
  const keys = new Int32Array(instrs.length);
  for (let node = instrs.length - 1, rank = ranks.size; node >= 0; node--) {
    rank = ranks.get(instrs[node]) ?? rank;
    keys[node] = rank;
  }
  return order.sort((a, b) => keys[a] - keys[b] || a - b);
}

/** By node, the last load that stood before it. Moving up past that would delay the load. */
function gatesOf(original: Int32Array, kinds: Uint8Array): Int32Array {
  const gates = new Int32Array(original.length);
  let gate = -1;
  for (const node of original) {
    gates[node] = gate;
    if (kinds[node] === Kind.Load || kinds[node] === Kind.ConstantLoad) gate = node;
  }
  return gates;
}
