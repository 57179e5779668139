import type { FunctionContext, MachineFunction, Target } from "@ssara/mir-ir";
import { concat, itemAt, type List, lengthOf, listOf, toArray } from "../store/lists.js";
import { Decoder } from "./decoder.js";
import { type Locations, NOWHERE } from "./locations.js";
import type { Machine } from "./machine.js";
import { type BlockCode, type Step, steps, Trait } from "./step.js";
import type { Vocabulary } from "./vocabulary.js";

/** One of the two functions, decoded. */
export class Side {
  readonly fn: MachineFunction;
  readonly decoder: Decoder;
  readonly locations: Locations;
  /** By block index. */
  readonly blocks: readonly BlockCode[];
  readonly hasPhis: boolean;

  constructor(
    readonly context: FunctionContext,
    readonly name: "before" | "after",
    readonly machine: Machine,
    vocabulary: Vocabulary,
  ) {
    const { fn, target } = context;
    this.fn = fn;
    this.decoder = new Decoder(fn, target, machine, vocabulary);
    this.locations = this.decoder.locations;
    this.blocks = this.decoder.decode();
    this.hasPhis = this.blocks.some(({ phis }) => phis.size > 0);
  }

  forEachStep(visit: (step: Step) => void): void {
    for (const code of this.blocks) for (let at = 0; at < lengthOf(code.steps); at++) visit(itemAt(code.steps, at));
  }

  /** Values that are spilled to single threads go along with a move of all threads. Any other write may hit them. */
  followSpillsToThreads(target: Target): void {
    const { locations } = this;
    const { threadsIn } = locations;
    if (threadsIn.size === 0) return;
    const used = [...new Set([...threadsIn.values()].flatMap((threads) => [...threads.keys()]))];
    const inThreads = (holder: number): number[] =>
      used.map((thread) => (holder === NOWHERE ? NOWHERE : locations.ofThread(holder, thread)));
    const withThreads = (holders: List): List => concat(holders, listOf(toArray(holders).flatMap(inThreads)));
    this.forEachStep((step) => {
      if (!steps.has(step, Trait.MovesAllThreads)) return;
      steps.reads[step] = withThreads(steps.reads[step]);
      steps.writes[step] = withThreads(steps.writes[step]);
    });
    this.forEachStep((step) => {
      const changed = concat(steps.writes[step], steps.forgets[step]);
      for (let at = 0; at < lengthOf(changed); at++) {
        const lost = threadsIn.get(itemAt(changed, at));
        if (lost && target.mask?.threadAccessOf?.(steps.instrOf(step))?.kind !== "spill")
          steps.alsoForget(step, listOf([...lost.values()]));
      }
    });
  }
}

/** Something for each of the two functions. */
export interface Both<Thing> {
  readonly before: Thing;
  readonly after: Thing;
}
