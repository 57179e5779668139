import { zeros } from "@ssara/mir-ir/internal";
/** A row of numbers that can be added to, and searched for its greatest, over any range in logarithmic time. */
export class RangeMax {
  private readonly leaves: number;
  /** For each subtree, its greatest, less what its ancestors add. */
  private readonly greatest: Int32Array;
  private readonly added: Int32Array;

  constructor(row: Int32Array) {
    this.leaves = 2 ** Math.ceil(Math.log2(row.length + 2));
    this.greatest = zeros(2 * this.leaves);
    this.added = zeros(2 * this.leaves);
    const { leaves, greatest } = this;
    greatest.set(row, leaves + 1);
    for (let at = leaves - 1; at > 0; at--) greatest[at] = Math.max(greatest[2 * at], greatest[2 * at + 1]);
  }

  get greatestOfAll(): number {
    return this.greatest[1];
  }

  /** Adds to the entries from `first` to `last`, both included. */
  add(first: number, last: number, amount: number): void {
    const { leaves, greatest, added } = this;
    if (first > last || amount === 0) return;
    for (let left = leaves + first, right = leaves + last + 2; left > 1; ) {
      if (right - left > 1 && !(left & 1)) {
        greatest[left + 1] += amount;
        added[left + 1] += amount;
      }
      if (right - left > 1 && right & 1) {
        greatest[right - 1] += amount;
        added[right - 1] += amount;
      }
      left >>= 1;
      right >>= 1;
      greatest[left] = added[left] + Math.max(greatest[2 * left], greatest[2 * left + 1]);
      greatest[right] = added[right] + Math.max(greatest[2 * right], greatest[2 * right + 1]);
    }
  }

  /** The greatest of the entries from `first` to `last`, both included. */
  max(first: number, last: number): number {
    const { leaves, greatest, added } = this;
    let leftMost = NOTHING;
    let rightMost = NOTHING;
    for (let left = leaves + first, right = leaves + last + 2; left > 1; ) {
      if (right - left > 1 && !(left & 1)) leftMost = Math.max(leftMost, greatest[left + 1]);
      if (right - left > 1 && right & 1) rightMost = Math.max(rightMost, greatest[right - 1]);
      left >>= 1;
      right >>= 1;
      leftMost += added[left];
      rightMost += added[right];
    }
    return Math.max(leftMost, rightMost);
  }
}

/** Below any entry, and still a small integer. */
const NOTHING = -(2 ** 29);
