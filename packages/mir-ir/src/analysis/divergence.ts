import type { Block } from "../ir/block.js";
import type { Instruction } from "../ir/instruction.js";
import { type Analysis, type FunctionContext, functionTable } from "../pass/context.js";
import { zeros } from "../support/arrays.js";
import { Trait } from "../table/traits.js";
import { firstTerminator } from "../target/queries.js";
import { type Loop, loopForest } from "./loops.js";

/** Where a block's threads are switched back on. */
interface Wakes {
  /** The last such instruction before the terminators. */
  inBody: Instruction | undefined;
  inTerminators: boolean;
  /** Whether one of them can do other than restore a saved mask. */
  replaces: boolean;
}

const NO_WAKES: Readonly<Wakes> = { inBody: undefined, inTerminators: false, replaces: false };

/**
 * Where code for a masked bank reaches every thread that needs it.
 *
 * A thread that is switched off at the end of a block *sleeps* along the edge that the wave would take if all were
 * off, and wakes where the mask is restored. Code between the two misses it.
 */
export class Divergence {
  /**
   * Whether every thread that wakes slept along edges in that way. It is not so with whole-quad code, waterfall
   * loops or a mask that is changed by hand.
   */
  readonly isStructured: boolean;
  /** The same, but for waterfall loops, whose waiting threads go back to the header from the middle. */
  readonly threadsFollowEdges: boolean;
  private readonly inWaterfall: Int32Array;
  private readonly wakes: Wakes[];
  private readonly idle: (Block | undefined)[];
  private readonly entered: Int32Array;
  private readonly sealed: Int32Array;

  /** @internal */
  constructor(context: FunctionContext) {
    const { fn, target } = context;
    this.wakes = findWakes(context);
    this.idle = fn.blocks.map((block) => target.mask?.idleSuccessor(block));
    this.entered = zeros(fn.blocks.length);
    this.sealed = zeros(fn.blocks.length);

    // Threads that can never wake need nothing.
    const work = fn.blocks.filter(({ index }) => this.wakes[index].inBody || this.wakes[index].inTerminators);
    const leadsToWake = new Set(work);
    for (const block of leadsToWake) for (const predecessor of block.predecessors) leadsToWake.add(predecessor);

    const reached = this.idle.filter((block) => block !== undefined);
    for (let block = reached.pop(); block; block = reached.pop()) {
      if (this.entered[block.index] || !leadsToWake.has(block)) continue;
      this.entered[block.index] = 1;
      const { inBody, inTerminators } = this.wakes[block.index];
      if (inBody) continue;
      this.sealed[block.index] = 1;
      if (!inTerminators) for (const successor of block.successors) reached.push(successor);
    }
    const irregular = work.filter(({ index }) => !this.entered[index] || this.wakes[index].replaces);
    this.isStructured = irregular.length === 0;
    this.inWaterfall = zeros(fn.blocks.length);
    const waterfalls = irregular.flatMap(
      (latch) => (this.idle[latch.index] && waterfallEndingIn(context, latch)) ?? [],
    );
    this.threadsFollowEdges = waterfalls.length === irregular.length;
    for (const { blocks } of this.threadsFollowEdges ? waterfalls : [])
      for (const { index } of blocks) this.inWaterfall[index] = 1;
  }

  /** Whether threads can be asleep when the block is entered. */
  isEnteredAsleep(block: Block): boolean {
    return this.entered[block.index] === 1;
  }

  /** Whether threads sleep through all of the block up to its terminators, so that no place in it reaches them. */
  isSealed(block: Block): boolean {
    return this.sealed[block.index] === 1;
  }

  /** Whether the block is part of a waterfall loop, in a function whose threads otherwise follow the edges. */
  isInWaterfall(block: Block): boolean {
    return this.inWaterfall[block.index] === 1;
  }

  /** Whether a terminator of the block switches threads on. */
  wakesAtEnd(block: Block): boolean {
    return this.wakes[block.index].inTerminators;
  }

  /** The first place in a block that is not sealed at which code reaches all that entered: before this instruction, or at the end. */
  firstAwake(block: Block): Instruction | undefined {
    const wake = this.entered[block.index] ? this.wakes[block.index].inBody : undefined;
    let position = wake ? wake.next : block.firstNonPhi();
    while (position?.bundled) position = position.next;
    return position;
  }

  /** Whether code in a block on this edge, or at the top of `to`, would reach all threads that pass from `from`. */
  isAwakeOn(from: Block, to: Block): boolean {
    if (this.idle[from.index] === to && this.entered[to.index]) return false;
    const { inTerminators, replaces } = this.wakes[from.index];
    // Threads that a waterfall loop wakes have their registers as they were in the middle of the block.
    return inTerminators ? !replaces : !this.sealed[from.index];
  }
}

/**
 * The loop of this latch, if it changes the mask twice: its header switches threads off and saves the mask, and the
 * latch's terminator replaces the mask with the help of what was saved.
 */
function waterfallEndingIn(context: FunctionContext, latch: Block): Loop | undefined {
  const { traits, lanes } = context.get(functionTable);
  const loop = context.get(loopForest).loopOf(latch);
  if (!loop || !latch.successors.includes(loop.header) || loop.blocks.at(-1) !== latch) return undefined;
  const changes = loop.blocks.flatMap((block) =>
    block.instructions().filter(({ id }) => traits[id] & Trait.ChangesMask),
  );
  const [narrow, swap] = changes;
  if (changes.length !== 2 || narrow.block !== loop.header || traits[narrow.id] & Trait.Wakes) return undefined;
  const readsSaved = swap.operands.some(
    (each) => each.kind === "virtual" && lanes.definitionOf(each.register) === narrow,
  );
  return readsSaved && swap === firstTerminator(context.target, latch) ? loop : undefined;
}

/** By block index. */
function findWakes(context: FunctionContext): Wakes[] {
  const { fn, target } = context;
  const all = new Array<Wakes>(fn.blocks.length).fill(NO_WAKES);
  if (!target.mask) return all;
  const { traits, instrs } = context.get(functionTable);
  for (let id = 0; id < instrs.length; id++) {
    const instr = traits[id] & Trait.Wakes ? instrs[id] : undefined;
    if (!instr?.block) continue;
    if (all[instr.block.index] === NO_WAKES) all[instr.block.index] = { ...NO_WAKES };
    const wakes = all[instr.block.index];
    const terminator = firstTerminator(target, instr.block);
    wakes.replaces ||= (traits[id] & Trait.ReplacesMask) !== 0;
    if (terminator && !instr.comesBefore(terminator)) wakes.inTerminators = true;
    else if (!wakes.inBody || wakes.inBody.comesBefore(instr)) wakes.inBody = instr;
  }
  return all;
}

/**
 * Where threads sleep and wake. On a machine without a mask, every place is awake.
 *
 * @example
 * ```ts
 * import { type Block, divergence, type FunctionContext, type Instruction } from "@ssara/mir-ir";
 *
 * export function addForAllThreads(context: FunctionContext, block: Block, instr: Instruction): void {
 *   const threads = context.get(divergence);
 *   if (!threads.isSealed(block)) block.insert(instr, threads.firstAwake(block));
 * }
 * ```
 */
export const divergence: Analysis<Divergence> = { name: "divergence", compute: (context) => new Divergence(context) };
