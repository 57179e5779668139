import { FunctionContext, type MachineFunction, type Target } from "@ssara/mir-ir";
import { Decoder } from "./decoder.js";
import { type Locations, NOWHERE } from "./locations.js";
import { type BlockCode, NONE } from "./step.js";
import type { Vocabulary } from "./vocabulary.js";

/** One of the two functions, decoded. */
export class Side {
  readonly context: FunctionContext;
  readonly decoder: Decoder;
  readonly locations: Locations;
  /** By block index. */
  readonly blocks: readonly BlockCode[];

  constructor(
    readonly fn: MachineFunction,
    readonly name: "before" | "after",
    target: Target,
    vocabulary: Vocabulary,
  ) {
    this.context = new FunctionContext(fn, target);
    this.decoder = new Decoder(fn, target, vocabulary);
    this.locations = this.decoder.locations;
    this.blocks = fn.blocks.map((block) => this.decoder.decode(block));
  }

  /** Values that are spilled to single threads go along with a move of all threads. Any other write may hit them. */
  followSpillsToThreads(target: Target): void {
    const { locations } = this;
    if (locations.threadsIn.size === 0) return;
    const used = [...new Set([...locations.threadsIn.values()].flatMap((threads) => [...threads.keys()]))];
    const inThreads = (holder: number): number[] =>
      used.map((thread) => (holder === NOWHERE ? NOWHERE : locations.ofThread(holder, thread)));
    const steps = this.blocks.flatMap((code) => code.steps);
    for (const step of steps) {
      if (!step.movesAllThreads) continue;
      step.reads = [...step.reads, ...step.reads.flatMap(inThreads)];
      step.writes = [...step.writes, ...step.writes.flatMap(inThreads)];
    }
    for (const step of steps) {
      const lost: number[] = [];
      for (const list of [step.writes, step.forgets])
        for (const location of list)
          for (const own of locations.threadsIn.get(location)?.values() ?? NONE) lost.push(own);
      if (lost.length > 0 && target.mask?.threadAccessOf?.(step.instr)?.kind !== "spill") step.alsoForget(lost);
    }
  }
}

/** Something for each of the two functions. */
export interface Both<Thing> {
  readonly before: Thing;
  readonly after: Thing;
}
