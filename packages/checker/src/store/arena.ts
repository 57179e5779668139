/**
 * The memory of a proof. Steps, values and claims are numbers that index columns, and the columns serve one function
 * after another. Nothing in them outlasts {@link withArenas}.
 */

import { withRoom } from "@ssara/mir-ir/internal";

const LEAST_ROWS = 1024;
/** A column that a large function has made longer than this is given back. */
export const MOST_KEPT = 1 << 18;
export const NO_ENTRIES: Int32Array = new Int32Array(0);

const releases: (() => void)[] = [];
let isInUse = false;

/** Has `release` run at the end of each proof. */
export function afterEachProof(release: () => void): void {
  releases.push(release);
}

export function withArenas<Result>(prove: () => Result): Result {
  if (isInUse) throw new Error("a target may not start a proof while it answers the questions of another");
  isInUse = true;
  try {
    return prove();
  } finally {
    for (const release of releases) release();
    isInUse = false;
  }
}

/**
 * Rows of integers. Each `Int32Array` of a subclass is a column, and is replaced as rows are added. Row 0 is all zeros
 * and stands for none. A new row holds what an earlier proof left there. Each subclass takes its rows itself, since
 * a method that all share would see too many classes for V8 to make it fast.
 */
export abstract class Table {
  count = 1;
  protected capacity = 0;

  constructor() {
    afterEachProof(() => this.release());
  }

  protected grow(): void {
    this.replaceColumns((column) => withRoom(column, Math.max(column.length + 1, LEAST_ROWS)));
  }

  protected release(): void {
    this.count = 1;
    if (this.capacity > MOST_KEPT) this.replaceColumns(() => NO_ENTRIES);
  }

  private replaceColumns(replace: (column: Int32Array) => Int32Array): void {
    for (const [name, column] of Object.entries(this)) {
      if (!(column instanceof Int32Array)) continue;
      const replacement = replace(column);
      Object.assign(this, { [name]: replacement, capacity: replacement.length });
    }
  }
}

let pool = NO_ENTRIES;
let poolUsed = 0;
afterEachProof(() => {
  poolUsed = 0;
});

/** An array that is valid until the proof ends. */
export function scratch(length: number, filler = 0): Int32Array {
  if (length > MOST_KEPT / 4) return new Int32Array(length).fill(filler);
  if (poolUsed + length > pool.length) {
    pool = new Int32Array(MOST_KEPT);
    poolUsed = 0;
  }
  poolUsed += length;
  return pool.subarray(poolUsed - length, poolUsed).fill(filler);
}

/** A scratch array twice as long, that starts with the same entries. */
export function doubled(array: Int32Array): Int32Array {
  const copy = scratch(2 * array.length);
  copy.set(array);
  return copy;
}
