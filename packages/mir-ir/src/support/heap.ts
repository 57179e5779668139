/** A binary heap of integers that gives out first the one with the least priority. Ties come out in no fixed order. */
export class MinHeap {
  /** How many items it holds. */
  size = 0;
  private readonly priorities: number[] = [];
  private readonly items: number[] = [];

  /** The priority of the item that {@link MinHeap.pop} would give. The heap must not be empty. */
  get leastPriority(): number {
    return this.priorities[0];
  }

  /** Adds an item. It may be there already, with another priority. */
  push(item: number, priority: number): void {
    const { priorities, items } = this;
    let at = this.size++;
    for (let parent = (at - 1) >> 1; at > 0 && priorities[parent] > priority; parent = (at - 1) >> 1) {
      priorities[at] = priorities[parent];
      items[at] = items[parent];
      at = parent;
    }
    priorities[at] = priority;
    items[at] = item;
  }

  /** Takes out the item with the least priority. The heap must not be empty. */
  pop(): number {
    const { priorities, items } = this;
    const least = items[0];
    const last = --this.size;
    let at = 0;
    for (let child = 1; child < last; at = child, child = 2 * at + 1) {
      if (child + 1 < last && priorities[child + 1] < priorities[child]) child++;
      if (priorities[child] >= priorities[last]) break;
      priorities[at] = priorities[child];
      items[at] = items[child];
    }
    priorities[at] = priorities[last];
    items[at] = items[last];
    return least;
  }
}
