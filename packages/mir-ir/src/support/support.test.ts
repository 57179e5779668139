import { expect, it } from "vitest";
import { MinHeap } from "./heap.js";
import { SparseSet } from "./sparse-set.js";

it("a heap gives its items out by priority, also between pushes", () => {
  const heap = new MinHeap();
  for (let item = 0; item < 101; item++) heap.push(item, (item * 37) % 101);
  const priorities = Array.from({ length: 50 }, () => (heap.pop() * 37) % 101);
  expect(priorities).toEqual([...priorities.keys()]);
  heap.push(500, -1);
  expect([heap.leastPriority, heap.pop(), heap.leastPriority, heap.size]).toEqual([-1, 500, 50, 51]);
});

it("a sparse set grows past its limit, and forgets everything at once", () => {
  const set = new SparseSet();
  set.reset(4);
  expect([set.add(3), set.add(3), set.add(900), set.add(0)]).toEqual([true, false, true, true]);
  expect([set.delete(3), set.delete(3), set.at(0), set.placeOf(900), set.size]).toEqual([true, false, 0, 1, 2]);
  set.reset(4);
  expect([0, 3, 900, 5000].filter((each) => set.has(each))).toEqual([]);
});
