import { type Block, type Instruction, StepFlag, zeros } from "@ssara/mir-ir/internal";
import { type Decisions, idAfter, instrOrEnd, isInBank, type Job } from "./job.js";
import { MinCut, SINK, SOURCE } from "./min-cut.js";

/** Where new code goes. */
export interface Place {
  readonly block: Block;
  /** The instruction to go before, or none for the end of the block. */
  readonly position: Instruction | undefined;
  /** If the code belongs on the edge from `block` to this one, which must be split. */
  readonly successor?: Block;
}

/** A value that goes to its web's slot. */
export interface Store extends Place {
  readonly value: number;
}

/** Of two places that run equally often, the one after the definition wins: the instruction may store by itself. */
const AFTER_DEFINITION = 0.95;
/** In place of a piece's definition. */
const FROM_TOP = 0;

/**
 * Stores for the webs of the values that are read from memory. Each path from a definition to a place where the web
 * leaves its register must pass one, and the cheapest such set is a minimum cut. So a PHI of reloaded values is not
 * stored again, and a value that only cold paths evict is stored on those. A place that would miss threads has no finite price.
 */
export function placeStores(job: Job, decisions: Decisions): Store[] {
  return new StorePlacer(job, decisions).run();
}

/** A piece is a value in one block, from the top or from its definition, for as long as it stays in a register. */
class StorePlacer {
  private readonly stores: Store[] = [];
  private readonly cut = new MinCut();
  /** By piece: its value, its block's index, and the step of its definition. */
  private readonly values: number[] = [];
  private readonly homes: number[] = [];
  private readonly definitions: number[] = [];
  /** The pieces that are stored after their definitions. */
  private readonly storedAtOnce: number[] = [];
  /** By block index, the position in the web in hand of the piece that starts at its top, or -1. */
  private readonly tops: Int32Array;

  constructor(
    private readonly job: Job,
    private readonly decisions: Decisions,
  ) {
    this.tops = zeros(job.context.fn.blocks.length).fill(-1);
  }

  run(): Store[] {
    const { context, model, webs } = this.job;
    const { uses, defs, lanes, widths } = model.steps;
    const loaded = new Set(this.decisions.loadedValues().map((value) => webs.of(value)));
    const byWeb = new Array<number[] | undefined>(model.lanes.count).fill(undefined);
    for (const web of loaded) byWeb[web] = [];
    const add = (value: number, { index }: Block, definition: number): void => {
      if (!byWeb[webs.of(value)]?.push(this.values.length)) return;
      this.values.push(value);
      this.homes.push(index);
      this.definitions.push(definition);
    };
    for (const block of loaded.size > 0 ? context.fn.blocks : []) {
      const residents = this.decisions.residentAtTop[block.index];
      for (let at = 0; at < residents.length; at++) add(residents[at], block, FROM_TOP);
      for (let step = model.firstStepOf(block), last = model.lastStepOf(block); step <= last; step++)
        for (let def = defs[step]; def < uses[step + 1]; def++)
          for (let lane = 0; lane < widths[def] && isInBank(this.job, lanes[def]); lane++)
            add(lanes[def] + lane, block, step);
    }
    for (const web of loaded) this.cutThrough(byWeb[web] ?? []);
    this.storeAfterDefinitions();
    return this.stores;
  }

  /**
   * The lanes of a tuple that are defined one by one, such as an accumulator's zeros, wait for one another as long as they
   * keep their registers. A slot is only ever accessed whole, so storing them apart would split its accesses in the loop too.
   */
  private storeAfterDefinitions(): void {
    const { values, homes, definitions, storedAtOnce, job } = this;
    const { context, model, webs, capacity, widestAccess } = job;
    const tupleOf = (piece: number): number => model.lanes.owners[webs.of(values[piece])];
    const delayed = new Map<number, number>();
    const stepOf = (piece: number): number => delayed.get(piece) ?? definitions[piece];
    const lastFirst = (widestAccess > capacity.bank.unitsPerRegister ? storedAtOnce : []).toSorted(
      (a, b) => tupleOf(a) - tupleOf(b) || definitions[b] - definitions[a],
    );
    for (let at = 1; at < lastFirst.length; at++) {
      const [later, piece] = [lastFirst[at - 1], lastFirst[at]];
      if (tupleOf(piece) === tupleOf(later) && homes[piece] === homes[later] && this.staysUntil(piece, stepOf(later)))
        delayed.set(piece, stepOf(later));
    }
    for (const piece of storedAtOnce) {
      const position = instrOrEnd(context, idAfter(job, stepOf(piece)));
      this.stores.push({ value: values[piece], block: context.fn.blocks[homes[piece]], position });
    }
  }

  /** Whether a value has its register, under the same mask, from its definition until after a later step of the block. */
  private staysUntil(piece: number, last: number): boolean {
    const { flags } = this.job.model.steps;
    const { evictedAt, evictedIn } = this.decisions;
    const [value, home] = [this.values[piece], this.homes[piece]];
    // The first eviction on record may be one on a back edge, which says nothing of those within the block.
    const first = evictedAt.get(value);
    const leavesLater = first?.block.index === home && first.step > last;
    if (!leavesLater && evictedIn[home]?.includes(value)) return false;
    for (let step = this.definitions[piece]; step <= last; step++)
      if (flags[step] & (StepFlag.ChangesMask | StepFlag.WholeWave)) return false;
    return true;
  }

  /**
   * A store right after the definition runs under its mask. One at the top of a block must find the value in its
   * register when all threads are awake, and each thread must have followed the edges to it.
   */
  private priceOf(piece: number): number {
    const { context, model, capacity, sleep, frequencies } = this.job;
    const [value, block, step] = [this.values[piece], context.fn.blocks[this.homes[piece]], this.definitions[piece]];
    if (step !== FROM_TOP)
      return model.steps.flags[step] & StepFlag.LeavesBlock ? Infinity : AFTER_DEFINITION * frequencies[block.index];
    if (!capacity.bank.masked) return frequencies[block.index];
    if (sleep.isSealed(block) || this.decisions.evictedAsleep[block.index]?.includes(value)) return Infinity;
    const isReached = (sleep.threadsFollowEdges && !sleep.isInWaterfall(block)) || this.blockDefining(value) === block;
    return isReached ? frequencies[block.index] : Infinity;
  }

  /** Each piece is an edge of the graph, from the node that it starts at to the next. */
  private cutThrough(pieces: readonly number[]): void {
    const { cut, tops, values, homes, definitions } = this;
    const { context, model, frequencies, edges } = this.job;
    const startOf = (at: number): number => (at < 0 ? SINK : SINK + 1 + 2 * at);
    const passages: { readonly at: number; readonly next: Block }[] = [];
    cut.reset(startOf(pieces.length));
    for (let at = 0; at < pieces.length; at++) if (definitions[pieces[at]] === FROM_TOP) tops[homes[pieces[at]]] = at;
    for (let at = 0; at < pieces.length; at++) {
      const piece = pieces[at];
      const value = values[piece];
      const block = context.fn.blocks[homes[piece]];
      const end = startOf(at) + 1;
      if (definitions[piece] !== FROM_TOP) cut.connect(SOURCE, end - 1, Infinity);
      cut.connect(end - 1, end, this.priceOf(piece));
      if (this.decisions.evictedIn[block.index]?.includes(value)) {
        cut.connect(end, SINK, Infinity);
        continue;
      }
      for (const next of block.successors) {
        const top = tops[next.index];
        const staysOn = top >= 0 && values[pieces[top]] === value && next !== this.blockDefining(value);
        if (!staysOn && !this.passes(value, block, next)) continue;
        // The result of a terminator can be stored on neither side of its edge.
        const isStranded =
          model.steps.defines(model.lastStepOf(block), value) && (top < 0 || this.priceOf(pieces[top]) === Infinity);
        const price = isStranded ? frequencies[block.index] : top < 0 ? edges.priceOn(block, next) : Infinity;
        cut.connect(end, startOf(top), price);
        if (price < Infinity) passages.push({ at, next });
      }
    }
    cut.solve();
    for (const { at, next } of passages) {
      if (!cut.isWithSource(startOf(at) + 1) || cut.isWithSource(startOf(tops[next.index]))) continue;
      const [value, block] = [values[pieces[at]], context.fn.blocks[homes[pieces[at]]]];
      const isOnEdge = next.predecessors.length > 1;
      this.stores.push(isOnEdge ? { value, block, position: undefined, successor: next } : this.atTop(value, next));
    }
    for (let at = 0; at < pieces.length; at++) {
      tops[homes[pieces[at]]] = -1;
      if (!cut.isWithSource(startOf(at)) || cut.isWithSource(startOf(at) + 1)) continue;
      const [value, block, step] = [values[pieces[at]], context.fn.blocks[homes[pieces[at]]], definitions[pieces[at]]];
      if (step === FROM_TOP) this.stores.push(this.atTop(value, block));
      else this.storedAtOnce.push(pieces[at]);
    }
  }

  private blockDefining(value: number): Block | undefined {
    const { lanes } = this.job.model;
    return lanes.definitionOf(lanes.registerOf(value))?.block;
  }

  private passes(value: number, from: Block, to: Block): boolean {
    const { model } = this.job;
    if (model.liveness.isLiveIn(to, value)) return true;
    const merges = model.mergesOf(to);
    const edge = merges.length > 0 ? to.predecessors.indexOf(from) : -1;
    for (let at = 0; at < merges.length; at++) if (merges[at].inputs[edge] === value) return true;
    return false;
  }

  private atTop(value: number, block: Block): Store {
    const { capacity, sleep } = this.job;
    return { value, block, position: capacity.bank.masked ? sleep.firstAwake(block) : block.firstNonPhi() };
  }
}
