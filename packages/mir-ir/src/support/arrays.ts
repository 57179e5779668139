/** An array with a buffer of its own costs a call of `malloc`, which would be most of a small function's time. */
const POOL_ENTRIES = 8192;
const MOST_POOLED = 2048;
let pool = new ArrayBuffer(0);
let poolUsed = POOL_ENTRIES;

/** A new array of zeros. Short ones share buffers, as Node's `Buffer`s do. */
export function zeros(length: number): Int32Array {
  if (length > MOST_POOLED) return new Int32Array(length);
  if (poolUsed + length >= POOL_ENTRIES) {
    pool = new ArrayBuffer(POOL_ENTRIES * Int32Array.BYTES_PER_ELEMENT);
    poolUsed = 0;
  }
  poolUsed += length;
  return new Int32Array(pool, (poolUsed - length) * Int32Array.BYTES_PER_ELEMENT, length);
}

/** The array itself if it has `length` entries, and else a copy with room to spare, whose new entries are `filler`. */
export function withRoom(array: Int32Array, length: number, filler = 0): Int32Array {
  if (length <= array.length) return array;
  const grown = zeros(Math.max(length + (length >> 2), 2 * array.length));
  if (array.length > 0) grown.set(array);
  return filler === 0 ? grown : grown.fill(filler, array.length);
}

/** What a growing array starts as. */
export const NO_ENTRIES: Int32Array = new Int32Array(0);

/** The position of `key` in an ascending list, or -1. */
export function indexInSorted(list: ArrayLike<number>, key: number): number {
  let low = 0;
  let high = list.length - 1;
  while (low <= high) {
    const middle = (low + high) >> 1;
    if (list[middle] === key) return middle;
    if (list[middle] < key) low = middle + 1;
    else high = middle - 1;
  }
  return -1;
}
