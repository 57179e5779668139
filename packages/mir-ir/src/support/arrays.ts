/** The array itself if it has `length` entries, and else a copy with room to spare, whose new entries are `filler`. */
export function withRoom(array: Int32Array, length: number, filler = 0): Int32Array {
  if (length <= array.length) return array;
  const grown = new Int32Array(Math.max(length + (length >> 2), 2 * array.length));
  grown.set(array);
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
