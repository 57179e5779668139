import { type Block, blockFrequencies } from "@ssara/mir-ir";
import { type Decisions, isDefinedAtEnd, type Job } from "../job.js";
import type { Store } from "../stores.js";
import { Webs } from "../webs.js";
import { MinCut, SINK, SOURCE } from "./min-cut.js";

/** Of two places that run equally often, the one after the definition wins: the instruction may store by itself. */
const AFTER_DEFINITION = 0.95;

/** A value in one block, from the top or from its definition, for as long as it stays in a register. */
interface Piece {
  readonly value: number;
  readonly block: Block;
  readonly isDefined: boolean;
}

/**
 * Stores for the webs of the values that are read from memory. Each path from a definition to a place where the web
 * leaves its register must pass one, and the cheapest such set is a minimum cut. So a PHI of reloaded values is not
 * stored again, and a value that only cold paths evict is stored on those.
 *
 * @returns The stores, and the values that are left to the caller: those of webs that a terminator defines.
 */
export function cutStores(
  job: Job,
  decisions: Decisions,
  loaded: ReadonlySet<number>,
): { stores: Store[]; rest: number[] } {
  const { context, model, capacity } = job;
  const webs = new Webs(context, model, capacity.bank);
  const pieces = new Map([...loaded].map((value): [number, Piece[]] => [webs.of(value), []]));
  const declined = new Set<number>();
  for (const block of context.fn.blocks) {
    for (const value of decisions.residentAtTop.get(block) ?? [])
      pieces.get(webs.of(value))?.push({ value, block, isDefined: false });
    for (const { defs } of model.stepsOf(block)) {
      for (const { lane: value } of defs) {
        const own = pieces.get(webs.of(value));
        own?.push({ value, block, isDefined: true });
        if (own && isDefinedAtEnd(model, block, value)) declined.add(webs.of(value));
      }
    }
  }
  const cut = new MinCut();
  const stores = [...pieces].flatMap(([web, own]) => (declined.has(web) ? [] : storesFor(job, decisions, own, cut)));
  return { stores, rest: [...loaded].filter((value) => declined.has(webs.of(value))) };
}

/** Each piece is an edge of the graph, from the node that it starts at to the next. */
function storesFor({ context, model }: Job, decisions: Decisions, pieces: readonly Piece[], cut: MinCut): Store[] {
  const frequencies = context.get(blockFrequencies);
  const startOf = (at: number): number => SINK + 1 + 2 * at;
  const tops = new Map(
    pieces.flatMap(({ block, isDefined }, at) => (isDefined ? [] : [[block, startOf(at)] as const])),
  );
  cut.reset(startOf(pieces.length));
  pieces.forEach(({ value, block, isDefined }, at) => {
    const start = startOf(at);
    if (isDefined) cut.connect(SOURCE, start, Infinity);
    cut.connect(start, start + 1, frequencies[block.index] * (isDefined ? AFTER_DEFINITION : 1));
    if (decisions.evictedIn.get(block)?.has(value)) cut.connect(start + 1, SINK, Infinity);
    else {
      for (const next of block.successors) {
        const merges = model.mergesOf(next);
        const edge = merges.length > 0 ? next.predecessors.indexOf(block) : -1;
        if (model.liveness.isLiveIn(next, value) || merges.some(({ inputs }) => inputs[edge] === value))
          cut.connect(start + 1, tops.get(next) ?? SINK, Infinity);
      }
    }
  });
  cut.solve();
  return pieces.flatMap(({ value, block, isDefined }, at) => {
    if (!cut.isWithSource(startOf(at)) || cut.isWithSource(startOf(at) + 1)) return [];
    const definition = isDefined ? model.lanes.definitionOf(model.lanes.registerOf(value)) : undefined;
    return { value, block, position: definition ? model.stepOf(definition)?.last?.next : block.firstNonPhi() };
  });
}
