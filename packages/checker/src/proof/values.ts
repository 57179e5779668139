import type { Segment } from "../code/segments.js";
import { NO_STEP, type Step, steps } from "../code/step.js";
import { NO_ENTRIES, Table } from "../store/arena.js";
import { EMPTY, itemAt, type List, lengthOf } from "../store/lists.js";

/** A row of {@link values}. Two values are the same only if their rows are. */
export type Value = number;
export const NO_VALUE: Value = 0;

/** The time of a value that depends on nothing. */
export const TIMELESS = -1;
/** Orders the values that a computation depends on: a segment's merges come before the results of its effects. */
export const mergeTime = ({ index }: Segment): number => 2 * index;
export const resultTime = ({ index }: Segment): number => 2 * index + 1;

export enum Kind {
  /** In the original, anything will do. In the allocated function, it may be anything. `step` made it so, if any did. */
  Undefined = 1,
  /** A `source` that nothing can be shown to equal, such as that of an earlier round of a loop. */
  Lost,
  /** What the physical location `place` held when the function was entered. Both functions share it. */
  Argument,
  /**
   * What the original's effect `step` and its partner gave in the lane `place` when they last ran. If it has peers, each
   * function has a result of its own, whose `source` is the effect as a computation.
   */
  Result,
  /** The pure `step` applied to `inputs`. No location holds it, but only its lanes. */
  Computation,
  /** The lane `place` of the computation `source`. For an unmasked result of a masked step, `inputs` is the mask. */
  Computed,
  /** What the location `place` held when the segment of its time was last entered, where that depends on the way in. */
  Merge,
  /** A `source` that `step` has moved. Only messages look at the moves. */
  Moved,
}

export enum Mark {
  /** A merge of the original, and one of a masked location. */
  Original = 1,
  Masked = 2,
  /** A computation that the proof wrote, and that stands for all steps which compute the same. */
  Rewritten = 4,
}

/** The symbolic values of both functions. {@link Kind} tells which columns a row has. */
class Values extends Table {
  kind: Int32Array = NO_ENTRIES;
  /** The latest time of a merge or an effect's result that it depends on. */
  time: Int32Array = NO_ENTRIES;
  /** The value without its moves. */
  plain: Int32Array = NO_ENTRIES;
  step: Int32Array = NO_ENTRIES;
  source: Int32Array = NO_ENTRIES;
  place: Int32Array = NO_ENTRIES;
  inputs: Int32Array = NO_ENTRIES;
  /** For a computation or a merge, its {@link Mark}s, and the first value that the prover compared it with. */
  marks: Int32Array = NO_ENTRIES;
  partner: Int32Array = NO_ENTRIES;
  /** For a computation, the length of the longest chain of computations that ends in it. */
  height: Int32Array = NO_ENTRIES;
  /** What the rewinder last made of it, and in which of its rounds. */
  rewound: Int32Array = NO_ENTRIES;
  rewoundIn: Int32Array = NO_ENTRIES;

  /** The kind of the value without its moves. */
  plainKind(value: Value): Kind {
    return this.kind[this.plain[value]];
  }

  isMarked(value: Value, mark: Mark): boolean {
    return (this.marks[value] & mark) !== 0;
  }

  /** Whether two values without moves are results of peers, which are equal if their inputs are. */
  areOfPeers(expected: Value, found: Value): boolean {
    const { kind, source, step } = this;
    if (kind[expected] !== Kind.Result || kind[found] !== Kind.Result || !source[expected]) return false;
    return steps.peers[step[expected]] === steps.peers[step[found]];
  }

  isMergeIn(value: Value, segment: Segment): boolean {
    return this.kind[value] === Kind.Merge && this.time[value] === mergeTime(segment);
  }

  undefinedBy(cause: Step = NO_STEP): Value {
    const value = this.add(Kind.Undefined, TIMELESS);
    this.step[value] = cause;
    return value;
  }

  lost(was: Value): Value {
    const value = this.add(Kind.Lost, TIMELESS);
    this.source[value] = was;
    return value;
  }

  argument(location: number): Value {
    const value = this.add(Kind.Argument, TIMELESS);
    this.place[value] = location;
    return value;
  }

  result(original: Step, lane: number, segment: Segment, source: Value): Value {
    const value = this.add(Kind.Result, resultTime(segment));
    this.source[value] = source;
    this.inputs[value] = EMPTY;
    this.step[value] = original;
    this.place[value] = lane;
    return value;
  }

  computation(step: Step, inputs: List, marks: number): Value {
    let time = TIMELESS;
    let height = 0;
    for (let at = 0; at < lengthOf(inputs); at++) {
      const input = this.plain[itemAt(inputs, at)];
      time = Math.max(time, this.time[input]);
      if (this.kind[input] === Kind.Computed) height = Math.max(height, this.height[this.source[input]]);
    }
    const value = this.add(Kind.Computation, time);
    this.step[value] = step;
    this.inputs[value] = inputs;
    this.height[value] = height + 1;
    this.marks[value] = marks;
    this.partner[value] = NO_VALUE;
    return value;
  }

  computed(computation: Value, lane: number, mask: List): Value {
    let time = this.time[computation];
    for (let at = 0; at < lengthOf(mask); at++) time = Math.max(time, this.time[itemAt(mask, at)]);
    const value = this.add(Kind.Computed, time);
    this.source[value] = computation;
    this.place[value] = lane;
    this.inputs[value] = mask;
    return value;
  }

  merge(segment: Segment, location: number, marks: number): Value {
    const value = this.add(Kind.Merge, mergeTime(segment));
    this.place[value] = location;
    this.marks[value] = marks;
    this.partner[value] = NO_VALUE;
    return value;
  }

  moved(step: Step, source: Value): Value {
    const value = this.add(Kind.Moved, this.time[source]);
    this.step[value] = step;
    this.source[value] = source;
    this.plain[value] = this.plain[source];
    return value;
  }

  private add(kind: Kind, time: number): Value {
    if (this.count >= this.capacity) this.grow();
    const value = this.count++;
    this.kind[value] = kind;
    this.time[value] = time;
    this.plain[value] = value;
    this.rewoundIn[value] = 0;
    return value;
  }
}

export const values: Values = new Values();
