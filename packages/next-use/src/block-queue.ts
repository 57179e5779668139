/** A binary heap of block indices, least key first, in which a block's key may fall while it waits. */
export class BlockQueue {
  size = 0;
  private readonly heap: Int32Array;
  /** By block, its place in the heap, or -1. */
  private readonly places: Int32Array;

  /** @param keys By block. The caller owns them. */
  constructor(private readonly keys: Float64Array) {
    this.heap = new Int32Array(keys.length);
    this.places = new Int32Array(keys.length).fill(-1);
  }

  /** Adds the block, or moves it up after its key fell. */
  offer(block: number): void {
    const { heap, keys } = this;
    let place = this.places[block] < 0 ? this.size++ : this.places[block];
    for (let parent = (place - 1) >> 1; place > 0 && keys[heap[parent]] > keys[block]; parent = (place - 1) >> 1) {
      this.put(heap[parent], place);
      place = parent;
    }
    this.put(block, place);
  }

  take(): number {
    const { heap, keys } = this;
    const least = heap[0];
    const moved = heap[--this.size];
    let place = 0;
    for (let child = 1; child < this.size; child = 2 * place + 1) {
      if (child + 1 < this.size && keys[heap[child + 1]] < keys[heap[child]]) child++;
      if (keys[heap[child]] >= keys[moved]) break;
      this.put(heap[child], place);
      place = child;
    }
    this.put(moved, place);
    this.places[least] = -1;
    return least;
  }

  private put(block: number, place: number): void {
    this.heap[place] = block;
    this.places[block] = place;
  }
}
