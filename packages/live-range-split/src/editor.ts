import {
  type Block,
  blockOrder,
  FunctionError,
  type Instruction,
  type RegClass,
  type VirtualRegister,
} from "@ssara/mir-ir";
import { sparseGraph } from "./flow.js";
import type { LiveIntervals } from "./intervals.js";
import { NOWHERE, plan, REMAINDER, type Step } from "./plan.js";
import { rewrite } from "./rewrite.js";
import { append, bundleHead, byBlock, comparePlaces, placeAfter, type Site } from "./sites.js";

/** A place where the value goes into an opened interval, or comes back. */
interface Border {
  readonly block: Block;
  readonly at: Instruction | undefined;
  readonly interval: number;
  readonly kind: "enter" | "leave" | "share";
}

/**
 * Splits one register's live range. Open an interval, say where the value enters and leaves it and which blocks it
 * takes, repeat for more intervals, and finish. All else is the *remainder*.
 *
 * Nothing changes before {@link SplitEditor.finish}, which checks that each read will find its value. A copy whose
 * result nothing would read is left out. Finish one editor before starting the next.
 */
export class SplitEditor {
  private readonly regClass: RegClass;
  private readonly borders: Border[] = [];
  private readonly owners = new Map<Block, number>();
  private opened = REMAINDER;
  private planned: Step[] | undefined = undefined;
  private isFinished = false;

  /** @throws FunctionError if the target cannot allocate the register's class. */
  constructor(
    private readonly intervals: LiveIntervals,
    private readonly register: VirtualRegister,
  ) {
    const { fn, target } = intervals.context;
    const regClass = target.regClass(register.className);
    if (!regClass) throw new FunctionError(fn, `%${register.name} has no class that ${target.name} can allocate`);
    this.regClass = regClass;
  }

  /** Starts a new interval. The calls that follow are about it. */
  openInterval(): this {
    this.opened++;
    return this;
  }

  /** The interval begins before the instruction, or before its bundle. */
  enterBefore(instr: Instruction): this {
    return this.addBorder("enter", this.blockOf(instr), bundleHead(instr));
  }

  /** The interval begins at the block's end: before the terminators, and before threads are switched off. */
  enterAtEnd(block: Block): this {
    return this.addBorder("enter", block, this.intervals.places.end(block, this.register));
  }

  /** The interval takes the block from its top. */
  useBlock(block: Block): this {
    this.prepareChange();
    this.owners.set(block, this.opened);
    return this;
  }

  /** The interval ends after the instruction, or after its bundle. */
  leaveAfter(instr: Instruction): this {
    return this.addBorder("leave", this.blockOf(instr), placeAfter(instr));
  }

  /** The interval ends at the block's top: after the PHIs, and after threads are switched on. */
  leaveAtTop(block: Block): this {
    return this.addBorder("leave", block, this.intervals.places.top(block));
  }

  /** The remainder gets the value at the block's end, and the interval goes on: both are live out. */
  shareAtEnd(block: Block): this {
    return this.addBorder("share", block, this.intervals.places.end(block, this.register));
  }

  /** Why the split cannot be made as described, if it cannot. */
  obstacle(): FunctionError | undefined {
    const { intervals, register } = this;
    const { places, context } = intervals;
    const refuse = (reason: string, instr?: Instruction): FunctionError =>
      new FunctionError(context.fn, `%${register.name} cannot be split: ${reason}`, instr);
    if (!places.canCopy(register, intervals.sitesOf(register))) {
      return refuse("it may matter in threads that are off, which a copy does not reach");
    }
    for (const step of this.steps()) {
      const { block, at } = step.site ?? step;
      if (step.site ? step.site.reads && step.piece === NOWHERE : step.isNeeded && step.from === NOWHERE) {
        return refuse(`some path to a read in bb.${block.number} lacks a copy`, at);
      }
      if (!step.site && step.isNeeded && !places.allows(block, at, register)) {
        return refuse(`a copy at this place of bb.${block.number} would not run for all that pass`, at);
      }
    }
    return undefined;
  }

  /**
   * Adds the copies and renames the operands. Each connected component of each interval gets a register of its own,
   * kill flags are set anew, and a debug use where the value is dead loses its location.
   *
   * @returns The registers that now hold the values. The old register may be one of them.
   * @throws FunctionError, the {@link SplitEditor.obstacle} if there is one. The function is then unchanged.
   */
  finish(): VirtualRegister[] {
    const { intervals, register } = this;
    const { fn } = intervals.context;
    if (this.isFinished) throw new RangeError(`the split of %${register.name} is finished`);
    const obstacle = this.obstacle();
    if (obstacle) throw obstacle;
    this.isFinished = true;
    const registers = rewrite(intervals, register, this.regClass, this.steps());
    const isSsa = (piece: VirtualRegister): boolean => {
      const writes = intervals.sitesOf(piece).filter((site) => site.writes);
      return writes.length <= 1 && writes.every(({ operands }) => operands.every((o) => !o.isDef || !o.subreg));
    };
    if (fn.fields.get("isSSA") === "true" && !registers.every(isSsa)) fn.fields.set("isSSA", "false");
    return registers;
  }

  private blockOf(instr: Instruction): Block {
    if (instr.block?.parent !== this.intervals.context.fn)
      throw new RangeError("the instruction is not in the function");
    return instr.block;
  }

  private prepareChange(): void {
    if (this.isFinished) throw new RangeError(`the split of %${this.register.name} is finished`);
    if (this.opened === REMAINDER) throw new RangeError("no interval is open");
    this.planned = undefined;
  }

  private addBorder(kind: Border["kind"], block: Block, at: Instruction | undefined): this {
    this.prepareChange();
    this.borders.push({ kind, block, at, interval: this.opened });
    return this;
  }

  private steps(): Step[] {
    if (this.planned) return this.planned;
    const { intervals, register } = this;
    const steps = new Map<Block, Step[]>();
    for (const [block, events] of byBlock<Border | Site>([...this.borders, ...intervals.sitesOf(register)])) {
      events.sort((a, b) => comparePlaces(a.at, b.at) || rankAtOnePlace(a) - rankAtOnePlace(b));
      const first = events.find((event) => "kind" in event);
      let region = this.owners.get(block) ?? (first?.kind === "leave" ? first.interval : REMAINDER);
      for (const event of events) {
        if (!("kind" in event)) append(steps, block, { site: event, wanted: region, piece: NOWHERE });
        else {
          const to = event.kind === "enter" ? event.interval : REMAINDER;
          append(steps, block, { block, at: event.at, to, from: NOWHERE, isNeeded: false, lanes: 0n });
          if (event.kind !== "share") region = to;
        }
      }
    }
    const { position } = intervals.context.get(blockOrder);
    plan(
      intervals.context.target,
      this.regClass,
      sparseGraph(intervals.search, intervals.of(register), steps, position),
    );
    this.planned = [...steps].sort(([a], [b]) => a.index - b.index).flatMap(([, inBlock]) => inBlock);
    return this.planned;
  }
}

/** One interval ends before the next begins, and copies stand before the instruction. */
function rankAtOnePlace(event: Border | Site): number {
  if (!("kind" in event)) return 2;
  return event.kind === "enter" ? 1 : 0;
}
