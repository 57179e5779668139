import type { VirtualRegister } from "../ir/register.js";
import { type Analysis, type FunctionContext, functionTable } from "../pass/context.js";
import { MinHeap } from "../support/heap.js";
import { SparseSet } from "../support/sparse-set.js";
import { Trait } from "../table/traits.js";
import { blockOrder } from "./block-order.js";
import { blockFrequencies } from "./frequency.js";
import { loopForest } from "./loops.js";

/** A register is long-lived if it is live into more blocks than this. */
const LONG_LIFE = 128;
/** So many times a bank's budget may be long-lived at once. Beyond that, a value has next to no chance of a register. */
const TOLERATED_CROWD = 4;

/** The positions in reverse postorder between which a register may be live. */
interface Span {
  readonly register: VirtualRegister;
  readonly start: number;
  readonly end: number;
  /** How often it is read outside its own block. */
  readonly weight: number;
}

/**
 * The long-lived registers of a function in SSA form that are too many to track. Live sets grow with values times
 * blocks, so a pass that would compute them should wait until these are in memory. Nearly every function has none.
 */
export const crowdedRegisters: Analysis<readonly VirtualRegister[]> = {
  name: "crowded-registers",
  compute(context) {
    const { fn, target } = context;
    if (fn.blocks.length <= LONG_LIFE || !context.get(functionTable).lanes.isSsa) return [];
    const spans = longSpansOf(context);
    const reached = new SparseSet();
    return target.banks.flatMap((bank) => {
      const room = TOLERATED_CROWD * target.budget(bank).units.length;
      if (surplusOf(context, spans[bank.index], room).length === 0) return [];
      // A span also covers the branches that lead elsewhere, so only now is it worth counting blocks.
      const longLived = spans[bank.index].filter(({ register }) => isLongLived(context, register, reached));
      return surplusOf(context, longLived, room);
    });
  },
};

/** By bank, in order of their starts. */
function longSpansOf(context: FunctionContext): Span[][] {
  const { blocks, registers } = context.fn;
  const { rows, lanes, traits } = context.get(functionTable);
  const { position } = context.get(blockOrder);
  const forest = context.get(loopForest);
  const frequencies = context.get(blockFrequencies);
  const spans = context.target.banks.map((): Span[] => []);
  for (let id = 0; id < lanes.classes.length; id++) {
    const home = lanes.definitions[id]?.block;
    if (!home) continue;
    const start = position[home.index];
    let end = start;
    let weight = 0;
    for (let row = rows.heads[id]; row >= 0; row = rows.next[row]) {
      if (rows.flags[row] !== 0 || rows.places[row] === home.index || traits[rows.owners[row]] & Trait.Debug) continue;
      weight += frequencies[rows.places[row]];
      let last = blocks[rows.places[row]];
      for (let loop = forest.loopOf(last); loop && !forest.contains(loop, home); loop = loop.parent)
        last = loop.blocks[loop.blocks.length - 1];
      end = Math.max(end, position[last.index]);
    }
    if (end - start >= LONG_LIFE)
      spans[lanes.classes[id]?.bank.index ?? 0].push({ register: registers[id], start, end, weight });
  }
  return spans.map((each) => each.sort((a, b) => a.start - b.start));
}

function isLongLived(context: FunctionContext, register: VirtualRegister, reached: SparseSet): boolean {
  const { blocks } = context.fn;
  const { rows, lanes, traits } = context.get(functionTable);
  reached.reset(blocks.length);
  reached.add(lanes.definitionOf(register)?.block?.index ?? 0);
  for (let row = rows.heads[register.id]; row >= 0; row = rows.next[row])
    if (rows.flags[row] === 0 && !(traits[rows.owners[row]] & Trait.Debug)) reached.add(rows.places[row]);
  for (let at = 1; at < reached.size && reached.size <= LONG_LIFE; at++) {
    const { predecessors } = blocks[reached.at(at)];
    for (let edge = 0; edge < predecessors.length && reached.size <= LONG_LIFE; edge++)
      reached.add(predecessors[edge].index);
  }
  return reached.size > LONG_LIFE;
}

/** Sweeps over the spans, and drops the least read whenever more than `room` lanes overlap. */
function surplusOf(context: FunctionContext, spans: readonly Span[], room: number): VirtualRegister[] {
  const { lanes } = context.get(functionTable);
  const [byEnd, byWeight] = [new MinHeap(), new MinHeap()];
  const isGone = new Uint8Array(spans.length);
  const surplus: VirtualRegister[] = [];
  let live = 0;
  const drop = (at: number): boolean => {
    if (isGone[at]) return false;
    isGone[at] = 1;
    live -= lanes.sizeOf(spans[at].register);
    return true;
  };
  spans.forEach(({ register, start, end, weight }, at) => {
    while (byEnd.size > 0 && byEnd.leastPriority < start) drop(byEnd.pop());
    byEnd.push(at, end);
    byWeight.push(at, weight);
    for (live += lanes.sizeOf(register); live > room; ) {
      const lightest = byWeight.pop();
      if (drop(lightest)) surplus.push(spans[lightest].register);
    }
  });
  return surplus;
}
