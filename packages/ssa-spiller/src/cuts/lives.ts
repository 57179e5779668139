import {
  type Block,
  blockFrequencies,
  blockOrder,
  type Capacity,
  type DemandModel,
  type FunctionContext,
  type Step,
} from "@ssara/mir-ir";
import { foldableIn } from "../folds.js";
import type { Webs } from "../webs.js";

/** A reload counts this much where it becomes a memory operand, or takes the place of a copy. */
const CHEAP_RELOAD = 0.6;

/** A stretch of one block in which nothing reads a value: the contested points from `from` up to `to`. */
export interface Gap {
  readonly from: number;
  readonly to: number;
  /** Whether the value has been given a register at all of them. */
  isHeld: boolean;
}

/** A gap that ends at a use. */
export interface Approach extends Gap {
  /** What a reload for that use costs. */
  readonly reload: number;
  /** What a store costs, if the gap starts at the definition. */
  readonly store: number;
}

/** A web's life in one block. */
export interface Stay {
  readonly block: Block;
  readonly frequency: number;
  /** The value that is live at the top, and the gap that is just the top. */
  entering: number;
  top: Gap | undefined;
  /** From the top to the first use. */
  head: Approach | undefined;
  /** From the last use or the definition, or else from the top, to the end. */
  tail: Gap | undefined;
  /** The value that is live at the end, and the gap that is just the end. */
  leaving: number;
  end: Gap | undefined;
  defines: boolean;
}

/** Where a PHI web, or a value that is in none, lives. */
export class Life {
  readonly stays = new Map<Block, Stay>();
  /** The gaps between two mentions in one block. */
  readonly approaches: Approach[] = [];
  /** How often it is defined. */
  definitions = 0;
  isContested = false;

  constructor(readonly value: number) {}
}

/**
 * The points at which a bank has more live values than registers, and the lives that pass them. A point is a step, or
 * the top or the end of a block.
 */
export class Lives {
  /** By point, how many more values may pass it in registers. */
  readonly rooms: number[] = [];
  /** By point, the sum of the weights of those before it. The points of a block share its frequency. */
  readonly weightsBefore: number[] = [0];
  private readonly byWeb = new Map<number, Life>();
  /** By value: the first point after its last mention, and whether that was the top or its definition. */
  private readonly since: Int32Array;
  private readonly lastMention: ("top" | "definition" | "use")[] = [];

  constructor(
    private readonly context: FunctionContext,
    private readonly model: DemandModel,
    private readonly capacity: Capacity,
    private readonly webs: Webs,
  ) {
    this.since = new Int32Array(model.lanes.count);
    const frequencies = context.get(blockFrequencies);
    for (const block of context.get(blockOrder).blocks) {
      const first = this.rooms.length;
      this.visit(block, frequencies[block.index]);
      for (let point = first; point < this.rooms.length; point++)
        this.weightsBefore.push(this.weightsBefore[point] + frequencies[block.index] / (this.rooms.length - first));
    }
  }

  get contested(): Life[] {
    return [...this.byWeb.values()].filter(({ isContested }) => isContested);
  }

  private readonly isOurs = (value: number): boolean =>
    value >= 0 && this.model.lanes.banks[value] === this.capacity.bank.index;

  private visit(block: Block, frequency: number): void {
    const { model, capacity, rooms, since, lastMention } = this;
    const stayOf = (value: number): Stay => {
      const { stays } = this.lifeOf(value);
      let stay = stays.get(block);
      if (!stay) {
        stay = {
          block,
          frequency,
          entering: -1,
          top: undefined,
          head: undefined,
          tail: undefined,
          leaving: -1,
          end: undefined,
          defines: false,
        };
        stays.set(block, stay);
      }
      return stay;
    };
    const entering = [...model.liveness.liveIn(block), ...model.mergesOf(block).map(({ value }) => value)].filter(
      this.isOurs,
    );
    const top = rooms.length;
    this.addPoint(entering.length, capacity.sizeAtBorders);
    for (const value of entering) {
      const stay = stayOf(value);
      stay.entering = value;
      stay.top = this.gapOf(value, top);
      since[value] = rooms.length;
      lastMention[value] = "top";
    }

    let live = entering.length;
    const steps = model.stepsOf(block);
    for (const step of steps) {
      const read = this.valuesReadBy(step);
      for (const value of read) {
        const isHead = lastMention[value] === "top";
        if (isHead || since[value] < rooms.length) {
          const store = lastMention[value] === "definition" ? frequency : 0;
          const approach = {
            ...this.gapOf(value, since[value]),
            reload: frequency * this.reloadWeight(step, value),
            store,
          };
          if (isHead) stayOf(value).head = approach;
          else this.lifeOf(value).approaches.push(approach);
        }
        lastMention[value] = "use";
      }
      const before = rooms.length;
      if (!step.leavesBlock) this.addStep(step, read, live);
      // What a call reads must outlast it like any other value.
      for (const value of read) since[value] = step.clobbered.length > 0 ? before : rooms.length;
      for (const { lane } of step.defs) {
        if (!this.isOurs(lane)) continue;
        live++;
        since[lane] = rooms.length;
        lastMention[lane] = "definition";
      }
      for (const value of step.ends) if (this.isOurs(value)) live--;
    }

    const leaving = model.liveness.liveOut(block).filter(this.isOurs);
    for (const value of leaving) {
      const stay = stayOf(value);
      stay.leaving = value;
      stay.tail = this.gapOf(value, since[value]);
      stay.defines = stay.entering !== value;
      if (stay.defines) this.lifeOf(value).definitions += frequency;
    }
    const end = rooms.length;
    const roomAtEnd = capacity.size - capacity.demand(steps[steps.length - 1], 0, () => false);
    this.addPoint(leaving.length, Math.min(capacity.sizeAtBorders, roomAtEnd));
    for (const value of leaving) stayOf(value).end = this.gapOf(value, end);
  }

  private addStep(step: Step, read: readonly number[], live: number): void {
    const { capacity } = this;
    if (live + step.mostAdded <= capacity.size) return;
    const staying = read.filter((value) => !step.ends.includes(value)).length;
    const seated = step.clobbered.length > 0 ? 0 : staying;
    const demand = capacity.demand(step, seated, (value) => seated > 0 && !step.ends.includes(value));
    this.addPoint(live - read.length + staying - seated, capacity.size - demand);
  }

  private addPoint(passing: number, room: number): void {
    if (passing > Math.max(0, room)) this.rooms.push(Math.max(0, room));
  }

  private valuesReadBy({ uses }: Step): number[] {
    const read: number[] = [];
    for (const { lane, operand } of uses) {
      const value = this.model.lanes.values[lane];
      if (operand.isRead && this.isOurs(value) && !read.includes(value)) read.push(value);
    }
    return read;
  }

  private reloadWeight(step: Step, value: number): number {
    if (step.first?.opcode === "COPY") return CHEAP_RELOAD;
    const foldable = foldableIn(this.context.target, step, this.capacity.bank);
    return foldable?.uses.some(({ lane }) => this.model.lanes.values[lane] === value) ? CHEAP_RELOAD : 1;
  }

  /** From a point up to the latest. */
  private gapOf(value: number, from: number): Gap {
    const to = this.rooms.length;
    if (from < to) this.lifeOf(value).isContested = true;
    return { from, to, isHeld: from === to };
  }

  private lifeOf(value: number): Life {
    const web = this.webs.of(value);
    const life = this.byWeb.get(web) ?? new Life(web);
    this.byWeb.set(web, life);
    return life;
  }
}
