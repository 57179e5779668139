/** Lists of numbers under dense keys: those of `key` are `items[starts[key]]` up to `items[starts[key + 1]]`. */
export interface Lists {
  readonly starts: ArrayLike<number>;
  readonly items: ArrayLike<number>;
}

/** For each item below `itemCount`, the keys that list it, ascending. */
export function invert({ starts, items }: Lists, itemCount: number): Lists {
  const newStarts = new Int32Array(itemCount + 2);
  const keys = new Int32Array(items.length);
  for (let at = 0; at < items.length; at++) newStarts[items[at] + 2]++;
  for (let item = 2; item < newStarts.length; item++) newStarts[item] += newStarts[item - 1];
  for (let key = 0, at = 0; at < items.length; at++) {
    while (at >= starts[key + 1]) key++;
    keys[newStarts[items[at] + 1]++] = key;
  }
  return { starts: newStarts, items: keys };
}

/** The length of each of the first `count` lists. */
export function lengthsOf({ starts }: Lists, count: number): Int32Array {
  const lengths = new Int32Array(count);
  for (let key = 0; key < count; key++) lengths[key] = starts[key + 1] - starts[key];
  return lengths;
}

/** For a permutation, the position of each number in it. */
export function positionsIn(order: Int32Array): Int32Array {
  const positions = new Int32Array(order.length);
  for (let at = 0; at < order.length; at++) positions[order[at]] = at;
  return positions;
}

/** A binary heap of numbers. */
export class MinHeap {
  private readonly keys: number[] = [];

  get size(): number {
    return this.keys.length;
  }

  get least(): number {
    return this.keys[0];
  }

  push(key: number): void {
    const { keys } = this;
    let at = keys.length;
    keys.push(key);
    for (; at > 0 && keys[(at - 1) >> 1] > key; at = (at - 1) >> 1) keys[at] = keys[(at - 1) >> 1];
    keys[at] = key;
  }

  /** Takes out the least. The heap must not be empty. */
  pop(): number {
    const { keys } = this;
    const least = keys[0];
    const key = keys.pop() ?? least;
    let at = 0;
    for (let child = 1; child < keys.length; at = child, child = 2 * at + 1) {
      if (child + 1 < keys.length && keys[child + 1] < keys[child]) child++;
      if (keys[child] >= key) break;
      keys[at] = keys[child];
    }
    if (at < keys.length) keys[at] = key;
    return least;
  }
}
