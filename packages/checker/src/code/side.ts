import { FunctionContext, type MachineFunction, type Target } from "@ssara/mir-ir";
import { Decoder } from "./decoder.js";
import type { Locations } from "./locations.js";
import type { BlockCode } from "./step.js";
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

  /** Any other write to a masked register may hit the threads that hold spilled values. */
  forgetThreadsOnWrites(target: Target): void {
    if (this.locations.threadsIn.size === 0) return;
    for (const step of this.blocks.flatMap(({ steps }) => steps)) {
      const written =
        target.mask?.threadAccessOf?.(step.instr)?.kind === "spill" ? [] : [...step.writes, ...step.forgets];
      const lost = written.flatMap((location) => [...(this.locations.threadsIn.get(location)?.values() ?? [])].flat());
      step.alsoForget(lost);
    }
  }
}

/** Something for each of the two functions. */
export interface Both<Thing> {
  readonly before: Thing;
  readonly after: Thing;
}
