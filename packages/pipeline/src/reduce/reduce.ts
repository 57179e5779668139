/*
 * Delta debugging, after Zeller and Hildebrandt: tries to remove halves of the file's parts, then quarters and so on,
 * and keeps each change after which the file is still of interest. The parts are functions, instructions and blocks.
 * Every change mends what it breaks, so that a candidate fails for the original's reason or not at all.
 */
import {
  FunctionContext,
  type MachineFunction,
  MirError,
  type MirModule,
  parseMir,
  type Target,
  verifyFunction,
} from "@ssara/mir-ir";
import type { PipelineOptions } from "../options.js";
import { resolveTarget } from "../targets.js";
import { endsBlock, joinableIn, joinBlocks, removableIn, removeInstructions } from "./cuts.js";
import {
  dropMemoryOperands,
  dropUnusedEntries,
  moduleOf,
  withoutIrBodies,
  withoutNamedMetadata,
  withoutUnusedIr,
} from "./trimmings.js";

/** A file, and its size. */
export interface Reduction {
  /** The text. */
  readonly mir: string;
  /** How many functions it has. */
  readonly functions: number;
  /** How many blocks. */
  readonly blocks: number;
  /** How many instructions. */
  readonly instructions: number;
}

/** Settings for {@link reduceMir}. */
export interface ReduceOptions extends Pick<PipelineOptions, "target"> {
  /** Hears of the file as it is first printed again, and then of each smaller one that is of interest. */
  readonly onProgress?: (reduction: Reduction) => void | Promise<void>;
}

/** A kind of part that a function has many of. */
interface Cut<Part> {
  partsOf(fn: MachineFunction, target: Target | undefined): Part[];
  remove(fn: MachineFunction, target: Target | undefined, parts: readonly Part[]): void;
}

/**
 * Shrinks a `.mir` file for as long as it stays of interest, as by making some program fail. If the verifier accepts the
 * file, only candidates that it accepts are tried. A file of an unknown target is reduced too, without that guard.
 *
 * @throws {@link MirError} if the text is not MIR, or is of no interest once it has been read and printed again.
 */
export async function reduceMir(
  mir: string,
  isInteresting: (mir: string) => boolean | Promise<boolean>,
  options: ReduceOptions = {},
): Promise<Reduction> {
  return new Reducer(parseMir(mir), isInteresting, options).run();
}

class Reducer {
  private text = "";
  private readonly isVerified: boolean;

  constructor(
    private best: MirModule,
    private readonly isInteresting: (mir: string) => boolean | Promise<boolean>,
    private readonly options: ReduceOptions,
  ) {
    this.isVerified = this.isWellFormed(best);
  }

  async run(): Promise<Reduction> {
    if (!(await this.attempt((module) => module)))
      throw new MirError(
        "the failure goes away when the file is only read and printed again, which drops its comments",
      );
    for (let before = ""; before !== this.text; ) {
      before = this.text;
      await this.bisect(
        () => (this.best.functions.length > 1 ? this.best.functions.length : 0),
        ({ ir, functions }, start, end) => moduleOf(ir, functions.toSpliced(start, end - start)),
      );
      await this.trim();
      // Branches wait until the bulk has gone, since the blocks that one leads to go with it.
      await this.cut({
        partsOf: (fn, target) => removableIn(fn, target).filter((each) => !endsBlock(each, target)),
        remove: removeInstructions,
      });
      await this.cut({
        partsOf: (fn, target) => removableIn(fn, target).filter((each) => endsBlock(each, target)),
        remove: removeInstructions,
      });
      await this.cut({ partsOf: joinableIn, remove: joinBlocks });
      await this.attempt(eachFunction(dropMemoryOperands));
    }
    return this.reduction();
  }

  private async trim(): Promise<void> {
    for (const change of [withoutIrBodies, withoutNamedMetadata, withoutUnusedIr, eachFunction(dropUnusedEntries)])
      await this.attempt(change);
  }

  private async cut<Part>({ partsOf, remove }: Cut<Part>): Promise<void> {
    for (const index of this.best.functions.keys()) {
      await this.bisect(
        () => partsOf(this.best.functions[index], this.targetOf(this.best.functions[index])).length,
        (module, start, end) => {
          const fn = module.functions[index];
          const target = this.targetOf(fn);
          remove(fn, target, partsOf(fn, target).slice(start, end));
          return module;
        },
      );
    }
  }

  /** Goes from the end, so that a removal renumbers nothing that is still to be tried. */
  private async bisect(
    count: () => number,
    without: (module: MirModule, start: number, end: number) => MirModule,
  ): Promise<void> {
    for (let size = count(); size > 0; size = size > 1 ? Math.ceil(size / 2) : 0) {
      for (let end = count(); end > 0; end = Math.min(end - size, count()))
        await this.attempt((module) => without(module, Math.max(0, end - size), end));
    }
  }

  /** Keeps the change if it does anything and the result is still of interest. */
  private async attempt(change: (module: MirModule) => MirModule): Promise<boolean> {
    const candidate = change(this.best.clone());
    const text = `${candidate}`;
    if (text === this.text || (this.isVerified && !this.isWellFormed(candidate)) || !(await this.isInteresting(text)))
      return false;
    [this.best, this.text] = [candidate, text];
    await this.options.onProgress?.(this.reduction());
    return true;
  }

  private isWellFormed({ functions }: MirModule): boolean {
    const faultless = functions.map((fn) => {
      const target = this.targetOf(fn);
      return target !== undefined && verifyFunction(new FunctionContext(fn, target)).length === 0;
    });
    return !faultless.includes(false);
  }

  private targetOf(fn: MachineFunction): Target | undefined {
    try {
      return resolveTarget(fn, this.options.target);
    } catch (error) {
      if (error instanceof MirError) return undefined;
      throw error;
    }
  }

  private reduction(): Reduction {
    const { functions } = this.best;
    const blocks = functions.flatMap((fn) => fn.blocks);
    const instructions = blocks.reduce((sum, block) => sum + block.instructions().length, 0);
    return { mir: this.text, functions: functions.length, blocks: blocks.length, instructions };
  }
}

function eachFunction(change: (fn: MachineFunction) => void): (module: MirModule) => MirModule {
  return (module) => {
    module.functions.forEach(change);
    return module;
  };
}
